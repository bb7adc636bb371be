//! A checkpoint as one list of files, whichever repository holds each.
//!
//! Restoring the index can turn a nested repository into a plain folder, or the reverse. A restore
//! therefore compares files by their paths from the top, and never repository with repository.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use super::inspect::{is_repository, require_inside};
use crate::{
    Error, RepoPath, Repository, Result,
    checkpoint::{
        Contents, Layer, ObjectStore,
        nesting::{has_no_room_for, paths_below},
        retrieval::Retriever,
    },
    git::{Entry, Tree},
};

/// Where the files of two checkpoints can be had.
pub(super) struct Sources<'a> {
    pub top: Repository,
    nested: BTreeMap<RepoPath, Repository>,
    pub objects: &'a dyn ObjectStore,
}

impl<'a> Sources<'a> {
    pub(super) fn open(
        root: &Path,
        checkpoints: [&Contents; 2],
        objects: &'a dyn ObjectStore,
    ) -> Result<Self> {
        let prefixes: BTreeSet<&RepoPath> =
            checkpoints.iter().flat_map(|it| &it.layers[1..]).map(|it| &it.prefix).collect();
        let open = |prefix: &RepoPath| Some((prefix.clone(), nested_repository(root, prefix)?));
        let nested = prefixes.into_iter().filter_map(open).collect();
        Ok(Self { top: Repository::open(root)?, nested, objects })
    }

    pub(super) fn repository(&self, prefix: &RepoPath) -> Option<&Repository> {
        if prefix.is_top() { Some(&self.top) } else { self.nested.get(prefix) }
    }

    /// The files of the checkpoint that has just been taken.
    pub(super) fn present_files(&self, present: &Contents) -> Result<Tree> {
        let mut files = Tree::new();
        for layer in &present.layers {
            let repository = self.repository(&layer.prefix);
            let repository = repository.ok_or_else(|| Error::Unstable(layer.prefix.clone()))?;
            add(&mut files, layer, layer.manifest(repository)?);
        }
        Ok(files)
    }

    /// The files of any checkpoint, and the repositories whose base commit is lost. Of those it is
    /// only known what differed from the base, so their other files are taken to be as they are
    /// `now`.
    pub(super) fn target_files(
        &self,
        target: &Contents,
        now: &Tree,
    ) -> Result<(Tree, BTreeSet<RepoPath>)> {
        let (mut files, mut baseless) = (Tree::new(), BTreeSet::new());
        let mut assumed = Vec::new();
        for layer in &target.layers {
            match self.repository(&layer.prefix) {
                Some(repository) if layer.has_base_in(repository)? => {
                    add(&mut files, layer, layer.manifest(repository)?)
                }
                _ => {
                    let known = layer.files.iter();
                    let known = known.filter_map(|(path, it)| Some((path.clone(), (*it)?.entry)));
                    add(&mut files, layer, known.collect());
                    baseless.insert(layer.prefix.clone());
                    assumed.extend(paths_below(now, &layer.prefix).filter(|path| {
                        let (owner, path) = target.locate(path);
                        owner.prefix == layer.prefix && layer.file(&path).is_none()
                    }));
                }
            }
        }
        assumed.retain(|path| !has_no_room_for(&files, path));
        files.extend(assumed.into_iter().map(|path| (path.clone(), now[path])));
        Ok((files, baseless))
    }

    pub(super) fn reader<'r>(&'r self, contents: &'r Contents) -> Reader<'r> {
        let retriever = Retriever::new(Some(&self.top), self.objects);
        Reader { sources: self, contents, prefix: RepoPath::default(), retriever }
    }
}

/// Reads one checkpoint's files. It runs one git at a time, however many repositories there are.
pub(super) struct Reader<'a> {
    sources: &'a Sources<'a>,
    contents: &'a Contents,
    /// The repository that the retriever is for.
    prefix: RepoPath,
    retriever: Retriever<'a>,
}

impl Reader<'_> {
    pub(super) fn read(&mut self, path: &RepoPath, entry: Entry) -> Result<Vec<u8>> {
        let (layer, inner_path) = self.contents.locate(path);
        if layer.prefix != self.prefix {
            self.prefix = layer.prefix.clone();
            self.retriever =
                Retriever::new(self.sources.repository(&self.prefix), self.sources.objects);
        }
        match self.retriever.file(layer, &inner_path, entry) {
            // A restore can bring a credential or a large file out of an old commit.
            Err(withheld @ Error::NeverStored(_)) if self.retriever.is_committed(entry.oid)? => {
                self.retriever.blob(entry.oid)?.ok_or(withheld)
            }
            read => read,
        }
    }
}

/// `None` if it has been deleted, or git cannot open it.
pub(crate) fn nested_repository(root: &Path, at: &RepoPath) -> Option<Repository> {
    let is_there = require_inside(at).is_ok() && is_repository(root, at);
    is_there.then(|| Repository::open(&at.under(root)).ok()).flatten()
}

fn add(files: &mut Tree, layer: &Layer, manifest: Tree) {
    match layer.prefix.is_top() {
        true => *files = manifest,
        false => files.extend(
            manifest.iter().map(|(path, entry)| (layer.prefix.join(path.as_bytes()), *entry)),
        ),
    }
}
