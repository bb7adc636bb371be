//! What a monitor finds, by how much it could watch.

mod support;

use globset::GlobSet;
use stillgreen_protocol::Time;
use stillgreen_worktree::{ChangeMonitor, Depth, Repository, UnmonitoredJob};
use support::{Sandbox, flood, let_stamps_age};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    WatchingFiles,
    WatchingDirectories,
    /// Events may be lost, though the monitor may also keep up with them.
    Flooded,
    Unwatched,
    Unguarded,
}
use Way::*;

const EVERY_WAY: &[Way] = &[WatchingFiles, WatchingDirectories, Flooded, Unwatched, Unguarded];
const WATCHING: &[Way] = &[WatchingFiles, WatchingDirectories];

/// What is found if `during` runs after `before`. The first commit is the base.
fn disturbed(way: Way, before: &str, during: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    let base = sandbox.sh("git rev-parse HEAD").trim().parse().unwrap();
    sandbox.sh(before);
    let_stamps_age();
    let (repository, none) = (Repository::open(&sandbox.root).unwrap(), GlobSet::empty());
    let (head, mut observer) = (repository.head().unwrap(), sandbox.observer(false));
    let budget = match way {
        WatchingFiles | Flooded => 1000,
        WatchingDirectories => 4,
        Unwatched | Unguarded => 0,
    };
    let scan = observer.observe(Depth::Fresh).unwrap();
    let monitor = ChangeMonitor::within_budget(&repository, scan, &base, &none, budget).unwrap();
    let paths = if way == Unguarded {
        let job = UnmonitoredJob { start: Time(std::time::SystemTime::now().try_into().unwrap()) };
        job.wait_for_the_clock(monitor);
        sandbox.sh(during);
        let scan = observer.observe(Depth::Cached).unwrap();
        job.disturbed(&repository, scan, (&base, head), &none).unwrap()
    } else {
        if way == Flooded {
            flood(&sandbox.root);
        }
        sandbox.sh(during);
        monitor.finish()
    };
    paths.iter().map(ToString::to_string).collect()
}

#[track_caller]
fn finds(ways: &[Way], before: &str, during: &str, path: &str) {
    for &way in ways {
        let found = disturbed(way, before, during);
        assert!(found.iter().any(|it| it == path), "{way:?} found {found:?} after: {during}");
    }
}

#[track_caller]
fn allows(ways: &[Way], before: &str, during: &str) {
    for &way in ways {
        assert_eq!(disturbed(way, before, during), [""; 0], "{way:?}, after: {during}");
    }
}

#[test]
fn a_swap_that_is_put_back() {
    finds(EVERY_WAY, "", "cp -p a ../a; echo 2 > a; cp -p ../a a", "a");
    finds(EVERY_WAY, "", "mv d/e ../e; mv ../e d/e", "d/e");
    finds(WATCHING, "", "mv d/e ../e; mv ../e d/e; : > d/e/scratch; rm d/e/scratch", "d/e");
}

#[test]
fn a_deleted_file_that_is_there_only_meanwhile() {
    for deletion in ["rm b", "git rm -q b"] {
        finds(EVERY_WAY, deletion, "git stash -q; git stash pop -q --index", "b");
    }
    let from_the_base = "git checkout -q HEAD~ -- b; git rm -qf b";
    finds(EVERY_WAY, "git rm -q b; git commit -qm gone", from_the_base, "b");
    let only_staged = "echo 1 > c; git add c; rm c";
    finds(WATCHING, only_staged, "echo 1 > c; rm c", "c");
    finds(WATCHING, "git rm -q b", "echo 1 > ../b; mv ../b b; rm b", "b");
}

