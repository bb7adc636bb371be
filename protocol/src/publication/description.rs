//! A proposal in words, for its approver.

use super::{Action, Intent, Proposal};
use crate::printable;

impl Proposal {
    /// Exactly what will be published, in lines that are safe to show.
    pub fn description(&self) -> Vec<String> {
        let Self { intent: Intent { target, target_id, source_sha, .. }, scope, snapshot, .. } =
            self;
        let quoted =
            |text: &str| text.lines().map(|line| format!("  | {line}")).collect::<Vec<_>>();
        let (headline, details) = match &self.action {
            Action::Push { .. } => {
                let commits = snapshot
                    .commits
                    .iter()
                    .map(|it| format!("  commit {:.12} {}", it.id, it.subject));
                let paths = snapshot.paths.iter().map(|path| format!("  changes {path}"));
                (
                    format!("Push {source_sha:.12} to the branch {}", scope.branch),
                    commits.chain(paths).collect(),
                )
            }
            Action::PrCreate { title, body, .. } => (
                format!("Open a pull request from {} into {}", scope.branch, scope.base),
                [vec![format!("  title: {title}")], quoted(body)].concat(),
            ),
            Action::PrPatch { body, .. } => {
                (format!("Replace the body of pull request #{target_id}"), quoted(body))
            }
            Action::CommentCreate { expected, .. } => {
                (format!("Comment on pull request #{target_id}"), quoted(&expected.body()))
            }
            Action::Correction { old_expected, new_expected, .. } => (
                format!("Correct comment {target_id} of pull request #{}", new_expected.pull),
                [
                    quoted(&old_expected.body),
                    vec!["  becomes".into()],
                    quoted(&new_expected.body()),
                ]
                .concat(),
            ),
        };
        let place = format!(
            "  in {target} at {}, as user {}, for Issue #{}: {}",
            scope.origin, scope.actor_id, scope.issue, snapshot.issue_title
        );
        [headline, place]
            .iter()
            .chain(&details)
            .map(|line| printable(&line.replace('\t', "    ")))
            .collect()
    }
}
