//! Copies a ledger while it is in use.

use std::{fmt::Display, fs::File, path::Path};

use crate::{Kind, Result, Storage};

impl Storage<'_> {
    /// Writes a consistent copy to a new file, which gets its name only once it is whole and
    /// durable. Returns its size.
    pub fn back_up(&self, destination: &Path) -> Result<u64> {
        let cannot = |why: &dyn Display| {
            Kind::Precondition
                .because(format!("cannot write {}: {why}", destination.display()))
                .hint("name a new file in a folder that exists")
        };
        if destination.symlink_metadata().is_ok() {
            return Err(cannot(&"it exists, and a backup never overwrites"));
        }
        let folder = destination.parent().unwrap_or(destination);
        let copy = tempfile::Builder::new()
            .prefix(".stillgreen-backup-")
            .tempfile_in(folder)
            .map_err(|it| cannot(&it.kind()))?;
        let path = copy.path().to_str().ok_or_else(|| cannot(&"its path is not UTF-8"))?;
        self.db.execute("VACUUM INTO ?", values![path])?;
        copy.as_file().sync_all()?;
        let bytes =
            copy.persist_noclobber(destination).map_err(|it| cannot(&it))?.metadata()?.len();
        File::open(folder)?.sync_all()?;
        Ok(bytes)
    }
}
