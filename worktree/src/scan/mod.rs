//! Everything that a revision covers, with the stamps that tell when to look again.

mod cache;
mod listing;
mod observer;
mod reader;
mod retime;
mod stamp;
mod sweep;

use std::{collections::HashMap, path::Path};

use bitcode::{Decode, Encode};
pub use observer::{Depth, Observer};
pub use retime::Retiming;
pub(crate) use stamp::{COARSE_TICK, Inode, SECOND, ScanStart, Seen, Stamp};
use stillgreen_protocol::{Digest, Hasher, RevisionParts, UpstreamDigest};

use crate::{
    RepoPath, Result,
    git::{Entry, Mode, ObjectFormat, ObjectId},
    guest::sparing_locks,
};

/// A worktree as it was found at one moment.
#[derive(Encode, Decode)]
pub struct Scan {
    root_fingerprint: [u8; 32],
    root_path: [u8; 32],
    manifest: [u8; 32],
    index: [u8; 32],
    pub(crate) head: ObjectId,
    /// The branch is empty when HEAD is detached.
    pub(crate) branch: String,
    /// The remote's default branch, and the digest of its policy.
    upstream_policy: Option<(String, [u8; 32])>,
    /// The files outside the manifest that decide what is in it, or what HEAD, the index and the
    /// remote's default branch are.
    /// `None` when they cannot all be named, so that git must be asked every time.
    pub(crate) controls: Option<Vec<Control>>,
    /// Submodules and other repositories inside the worktree, outer before inner.
    pub(crate) nested: Vec<RepoPath>,
    /// Every directory in which a new file would count, in path order.
    pub(crate) directories: Vec<Directory>,
}

#[derive(Encode, Decode)]
pub(crate) struct Control {
    /// The path is absolute.
    pub path: Vec<u8>,
    pub seen: Seen,
}

#[derive(Encode, Decode)]
pub(crate) struct Directory {
    pub path: RepoPath,
    pub format: ObjectFormat,
    pub seen: Seen,
    /// The files are sorted by name.
    pub files: Vec<File>,
}

#[derive(Encode, Decode)]
pub(crate) struct File {
    pub name: Vec<u8>,
    pub seen: Seen,
    /// `None` when git lists a name that is now neither a file nor a symlink.
    pub content: Option<Content>,
}

#[derive(Clone, Copy, PartialEq, Encode, Decode)]
pub(crate) struct Content {
    pub mode: Mode,
    pub sha256: [u8; 32],
    /// Git's id for the raw bytes, with no conversion.
    pub oid: ObjectId,
}

/// One file of the manifest.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub entry: Entry,
    pub sha256: Digest,
    pub stamp: Stamp,
}

impl Scan {
    /// Scans `root`, reusing what `previous` still proves. Also tells whether anything was learnt.
    pub(crate) fn take(root: &Path, previous: Option<Self>, depth: Depth) -> Result<(Self, bool)> {
        sparing_locks(|| Self::update(root, previous, depth))
    }

    fn update(root: &Path, previous: Option<Self>, mut depth: Depth) -> Result<(Self, bool)> {
        let fingerprint = crate::root_fingerprint(root)?;
        let mut previous = previous.filter(|it| it.root_fingerprint == fingerprint.0);
        if let Some(mut scan) = previous.take_if(|it| it.controls_hold()) {
            match sweep::sweep(root, &mut scan.directories, depth) {
                // A change that no stamp showed may have been to a file that decides what is
                // listed.
                Ok(outcome) if !outcome.listing_in_doubt && !outcome.stamp_misled => {
                    if outcome.content_changed {
                        scan.manifest = scan.manifest_digest().0;
                    }
                    return Ok((scan, outcome.learnt));
                }
                // Even an error may only be about a file that no longer counts.
                failed => {
                    // What has just been hashed need not be hashed again.
                    depth = if failed.is_ok() { Depth::Cached } else { depth };
                    previous = Some(scan);
                }
            }
        }
        let mut scan = listing::list(root, fingerprint)?;
        if let Some(previous) = previous {
            scan.inherit(previous);
        }
        sweep::sweep(root, &mut scan.directories, depth)?;
        scan.manifest = scan.manifest_digest().0;
        Ok((scan, true))
    }

    pub fn parts(&self) -> RevisionParts {
        RevisionParts {
            manifest_sha256: Digest(self.manifest),
            index_sha256: Digest(self.index),
            root_fingerprint: Digest(self.root_fingerprint),
            root_path_sha256: Digest(self.root_path),
            head_commit: self.head.into(),
            branch_sha256: Digest::of(&self.branch),
        }
    }

    /// The digest of the policy of the remote's default branch.
    pub(crate) fn upstream_policy(&self) -> Option<UpstreamDigest> {
        let (branch, policy) = self.upstream_policy.clone()?;
        Some(UpstreamDigest { branch, policy: Digest(policy) })
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = (RepoPath, Found)> {
        self.directories.iter().flat_map(|directory| {
            directory.files.iter().filter_map(|file| {
                let Content { mode, sha256, oid } = file.content?;
                let found = Found {
                    entry: Entry { mode, oid },
                    sha256: Digest(sha256),
                    stamp: file.seen.stamp?,
                };
                Some((directory.path.join(&file.name), found))
            })
        })
    }

    /// Has these files read again next time, whatever their stamps say.
    pub(crate) fn distrust(&mut self, is_suspect: impl Fn(Inode) -> bool) {
        for file in self.directories.iter_mut().flat_map(|it| &mut it.files) {
            file.seen.is_reliable &= !file.seen.stamp.is_some_and(|it| is_suspect(it.inode));
        }
    }

    fn controls_hold(&self) -> bool {
        let holds = |control: &Control| control.seen.proves(Stamp::of_target(&control.path));
        self.controls.as_ref().is_some_and(|controls| controls.iter().all(holds))
    }

    fn inherit(&mut self, previous: Self) {
        let mut known: HashMap<RepoPath, Directory> =
            previous.directories.into_iter().map(|it| (it.path.clone(), it)).collect();
        for directory in &mut self.directories {
            let Some(old) = known.remove(&directory.path) else { continue };
            for file in directory.files.iter_mut().filter(|_| old.format == directory.format) {
                if let Ok(at) = old.files.binary_search_by(|it| it.name.cmp(&file.name)) {
                    (file.seen, file.content) = (old.files[at].seen, old.files[at].content);
                }
            }
        }
    }

    fn manifest_digest(&self) -> Digest {
        let mut hasher = Hasher::default();
        let mut record = Vec::new();
        for directory in &self.directories {
            for file in &directory.files {
                let Some(content) = &file.content else { continue };
                let mode = [0, content.mode.digest_byte()];
                for part in [directory.path.as_bytes(), b"/", &file.name, &mode, &content.sha256] {
                    record.extend_from_slice(part);
                }
            }
            hasher.add(&record);
            record.clear();
        }
        hasher.finish()
    }
}
