//! What a plan and its preflight both require of the scope's branch on the forge.

use stillgreen_ledger::{Error, Kind, Result};
use stillgreen_protocol::{
    CommitId, printable,
    publication::{Scope, mentions_issue},
};
use stillgreen_worktree::Repository;

use crate::forge::{Forge, Pull};

/// Returns the branch's tip on the forge.
pub(crate) fn require_fast_forward(
    forge: &dyn Forge,
    repository: &Repository,
    scope: &Scope,
    head: &CommitId,
) -> Result<Option<CommitId>> {
    match forge.branch(&scope.branch)? {
        Some(tip) if !repository.is_ancestor(&tip, head)? => {
            Err(refusal(format!("pushing {head:.12} over {tip:.12} is no fast-forward"))
                .hint("merge the forge's branch, verify, and plan again"))
        }
        tip => Ok(tip),
    }
}

/// The actor's one open pull request for the scope, which must be at `head`.
pub(crate) fn open_pull(forge: &dyn Forge, scope: &Scope, head: &CommitId) -> Result<Pull> {
    let open: Vec<Pull> =
        pulls_of(forge, scope)?.into_iter().filter(|it| it.frame.is_open).collect();
    match &open[..] {
        [pull] if pull.frame.author != scope.actor_id => {
            Err(refusal(format!("pull request #{} is another user's", pull.number)))
        }
        [pull] if !mentions_issue(&pull.body, scope.issue) => {
            Err(refusal(format!("pull request #{} is not for Issue #{}", pull.number, scope.issue)))
        }
        [pull] if pull.frame.head != **head => Err(not_pushed(scope, head)),
        [pull] => Ok(pull.clone()),
        all => Err(refusal(format!(
            "the branch {} has {} open pull requests, and needs one",
            printable(&scope.branch),
            all.len()
        ))),
    }
}

pub(crate) fn pulls_of(forge: &dyn Forge, scope: &Scope) -> Result<Vec<Pull>> {
    let mut pulls = forge.pulls_into(&scope.base)?;
    pulls.retain(|Pull { frame, .. }| {
        (&frame.base, &frame.branch) == (&scope.base, &scope.branch)
            && frame.repositories == [scope.repository_id as i64; 2]
    });
    Ok(pulls)
}

pub(crate) fn not_pushed(scope: &Scope, head: &CommitId) -> Error {
    refusal(format!("the forge's branch {} is not at {head:.12}", printable(&scope.branch)))
        .hint("publish a `push` first")
}

pub(crate) fn refusal(why: impl Into<String>) -> Error {
    Kind::Precondition.because(why).hint("plan again")
}
