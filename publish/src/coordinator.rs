//! The one way that anything is published: reserve, preflight, journal, write once, read back.

use std::fs::File;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use stillgreen_ledger::{
    Attempt, CommitEvidence, Home, IntentState, Kind, Ledger, Outcome, Result, Step,
};
use stillgreen_protocol::{
    AttemptId, Digest, TokenId, parse_json,
    publication::{Operation, Proposal},
};
use stillgreen_worktree::Repository;

use crate::{
    contracts::{Baseline, Contract, Readback, Readiness},
    forge::{self, Forge, Settings},
    mask::Mask,
    snapshot::{Subject, read_snapshot},
};

const RESIDUAL_RACE: &str = "written by an ordinary PATCH: an edit between the preflight and \
    the write would have been overwritten unseen";

#[derive(Serialize, utoipa::ToSchema)]
pub struct Publication {
    pub result: Outcome,
    /// In the order in which they were made. None follows one that does not stand.
    pub attempts: Vec<Attempt>,
    /// Why the next stage could not even be attempted.
    pub stopped_because: Option<String>,
}

/// What a step of the journal rests on.
#[derive(Default, Deserialize)]
struct StepRecord {
    reads: Vec<Value>,
    adopted: Option<CommitEvidence>,
    baseline: Option<Box<Baseline>>,
}

impl StepRecord {
    fn bytes(&self, mask: Mask) -> Result<Vec<u8>> {
        let Self { reads, adopted, baseline } = self;
        let (reads, baseline) = (mask.apply(reads)?, mask.apply(baseline)?);
        Ok(json!({"reads": reads, "adopted": adopted, "baseline": baseline}).to_string().into())
    }
}

pub struct Coordinator<'a> {
    pub home: &'a Home,
    pub ledger: &'a Ledger,
}

