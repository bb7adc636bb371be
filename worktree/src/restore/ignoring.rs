//! Which paths git would leave out of its list, under rules and an index that are not yet in place.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use super::{
    inspect::{is_folder, is_repository},
    sources::nested_repository,
};
use crate::{
    RepoPath, Repository, Result, Symlink,
    checkpoint::nesting::paths_below,
    git::{IndexEntry, Mode, private_folder},
    read_bytes,
};

const RULES: &[u8] = b".gitignore";

/// The paths of an index.
pub(super) type Tracked = BTreeMap<RepoPath, Mode>;

/// The `.gitignore` files that will differ from those on the disk. An empty one stands for none.
pub(super) type NewRules = BTreeMap<RepoPath, Vec<u8>>;

pub(super) fn holds_rules(path: &RepoPath) -> bool {
    path.split().1 == RULES
}

pub(super) fn tracked(index: &[IndexEntry]) -> Tracked {
    index.iter().map(|it| (it.path.clone(), it.entry.mode)).collect()
}

/// Those of `paths` that git would ignore, each judged by the repository that would hold it.
pub(super) fn ignored(
    top: &Repository,
    tracked: &Tracked,
    rules: &NewRules,
    paths: Vec<RepoPath>,
) -> Result<Vec<RepoPath>> {
    Judge { root: &top.root, rules }.ignored(top, &RepoPath::default(), tracked, paths)
}

struct Judge<'a> {
    root: &'a Path,
    rules: &'a NewRules,
}

impl Judge<'_> {
    /// The paths start at `prefix`, where `repository` is.
    fn ignored(
        &self,
        repository: &Repository,
        prefix: &RepoPath,
        tracked: &Tracked,
        mut paths: Vec<RepoPath>,
    ) -> Result<Vec<RepoPath>> {
        paths.retain(|path| !tracked.contains_key(path));
        let folders: BTreeSet<RepoPath> = paths.iter().flat_map(RepoPath::parents).collect();
        let is_submodule = |path: &RepoPath| tracked.get(path) == Some(&Mode::Submodule);
        // To git, a folder with a tracked file is a plain one even if it has a `.git`.
        let is_nested = |folder: &&RepoPath| {
            !folder.is_top()
                && paths_below(tracked, folder).next().is_none()
                && is_repository(&repository.root, folder)
        };
        let nested: BTreeSet<&RepoPath> = folders.iter().filter(is_nested).collect();
        let mut inner = BTreeMap::<RepoPath, Vec<RepoPath>>::new();
        let mut own = Vec::new();
        for path in paths {
            match path.parents().filter(|it| nested.contains(it)).last() {
                Some(outermost) => {
                    let rest = path.below(&outermost);
                    inner.entry(outermost).or_default().extend(rest)
                }
                // Every file counts in a submodule that is not checked out.
                None if path.parents().any(|it| is_submodule(&it)) => {}
                None => own.push(path),
            }
        }

        let stand_in = private_folder()?;
        for folder in &folders {
            let rules = self.rules_in(&prefix.join(folder.as_bytes()));
            if !rules.is_empty() || inner.contains_key(folder) {
                fs::create_dir_all(folder.under(stand_in.path()))?;
                fs::write(folder.join(RULES).under(stand_in.path()), rules)?;
            }
        }
        let untracked = own.iter().chain(inner.keys().filter(|it| !is_submodule(it)));
        let matched = repository.ignored_under(stand_in.path(), untracked)?;
        own.retain(|path| matched.contains(path));

        for (folder, mut paths) in inner {
            let prefix = prefix.join(folder.as_bytes());
            if !matched.contains(&folder)
                && let Some(nested) = nested_repository(self.root, &prefix)
            {
                paths = self.ignored(&nested, &prefix, &self::tracked(&nested.index()?), paths)?;
            }
            own.extend(paths.iter().map(|path| folder.join(path.as_bytes())));
        }
        Ok(own)
    }

    /// Like git, this takes a file that is a symlink or cannot be read to hold no rule.
    fn rules_in(&self, folder: &RepoPath) -> Vec<u8> {
        let file = folder.join(RULES);
        let on_disk = || {
            let rules = read_bytes(&file.under(self.root), Symlink::Refuse, u64::MAX).ok();
            rules.filter(|_| is_folder(self.root, folder))
        };
        self.rules.get(&file).cloned().or_else(on_disk).unwrap_or_default()
    }
}
