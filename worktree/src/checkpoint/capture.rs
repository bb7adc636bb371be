//! Describes a scanned worktree as a checkpoint.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::Path,
};

use stillgreen_protocol::{CommitId, Digest, MAX_CHANGED_FILES};

use super::{
    Change, Committable, Contents, Gap, GapKind, Kept, Layer, ObjectStore, Obstacle, ObstacleKind,
    Source,
    conversion::Conversion,
    differing,
    nesting::covering,
    permissions::Permissions,
    revealed::Revealed,
    staging::{Inner, Staging, read_file},
    storing::{Origin, StoragePlan},
};
use crate::{
    Error, RepoPath, Repository, Result, Scan,
    git::{Blobs, Tree, index_digest},
};

/// A checkpoint's contents, and where to read the objects that they refer to.
pub struct Capture {
    pub contents: Contents,
    repository: Repository,
    origins: HashMap<Digest, Origin>,
}

impl Capture {
    /// Refuses more changes than a receipt can list.
    pub fn new(root: &Path, scan: &Scan, base: &CommitId) -> Result<Self> {
        Self::with_limit(root, scan, base, MAX_CHANGED_FILES)
    }

    /// Sets no limit on size, since a restore must be undoable however much it changes.
    pub fn of_any_size(root: &Path, scan: &Scan, base: &CommitId) -> Result<Self> {
        Self::with_limit(root, scan, base, usize::MAX)
    }

    fn with_limit(root: &Path, scan: &Scan, base: &CommitId, limit: usize) -> Result<Self> {
        let mut stagings = stage_all(root, scan)?;
        let revealed = Revealed::load(&stagings[0].1.repository)?.withhold(&mut stagings);
        let manifest = stagings.iter().flat_map(|(prefix, staging)| {
            staging.files.iter().map(|(path, it)| (prefix.join(path.as_bytes()), *it))
        });
        let permissions = Permissions::read(root, manifest);
        let (_, top) = stagings.remove(0);
        let parts = scan.parts();
        if (&top.head, index_digest(&top.index)) != (&parts.head_commit, parts.index_sha256) {
            return Err(Error::Unstable(RepoPath::new(".git")));
        }
        let other_tree = (*base != top.head).then(|| top.repository.tree(base)).transpose()?;
        let base_tree = other_tree.as_ref().unwrap_or(&top.head_tree);
        let changes = changes(&top, base_tree);
        if changes.len() > limit {
            return Err(Error::TooManyChanges(changes.len()));
        }

        let first_revealed = revealed
            .first()
            .map(|gap| Obstacle { kind: ObstacleKind::Withheld, path: gap.path.clone() });
        let empty_folders = empty_folders(scan, &revealed);
        let mut plan = StoragePlan { gaps: revealed, ..StoragePlan::default() };
        let mut layers = vec![plan.layer(&top, RepoPath::default(), base, base_tree)?];
        for (prefix, staging) in stagings {
            layers.push(plan.layer(&staging, prefix, &staging.head, &staging.head_tree)?);
        }
        let index = plan.index(&top, base_tree)?;
        let (tree, withheld) = committables(&top, &layers[0], base_tree, &plan.gaps);
        let conflicts = changes.iter().filter(|change| change.conflicted);
        plan.gaps
            .extend(conflicts.map(|it| Gap { kind: GapKind::Conflict, path: it.path.clone() }));
        let contents = Contents {
            branch: scan.branch.clone(),
            layers,
            index,
            tree,
            changes,
            gaps: plan.gaps.into_iter().collect(),
            obstacle: top.obstacles.first().cloned().or(withheld).or(first_revealed),
            permissions,
            empty_folders,
            undo_notes: Default::default(),
        };
        Ok(Self { contents, repository: top.repository, origins: plan.origins })
    }

    /// Has the checkpoint say by itself what is at a path, where it relied on git to say so.
    /// `file` must be what is on the disk there. Returns whether that changed anything.
    pub(crate) fn pin(&mut self, path: &RepoPath, file: Option<Kept>) -> bool {
        let Contents { layers, undo_notes, .. } = &mut self.contents;
        let (layer, inner_path) = layers
            .iter_mut()
            .rev()
            .find_map(|layer| {
                let inner_path = path.below(&layer.prefix).filter(|it| !it.is_top())?;
                Some((layer, inner_path))
            })
            .expect("the top layer holds every path");
        match layer.files.binary_search_by(|(known, _)| known.cmp(&inner_path)) {
            Ok(at) if layer.files[at].1 == file => return false,
            Ok(at) => layer.files[at].1 = file,
            Err(at) => {
                layer.files.insert(at, (inner_path, file));
                undo_notes.pinned.insert(path.clone());
            }
        }
        if let Some(kept) = file {
            self.origins.insert(kept.sha256, Origin::Worktree(path.clone(), kept.entry.mode));
        }
        true
    }
}

/// Reads each object from where it was found, and fails if it has changed since.
impl ObjectStore for Capture {
    fn get(&self, digest: Digest) -> Result<Option<Vec<u8>>> {
        match self.origins.get(&digest) {
            Some(Origin::Worktree(path, mode)) => {
                read_file(&self.repository.root, path, *mode, digest).map(Some)
            }
            Some(Origin::Index(oid)) => Blobs::new(&self.repository).read(*oid),
            None => Ok(None),
        }
    }
}

