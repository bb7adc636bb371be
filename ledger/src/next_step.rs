//! What to do after an error, in the terms of the surface that the caller is using.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Surface {
    CommandLine,
    Http,
    Sql,
}

/// An operation that more than one surface offers. One that only the command line has, such as
/// accepting a policy, is named in a hint's own text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NextStep {
    Verify,
    StartRun,
    ListRuns,
    ListJobs,
    ListCheckpoints,
    Undo,
    Redo,
    ListIntents,
    Plan,
    Reconcile,
    AbandonIntent,
    Audit,
}

impl NextStep {
    fn worded_for(self, surface: Surface) -> &'static str {
        let own = match surface {
            Surface::CommandLine => None,
            Surface::Http => self.over_http(),
            Surface::Sql => self.in_sql(),
        };
        own.unwrap_or(self.as_command())
    }

    fn as_command(self) -> &'static str {
        match self {
            Self::Verify => "run `stillgreen verify`",
            Self::StartRun => "run `stillgreen verify` in the worktree to start a new Run",
            Self::ListRuns => "`stillgreen run list --all`",
            Self::ListJobs => "`stillgreen job list`",
            Self::ListCheckpoints => "`stillgreen checkpoint list`",
            Self::Undo => "`stillgreen checkpoint undo`",
            Self::Redo => "`stillgreen checkpoint redo`",
            Self::ListIntents => "`stillgreen publish list`",
            Self::Plan => "run `stillgreen publish plan deliver --issue N`",
            Self::Reconcile => "run `stillgreen publish reconcile`",
            Self::AbandonIntent => "`stillgreen publish abandon`",
            Self::Audit => "run `stillgreen audit`",
        }
    }

    fn over_http(self) -> Option<&'static str> {
        Some(match self {
            Self::Verify => {
                "POST each check to the Run's `jobs`, and then POST its `standard-code-delivery`"
            }
            Self::StartRun => "start a new Run with `POST runs`",
            Self::ListRuns => "`GET runs`",
            Self::ListJobs => "a GET of the Run's `jobs`",
            Self::ListCheckpoints => "a GET of the Run's `workspace-checkpoints`",
            Self::Undo => "a POST to the Run's `workspace-checkpoints/undo`",
            Self::Redo => "a POST to the Run's `workspace-checkpoints/redo`",
            Self::ListIntents => "`GET intents`",
            Self::Plan => "plan with `POST intents`",
            Self::Reconcile => "send `POST intents/reconcile`",
            Self::AbandonIntent => "a POST to the intent's `abandon`",
            Self::Audit => return None,
        })
    }

    fn in_sql(self) -> Option<&'static str> {
        Some(match self {
            Self::Verify => {
                "run each check after `stillgreen_start_check`, and then call `stillgreen_record`"
            }
            Self::StartRun => "start a new Run with `stillgreen_open_run`",
            Self::ListRuns => "the view `run_states`",
            Self::ListJobs => "the view `job_states`",
            Self::ListCheckpoints => "the table `checkpoints`",
            Self::Audit => "read `ledger_faults`",
            _ => return None,
        })
    }
}

/// Advice: text, with next steps in it. It displays as the command line words it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hint(Vec<Part>);

#[derive(Clone, Debug, PartialEq)]
enum Part {
    Text(String),
    Step(NextStep),
}

/// Joins texts, next steps and other hints.
#[macro_export]
macro_rules! hint {
    ($($part:expr),+ $(,)?) => { $crate::Hint::default()$(.then($part))+ };
}

impl Hint {
    pub fn then(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    pub fn worded_for(&self, surface: Surface) -> String {
        let words = self.0.iter().map(|part| match part {
            Part::Text(text) => text,
            Part::Step(step) => step.worded_for(surface),
        });
        words.collect()
    }
}

impl<T: Into<String>> From<T> for Hint {
    fn from(text: T) -> Self {
        Self(vec![Part::Text(text.into())])
    }
}

impl From<NextStep> for Hint {
    fn from(step: NextStep) -> Self {
        Self(vec![Part::Step(step)])
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.worded_for(Surface::CommandLine))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_worded_for_its_surface_or_else_as_a_command() {
        let cases = [
            (NextStep::ListRuns, Surface::CommandLine, "see `stillgreen run list --all`"),
            (NextStep::ListRuns, Surface::Http, "see `GET runs`"),
            (NextStep::ListRuns, Surface::Sql, "see the view `run_states`"),
            (NextStep::Redo, Surface::Sql, "see `stillgreen checkpoint redo`"),
        ];
        for (step, surface, words) in cases {
            assert_eq!(hint!["see ", step].worded_for(surface), words);
        }
    }
}
