//! Gets a checkpoint's files back, from wherever each one is kept.

use std::{fs, sync::Arc};

use stillgreen_protocol::Digest;

use super::{Kept, Layer, ObjectStore, Source, conversion};
use crate::{
    Error, RepoPath, Repository, Result,
    git::{Blobs, Entry, Mode, Tree},
};

impl Layer {
    /// Every file, by the id of its raw bytes.
    pub(super) fn manifest(&self, repository: &Repository) -> Result<Tree> {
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
}

pub(super) struct Retriever<'a> {
    repository: &'a Repository,
    objects: &'a dyn ObjectStore,
    pub blobs: Blobs<'a>,
}

impl<'a> Retriever<'a> {
    pub(super) fn new(repository: &'a Repository, objects: &'a dyn ObjectStore) -> Self {
        Self { repository, objects, blobs: Blobs::new(repository) }
    }

    /// The bytes of one of the layer's files, checked against `entry`.
    pub(super) fn file(&mut self, layer: &Layer, path: &RepoPath, entry: Entry) -> Result<Vec<u8>> {
        let full_path = layer.prefix.join(path.as_bytes());
        let content = match layer.file(path).copied().flatten() {
            None | Some(Kept { source: Source::Git, .. }) => self.blobs.read(entry.oid)?,
            Some(Kept { source: Source::Stored, sha256, .. }) => self.objects.get(sha256)?,
            Some(Kept { source: Source::GitWithCrlf(oid), .. }) => {
                self.blobs.read(oid)?.map(|it| conversion::lf_to_crlf(&it))
            }
            Some(Kept { source: Source::Lfs, sha256, .. }) => {
                fs::read(conversion::lfs_object(self.repository, sha256)).ok()
            }
            Some(Kept { source: Source::Filter | Source::Withheld(_), .. }) => {
                return Err(Error::NeverStored(full_path));
            }
        };
        self.checked(content, entry).ok_or(Error::ContentGone(full_path))
    }

    /// The ledger's copy of a staged blob.
    pub(super) fn staged(
        &self,
        path: &RepoPath,
        entry: Entry,
        stored: Option<Digest>,
    ) -> Result<Vec<u8>> {
        let content = stored.map(|digest| self.objects.get(digest)).transpose()?.flatten();
        self.checked(content, entry).ok_or_else(|| Error::ContentGone(path.clone()))
    }

    fn checked(&self, content: Option<Vec<u8>>, entry: Entry) -> Option<Vec<u8>> {
        content.filter(|it| self.repository.format.blob_id(it) == entry.oid)
    }
}