/// The worktree's own repository, then the nested ones in path order.
fn stage_all(root: &Path, scan: &Scan) -> Result<Vec<(RepoPath, Staging)>> {
    let prefixes = scan.nested.iter().cloned().chain([RepoPath::default()]);
    let mut files: BTreeMap<RepoPath, Vec<_>> = prefixes.map(|it| (it, Vec::new())).collect();
    let owner = |path: &RepoPath| {
        let is_root = |parent: &RepoPath| scan.nested.contains(parent);
        let nested = (!scan.nested.is_empty()).then(|| path.parents().find(is_root));
        nested.flatten().unwrap_or_default()
    };
    for (path, found) in scan.files() {
        let prefix = owner(&path);
        let relative = path.below(&prefix).expect("a parent is a prefix");
        files.entry(prefix).or_default().push((relative, found));
    }
    // Inner before outer, since a submodule's state is part of its parent's tree.
    let mut stagings: Vec<(RepoPath, Staging)> = Vec::new();
    for (prefix, files) in files.into_iter().rev() {
        let inner =
            stagings.iter().filter(|(path, _)| owner(path) == prefix).map(|(path, it)| Inner {
                path: path.below(&prefix).expect("a parent is a prefix"),
                head: it.head.parse().ok().filter(|_| !it.head.is_unborn()),
                is_clean: it.is_clean(),
            });
        let repository = Repository::open(&prefix.under(root))?;
        let staging =
            Staging::new(repository, BTreeMap::from_iter(files), &inner.collect::<Vec<_>>())?;
        stagings.push((prefix, staging));
    }
    stagings.reverse();
    Ok(stagings)
}

/// The folders with no listed file anywhere below them.
fn empty_folders(scan: &Scan, revealed: &BTreeSet<Gap>) -> BTreeSet<RepoPath> {
    let revealed = revealed.iter().map(|gap| gap.path.clone()).collect();
    let (filled, others): (Vec<_>, Vec<_>) = scan
        .directories
        .iter()
        .partition(|directory| directory.files.iter().any(|file| file.content.is_some()));
    let mut empty: BTreeSet<RepoPath> = others.into_iter().map(|it| it.path.clone()).collect();
    for parent in filled.iter().flat_map(|it| it.path.parents()) {
        empty.remove(&parent);
    }
    empty.retain(|path| !path.is_top() && covering(&revealed, path).is_none());
    empty
}

fn changes(top: &Staging, base: &Tree) -> Vec<Change> {
    let merged = top.index.iter().filter(|it| it.stage == 0 && !it.flags.intent_to_add);
    let index: Tree = merged.map(|it| (it.path.clone(), it.entry)).collect();
    let set = |old, new| BTreeSet::from_iter(differing(old, new, PartialEq::eq));
    let (committed, staged) = (set(base, &top.head_tree), set(&top.head_tree, &index));
    let mut edited = set(&index, &top.tree);
    edited.extend(top.obstacles.iter().map(|obstacle| &obstacle.path));
    edited.extend(top.index.iter().filter(|it| it.stage > 0).map(|it| &it.path));

    let paths: BTreeSet<&RepoPath> =
        committed.iter().chain(&staged).chain(&edited).copied().collect();
    let change = |path: &RepoPath| {
        let entries = top.staged(path);
        Change {
            path: path.clone(),
            committed: committed.contains(path),
            index_changed: staged.contains(path),
            worktree_changed: !entries.is_empty() && edited.contains(path),
            untracked: entries.is_empty() && edited.contains(path),
            conflicted: entries.iter().any(|entry| entry.stage > 0),
        }
    };
    paths.into_iter().map(change).collect()
}

/// The tree's changes, less those that no patch may show. The first of these is the obstacle.
fn committables(
    top: &Staging,
    layer: &Layer,
    base: &Tree,
    gaps: &BTreeSet<Gap>,
) -> (Vec<(RepoPath, Option<Committable>)>, Option<Obstacle>) {
    let mut changes = Vec::new();
    let mut obstacle = None;
    for path in differing(base, &top.tree, PartialEq::eq) {
        let is_gap = |kind| gaps.contains(&Gap { kind, path: path.clone() });
        if [GapKind::Credential, GapKind::Encrypted, GapKind::TooLarge].into_iter().any(is_gap) {
            obstacle.get_or_insert(Obstacle { kind: ObstacleKind::Withheld, path: path.clone() });
            continue;
        }
        let committable = top.tree.get(path).map(|&entry| {
            let is_committed = top.head_tree.get(path).is_some_and(|it| it.oid == entry.oid);
            let is_stored =
                matches!(layer.file(path), Some(Some(Kept { source: Source::Stored, .. })));
            let by = top.converted.get(path).map_or(Some(Conversion::Verbatim), |it| it.by);
            Committable { entry, conversion: by.filter(|_| is_stored && !is_committed) }
        });
        changes.push((path.clone(), committable));
    }
    (changes, obstacle)
}
