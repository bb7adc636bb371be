//! Each operation's own contract: when it may be written, the one write, and how it must read back.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use stillgreen_ledger::{Result, Terms};
use stillgreen_protocol::{
    Digest, printable,
    publication::{
        Action, CommentEdit, ExpectedComment, Proposal, TimelineProfile, comment_body,
        links_to_comment,
    },
};
use stillgreen_worktree::Repository;

use crate::{
    branch::{not_pushed, open_pull, pulls_of, refusal, require_fast_forward},
    forge::{Comment, Forge, Pull, PullFrame},
    mask::Mask,
};

pub(crate) struct Contract<'a> {
    pub forge: &'a dyn Forge,
    pub proposal: &'a Proposal,
    pub terms: &'a Terms,
    pub mask: Mask<'a>,
}

/// What a readback is held against.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Baseline {
    /// The closed pull requests that the branch had already.
    earlier_pulls: Vec<u64>,
    frame: Option<PullFrame>,
    discussion: Value,
}

pub(crate) enum Readiness {
    Ready(Box<Baseline>),
    /// The forge has it already, at this address.
    There(String),
}

pub(crate) enum Readback {
    Holds(String),
    /// The write happened, but the forge does not show what was approved.
    Broken(String),
    /// This proves nothing: the write may be on its way.
    NotFound,
}

