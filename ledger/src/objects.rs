//! File contents and job output, stored by digest.

use stillgreen_protocol::Digest;
use stillgreen_sql::objects::{pack, unpack};
use stillgreen_worktree::ObjectStore;

use crate::{Kind, Ledger, Result};

impl Ledger {
    pub(crate) fn has_object(&self, digest: Digest) -> Result<bool> {
        self.exists("SELECT 1 FROM objects WHERE sha256 = ?", values![digest])
    }

    pub(crate) fn put_object(&self, content: &[u8]) -> Result<Digest> {
        let digest = Digest::of(content);
        if !self.has_object(digest)? {
            insert!(
                self,
                "objects",
                sha256 = digest,
                size = content.len() as i64,
                content = pack(content)
            )?;
        }
        Ok(digest)
    }

    /// `None` if it was pruned. Content that does not match its digest is never returned.
    pub fn object(&self, digest: Digest) -> Result<Option<Vec<u8>>> {
        let mut content = None;
        self.each("SELECT content FROM objects WHERE sha256 = ?", values![digest], |row| {
            let intact = row[0].bytes().and_then(unpack).ok().filter(|it| Digest::of(it) == digest);
            let damaged = || Kind::Internal.because(format!("the object {digest} is damaged"));
            content = Some(intact.ok_or_else(|| damaged().hint("run `stillgreen audit`"))?);
            Ok(())
        })?;
        Ok(content)
    }
}

impl ObjectStore for Ledger {
    fn get(&self, digest: Digest) -> stillgreen_worktree::Result<Option<Vec<u8>>> {
        Ok(self.object(digest).map_err(std::io::Error::other)?)
    }
}
