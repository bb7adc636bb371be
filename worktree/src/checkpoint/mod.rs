//! A worktree and its index, described by how they differ from a base commit.

mod capture;
pub(crate) mod compare;
mod conversion;
pub(crate) mod encryption;
mod explore;
mod gaps;
pub(crate) mod nesting;
mod patch;
pub(crate) mod permissions;
pub(crate) mod retrieval;
pub(crate) mod revealed;
mod show;
pub(crate) mod staging;
mod storing;
mod withholding;

use std::collections::{BTreeMap, BTreeSet};

pub use capture::Capture;
pub use compare::{Difference, FileChange};
use conversion::Conversion;
pub use explore::FileView;
pub use gaps::{Gap, GapKind, MAX_FILE_BYTES, Obstacle, ObstacleKind};
use permissions::Permissions;
use serde::{Deserialize, Serialize};
pub use show::StoredFile;
use stillgreen_protocol::{CommitId, Digest};

use crate::{
    ObjectId, RepoPath, Result,
    git::{Entry, IndexFlags},
    restore::UndoNotes,
};

/// Where stored content is read back from.
pub trait ObjectStore {
    fn get(&self, digest: Digest) -> Result<Option<Vec<u8>>>;
}

/// What a checkpoint holds. Ledgers keep it as JSON, so a field may be added but never changed.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    /// The branch is empty if HEAD was detached.
    pub branch: String,
    /// The worktree's own repository, then each nested one.
    pub(crate) layers: Vec<Layer>,
    /// The index at each path where it is not the base commit's. No entries means removed.
    pub(crate) index: Vec<(RepoPath, Vec<Staged>)>,
    /// What a commit of the whole worktree would change in the base commit's tree.
    pub(crate) tree: Vec<(RepoPath, Option<Committable>)>,
    pub changes: Vec<Change>,
    /// Why the checkpoint is incomplete.
    pub gaps: Vec<Gap>,
    /// Why no git tree says what was tested.
    pub obstacle: Option<Obstacle>,
    #[serde(default)]
    pub(crate) permissions: Permissions,
    /// A restore that empties one of these does not remove it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) empty_folders: BTreeSet<RepoPath>,
    #[serde(default, skip_serializing_if = "UndoNotes::is_empty")]
    pub(crate) undo_notes: UndoNotes,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layer {
    pub(crate) prefix: RepoPath,
    pub(crate) base: CommitId,
    /// The files that are not the base commit's, byte for byte. `None` means absent.
    pub(crate) files: Vec<(RepoPath, Option<Kept>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Kept {
    pub(crate) entry: Entry,
    pub(crate) sha256: Digest,
    pub(crate) size: u64,
    pub(crate) source: Source,
    /// Whether only its owner could read the file. Earlier releases kept no other permissions.
    pub(crate) private: bool,
}

/// Where a file's bytes can be had again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    /// The bytes are among the ledger's objects.
    Stored,
    /// The bytes are in a committed blob.
    Git,
    /// The bytes are those of this committed blob, with a CR before each LF.
    GitWithCrlf(ObjectId),
    /// The bytes are in the repository's LFS store.
    Lfs,
    /// The file is committed, but only git's filter can produce its bytes, and they are secret or
    /// large.
    Filter,
    Withheld(GapKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Staged {
    pub(crate) entry: Entry,
    pub(crate) stage: u8,
    pub(crate) flags: IndexFlags,
    /// The blob's content, when the ledger has a copy against the day that git drops it.
    pub(crate) stored: Option<Digest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Committable {
    pub(crate) entry: Entry,
    /// How the worktree's file becomes the blob. `None` when git has the blob already.
    pub(crate) conversion: Option<Conversion>,
}

/// A path that differs from the base commit somewhere, and where.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub path: RepoPath,
    pub committed: bool,
    pub index_changed: bool,
    pub worktree_changed: bool,
    pub untracked: bool,
    pub conflicted: bool,
}

impl Contents {
    pub fn base(&self) -> &CommitId {
        &self.layers[0].base
    }

    /// Whether a restore from one to the other would have nothing to change.
    pub fn holds_the_same_as(&self, other: &Self) -> bool {
        let [ours, theirs] =
            [self, other].map(|side| side.layers.iter().map(|layer| (&layer.prefix, &layer.base)));
        ours.eq(theirs)
            && self.index == other.index
            && self.differing_files().eq(other.differing_files())
    }

    /// What is at each path that differs from its base commit, wherever the bytes are kept.
    pub(crate) fn differing_files(
        &self,
    ) -> impl Iterator<Item = (RepoPath, Option<(Entry, bool)>)> {
        let files = self.layers.iter().flat_map(|layer| {
            layer.files.iter().map(|(path, kept)| {
                (layer.prefix.join(path.as_bytes()), kept.map(|it| (it.entry, it.private)))
            })
        });
        files.filter(|(path, _)| !self.undo_notes.pinned.contains(path))
    }

    /// The files of the worktree's own repository that no known conversion makes of a committed
    /// blob.
    pub(crate) fn files_unlike_their_blobs(&self) -> impl Iterator<Item = (&RepoPath, Digest)> {
        let files = self.layers[0].files.iter().filter_map(|(path, kept)| Some((path, (*kept)?)));
        files
            .filter(|(_, it)| {
                !matches!(it.source, Source::Git | Source::GitWithCrlf(_) | Source::Lfs)
            })
            .map(|(path, it)| (path, it.sha256))
    }

    /// Leaves out what a new worktree cannot be given: the repositories inside this one, and the
    /// files that were withheld. Returns their paths.
    pub fn drop_untransferable(&mut self) -> Vec<RepoPath> {
        let withheld: BTreeSet<RepoPath> = self
            .gaps
            .iter()
            .filter(|it| it.kind != GapKind::Conflict)
            .map(|it| it.path.clone())
            .collect();
        self.layers[0].files.retain(|it| !withheld.contains(&it.0));
        self.index.retain(|it| !withheld.contains(&it.0));
        self.layers.drain(1..).map(|layer| layer.prefix).chain(withheld).collect()
    }

    /// The digest of every object that the ledger must keep for this checkpoint.
    pub fn objects(&self) -> impl Iterator<Item = Digest> {
        let files = self.layers.iter().flat_map(|layer| &layer.files).filter_map(|(_, kept)| *kept);
        let staged = self.index.iter().flat_map(|(_, entries)| entries).filter_map(|it| it.stored);
        files.filter(|kept| kept.source == Source::Stored).map(|kept| kept.sha256).chain(staged)
    }
}

impl Layer {
    pub(crate) fn file(&self, path: &RepoPath) -> Option<&Option<Kept>> {
        let at = self.files.binary_search_by(|(known, _)| known.cmp(path)).ok()?;
        Some(&self.files[at].1)
    }
}

/// The paths at which two maps differ, in order.
pub(crate) fn differing<'a, A, B>(
    old: &'a BTreeMap<RepoPath, A>,
    new: &'a BTreeMap<RepoPath, B>,
    same: impl Fn(&A, &B) -> bool,
) -> Vec<&'a RepoPath> {
    let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
    let mut paths = Vec::new();
    while let Some(path) =
        old.peek().map(|it| it.0).into_iter().chain(new.peek().map(|it| it.0)).min()
    {
        match (old.next_if(|it| it.0 == path), new.next_if(|it| it.0 == path)) {
            (Some((_, old)), Some((_, new))) if same(old, new) => {}
            _ => paths.push(path),
        }
    }
    paths
}
