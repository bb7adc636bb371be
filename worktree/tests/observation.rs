//! Caches and watches may speed an observation up, but must never change its answer.

mod support;

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use stillgreen_protocol::Finding;
use stillgreen_worktree::{Depth, Watched, Watcher};
use support::{Sandbox, flood, let_stamps_age};

impl Sandbox {
    fn attempt(&self, step: &str) {
        self.sh(&format!("set +e; {step}; true"));
    }

    fn truth(&self) -> Finding {
        self.observer(false).finding(Depth::Fresh)
    }

    /// The manifest, worked out with none of the crate's code.
    fn plain_manifest(
        &self,
        directory: &Path,
        files: &mut BTreeMap<PathBuf, (bool, bool, Vec<u8>)>,
    ) {
        for name in self
            .sh(&format!("git -C {} ls-files -co --exclude-standard", directory.display()))
            .lines()
        {
            let path = directory.join(name.trim_end_matches('/'));
            let parent = path.parent().unwrap();
            let Some(metadata) =
                path.symlink_metadata().ok().filter(|_| parent.canonicalize().unwrap() == parent)
            else {
                continue;
            };
            if metadata.is_symlink() {
                files.insert(
                    path.clone(),
                    (true, false, path.read_link().unwrap().into_os_string().into_encoded_bytes()),
                );
            } else if metadata.is_file() {
                files.insert(
                    path.clone(),
                    (false, metadata.permissions().mode() & 0o100 != 0, fs::read(path).unwrap()),
                );
            } else if name.ends_with('/') {
                self.plain_manifest(&path, files);
            }
        }
    }
}

/// Many of these fail, such as appending to a directory, and that is part of the test.
fn step() -> impl Strategy<Value = String> {
    let path = || select(&["a", "b", "c", "d", "d/a", "d/b", "d/e", "d/e/a", "f/g/a", "f"][..]);
    let action = select(
        &[
            "echo $N > $A",
            "echo $N >> $A",
            "mkdir -p $(dirname $A); echo $N > $A",
            "touch -r $A ../time; echo $N > $A; touch -r ../time $A",
            "echo $N > ../new; mv ../new $A",
            "mkdir -p $A",
            "rm -rf $A",
            "mv -T $A $B",
            "chmod +x $A",
            "test -f $A && chmod -x $A",
            "touch $A",
            "ln -sfT $B $A",
            "ln -f $A ../link",
            "echo $N >> ../link",
            "ln -fT $A $B",
            "echo /$A > .gitignore",
            "mkdir -p d; echo $(basename $A) > d/.gitignore",
            "echo '*' > $A/.gitignore",
            "echo /$A > .git/info/exclude",
            "echo /$A > ../ignore",
            "rm -f .gitignore d/.gitignore ../ignore",
            "echo /$A > ../ignore$N; git config core.excludesFile ../ignore$N",
            "git add -u",
            "test -d $A || git add -f $A",
            "git rm -r --cached $A",
            "git commit --allow-empty -m $N",
            "git update-ref HEAD HEAD~",
            "git switch -C topic/$N",
            "git switch --detach",
            "git stash",
            "git reset --hard",
            "git pack-refs --all",
            "git status",
            "git update-index --assume-unchanged $A",
            "git init -q f",
            "rm -rf f/.git",
        ][..],
    );
    (path(), path(), 0..4, action)
        .prop_map(|(a, b, number, action)| format!("A={a} B={b} N={number}; {action}"))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, max_shrink_iters: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_way_of_observing_agrees(steps in prop::collection::vec(step(), 24)) {
        let sandbox = Sandbox::new();
        // With watches to spare, with too few for some of the states, and with none.
        let watchers = [1000, 22, 0].map(|budget| (Watcher::within_budget(budget), Watched::new(sandbox.observer(false))));
        let (mut digests, mut manifests) = (HashMap::new(), HashMap::new());
        for step in &steps {
            sandbox.attempt(step);
            let truth = sandbox.truth();
            for is_aged in [false, true] {
                if is_aged {
                    let_stamps_age();
                }
                prop_assert_eq!(&sandbox.observer(true).finding(Depth::Cached), &truth, "the cache, after {}", step);
                for (watcher, watched) in &watchers {
                    prop_assert_eq!(&watcher.observe(watched), &truth, "a watcher, after {}", step);
                }
            }
            let Finding::Seen { parts, .. } = truth else { panic!("unobservable after {step}") };
            let mut plain = BTreeMap::new();
            sandbox.plain_manifest(&sandbox.root, &mut plain);
            prop_assert_eq!(*digests.entry(plain.clone()).or_insert(parts.manifest_sha256), parts.manifest_sha256);
            prop_assert_eq!(&*manifests.entry(parts.manifest_sha256).or_insert(plain.clone()), &plain);
        }
        prop_assert!(watchers[0].0.known(&watchers[0].1).is_some(), "watching was never relied on");
        prop_assert!(watchers[1].0.watch_count() <= 22 && watchers[2].0.known(&watchers[2].1).is_none());
    }

    #[test]
    fn a_watcher_survives_an_overflowing_queue(steps in prop::collection::vec(step(), 3)) {
        let sandbox = Sandbox::new();
        let (watcher, watched) = (Watcher::default(), Watched::new(sandbox.observer(false)));
        for step in &steps {
            while watcher.known(&watched).is_none() {
                watcher.observe(&watched);
            }
            // These events concern no one, and the step's own are lost behind them.
            flood(&sandbox.root.join(".git"));
            sandbox.attempt(step);
            prop_assert_eq!(watcher.observe(&watched), sandbox.truth(), "after {}", step);
        }
    }
}

#[test]
fn a_watcher_notices_a_rename_above_the_root_and_gives_its_watches_back() {
    let sandbox = Sandbox::new();
    let (watcher, watched) = (Watcher::default(), Watched::new(sandbox.observer(false)));
    let before = (watcher.observe(&watched), watcher.observe(&watched)).1;
    let elsewhere = sandbox.root.with_file_name("elsewhere");
    fs::rename(&sandbox.root, &elsewhere).unwrap();
    assert_eq!(watcher.observe(&watched), Finding::DrydockGone);
    fs::rename(&elsewhere, &sandbox.root).unwrap();
    assert_eq!(watcher.observe(&watched), before);
    watcher.release(&watched);
    assert_eq!((watcher.watch_count(), watcher.known(&watched)), (0, None));
}
