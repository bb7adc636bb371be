//! The patch from the base commit to a checkpoint, and the tree that it leads to.

use std::{
    collections::{BTreeSet, HashSet},
    io::Write,
};

use stillgreen_protocol::TreeId;

use super::{
    Committable, Contents, ObjectStore,
    conversion::{self, Conversion},
};
use crate::{
    Error, ObjectId, RepoPath, Repository, Result,
    git::{Blobs, Mode, Scratch, unknown_form},
};

impl Contents {
    /// Writes the patch for a reader. Each file that may not be shown is named in a line at the
    /// top, which `git apply` skips.
    pub fn show_patch(
        &self,
        repository: &Repository,
        objects: &dyn ObjectStore,
        patch: &mut (dyn Write + Send),
    ) -> Result<()> {
        let withheld = self.withheld_from_patch(repository, objects)?;
        for (path, why) in &withheld {
            writeln!(patch, "# {} is left out: {why}", quoted(path))?;
        }
        self.render(repository, objects, &withheld.into_keys().collect(), patch).map(drop)
    }

    /// Writes the whole patch, for its digest. Returns the tested tree unless there is an obstacle
    /// to having one.
    pub fn write_patch(
        &self,
        repository: &Repository,
        objects: &dyn ObjectStore,
        patch: &mut (dyn Write + Send),
    ) -> Result<Option<TreeId>> {
        let tree = self.render(repository, objects, &BTreeSet::new(), patch)?;
        Ok(self.obstacle.is_none().then_some(tree))
    }

    fn render(
        &self,
        repository: &Repository,
        objects: &dyn ObjectStore,
        left_out: &BTreeSet<RepoPath>,
        patch: &mut (dyn Write + Send),
    ) -> Result<TreeId> {
        let scratch = Scratch::beside(repository)?;
        for missing in self.unfetched_blobs(repository)? {
            scratch.stand_in_for(missing)?;
        }
        let mut answer = Vec::new();
        let import = scratch.git(&["fast-import", "--quiet", "--depth=0"]);
        import.stream(|input| self.write_commit(objects, left_out, input), &mut answer)?;
        if !self.tree.is_empty() {
            let diff =
                ["diff-tree", "-r", "-p", "--root", "--no-commit-id", "--binary", "--full-index"];
            let options = ["--no-renames", "--ignore-submodules=none", "refs/heads/scratch"];
            scratch.git(&[&diff[..], &options].concat()).stream(|_| Ok(()), patch)?;
        }
        let answer = String::from_utf8_lossy(&answer);
        let tree = answer.split_whitespace().nth(2).and_then(|id| id.parse().ok());
        tree.ok_or_else(|| unknown_form("fast-import"))
    }

    /// The blobs on either side of the patch that a partial clone has never fetched. Such a file is
    /// shown as binary. That form names both sides by their ids, and needs no old content to apply.
    fn unfetched_blobs(&self, repository: &Repository) -> Result<Vec<ObjectId>> {
        if !repository.config.is_partial_clone() {
            return Ok(Vec::new());
        }
        let base = repository.tree(self.base())?;
        let old = self.tree.iter().filter_map(|(path, _)| base.get(path).copied());
        let new = self.tree.iter().filter_map(|(_, change)| *change);
        let (from_git, from_worktree): (Vec<_>, Vec<_>) =
            new.partition(|change| change.conversion.is_none());
        let supplied: HashSet<ObjectId> = from_worktree.iter().map(|it| it.entry.oid).collect();
        let mut blobs = Blobs::new(repository);
        let mut unfetched = Vec::new();
        for entry in old.chain(from_git.iter().map(|change| change.entry)) {
            let is_needed = entry.mode != Mode::Submodule && !supplied.contains(&entry.oid);
            if is_needed && blobs.size(entry.oid)?.is_none() {
                unfetched.push(entry.oid);
            }
        }
        Ok(unfetched)
    }

    fn write_commit(
        &self,
        objects: &dyn ObjectStore,
        left_out: &BTreeSet<RepoPath>,
        input: &mut dyn Write,
    ) -> Result<()> {
        const HEADER: &str = "commit refs/heads/scratch\nmark :1\ncommitter - <-> 0 +0000\ndata 0";
        writeln!(input, "{HEADER}")?;
        if !self.base().is_unborn() {
            writeln!(input, "from {}", self.base())?;
        }
        // A commit in between takes these paths off the old side of the diff.
        if !left_out.is_empty() {
            left_out.iter().try_for_each(|path| writeln!(input, "D {}", quoted(path)))?;
            writeln!(input, "\n{HEADER}")?;
        }
        // Deletions go first: a file may take the name of a directory.
        for (path, _) in self.tree.iter().filter(|(_, change)| change.is_none()) {
            writeln!(input, "D {}", quoted(path))?;
        }
        for (path, change) in self.tree.iter().filter(|(path, _)| !left_out.contains(path)) {
            let Some(Committable { entry, conversion }) = change else { continue };
            let mode = entry.mode.octal();
            let Some(conversion) = conversion else {
                writeln!(input, "M {mode} {} {}", entry.oid, quoted(path))?;
                continue;
            };
            let blob = self.blob(path, *conversion, objects)?;
            writeln!(input, "M {mode} inline {}\ndata {}", quoted(path), blob.len())?;
            input.write_all(&blob)?;
            writeln!(input)?;
        }
        Ok(writeln!(input, "\nls :1 \"\"")?)
    }

    fn blob(
        &self,
        path: &RepoPath,
        conversion: Conversion,
        objects: &dyn ObjectStore,
    ) -> Result<Vec<u8>> {
        let gone = || Error::ContentGone(path.clone());
        let kept = self.layers[0].file(path).copied().flatten().ok_or_else(gone)?;
        let content = || objects.get(kept.sha256)?.ok_or_else(gone);
        match conversion {
            Conversion::Verbatim => content(),
            Conversion::CrlfToLf => Ok(conversion::crlf_to_lf(&content()?)),
            Conversion::LfsPointer => Ok(conversion::lfs_pointer(kept.sha256, kept.size)),
        }
    }
}

/// Quotes a path in git's C style, which can spell any byte.
fn quoted(path: &RepoPath) -> String {
    let spell = |byte: &u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(byte) => char::from(*byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", path.as_bytes().iter().map(spell).collect::<String>())
}
