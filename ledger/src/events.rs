use serde::{Deserialize, Serialize};
use stillgreen_protocol::{Digest, Id, Time};
use utoipa::ToSchema;

use crate::{Ledger, Result};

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

impl Ledger {
    pub fn events(&self, run: &Id, after: i64, limit: i64) -> Result<Vec<Event>> {
        let query =
            "SELECT * FROM run_events WHERE run_id = ? AND sequence > ? ORDER BY sequence LIMIT ?";
        self.all(query, values![run, after, limit])
    }
}
