//! Turns a request into intents. It reads the forge, and writes only to the ledger.

use stillgreen_ledger::{CommitEvidence, Home, IntentState, Kind, Ledger, Result, now};
use stillgreen_protocol::{
    CommitId, Digest, Time, printable,
    publication::{
        Action, ApprovedSnapshot, ExpectedComment, OldComment, Proposal, Scope, closing_clause,
        object_digest, pull_body,
    },
};
use stillgreen_worktree::Repository;

use crate::{
    branch::{open_pull, require_fast_forward},
    forge::{self, Forge, Settings},
    mask::Mask,
    request::{Place, PlanKind, PlanRequest, missing},
    snapshot::{Reading, Subject, read_snapshot},
};

const DEFAULT_LEASE: jiff::SignedDuration = jiff::SignedDuration::from_hours(24);

pub fn plan(
    home: &Home,
    ledger: &Ledger,
    repository: &Repository,
    request: &PlanRequest,
) -> Result<Vec<IntentState>> {
    let settings = Settings::load()?;
    let Place { name, branch, issue, head } = Place::of(request, ledger, repository, &settings)?;
    let text = request.text(&settings)?;

    let forge = &*forge::connect(&settings, &name)?;
    let facts = forge.repository()?;
    let base = request.base.clone().unwrap_or(facts.default_branch.clone());
    for name in [&base, &branch] {
        if !repository.is_branch_name(name)? || base == branch {
            return Err(missing(
                &format!(
                    "cannot publish the branch {} into {}",
                    printable(&branch),
                    printable(&base)
                ),
                "another --branch or --base",
            ));
        }
    }
    let Reading { snapshot, evidence } = read_snapshot(
        ledger,
        forge,
        Subject { repository, facts: &facts, issue, base: &base, head: &head },
    )?;
    let mask = Mask(home);
    // A default title with a secret in it must be refused, and not published masked.
    let default_title = match &snapshot.commits[..] {
        [only] => &only.subject,
        _ => &snapshot.issue_title,
    };
    let snapshot = ApprovedSnapshot {
        issue_title: mask.apply(&snapshot.issue_title)?,
        issue_body: mask.apply(&snapshot.issue_body)?,
        ..snapshot.clone()
    };
    let scope = Scope {
        origin: settings.origin().into(),
        actor_id: snapshot.actor_id,
        repository_id: facts.id,
        issue,
        base,
        branch,
    };

    if let PlanKind::Deliver | PlanKind::Push = request.kind {
        require_fast_forward(forge, repository, &scope, &head)?;
    }
    let drafter = Drafter {
        forge,
        request,
        text: &text,
        repository: &facts.full_name,
        head: &head,
        scope: &scope,
        snapshot: &snapshot,
        evidence: &evidence,
    };
    let actions = match request.kind {
        PlanKind::Deliver => vec![drafter.push(), drafter.new_pull(default_title)],
        PlanKind::Push => vec![drafter.push()],
        PlanKind::PrPatch => vec![drafter.new_body()?],
        PlanKind::Comment => vec![drafter.comment()?],
        PlanKind::Correction => vec![drafter.correction(mask)?],
    };
    let proposals = actions.into_iter().map(|(id, action)| {
        Proposal::new(&facts.full_name, id, &head, action, scope.clone(), snapshot.clone())
    });
    let lease = request.lease.and_then(|it| it.0.try_into().ok()).unwrap_or(DEFAULT_LEASE);
    ledger.publications().store_plan(
        &proposals.collect::<Result<Vec<_>, _>>()?,
        &repository.root,
        Time(now().0 + lease),
    )
}

struct Drafter<'a> {
    forge: &'a dyn Forge,
    request: &'a PlanRequest,
    text: &'a str,
    repository: &'a str,
    head: &'a CommitId,
    scope: &'a Scope,
    snapshot: &'a ApprovedSnapshot,
    evidence: &'a CommitEvidence,
}

/// An action, after the id of the Issue, pull request or comment that it is for.
type TargetedAction = (u64, Action);

impl Drafter<'_> {
    fn push(&self) -> TargetedAction {
        (self.scope.issue, Action::Push { refspec: self.scope.refspec(self.head) })
    }

    fn new_pull(&self, default_title: &str) -> TargetedAction {
        let title = self.request.title.as_deref().unwrap_or(default_title).trim().to_owned();
        let (body, closing_clause) = self.body_and_clause();
        (self.scope.issue, Action::PrCreate { title, body, closing_clause })
    }

    fn new_body(&self) -> Result<TargetedAction> {
        let pull = open_pull(self.forge, self.scope, self.head)?;
        let (body, closing_clause) = self.body_and_clause();
        Ok((
            pull.number,
            Action::PrPatch { old_body_sha256: Digest::of(pull.body), body, closing_clause },
        ))
    }

    fn comment(&self) -> Result<TargetedAction> {
        let expected = self.expected_comment()?;
        let target = format!("{}#{}", self.repository, expected.pull);
        Ok((expected.pull, Action::CommentCreate { expected, target }))
    }

    fn correction(&self, mask: Mask) -> Result<TargetedAction> {
        let new_expected = self.expected_comment()?;
        let (pull, actor_id) = (new_expected.pull, self.scope.actor_id);
        let id = self
            .request
            .comment
            .ok_or_else(|| missing("a correction is of one comment", "--comment ID"))?;
        let old =
            self.forge.comments(pull)?.into_iter().find(|it| it.id == id && it.author == actor_id);
        let old = old.ok_or_else(|| {
            Kind::NotFound
                .because(format!("pull request #{pull} has no comment {id} by the token's user"))
        })?;
        let old_expected = OldComment { body: mask.apply(&old.body)? };
        Ok((id, Action::Correction { old_expected, new_expected, comment_id: id, actor_id }))
    }

    fn body_and_clause(&self) -> (String, String) {
        let clause = closing_clause(self.scope.issue, !self.request.no_close);
        (pull_body(self.text, &clause), clause)
    }

    fn expected_comment(&self) -> Result<ExpectedComment> {
        Ok(ExpectedComment {
            repository: self.repository.into(),
            pull: open_pull(self.forge, self.scope, self.head)?.number,
            head: self.head.clone(),
            summary: self.text.trim().into(),
            receipt_sha256: self.evidence.receipt_sha256,
            chain_sha256: self.evidence.chain_sha256,
            declaration_sha256: object_digest(self.scope),
            snapshot_sha256: object_digest(self.snapshot),
        })
    }
}
