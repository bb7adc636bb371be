//! Reads the events in the life of a Run.

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{Digest, RunId, Time};
use utoipa::ToSchema;

use crate::{Result, Runs};

/// One step in the life of a Run.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Event {
    pub sequence: i64,
    #[serde(rename = "type")]
    pub kind: String,
    pub source: String,
    pub subject_id: String,
    pub created_at: Time,
    pub chain_sha256: Digest,
}

impl Runs<'_> {
    pub fn events(&self, run: &RunId, after: i64, limit: i64) -> Result<Vec<Event>> {
        self.db.all(query!("events"), values![run, after, limit])
    }
}