#[test]
fn a_deleted_directory_that_is_there_only_meanwhile() {
    for (ways, during) in [
        (EVERY_WAY, "git stash -q; git stash pop -q"),
        (WATCHING, "mkdir d; sleep 0.1; mkdir d/e; echo 1 > d/e/a; sleep 0.1; rm -r d"),
        (WATCHING, "ln -s .. d; rm d"),
    ] {
        for &way in ways {
            let found = disturbed(way, "rm -r d", during);
            assert!(found.iter().any(|it| it.starts_with('d')), "{way:?}, {during}: {found:?}");
        }
    }
}

const BRANCH_THAT_ADDS: &str =
    "git switch -qc adds; echo 1 > c; git add c; git commit -qm c; git switch -q main";

#[test]
fn a_visit_to_a_commit_that_only_adds_files() {
    for visit in
        ["git switch -q adds; git switch -q main", "git merge -q adds; git reset -q --keep HEAD~"]
    {
        finds(EVERY_WAY, BRANCH_THAT_ADDS, visit, ".git/HEAD");
    }
    let nested = format!("git clone -q . inner; cd inner; {BRANCH_THAT_ADDS}");
    let visit = "cd inner; git switch -q adds; git switch -q main";
    finds(EVERY_WAY, &nested, visit, "inner/.git/HEAD");
}

#[test]
#[ignore = "needs git 2.46 or later"]
fn a_visit_in_a_repository_with_reftables() {
    let before = format!(
        "{BRANCH_THAT_ADDS}; git refs migrate --ref-format=reftable 2>/dev/null || {{ rm -r .git/logs; git refs migrate --ref-format=reftable; }}"
    );
    let ways = &[WatchingFiles, Unguarded];
    finds(ways, &before, "git switch -q adds; git switch -q main", ".git/HEAD");
    finds(ways, &before, "git merge -q adds; git reset -q --keep HEAD~", ".git/HEAD");
    allows(ways, &before, "git tag v1; git branch other; git gc -q");
}

#[test]
fn an_executable_bit_that_is_put_back() {
    finds(EVERY_WAY, "", "chmod +x a; test -x a; chmod -x a", "a");
    finds(EVERY_WAY, "chmod +x a", "chmod -x a; touch a; chmod +x a", "a");
}

#[test]
#[ignore = "needs Python"]
fn a_swap_through_a_memory_mapping() {
    let swap = "file = open('a', 'r+b'); memory = mmap.mmap(file.fileno(), 0); \
        memory[:1] = b'2'; open('a').read(); memory[:1] = b'1'";
    for script in [
        swap.to_owned(),
        format!("{swap}; os.chmod('a', 0o644)"),
        format!("{swap}; memory.close(); file.close(); os.chmod('a', 0o644)"),
        format!("os.chmod('a', 0o644); {swap}"),
        format!("old = os.stat('a'); {swap}; os.utime('a', ns=(old.st_atime_ns, old.st_mtime_ns))"),
    ] {
        finds(EVERY_WAY, "", &format!("python3 -c \"import mmap, os; {script}\""), "a");
    }
}

#[test]
fn what_a_check_may_do() {
    let temporary = "for it in . d d/e; do echo 1 > $it/scratch; rm $it/scratch; done";
    allows(EVERY_WAY, "", temporary);
    allows(EVERY_WAY, "rm b d/a", temporary);
    allows(EVERY_WAY, "touch a", "git status; git tag v1; git gc -q; git branch other");
    allows(EVERY_WAY, "", "git commit -q --allow-empty -m empty");
    let product = "git rm -q b; echo b > .gitignore; git add -A; git commit -qm product";
    allows(EVERY_WAY, product, "echo 1 > b; rm b");
    allows(EVERY_WAY, "git rm -qr d; ln -s .. d", temporary.replace("d d/e", "").as_str());
    allows(WATCHING, "rm -r d", "mkdir d; : > d/scratch; sleep 0.5; rm -r d");
    allows(
        &[WatchingFiles],
        "",
        "touch a d; touch a; ln a ../link; chmod g+w a; cat a; rm ../link",
    );
}
