//! Which policy is in force in a worktree, and which others count there.

use serde::Deserialize;

use crate::{CommitId, Digest, Policy};

/// The policy at the tip of the remote's default branch.
#[derive(Clone, Debug)]
pub struct UpstreamPolicy {
    pub branch: String,
    pub tip: CommitId,
    pub policy: Policy,
}

/// What a ledger knows of one policy in one worktree.
#[derive(Clone, Debug, Deserialize)]
pub struct PolicyRecord {
    pub policy: Digest,
    /// The policy that the worktree came under last. A new worktree has the main one's.
    pub last_adopted: Option<Digest>,
    /// What the main worktree has come under since then.
    pub adopted_by_main: Option<Digest>,
    /// Each policy that a person has accepted this one in place of. Format 1 did not say which.
    pub accepted_in_place_of: Vec<Option<Digest>>,
    /// The worktree came under it last as the policy of a pull request's target branch.
    pub is_target: bool,
}

/// In each method, `upstream` is the policy of the remote's default branch, if that has one.
impl PolicyRecord {
    pub fn in_force(&self, upstream: Option<Digest>) -> Option<Digest> {
        upstream.or(self.last_adopted)
    }

    /// Whether it is the policy in force, or one accepted change away from that.
    pub fn counts(&self, upstream: Option<Digest>) -> bool {
        let Some(in_force) = self.in_force(upstream) else { return true };
        self.policy == in_force
            || self.accepted_in_place_of.iter().any(|old| old.is_none_or(|old| old == in_force))
            || (upstream.is_none() && self.adopted_by_main == Some(self.policy))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_policy_counts_if_it_is_in_force_or_one_accepted_change_away() {
        let [ours, old, other] = ["ours", "old", "other"].map(|name| Some(Digest::of(name)));
        // Upstream, last adopted, adopted by main, accepted in place of, and whether it counts.
        let cases: [(_, _, _, &[_], _); 10] = [
            (None, None, None, &[], true),
            (None, ours, None, &[], true),
            (None, old, None, &[], false),
            (None, old, None, &[old], true),
            (None, old, ours, &[], true),
            (ours, old, None, &[], true),
            (old, ours, ours, &[], false),
            (old, other, None, &[old], true),
            (other, ours, None, &[old], false),
            (other, ours, None, &[None], true),
        ];
        for (upstream, last_adopted, adopted_by_main, accepted, counts) in cases {
            let record = PolicyRecord {
                policy: Digest::of("ours"),
                last_adopted,
                adopted_by_main,
                accepted_in_place_of: accepted.to_vec(),
                is_target: false,
            };
            assert_eq!(record.counts(upstream), counts, "{record:?} under {upstream:?}");
        }
    }
}
