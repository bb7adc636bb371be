//! Holds each object against its digest, and looks for those that are needed and missing.

use std::collections::{HashMap, HashSet};

use stillgreen_protocol::{Digest, parse_json};
use stillgreen_sql::objects;
use stillgreen_worktree::Contents;

use super::Audit;
use crate::{Auditor, Result};

impl Auditor<'_> {
    pub(super) fn audit_objects(&self, audit: &mut Audit) -> Result<()> {
        self.db.each(query!("objects"), &[], |row| {
            let check = || objects::check(row[0].parse()?, row[1].integer()?, row[2].bytes()?);
            check().unwrap_or_else(|broken| audit.note("object", &row[0], broken));
            Ok(())
        })?;
        for (digest, run) in self.db.all::<(String, String)>(query!("missing_objects"), &[])? {
            audit.note("object", digest, format!("it is missing, and {run} needs it"));
        }
        // Links have no events, so they are held against the contents that they index.
        let links: HashMap<Digest, usize> =
            self.db.all(query!("link_counts"), &[])?.into_iter().collect();
        for digest in self.db.all::<Digest>(query!("kept_contents"), &[])? {
            let contents = self
                .ledger
                .objects()
                .get(digest)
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
