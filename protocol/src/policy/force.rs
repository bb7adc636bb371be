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

/// As much of an [`UpstreamPolicy`] as the rules here need.
#[derive(Clone, Debug, PartialEq)]
pub struct UpstreamDigest {
    pub branch: String,
    pub policy: Digest,
}

impl UpstreamPolicy {
    pub fn digest(&self) -> UpstreamDigest {
        UpstreamDigest { branch: self.branch.clone(), policy: self.policy.digest() }
    }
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
    /// The remote's branch that the Workspace has been taking its policy from.
    pub followed_branch: Option<String>,
    /// The worktree came under it last as the policy of a pull request's target branch.
    pub is_target: bool,
}

/// In each method, `upstream` is the policy of what now looks like the remote's default branch.
impl PolicyRecord {
    /// Which branch looks like the default is up to local settings: the remotes, and their HEADs.
    /// So another branch than the one followed so far has no say.
    pub fn follows(&self, branch: &str) -> bool {
        self.followed_branch.as_ref().is_none_or(|followed| followed == branch)
    }

    pub fn in_force(&self, upstream: Option<&UpstreamDigest>) -> Option<Digest> {
        self.followed(upstream).or(self.last_adopted)
    }

    /// Whether it is the policy in force, or one accepted change away from that.
    pub fn counts(&self, upstream: Option<&UpstreamDigest>) -> bool {
        let Some(in_force) = self.in_force(upstream) else { return true };
        self.policy == in_force
            || self.accepted_in_place_of.iter().any(|old| old.is_none_or(|old| old == in_force))
            || (self.followed(upstream).is_none() && self.adopted_by_main == Some(self.policy))
    }

    fn followed(&self, upstream: Option<&UpstreamDigest>) -> Option<Digest> {
        upstream.filter(|it| self.follows(&it.branch)).map(|it| it.policy)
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
                followed_branch: Some("origin/main".into()),
                is_target: false,
            };
            let on = |branch: &str| {
                upstream.map(|policy| UpstreamDigest { branch: branch.into(), policy })
            };
            assert_eq!(
                record.counts(on("origin/main").as_ref()),
                counts,
                "{record:?} under {upstream:?}"
            );
            assert_eq!(record.counts(on("other/main").as_ref()), record.counts(None));
        }
    }
}
