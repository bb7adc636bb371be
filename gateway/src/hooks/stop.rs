//! Whether an agent may stop. A conversation that changed something needs a pass.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stillgreen_ledger::{Ledger, Result, Run, RunState, verdict_in_words};
use stillgreen_protocol::{Digest, Status};
use stillgreen_worktree::{Capture, Depth, Observer, Repository, root_fingerprint};

use super::{Agent, Input};
use crate::{
    Home,
    files::{read_if_there, replace_file},
    turn::Turn,
};

/// How often an agent is sent back while the files stay the same.
const BUDGET: u8 = 3;

pub(crate) enum Decision {
    Allow,
    /// Lets it stop, and tells the user.
    Warn(String),
    SendBack(String),
}

/// One conversation in one worktree.
pub(crate) struct Session<'a> {
    home: &'a Home,
    root: &'a Path,
    file: PathBuf,
    notes: Notes,
}

#[derive(Default, Serialize, Deserialize)]
struct Notes {
    content_at_start: Option<Digest>,
    /// `None` also stands for a worktree that could not be read.
    content_when_sent_back: Option<Digest>,
    times_sent_back: u8,
}

impl<'a> Session<'a> {
    pub(crate) fn open(
        home: &'a Home,
        agent: Agent,
        input: &Input,
        root: &'a Path,
    ) -> Result<Self> {
        let name = Digest::of_sized([
            agent.as_str().as_bytes(),
            input.session().as_bytes(),
            root.as_os_str().as_encoded_bytes(),
        ]);
        let file = home.folder("sessions")?.join(name.hex());
        Ok(Self {
            home,
            root,
            notes: serde_json::from_str(&read_if_there(&file)?).unwrap_or_default(),
            file,
        })
    }

    /// Hosts call it again on resuming and compacting, when the first note must stand.
    pub(crate) fn start(mut self) -> Result<Decision> {
        if !self.file.exists() {
            self.notes.content_at_start =
                Some(self.observer()?.observe(Depth::Cached)?.parts().manifest_sha256);
            self.save()?;
        }
        Ok(Decision::Allow)
    }

    pub(crate) fn stop(mut self) -> Result<Decision> {
        if Turn::of(self.home, self.root)?.is_anothers() {
            return Ok(Decision::Warn("stillgreen: a verification is pending, so this work is not verified yet; `stillgreen status` will tell".into()));
        }
        let latest = self.home.latest_run(self.root)?;
        let Some((status, why, next)) = objection(latest.as_ref())? else {
            return Ok(Decision::Allow);
        };
        let mut observer = self.observer()?;
        let content = observer.observe(Depth::Cached).ok().map(|it| it.parts().manifest_sha256);
        let is_unchanged = match (self.notes.content_at_start, observer.last()) {
            (Some(at_start), _) => content == Some(at_start),
            (None, Some(survey)) => {
                let open = latest.map(|(_, run)| run).filter(|it| it.state == RunState::Open);
                let base = open.map(|it| Ok(it.base_commit));
                let base = base.unwrap_or_else(|| Repository::open(self.root)?.default_base())?;
                Capture::new(self.root, survey, &base)
                    .is_ok_and(|it| it.contents.changes.is_empty())
            }
            (None, None) => false,
        };
        if is_unchanged {
            return Ok(Decision::Allow);
        }
        let earlier = if self.notes.content_when_sent_back == content {
            self.notes.times_sent_back
        } else {
            0
        };
        if earlier >= BUDGET {
            return Ok(Decision::Warn(format!(
                "stillgreen: this work is NOT verified. Its status is {status}: {why}"
            )));
        }
        (self.notes.content_when_sent_back, self.notes.times_sent_back) = (content, earlier + 1);
        self.save()?;
        Ok(Decision::SendBack(format!(
            "stillgreen reports {status}: {why}. Next: {next}. If you cannot make it pass, tell the user that the work is not verified."
        )))
    }

    fn observer(&self) -> Result<Observer> {
        Ok(Observer::new(self.root, root_fingerprint(self.root)?, Some(self.home.cache())))
    }

    fn save(&self) -> Result<()> {
        replace_file(&self.file, &serde_json::json!(self.notes).to_string(), 0o600)
    }
}

/// The status, its cause and the next step, unless the live report is `passed`.
fn objection(latest: Option<&(Ledger, Run)>) -> Result<Option<(String, String, String)>> {
    let verify = || "run `stillgreen verify`".to_owned();
    if let Some((ledger, run)) = latest
        && let Some(report) = ledger.gate_report(run, Depth::Cached)?
    {
        let account = (!report.verified()).then(|| ledger.account(run, report)).transpose()?;
        return Ok(account.map(|it| {
            let status = verdict_in_words(it.report.status, it.has_failure);
            (status, it.headline, it.next.unwrap_or_else(verify))
        }));
    }
    Ok(Some((
        Status::NotRun.to_string(),
        "files have changed, and nothing has been verified".into(),
        verify(),
    )))
}
