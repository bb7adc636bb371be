//! Gets a checkpoint's files back, from wherever each one is kept.

use std::{fs, sync::Arc};

use stillgreen_protocol::Digest;

use super::{Contents, Kept, Layer, ObjectStore, Source, conversion};
use crate::{
    Error, ObjectId, RepoPath, Repository, Result,
    git::{Blobs, Entry, Mode, ObjectFormat, Tree},
};

impl Contents {
    /// The innermost repository around a path, and the path within it.
    pub(crate) fn locate(&self, path: &RepoPath) -> (&Layer, RepoPath) {
        let inner = |parent: RepoPath| {
            let layer = self.layer(&parent)?;
            Some((layer, path.below(&layer.prefix)?))
        };
        path.parents().find_map(inner).unwrap_or_else(|| (&self.layers[0], path.clone()))
    }

    pub(crate) fn layer(&self, prefix: &RepoPath) -> Option<&Layer> {
        let at = self.layers.binary_search_by(|layer| layer.prefix.cmp(prefix)).ok()?;
        Some(&self.layers[at])
    }
}

impl Layer {
    /// Every file, by the id of its raw bytes.
    pub(crate) fn manifest(&self, repository: &Repository) -> Result<Tree> {
        let mut tree = Arc::unwrap_or_clone(repository.tree(&self.base)?);
        tree.retain(|_, entry| entry.mode != Mode::Submodule);
        for (path, kept) in &self.files {
            match kept {
                Some(kept) => tree.insert(path.clone(), kept.entry),
                None => tree.remove(path),
            };
        }
        Ok(tree)
    }

    /// Whether git can still say what the files are that did not differ from the base commit.
    pub(crate) fn has_base_in(&self, repository: &Repository) -> Result<bool> {
        Ok(self.base.is_unborn() || repository.resolve_commit(&self.base)?.is_some())
    }
}

pub(crate) struct Retriever<'a> {
    /// `None` when the repository is gone, which leaves what the ledger has.
    git: Option<(&'a Repository, Blobs<'a>)>,
    objects: &'a dyn ObjectStore,
}

impl<'a> Retriever<'a> {
    pub(crate) fn new(repository: Option<&'a Repository>, objects: &'a dyn ObjectStore) -> Self {
        Self { git: repository.map(|it| (it, Blobs::new(it))), objects }
    }

    /// The bytes of one of the layer's files, checked against `entry`.
    pub(crate) fn file(&mut self, layer: &Layer, path: &RepoPath, entry: Entry) -> Result<Vec<u8>> {
        let full_path = layer.prefix.join(path.as_bytes());
        let content = match layer.file(path).copied().flatten() {
            None | Some(Kept { source: Source::Git, .. }) => self.blob(entry.oid)?,
            Some(Kept { source: Source::Stored, sha256, .. }) => self.objects.get(sha256)?,
            Some(Kept { source: Source::GitWithCrlf(oid), .. }) => {
                self.blob(oid)?.map(|it| conversion::lf_to_crlf(&it))
            }
            Some(Kept { source: Source::Lfs, sha256, .. }) => {
                self.git.as_ref().and_then(|it| fs::read(conversion::lfs_object(it.0, sha256)).ok())
            }
            Some(Kept { source: Source::Filter | Source::Withheld(_), .. }) => {
                return Err(Error::NeverStored(full_path));
            }
        };
        content.filter(|it| is_blob(entry.oid, it)).ok_or(Error::ContentGone(full_path))
    }

    /// The ledger's copy of a staged blob.
    pub(crate) fn staged(&self, entry: Entry, stored: Option<Digest>) -> Result<Option<Vec<u8>>> {
        let content = stored.map(|digest| self.objects.get(digest)).transpose()?.flatten();
        Ok(content.filter(|it| is_blob(entry.oid, it)))
    }

    pub(crate) fn blob(&mut self, oid: ObjectId) -> Result<Option<Vec<u8>>> {
        self.git.as_mut().map_or(Ok(None), |(_, blobs)| blobs.read(oid))
    }

    pub(crate) fn blob_size(&mut self, oid: ObjectId) -> Result<Option<u64>> {
        self.git.as_mut().map_or(Ok(None), |(_, blobs)| blobs.size(oid))
    }

    /// Whether the history has this blob. One in a stash or a reflog is soon collected.
    pub(crate) fn is_committed(&mut self, oid: ObjectId) -> Result<bool> {
        let (Some(_), Some((repository, _))) = (self.blob_size(oid)?, &self.git) else {
            return Ok(false);
        };
        let search =
            ["log", "--exclude=refs/stash", "--all", "-1", "--format=%H", "--root", "--no-patch"];
        let plainly = ["--no-renames", "--no-show-signature"];
        let log = repository.git(&[&search[..], &plainly].concat());
        Ok(!log.argument(format!("--find-object={oid}")).output()?.is_empty())
    }
}

/// Nested repositories need not hash as the outer one does, so the id itself tells how.
pub(crate) fn is_blob(oid: ObjectId, content: &[u8]) -> bool {
    let format = match oid {
        ObjectId::Sha1(_) => ObjectFormat::Sha1,
        ObjectId::Sha256(_) => ObjectFormat::Sha256,
    };
    format.blob_id(content) == oid
}
