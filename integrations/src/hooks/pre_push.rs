//! Judges the tree at the tip of each pushed ref, whatever is checked out.

use stillgreen_ledger::{Error, Kind, Ledger, Result};
use stillgreen_protocol::{CommitId, printable};
use stillgreen_worktree::Repository;

/// `updates` is what git gives its hook. Returns each refused ref, with the reason.
pub fn judge_push(
    ledger: &Ledger,
    repository: &Repository,
    remote: &str,
    updates: &str,
) -> Result<Vec<(String, Error)>> {
    // An exemption counts only once a person has accepted it.
    let exempt = ledger.policies().trusted(repository).unwrap_or_default().exempt_refs()?;
    let mut refusals = Vec::new();
    for line in updates.lines().filter(|it| !it.is_empty()) {
        // The first field is what the user typed, and may hold spaces.
        let [theirs, name, ours, _] = line.rsplitn(4, ' ').collect::<Vec<_>>()[..] else {
            return Err(Kind::Invalid.because("the input is not what git gives a pre-push hook"));
        };
        let (ours, theirs): (CommitId, CommitId) = (ours.parse()?, theirs.parse()?);
        if let Some(why) = misleading_upstream(repository, remote, name, &theirs)? {
            refusals.push((printable(name), why));
            continue;
        }
        if ours.is_unborn() || name.starts_with("refs/notes/") || exempt.is_match(name) {
            continue;
        }
        if let Some(commit) = repository.resolve_commit(&ours)? {
            // What got there through an exemption has not earned its way to another branch.
            let is_there = repository
                .remote_branches_with(&commit, remote)?
                .iter()
                .any(|it| !exempt.is_match(it));
            let tip = repository.resolve_commit(&theirs)?;
            if is_there || tip.map_or(Ok(false), |tip| repository.is_ancestor(&commit, &tip))? {
                continue;
            }
        }
        refusals.extend(
            ledger
                .receipts()
                .evidence_for(repository, &ours)
                .err()
                .map(|why| (printable(name), why)),
        );
    }
    Ok(refusals)
}

/// The policy in force is read from a local copy of the default branch, and a push to that branch
/// tells where it really is. The copy may lag, but must not hold what the remote does not.
fn misleading_upstream(
    repository: &Repository,
    remote: &str,
    name: &str,
    theirs: &CommitId,
) -> Result<Option<Error>> {
    let branch = format!("{remote}/{}", name.trim_start_matches("refs/heads/"));
    if let Ok(Some(upstream)) = repository.upstream_policy()
        && upstream.branch == branch
        && let Some(tip) = repository.resolve_commit(theirs)?
        && !repository.is_ancestor(&upstream.tip, &tip)?
    {
        let why = format!("{} has commits here that the remote does not have", printable(&branch));
        return Ok(Some(Kind::Precondition.because(why).hint("run `git fetch`, then push again")));
    }
    Ok(None)
}