impl Contract<'_> {
    /// An error is a rejection.
    pub(crate) fn preflight(&self, repository: &Repository) -> Result<Readiness> {
        let Proposal { intent, scope, action, .. } = self.proposal;
        let (forge, head) = (self.forge, &intent.source_sha);
        let mut baseline = Baseline::default();
        match action {
            Action::Push { .. } => {
                if require_fast_forward(forge, repository, scope, head)?.as_ref() == Some(head) {
                    return Ok(Readiness::There(self.branch_url()));
                }
            }
            Action::PrCreate { .. } => {
                if forge.branch(&scope.branch)?.as_ref() != Some(head) {
                    return Err(not_pushed(scope, head));
                }
                let (open, closed): (Vec<Pull>, _) =
                    pulls_of(forge, scope)?.into_iter().partition(|it| it.frame.is_open);
                if !open.is_empty() {
                    return match self.judge_pulls(&open)? {
                        Readback::Broken(why) => {
                            Err(refusal(why).hint("plan a `push` or a `pr-patch` for it instead"))
                        }
                        _ => Ok(Readiness::There(open[0].url.clone())),
                    };
                }
                baseline.earlier_pulls = closed.iter().map(|it| it.number).collect();
            }
            Action::PrPatch { old_body_sha256, body, .. } => {
                let pull = self.own_pull(intent.target_id)?;
                if let Some(why) = self.content_fault(pull.number)? {
                    return Err(refusal(why));
                } else if pull.body == *body {
                    return Ok(Readiness::There(pull.url));
                } else if Digest::of(&pull.body) != *old_body_sha256 {
                    return Err(refusal("someone has edited the body since the plan"));
                }
                baseline.frame = Some(pull.frame);
            }
            Action::CommentCreate { expected, .. } => {
                self.own_pull(expected.pull)?;
                match self.judge_comments(expected)? {
                    Readback::Holds(url) => return Ok(Readiness::There(url)),
                    Readback::Broken(why) => {
                        return Err(refusal(why).hint("plan a `correction` of it instead"));
                    }
                    Readback::NotFound => {}
                }
            }
            Action::Correction { old_expected, new_expected, comment_id, .. } => {
                self.own_pull(new_expected.pull)?;
                let (marked, body) = (self.marked_comments(new_expected)?, new_expected.body());
                if let Some(other) = marked.iter().find(|it| it.id != *comment_id) {
                    return Err(refusal(format!("comment {} bears the marker already", other.id)));
                } else if let Some(done) = marked.into_iter().find(|it| it.body == body) {
                    return Ok(Readiness::There(done.url));
                }
                baseline.discussion = forge.quiet_discussion(scope.issue, new_expected.pull)?;
                let old_body = self.mask.lift(&old_expected.body, &baseline.discussion)?;
                self.edit(&old_body, &body).check_baseline(&baseline.discussion)?;
                self.require_profile(links_to_comment(&baseline.discussion, *comment_id))?;
            }
        }
        Ok(Readiness::Ready(baseline.into()))
    }

    pub(crate) fn mutate(&self, repository: &Repository) -> Result<()> {
        let Proposal { intent, scope, action, .. } = self.proposal;
        match action {
            Action::Push { refspec } => Ok(repository.push(&self.forge.remote(), refspec)?),
            Action::PrCreate { title, body, .. } => {
                self.forge.create_pull(&scope.base, &scope.branch, title, body)
            }
            Action::PrPatch { body, .. } => self.forge.set_pull_body(intent.target_id, body),
            Action::CommentCreate { expected, .. } => {
                self.forge.create_comment(expected.pull, &expected.body())
            }
            Action::Correction { new_expected, comment_id, .. } => {
                self.forge.set_comment_body(*comment_id, &new_expected.body())
            }
        }
    }

    /// Reads the forge and never writes to it. An error leaves the attempt uncertain.
    pub(crate) fn read_back(&self, baseline: &Baseline) -> Result<Readback> {
        let (Proposal { intent, scope, action, .. }, forge) = (self.proposal, self.forge);
        Ok(match action {
            Action::Push { .. } => match forge.branch(&scope.branch)? {
                Some(tip) if tip == intent.source_sha => Readback::Holds(self.branch_url()),
                _ => Readback::NotFound,
            },
            Action::PrCreate { .. } => {
                let mut pulls = pulls_of(forge, scope)?;
                pulls.retain(|it| !baseline.earlier_pulls.contains(&it.number));
                match pulls.iter().any(|it| it.frame.author == scope.actor_id) {
                    true => self.judge_pulls(&pulls)?,
                    false => Readback::NotFound,
                }
            }
            Action::PrPatch { body, .. } => self.judge_patched_pull(body, baseline)?,
            Action::CommentCreate { expected, .. } => self.judge_comments(expected)?,
            Action::Correction { new_expected, comment_id, .. } => {
                self.judge_correction(new_expected, *comment_id, baseline)?
            }
        })
    }

    fn judge_patched_pull(&self, body: &str, baseline: &Baseline) -> Result<Readback> {
        let pull = self.forge.pull(self.proposal.intent.target_id)?;
        if pull.body != body {
            return Ok(Readback::NotFound);
        }
        if self.mask.lift(&baseline.frame, &pull.frame)?.as_ref() != Some(&pull.frame) {
            let frame = "the title, base, head, state, labels, assignees or milestone";
            return Ok(Readback::Broken(format!("the body was written, but {frame} changed too")));
        }
        Ok(self.content_fault(pull.number)?.map_or(Readback::Holds(pull.url), Readback::Broken))
    }

    fn judge_correction(
        &self,
        expected: &ExpectedComment,
        id: u64,
        baseline: &Baseline,
    ) -> Result<Readback> {
        let (body, marked) = (expected.body(), self.marked_comments(expected)?);
        let edited = marked.into_iter().find(|comment| comment.id == id && comment.body == body);
        let Some(edited) = edited else { return Ok(Readback::NotFound) };
        let after = self.forge.discussion(self.proposal.scope.issue, expected.pull)?;
        let before = self.mask.lift(&baseline.discussion, &after)?;
        // The preflight held this against the intent, whose copy may be masked by other rules.
        let old_body = comment_body(&before, id).unwrap_or_default();
        Ok(match self.edit(old_body, &body).verify(&before, &after, self.terms.timeline_profile) {
            Ok(()) => Readback::Holds(edited.url),
            Err(broken) => Readback::Broken(format!("the comment was written, but {broken}")),
        })
    }

    /// Gitea lets two simultaneous creates both succeed, so the count matters.
    fn judge_pulls(&self, pulls: &[Pull]) -> Result<Readback> {
        let Proposal { intent, scope, action, .. } = self.proposal;
        let [pull] = pulls else {
            return Ok(Readback::Broken(format!("the branch has {} pull requests", pulls.len())));
        };
        let is_as_approved = match action {
            Action::PrCreate { title, body, .. } => {
                (title, body) == (&pull.frame.title, &pull.body)
            }
            _ => false,
        };
        if !is_as_approved
            || (pull.frame.author, &*pull.frame.head) != (scope.actor_id, &*intent.source_sha)
        {
            return Ok(Readback::Broken(format!(
                "pull request #{} has the branch, with another author, head, title or body",
                pull.number
            )));
        }
        Ok(self
            .content_fault(pull.number)?
            .map_or(Readback::Holds(pull.url.clone()), Readback::Broken))
    }

    fn content_fault(&self, pull: u64) -> Result<Option<String>> {
        let snapshot = &self.proposal.snapshot;
        let commits: BTreeSet<String> =
            snapshot.commits.iter().map(|it| it.id.to_string()).collect();
        let paths: BTreeSet<String> = snapshot.paths.iter().cloned().collect();
        let (their_commits, their_paths) =
            (self.forge.pull_commits(pull)?, self.forge.pull_paths(pull)?);
        let odd = commits
            .symmetric_difference(&their_commits)
            .chain(paths.symmetric_difference(&their_paths))
            .next();
        Ok(odd.map(|it| {
            format!("pull request #{pull} differs from what was approved in {}", printable(it))
        }))
    }

    fn judge_comments(&self, expected: &ExpectedComment) -> Result<Readback> {
        Ok(match &self.marked_comments(expected)?[..] {
            [] => Readback::NotFound,
            [only] if only.body == expected.body() => Readback::Holds(only.url.clone()),
            [only] => Readback::Broken(format!(
                "comment {} bears the same marker, with another body",
                only.id
            )),
            several => Readback::Broken(format!("{} comments bear the marker", several.len())),
        })
    }

    /// Anyone can quote a marker, so only the actor's comments count.
    fn marked_comments(&self, expected: &ExpectedComment) -> Result<Vec<Comment>> {
        let (mut comments, marker) = (self.forge.comments(expected.pull)?, expected.marker());
        comments
            .retain(|it| it.author == self.proposal.scope.actor_id && it.body.contains(&marker));
        Ok(comments)
    }

    fn own_pull(&self, number: u64) -> Result<Pull> {
        let pull = open_pull(self.forge, &self.proposal.scope, &self.proposal.intent.source_sha)?;
        if pull.number == number {
            Ok(pull)
        } else {
            Err(refusal(format!("#{number} is no longer the branch's open pull request")))
        }
    }

    fn require_profile(&self, will_change_the_issue: bool) -> Result<()> {
        let Terms { timeline_profile, provider_version, .. } = self.terms;
        if *timeline_profile == TimelineProfile::Strict {
            let hint = format!(
                "approve it with --timeline-profile {} and --provider-version",
                TimelineProfile::Neutralization
            );
            return if will_change_the_issue {
                Err(refusal(
                    "the old comment refers to the Issue, so editing it changes that timeline",
                )
                .hint(hint))
            } else {
                Ok(())
            };
        }
        match self.forge.version()? {
            version if Some(&version) == provider_version.as_ref() => {
                Ok(timeline_profile.check_version(Some(&version))?)
            }
            version => Err(refusal(format!(
                "the forge is version {}, and the approval names another",
                printable(&version)
            ))),
        }
    }

    fn edit<'a>(&self, old_body: &'a str, new_body: &'a str) -> CommentEdit<'a> {
        CommentEdit {
            comment_id: self.proposal.intent.target_id,
            actor_id: self.proposal.scope.actor_id,
            old_body,
            new_body,
        }
    }

    fn branch_url(&self) -> String {
        let Proposal { intent, scope, .. } = self.proposal;
        format!("{}/{}/commit/{}", scope.origin, intent.target, intent.source_sha)
    }
}
