//! Whether an agent may stop. A conversation that changed something needs a pass.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use stillgreen_ledger::{
    Home, Ledger, Result, Run, RunState,
    files::{read_if_there, replace_file},
    verdict_in_words,
};
use stillgreen_protocol::{Digest, Status};
use stillgreen_worktree::{Capture, Depth, Observer, Repository, root_fingerprint};

use super::{Agent, Input};

/// How often an agent is sent back while the files stay the same.
const BUDGET: u8 = 3;

const PENDING: &str = "stillgreen: a verification is pending, so this work is not verified yet; \
    `stillgreen status` will tell";

pub enum Decision {
    Allow,
    /// Lets it stop, and tells the user.
    Warn(String),
    SendBack(String),
}

#[derive(Clone, Copy)]
pub enum AgentEvent {
    Start,
    Stop,
}

/// Answers a host's `input`. A hook that cannot do its job lets the agent go on, and says so.
pub fn decide(home: &Home, agent: Agent, event: AgentEvent, input: impl Read) -> Decision {
    let decide_each = || -> Result<Decision> {
        let input = Input::read(input)?;
        for root in input.worktrees().iter().filter(|_| !input.was_interrupted()) {
            let session = Session::open(home, agent, &input, root)?;
            let decision = match event {
                AgentEvent::Start => session.start()?,
                AgentEvent::Stop => session.stop()?,
            };
            if !matches!(decision, Decision::Allow) {
                return Ok(decision);
            }
        }
        Ok(Decision::Allow)
    };
    decide_each().unwrap_or_else(|error| {
        Decision::Warn(format!(
            "stillgreen could not check this work, so it is not verified: {error}"
        ))
    })
}

/// One conversation in one worktree.
struct Session<'a> {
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
    fn open(home: &'a Home, agent: Agent, input: &Input, root: &'a Path) -> Result<Self> {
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
    fn start(mut self) -> Result<Decision> {
        if !self.file.exists() {
            self.notes.content_at_start =
                Some(self.observer()?.observe(Depth::Cached)?.parts().manifest_sha256);
            self.save()?;
        }
        Ok(Decision::Allow)
    }

    fn stop(mut self) -> Result<Decision> {
        let latest = self.home.latest_run(self.root)?;
        if stillgreen_runner::is_verifying(self.home, self.root, latest.as_ref())? {
            return Ok(Decision::Warn(PENDING.into()));
        }
        let Some((status, why, next)) = objection(latest.as_ref())? else {
            return Ok(Decision::Allow);
        };
        let mut observer = self.observer()?;
        let content = observer.observe(Depth::Cached).ok().map(|it| it.parts().manifest_sha256);
        let is_unchanged = match (self.notes.content_at_start, observer.last()) {
            (Some(at_start), _) => content == Some(at_start),
            (None, Some(scan)) => {
                let open = latest.map(|(_, run)| run).filter(|it| it.state == RunState::Open);
                let base = open.map(|it| Ok(it.base_commit));
                let base = base.unwrap_or_else(|| Repository::open(self.root)?.default_base())?;
                Capture::new(self.root, scan, &base).is_ok_and(|it| it.contents.changes.is_empty())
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
        let otherwise = "If you cannot make it pass, tell the user that the work is not verified.";
        Ok(Decision::SendBack(format!(
            "stillgreen reports {status}: {why}. Next: {next}. {otherwise}"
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
        && let Some(report) = ledger.receipts().gate_report(run, Depth::Cached)?
    {
        let explanation =
            (!report.verified()).then(|| ledger.explainer().explain(run, report)).transpose()?;
        return Ok(explanation.map(|it| {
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
