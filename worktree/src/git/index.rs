//! The entries of git's index.

use std::{
    collections::HashSet,
    fs::{self, File},
    os::unix::ffi::OsStrExt,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{Digest, Hasher};

use super::{
    Entry, Git, Mode, ObjectId, Repository, fields, nul_terminated, private_folder, unknown_form,
};
use crate::{Error, RepoPath, Result, Symlink, read_bytes, scan::Stamp};

#[derive(Clone, Debug)]
pub(crate) struct IndexEntry {
    pub path: RepoPath,
    pub entry: Entry,
    /// 0, or 1 to 3 for the sides of a conflict.
    pub stage: u8,
    pub flags: IndexFlags,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct IndexFlags {
    pub assume_unchanged: bool,
    pub skip_worktree: bool,
    pub intent_to_add: bool,
}

pub(crate) struct IndexStats {
    /// When the index was written, in nanoseconds.
    written_at: i64,
    differing: HashSet<RepoPath>,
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
        hasher.add([it.entry.mode.digest_byte(), it.stage]);
        hasher.add(it.entry.oid.as_bytes());
    }
    hasher.finish()
}

impl Repository {
    /// The entries with their flags.
    pub(crate) fn index(&self) -> Result<Vec<IndexEntry>> {
        let output = self.git(&["ls-files", "-z", "--stage", "-v"]).output()?;
        let entries = fields(&output).map(|record| {
            let [tag, b' ', rest @ ..] = record else { return Err(unexpected()) };
            let flags = IndexFlags {
                assume_unchanged: tag.is_ascii_lowercase(),
                skip_worktree: tag.eq_ignore_ascii_case(&b'S'),
                intent_to_add: false,
            };
            Ok(IndexEntry { flags, ..IndexEntry::parse(rest)? })
        });
        let mut entries = entries.collect::<Result<Vec<_>>>()?;
        self.mark_intents_to_add(&mut entries)?;
        Ok(entries)
    }

    /// Such an entry is listed as an empty file, and a diff can be told to leave it out.
    fn mark_intents_to_add(&self, entries: &mut [IndexEntry]) -> Result<()> {
        let empty = self.format.blob_id(b"");
        let candidates = entries.iter_mut().filter(|it| it.entry.oid == empty && it.stage == 0);
        let candidates: Vec<&mut IndexEntry> = candidates.collect();
        if candidates.is_empty() {
            return Ok(());
        }
        let options = ["--cached", "--ita-invisible-in-index", "--no-renames", "--name-only", "-z"];
        // No paths are named: git would not look for one inside a sparse index's folders.
        let arguments = [&["diff-index"], &options[..], &[self.format.empty_tree(), "--"]].concat();
        let output = self.git(&arguments).output()?;
        let really_added: HashSet<&[u8]> = fields(&output).collect();
        for entry in candidates {
            entry.flags.intent_to_add = !really_added.contains(entry.path.as_bytes());
        }
        Ok(())
    }

    /// What the index's `stat` data says of the files of these entries. No file is read, and so no
    /// filter runs.
    pub(crate) fn index_stats(&self, entries: &[&IndexEntry]) -> Result<IndexStats> {
        let (index, folder) = (self.git_dir.join("index"), private_folder()?);
        let written_at =
            Stamp::of_target(index.as_os_str().as_bytes()).map_or(0, |stamp| stamp.mtime);
        let copy = folder.path().join("index");
        fs::write(&copy, read_bytes(&index, Symlink::Follow, u64::MAX)?)?;
        let git_on_copy = |arguments: &[&str]| -> Result<Git> {
            // Git reads a file that is as new as the index itself, so the copy is made newer.
            File::open(&copy)?.set_modified(SystemTime::now() + Duration::from_secs(3600))?;
            Ok(self.git(arguments).env("GIT_INDEX_FILE", &copy))
        };
        // Git does not look at a file that has either flag.
        let flagged =
            entries.iter().filter(|it| it.flags.assume_unchanged || it.flags.skip_worktree);
        let flagged = nul_terminated(flagged.map(|it| it.path.as_bytes()));
        for option in ["--no-assume-unchanged", "--no-skip-worktree"] {
            if !flagged.is_empty() {
                git_on_copy(&["update-index", "--no-split-index", option, "-z", "--stdin"])?
                    .feed(&flagged)?;
            }
        }
        let options = ["--ignore-submodules=all", "--no-renames", "--name-only", "-z"];
        let output = git_on_copy(&[&["diff-files"], &options[..]].concat())?.output()?;
        Ok(IndexStats { written_at, differing: fields(&output).map(RepoPath::new).collect() })
    }
}

impl IndexStats {
    /// Whether a file with this stamp is still the one that git made the entry from.
    pub(crate) fn vouch_for(&self, entry: &IndexEntry, stamp: Stamp) -> bool {
        // Git compares whole seconds, and mends that only when it writes the index again.
        !self.differing.contains(&entry.path) && stamp.ctime <= self.written_at
    }
}

fn unexpected() -> Error {
    unknown_form("ls-files")
}
