//! Writes a first `stillgreen.toml` for the project that it finds.

use std::{fs, io::Write, path::Path};

use serde::Serialize;
use stillgreen_ledger::{Kind, Result};
use stillgreen_protocol::POLICY_FILE;
use stillgreen_worktree::{RepoPath, Repository};

const PREAMBLE: &str = r#"# The checks that `stillgreen verify` runs. A pass needs every one of them.
# A later change to this file must be accepted by a person: `stillgreen policy accept`.

# Only the files count, so committing what was tested keeps the pass.
freshness = "content"

# Branches that the pre-push hook lets through without evidence:
# push_exempt = ["wip/*"]
"#;

#[derive(Serialize)]
pub struct Found {
    pub name: &'static str,
    pub run: Vec<&'static str>,
    /// What the check writes into the worktree, and git does not ignore yet.
    pub should_ignore: Vec<&'static str>,
}

pub fn init(repository: &Repository) -> Result<Vec<Found>> {
    let path = repository.root.join(POLICY_FILE);
    let exists = || {
        Kind::Precondition
            .because(format!("{POLICY_FILE} exists, and was left as it is"))
            .hint("edit it, or run `stillgreen verify`")
    };
    if path.symlink_metadata().is_ok() {
        return Err(exists());
    }
    let mut checks = recognise(&repository.root);
    if checks.is_empty() {
        let kinds = "Cargo, npm, Python, Go or Make";
        let lines = "`[checks.test]` and `run = \"./run-tests\"`";
        return Err(Kind::NotFound
            .because(format!("found no {kinds} project with tests at the top of this repository"))
            .hint(format!("write {POLICY_FILE} with two lines, such as {lines}")));
    }
    let mut text = PREAMBLE.to_owned();
    for check in &mut checks {
        text += &format!("\n[checks.{}]\nrun = {:?}\n", check.name, check.run);
        let inside = |folder: &str| RepoPath::new(format!("{folder}file"));
        let ignored = repository
            .ignored(Vec::from_iter(check.should_ignore.iter().map(|it| inside(it))).iter())
            .unwrap_or_default();
        check.should_ignore.retain(|it| !ignored.contains(&inside(it)));
    }
    fs::File::create_new(path)?.write_all(text.as_bytes())?;
    Ok(checks)
}

fn recognise(root: &Path) -> Vec<Found> {
    let has = |name: &str| root.join(name).exists();
    let read = |name: &str| {
        String::from_utf8_lossy(&fs::read(root.join(name)).unwrap_or_default())
            .replace('\u{feff}', "")
    };
    let found = |name, run: &[&'static str], products: &[&'static str]| Found {
        name,
        run: run.into(),
        should_ignore: products.into(),
    };
    let mut checks = Vec::new();
    if has("Cargo.toml") {
        checks.push(found("cargo", &["cargo", "test", "--workspace"], &["target/"]));
    }
    let package: serde_json::Value =
        serde_json::from_str(&read("package.json")).unwrap_or_default();
    if package["scripts"]["test"].as_str().is_some_and(|it| !it.contains("no test specified")) {
        let is_used = |(name, lock): &(&str, &str)| {
            has(lock) || package["packageManager"].as_str().is_some_and(|it| it.starts_with(name))
        };
        let manager = [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock")]
            .into_iter()
            .find(is_used)
            .map_or("npm", |it| it.0);
        checks.push(found(manager, &[manager, "test"], &["node_modules/"]));
    }
    if [
        "pyproject.toml",
        "pytest.ini",
        "conftest.py",
        "setup.py",
        "setup.cfg",
        "tox.ini",
        "requirements.txt",
    ]
    .into_iter()
    .any(has)
    {
        let run: &[&str] = match () {
            () if has("uv.lock") => &["uv", "run", "pytest"],
            () if has(".venv/bin/python") => &[".venv/bin/python", "-m", "pytest"],
            () => &["python3", "-m", "pytest"],
        };
        checks.push(found("pytest", run, &["__pycache__/"]));
    }
    if has("go.mod") {
        checks.push(found("go", &["go", "test", "./..."], &[]));
    }
    // Beside one of the others, a Makefile mostly runs the same tests again.
    let makefile = ["GNUmakefile", "makefile", "Makefile"].map(read).join("\n");
    let targets = || {
        makefile
            .lines()
            .filter(|it| !it.starts_with(['\t', '#']) && !it.contains(":="))
            .filter_map(|it| it.split_once(':'))
            .flat_map(|it| it.0.split_whitespace())
    };
    if let Some(target) = ["test", "check"]
        .into_iter()
        .find(|it| checks.is_empty() && targets().any(|target| target == *it))
    {
        checks.push(found("make", &["make", target], &[]));
    }
    checks
}
