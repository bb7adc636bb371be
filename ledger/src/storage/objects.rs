//! File contents and job output, stored by digest.

use stillgreen_protocol::Digest;
use stillgreen_sql::objects::{pack, unpack};
use stillgreen_worktree::ObjectStore;

use crate::{Kind, NextStep, Objects, Result};

impl Objects<'_> {
    pub(crate) fn has(&self, digest: Digest) -> Result<bool> {
        self.db.exists(query!("object_exists"), values![digest])
    }

    pub(crate) fn put(&self, content: &[u8]) -> Result<Digest> {
        let digest = Digest::of(content);
        if !self.has(digest)? {
            insert!(
                self.db,
                "objects",
                sha256 = digest,
                size = content.len() as i64,
                content = pack(content)
            )?;
        }
        Ok(digest)
    }

    /// `None` if it was pruned. Content that does not match its digest is never returned.
    pub fn get(&self, digest: Digest) -> Result<Option<Vec<u8>>> {
        let mut content = None;
        self.db.each(query!("object_content"), values![digest], |row| {
            let intact = row[0].bytes().and_then(unpack).ok().filter(|it| Digest::of(it) == digest);
            let damaged = || Kind::Internal.because(format!("the object {digest} is damaged"));
            content = Some(intact.ok_or_else(|| damaged().hint(NextStep::Audit))?);
            Ok(())
        })?;
        Ok(content)
    }
}

impl ObjectStore for Objects<'_> {
    fn get(&self, digest: Digest) -> stillgreen_worktree::Result<Option<Vec<u8>>> {
        Ok(Objects::get(self, digest).map_err(std::io::Error::other)?)
    }
}
