//! Which versions of git will do.

use std::{
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use stillgreen_protocol::printable;

use super::{Git, unknown_form};
use crate::{Error, Result};

/// The first with `git add --sparse`.
const OLDEST: &str = "2.34";

/// Once git has been found to do, it is not asked again.
pub(super) fn require_supported() -> Result<()> {
    static IS_SUPPORTED: AtomicBool = AtomicBool::new(false);
    if IS_SUPPORTED.load(Relaxed) {
        return Ok(());
    }
    let output = Git::new(Path::new("/"), &["version"]).output()?;
    let output = String::from_utf8_lossy(&output);
    let found = output.split_whitespace().nth(2).unwrap_or_default();
    if Some(major_and_minor(found).ok_or_else(|| unknown_form("version"))?)
        < major_and_minor(OLDEST)
    {
        return Err(Error::GitTooOld { found: printable(found), needed: OLDEST });
    }
    IS_SUPPORTED.store(true, Relaxed);
    Ok(())
}

fn major_and_minor(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.split('.').map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}
