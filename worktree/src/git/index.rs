//! The entries of git's index.

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{Digest, Hasher};

use super::{Entry, Mode, ObjectId, Repository, unknown_form};
use crate::{Error, RepoPath, Result};

#[derive(Clone, Debug)]
pub(crate) struct IndexEntry {
    pub path: RepoPath,
    pub entry: Entry,
    /// 0, or 1 to 3 for the sides of a conflict.
    pub stage: u8,
    pub flags: IndexFlags,
    /// The file's change time, in nanoseconds, when git last found it to match.
    pub ctime: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct IndexFlags {
    pub assume_unchanged: bool,
    pub skip_worktree: bool,
    pub intent_to_add: bool,
}

impl IndexEntry {
    /// Reads `MODE OID STAGE<tab>PATH`.
    pub(crate) fn parse(record: &[u8]) -> Result<Self> {
        let parse = || {
            let tab = memchr::memchr(b'\t', record)?;
            let mut words = record[..tab].split(|byte| *byte == b' ');
            let mode = Mode::from_octal(words.next()?)?;
            Some(Self {
                path: RepoPath::new(&record[tab + 1..]),
                entry: Entry { mode, oid: ObjectId::from_hex(words.next()?)? },
                stage: words.next()?.first()?.checked_sub(b'0')?,
                flags: IndexFlags::default(),
                ctime: 0,
            })
        };
        parse().ok_or_else(unexpected)
    }
}

/// Covers what the entries say, so that refreshing the index's stat data changes nothing.
pub(crate) fn index_digest(entries: &[IndexEntry]) -> Digest {
    let mut hasher = Hasher::default();
    for it in entries {
        hasher.add_sized(it.path.as_bytes());
        hasher.add([it.entry.mode as u8, it.stage]);
        hasher.add(it.entry.oid.as_bytes());
    }
    hasher.finish()
}

impl Repository {
    /// The entries with their flags and change times, which only `--debug` prints.
    pub(crate) fn index(&self) -> Result<Vec<IndexEntry>> {
        let output = self.git(&["ls-files", "-z", "--stage", "--debug"]).output()?;
        let mut entries = Vec::new();
        let mut rest = &output[..];
        while let Some(end) = memchr::memchr(0, rest) {
            let mut entry = IndexEntry::parse(&rest[..end])?;
            rest = &rest[end + 1..];
            let length = memchr::memchr_iter(b'\n', rest).nth(4).ok_or_else(unexpected)?;
            (entry.ctime, entry.flags) = parse_details(&rest[..length]).ok_or_else(unexpected)?;
            rest = &rest[length + 1..];
            entries.push(entry);
        }
        Ok(entries)
    }
}

fn parse_details(details: &[u8]) -> Option<(i64, IndexFlags)> {
    let details = str::from_utf8(details).ok()?;
    let (seconds, nanoseconds) =
        details.strip_prefix("  ctime: ")?.lines().next()?.split_once(':')?;
    let bits = u32::from_str_radix(details.rsplit_once(' ')?.1, 16).ok()?;
    let flags = IndexFlags {
        assume_unchanged: bits & (1 << 15) != 0,
        intent_to_add: bits & (1 << 29) != 0,
        skip_worktree: bits & (1 << 30) != 0,
    };
    Some((seconds.parse::<i64>().ok()? * 1_000_000_000 + nanoseconds.parse::<i64>().ok()?, flags))
}

fn unexpected() -> Error {
    unknown_form("ls-files")
}
