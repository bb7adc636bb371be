//! Decides what a checkpoint must store, and what it may not.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use stillgreen_protocol::{CommitId, Digest, redact::is_credential};

use super::{
    Gap, GapKind, Kept, Layer, MAX_FILE_BYTES, Source, Staged, differing,
    staging::{Staging, read_file},
};
use crate::{
    Error, ObjectId, RepoPath, Result,
    git::{Blobs, IndexEntry, IndexFlags, Mode, Tree},
};

/// A committed file that only a filter can produce is stored up to this size. Larger ones are what
/// filters such as git-annex exist to keep elsewhere.
const MAX_FILTERED_BYTES: u64 = 16 << 20;

#[derive(Default)]
pub(crate) struct StoragePlan {
    pub origins: HashMap<Digest, Origin>,
    pub gaps: BTreeSet<Gap>,
}

pub(crate) enum Origin {
    Worktree(RepoPath, Mode),
    Index(ObjectId),
}

impl StoragePlan {
    pub(crate) fn layer(
        &mut self,
        staging: &Staging,
        prefix: RepoPath,
        base: &CommitId,
        tree: &Tree,
    ) -> Result<Layer> {
        let mut files = Vec::new();
        for path in differing(tree, &staging.files, |entry, found| *entry == found.entry) {
            let Some(found) = staging.files.get(path) else {
                if tree[path].mode != Mode::Submodule {
                    files.push((path.clone(), None));
                }
                continue;
            };
            let (source, full_path) = (source(staging, path, tree)?, prefix.join(path.as_bytes()));
            match source {
                Source::Stored => {
                    self.origins
                        .insert(found.sha256, Origin::Worktree(full_path, found.entry.mode));
                }
                Source::Withheld(kind) => _ = self.gaps.insert(Gap { kind, path: full_path }),
                _ => {}
            }
            let kept = Kept {
                entry: found.entry,
                sha256: found.sha256,
                size: found.stamp.size,
                source,
                private: found.stamp.is_private(),
            };
            files.push((path.clone(), Some(kept)));
        }
        Ok(Layer { prefix, base: base.clone(), files })
    }

    pub(crate) fn index(
        &mut self,
        top: &Staging,
        base: &Tree,
    ) -> Result<Vec<(RepoPath, Vec<Staged>)>> {
        let by_path = top.index.chunk_by(|a, b| a.path == b.path);
        let index: BTreeMap<_, _> =
            by_path.map(|entries| (entries[0].path.clone(), entries)).collect();
        let is_plain = |it: &IndexEntry| it.stage == 0 && it.flags == IndexFlags::default();
        let mut blobs = Blobs::new(&top.repository);
        let mut changes = Vec::new();
        for path in differing(base, &index, |old, new| is_plain(&new[0]) && new[0].entry == *old) {
            let mut entries = Vec::new();
            for it in top.staged(path) {
                let is_in = |tree: &Tree| tree.get(path).is_some_and(|old| old.oid == it.entry.oid);
                let is_a_blob = it.entry.mode != Mode::Submodule && !it.flags.intent_to_add;
                let stored = match is_a_blob && !is_in(base) {
                    true => self.keep_blob(top, it, is_in(&top.head_tree), &mut blobs)?,
                    false => None,
                };
                entries.push(Staged { entry: it.entry, stage: it.stage, flags: it.flags, stored });
            }
            changes.push((path.clone(), entries));
        }
        Ok(changes)
    }

    fn keep_blob(
        &mut self,
        top: &Staging,
        IndexEntry { path, entry, .. }: &IndexEntry,
        is_committed: bool,
        blobs: &mut Blobs,
    ) -> Result<Option<Digest>> {
        let same_file = top.files.get(path).filter(|found| found.entry.oid == entry.oid);
        if let Some(found) = same_file {
            return Ok(Some(found.sha256).filter(|digest| self.origins.contains_key(digest)));
        }
        let kind = match blobs.size(entry.oid)? {
            // A partial clone never fetched it, and its remote still has it.
            None => return Ok(None),
            Some(size) if size > MAX_FILE_BYTES => GapKind::TooLarge,
            Some(_) => {
                let content =
                    blobs.read(entry.oid)?.ok_or_else(|| Error::Unstable(path.clone()))?;
                if entry.mode == Mode::Symlink || !is_credential(path.as_bytes(), &content) {
                    let digest = Digest::of(&content);
                    self.origins.entry(digest).or_insert(Origin::Index(entry.oid));
                    return Ok(Some(digest));
                }
                GapKind::Credential
            }
        };
        if !is_committed {
            self.gaps.insert(Gap { kind, path: path.clone() });
        }
        Ok(None)
    }
}

/// Commits after the base may be rewritten and collected, so their content is stored too, unless
/// it is of a kind that is never stored. So is what a filter made, since a restore runs no filter.
fn source(staging: &Staging, path: &RepoPath, base: &Tree) -> Result<Source> {
    let found = &staging.files[path];
    let from = |tree: &Tree| match tree.get(path)?.oid {
        oid if oid == found.entry.oid => Some(Source::Git),
        oid if oid == staging.tree.get(path)?.oid => staging.converted.get(path)?.way_back,
        _ => None,
    };
    let committed = from(&staging.head_tree);
    let elsewhere =
        from(base).or(committed.filter(|it| matches!(it, Source::Lfs | Source::Filter)));
    let is_worth_storing =
        |it: &Source| *it == Source::Filter && found.stamp.size <= MAX_FILTERED_BYTES;
    if let Some(source) = elsewhere.filter(|it| !is_worth_storing(it)) {
        return Ok(source);
    }
    let kind = if staging.encrypted.contains(path) {
        GapKind::Encrypted
    } else if found.stamp.size > MAX_FILE_BYTES {
        GapKind::TooLarge
    } else if found.entry.mode.is_regular()
        && is_credential(
            path.as_bytes(),
            &read_file(&staging.repository.root, path, found.entry.mode, found.sha256)?,
        )
    {
        GapKind::Credential
    } else {
        return Ok(Source::Stored);
    };
    Ok(elsewhere.or(committed).unwrap_or(Source::Withheld(kind)))
}
