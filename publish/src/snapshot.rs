//! The fresh reads that a plan is made from, and that every preflight makes again.

use stillgreen_ledger::{CommitEvidence, Kind, Ledger, Result};
use stillgreen_protocol::{
    CommitId, printable,
    publication::{ApprovedSnapshot, Commit, check_commit_message},
};
use stillgreen_worktree::Repository;

use crate::forge::{Forge, RepositoryFacts};

pub(crate) struct Reading {
    pub snapshot: ApprovedSnapshot,
    pub evidence: CommitEvidence,
}

/// What is to be published, and where to.
pub(crate) struct Subject<'a> {
    pub repository: &'a Repository,
    pub facts: &'a RepositoryFacts,
    pub issue: u64,
    pub base: &'a str,
    pub head: &'a CommitId,
}

pub(crate) fn read_snapshot(
    ledger: &Ledger,
    forge: &dyn Forge,
    subject: Subject,
) -> Result<Reading> {
    let Subject { repository, facts, issue, base, head } = subject;
    let refusal = |why: String, hint: &str| Kind::Precondition.because(why).hint(hint);
    if !facts.is_writable {
        return Err(refusal(
            format!("{} is archived, or the token's user may not push to it", facts.full_name),
            "ask its owner for access",
        ));
    }
    let evidence = ledger.receipts().evidence_for(repository, head)?;
    let (actor_id, issue) = (forge.actor()?, forge.issue(issue)?);
    let shown = printable(base);
    let tip = forge.branch(base)?.ok_or_else(|| {
        refusal(format!("the forge has no branch {shown}"), "name another with --base")
    })?;
    let outgoing = repository
        .outgoing(&forge.remote(), (base, &tip), head)?
        .filter(|it| !it.commits.is_empty());
    let outgoing = outgoing.ok_or_else(|| {
        refusal(
            format!("{head:.12} adds no commit to {shown}, or shares no history with it"),
            "commit your work first",
        )
    })?;
    let commits = outgoing.commits.iter().map(|(id, message)| {
        let subject = check_commit_message(id, message).map_err(|unsafe_| {
            refusal(unsafe_.0, "reword it; the tree stays the same, and so does the evidence")
        })?;
        Ok(Commit { id: id.clone(), subject: subject.into() })
    });
    let snapshot = ApprovedSnapshot {
        actor_id,
        repository_id: facts.id,
        issue_title: issue.title,
        issue_body: issue.body,
        issue_state: issue.state,
        merge_base: outgoing.merge_base,
        commits: commits.collect::<Result<_>>()?,
        paths: outgoing
            .paths
            .iter()
            .map(|it| String::from_utf8_lossy(it.as_bytes()).into_owned())
            .collect(),
    };
    Ok(Reading { snapshot, evidence })
}