impl Coordinator<'_> {
    /// Every intent and approval is validated before the first write.
    pub fn run(&self, digests: &[Digest]) -> Result<Publication> {
        let mut proposals = digests
            .iter()
            .map(|it| self.ledger.publications().proposal(*it))
            .collect::<Result<Vec<_>>>()?;
        proposals.sort_by_key(Proposal::operation);
        let fit = |pair: &[Proposal]| {
            (&pair[0].scope, &pair[0].intent.source_sha)
                == (&pair[1].scope, &pair[1].intent.source_sha)
                && pair[0].operation() != pair[1].operation()
        };
        let Some(first) = proposals.first().filter(|_| proposals.windows(2).all(fit)) else {
            let rule = "must be different operations on one scope and one commit";
            return Err(Kind::Invalid.because(format!("intents that run together {rule}")));
        };
        let (forge, _lock) = (connect(first)?, self.lock_branch(first)?);
        proposals
            .iter()
            .try_for_each(|it| self.ledger.publications().usable_approval(&it.intent).map(drop))?;

        let mut publication =
            Publication { result: Outcome::Reused, attempts: Vec::new(), stopped_because: None };
        for proposal in &proposals {
            let has_begun = !publication.attempts.is_empty();
            let attempt = match self.attempt(&*forge, proposal) {
                Err(error) if has_begun => {
                    return Ok(Publication {
                        result: Outcome::Partial,
                        stopped_because: Some(error.to_string()),
                        ..publication
                    });
                }
                attempt => attempt?,
            };
            publication.result = match attempt.result {
                Outcome::Reused => publication.result,
                result if result.stands() || !has_begun => result,
                _ => Outcome::Partial,
            };
            publication.attempts.push(attempt);
            if !publication.result.stands() {
                break;
            }
        }
        Ok(publication)
    }

    /// Ends the attempts that it can by reading alone.
    pub fn reconcile(&self) -> Result<Vec<Attempt>> {
        let reconcile = |attempt: Attempt| {
            let proposal = self.ledger.publications().proposal(attempt.intent_sha256)?;
            let _lock = self.lock_branch(&proposal)?;
            match self.ledger.publications().attempt(&attempt.id)? {
                it if it.result == Outcome::Reserved => self.end(
                    &it.id,
                    None,
                    Outcome::Rejected,
                    Some("it was interrupted before any write"),
                    None,
                ),
                it if it.result == Outcome::Uncertain => match connect(&proposal) {
                    Ok(forge) => self.read_back(&*forge, &proposal, &it, None),
                    Err(error) => Ok(Attempt { reason: Some(error.to_string()), ..it }),
                },
                ended => Ok(ended),
            }
        };
        self.ledger.publications().unsettled_attempts()?.into_iter().map(reconcile).collect()
    }

    /// `token` is the approver's, or `None` for `yes` typed at a terminal.
    pub fn abandon(&self, digest: Digest, token: Option<&TokenId>) -> Result<IntentState> {
        let _lock = self.lock_branch(&self.ledger.publications().proposal(digest)?)?;
        self.ledger.publications().abandon_intent(digest, token)
    }

    fn attempt(&self, forge: &dyn Forge, proposal: &Proposal) -> Result<Attempt> {
        let attempt = self.ledger.publications().reserve(&proposal.intent)?;
        let (mask, terms) =
            (Mask(self.home), &self.ledger.publications().terms(&attempt.approval_id)?);
        let contract = Contract { forge, proposal, terms, mask };
        let checked = self.preflight(&contract);
        let mut record = StepRecord { reads: forge.take_reads(), ..StepRecord::default() };
        let end = |record: &StepRecord, outcome, reason: Option<&str>, url: Option<&str>| {
            self.end(&attempt.id, Some(Step::Preflight(&record.bytes(mask)?)), outcome, reason, url)
        };
        let (repository, adopted, readiness) = match checked {
            Ok(checked) => checked,
            Err(rejection) => {
                return end(&record, Outcome::Rejected, Some(&rejection.to_string()), None);
            }
        };
        record.adopted = Some(adopted);
        match readiness {
            Readiness::There(url) => return end(&record, Outcome::Reused, None, Some(&url)),
            Readiness::Ready(baseline) => record.baseline = Some(baseline),
        }
        self.ledger
            .publications()
            .journal(&attempt.id, &[Step::Preflight(&record.bytes(mask)?), Step::Sent])?;
        // An error does not prove that nothing was written, nor a success that it was.
        let complaint = contract.mutate(&repository).err().map(|it| it.message);
        self.read_back(forge, proposal, &attempt, complaint)
    }

    /// The gates that every operation passes, and then its own. What the forge already shows
    /// counts only once they have all held.
    fn preflight(&self, contract: &Contract) -> Result<(Repository, CommitEvidence, Readiness)> {
        let Proposal { intent, scope, snapshot, .. } = contract.proposal;
        let changed = |what: &str| {
            Kind::Precondition
                .because(format!("{what} has changed since the plan"))
                .hint("plan again, and approve that")
        };
        let (repository, facts) = (
            Repository::open(&self.ledger.publications().leaseholder(scope)?)?,
            contract.forge.repository()?,
        );
        if (facts.id, &facts.full_name) != (scope.repository_id, &intent.target) {
            return Err(changed("the repository"));
        }
        let subject = Subject {
            repository: &repository,
            facts: &facts,
            issue: scope.issue,
            base: &scope.base,
            head: &intent.source_sha,
        };
        let now = read_snapshot(self.ledger, contract.forge, subject)?.snapshot;
        if let Some(what) = contract.mask.lift(snapshot, &now)?.difference(&now) {
            return Err(changed(what));
        }
        let readiness = contract.preflight(&repository)?;
        // Those reads took a while.
        self.ledger.publications().leaseholder(scope)?;
        let adopted = self.ledger.receipts().evidence_for(&repository, &intent.source_sha)?;
        Ok((repository, adopted, readiness))
    }

    fn read_back(
        &self,
        forge: &dyn Forge,
        proposal: &Proposal,
        attempt: &Attempt,
        complaint: Option<String>,
    ) -> Result<Attempt> {
        let before: StepRecord =
            parse_json(&self.ledger.publications().preflight_evidence(&attempt.id)?)?;
        let (mask, terms) =
            (Mask(self.home), &self.ledger.publications().terms(&attempt.approval_id)?);
        let contract = Contract { forge, proposal, terms, mask };
        let found =
            forge.repository().and_then(|facts| match facts.id == proposal.scope.repository_id {
                true => contract.read_back(&before.baseline.unwrap_or_default()),
                false => Err(Kind::Precondition.because("another repository has taken its name")),
            });
        let unsure = |why: &str| {
            Some(complaint.iter().map(|it| &**it).chain([why]).collect::<Vec<_>>().join("; "))
        };
        let (outcome, reason, url) = match found {
            Ok(Readback::Holds(url)) => (
                Outcome::Verified,
                (proposal.operation() == Operation::Correction).then(|| RESIDUAL_RACE.into()),
                Some(url),
            ),
            Ok(Readback::Broken(why)) => (Outcome::Failed, Some(why), None),
            Ok(Readback::NotFound) => (
                Outcome::Uncertain,
                unsure("the forge does not show the write, which may yet arrive"),
                None,
            ),
            Err(error) => (Outcome::Uncertain, unsure(&error.message), None),
        };
        let record =
            StepRecord { reads: forge.take_reads(), ..StepRecord::default() }.bytes(mask)?;
        self.end(
            &attempt.id,
            Some(Step::Readback(&record)),
            outcome,
            reason.as_deref(),
            url.as_deref(),
        )
    }

    fn end(
        &self,
        attempt: &AttemptId,
        last_step: Option<Step>,
        outcome: Outcome,
        reason: Option<&str>,
        url: Option<&str>,
    ) -> Result<Attempt> {
        self.ledger.publications().journal(
            attempt,
            &last_step
                .into_iter()
                .chain([Step::Result { outcome, reason, url }])
                .collect::<Vec<_>>(),
        )
    }

    /// The ledger alone keeps writes to one. This only keeps a live attempt from being taken for a dead one.
    fn lock_branch(&self, proposal: &Proposal) -> Result<File> {
        let name =
            Digest::of_sized([proposal.scope.forge_repository(), proposal.scope.branch.clone()]);
        let lock = self.home.lock_file(&format!("publish-{name:.32}"))?;
        lock.lock()?;
        Ok(lock)
    }
}

fn connect(proposal: &Proposal) -> Result<Box<dyn Forge>> {
    let settings = Settings::load()?;
    if settings.origin() != proposal.scope.origin {
        return Err(Kind::Precondition
            .because(format!(
                "the intent is for {}, and the token is for {}",
                proposal.scope.origin,
                settings.origin()
            ))
            .hint("configure that forge, or plan again"));
    }
    forge::connect(&settings, &proposal.intent.target)
}
