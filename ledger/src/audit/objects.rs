//! Holds each object against its digest, and looks for those that are needed and missing.

use std::collections::{HashMap, HashSet};

use stillgreen_protocol::{Digest, parse_json};
use stillgreen_sql::objects;
use stillgreen_worktree::Contents;

use super::Audit;
use crate::{Ledger, Result};

impl Ledger {
    pub(super) fn audit_objects(&self, audit: &mut Audit) -> Result<()> {
        self.each("SELECT sha256, size, content FROM objects", &[], |row| {
            let check = || objects::check(row[0].parse()?, row[1].integer()?, row[2].bytes()?);
            check().unwrap_or_else(|broken| audit.note("object", &row[0], broken));
            Ok(())
        })?;
        let missing = "SELECT DISTINCT sha256, run_id FROM needed_objects WHERE sha256 NOT IN (SELECT sha256 FROM objects)";
        for (digest, run) in self.all::<(String, String)>(missing, &[])? {
            audit.note("object", digest, format!("it is missing, and {run} needs it"));
        }
        // Links have no events, so they are held against the contents that they index.
        let links = "SELECT contents_sha256, count(*) FROM object_links GROUP BY 1";
        let links: HashMap<Digest, usize> = self.all(links, &[])?.into_iter().collect();
        for digest in
            self.all::<Digest>("SELECT DISTINCT contents_sha256 FROM kept_checkpoints", &[])?
        {
            let contents = self
                .object(digest)
                .ok()
                .flatten()
                .and_then(|json| parse_json::<Contents>(&json).ok());
            let needed = contents.iter().flat_map(Contents::objects).collect::<HashSet<_>>().len();
            if links.get(&digest).copied().unwrap_or(0) < needed {
                audit.note("object", digest, "a row of object_links is missing for these contents");
            }
        }
        Ok(())
    }
}
