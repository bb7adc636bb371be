//! What most commands need: the home, this worktree, its Run, and a way to print.

use std::path::{Path, PathBuf};

use serde::Serialize;
use stillgreen_ledger::{Home, Kind, Ledger, Result, Run, require_outside};
use stillgreen_protocol::RunId;
use stillgreen_worktree::{Repository, find_root};

use super::{Answer, terminal};

pub(super) struct Context {
    pub home: Home,
    pub json: bool,
}

impl Context {
    pub(super) fn root(&self) -> Result<PathBuf> {
        let gone = |_| {
            Kind::Precondition
                .because("the current directory has been deleted")
                .hint("change to your project")
        };
        Ok(find_root(&std::env::current_dir().map_err(gone)?)?)
    }

    pub(super) fn repository(&self) -> Result<Repository> {
        let repository = Repository::open(&self.root()?)?;
        require_outside(&self.home.ledger_path(), &repository)?;
        Ok(repository)
    }

    /// The current directory, from the top of the worktree.
    pub(super) fn subdirectory(&self, root: &Path) -> Result<String> {
        let here = std::env::current_dir()?.canonicalize()?;
        let relative = here.strip_prefix(root).ok().and_then(Path::to_str);
        Ok(relative
            .ok_or_else(|| Kind::Invalid.because("the current directory's name is not UTF-8"))?
            .to_owned())
    }

    /// The ledger, which must exist.
    pub(super) fn ledger(&self) -> Result<Ledger> {
        self.home.existing_ledger()?.ok_or_else(|| self.no_ledger())
    }

    pub(super) fn no_ledger(&self) -> stillgreen_ledger::Error {
        Kind::NotFound
            .because(format!(
                "there is no ledger in {}, and so no Run or job",
                self.home.path().display()
            ))
            .hint("run `stillgreen verify`, or set STILLGREEN_HOME")
    }

    /// The Run with this id, or else this worktree's latest.
    pub(super) fn run(&self, id: Option<&RunId>) -> Result<(Ledger, Run)> {
        let none = || {
            Kind::NotFound.because("this worktree has no Run yet").hint("run `stillgreen verify`")
        };
        let Some(id) = id else { return self.home.latest_run(&self.root()?)?.ok_or_else(none) };
        let ledger = self.home.existing_ledger()?.ok_or_else(|| stillgreen_ledger::no_run(id))?;
        let run = ledger.runs().get(id)?;
        Ok((ledger, run))
    }

    /// Like [`Self::run`], but a worktree with no Run may have one from before it was moved.
    pub(super) fn run_or_former(&self, id: Option<&RunId>) -> Result<(Ledger, Run)> {
        self.run(id).or_else(|error| {
            let Some(ledger) = self.home.existing_ledger()?.filter(|_| id.is_none()) else {
                return Err(error);
            };
            let run = ledger.runs().before_move(&self.root()?)?.ok_or(error)?;
            Ok((ledger, run))
        })
    }

    /// Prints `value` under `--json`, and otherwise lets `for_people` say it.
    pub(super) fn show<T: Serialize>(
        &self,
        value: &T,
        for_people: impl FnOnce(&T),
    ) -> Result<Answer> {
        match self.json {
            true => self.show_json(value)?,
            false => for_people(value),
        }
        Ok(Answer::Yes)
    }

    pub(super) fn show_json(&self, value: &impl Serialize) -> Result<()> {
        let mut json = serde_json::to_vec(value).map_err(std::io::Error::from)?;
        json.push(b'\n');
        Ok(terminal::emit(&json)?)
    }
}
