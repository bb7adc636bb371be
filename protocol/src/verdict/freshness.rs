//! Whether a receipt still describes the worktree.

use std::sync::Arc;

use memchr::memmem;

use crate::{
    Binding, Digest, Freshness, Observation, PolicyRecord, Reason, Receipt, RevisionParts, Status,
    Time, UpstreamDigest,
};

/// A receipt beside what the ledger has learnt since.
#[derive(Clone, Debug)]
pub struct ReceiptState {
    receipt: Arc<Receipt>,
    freshness: Freshness,
    drift: Option<Reason>,
    policy: PolicyRecord,
    reruns: Reruns,
}

/// What later runs of a receipt's checks, on the same content, mean for it. The worst comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reruns {
    /// There was none, or they passed or were cancelled.
    Harmless,
    UnderWay,
    /// One has failed, or may have.
    Superseding,
}

/// What a look at the worktree found.
#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    /// The worktree is gone, or another directory has taken its place.
    DrydockGone,
    Unobservable,
    Seen {
        parts: Arc<RevisionParts>,
        /// The policy of the remote's default branch, which a fetch can change.
        upstream_policy: Option<Arc<UpstreamDigest>>,
    },
}

/// A receipt as it reads at one moment.
#[derive(Clone, Debug)]
pub struct LiveReport {
    pub receipt: Arc<Receipt>,
    pub status: Status,
    pub observation: Observation,
}

impl ReceiptState {
    /// `current` is the Run's binding now.
    pub fn new(receipt: Receipt, current: &Binding, policy: PolicyRecord, reruns: Reruns) -> Self {
        Self {
            policy,
            freshness: receipt.final_checkpoint.freshness(),
            drift: receipt.binding.drift(current),
            reruns: if receipt.receipt_status == Status::Passed {
                reruns
            } else {
                Reruns::Harmless
            },
            receipt: Arc::new(receipt),
        }
    }

    pub fn receipt(&self) -> &Receipt {
        &self.receipt
    }

    pub fn policy(&self) -> &PolicyRecord {
        &self.policy
    }

    pub fn is_superseded(&self) -> bool {
        self.reruns == Reruns::Superseding
    }

    /// Whether it holds until the ledger is written again. A rerun's runner can die without a
    /// write.
    pub fn is_lasting(&self) -> bool {
        self.reruns != Reruns::UnderWay
    }

    /// Gives up the exception for a target branch's policy, which is no evidence for a gate.
    pub fn for_a_gate(mut self) -> Self {
        self.policy.is_target = false;
        self
    }

    /// The first match wins.
    pub fn project(&self, finding: &Finding, observed_at: Time) -> LiveReport {
        let sealed = &self.receipt.final_checkpoint;
        let (revision_sha256, reason_code) = match (finding, self.drift) {
            (Finding::DrydockGone, _) => (None, Some(Reason::DrydockUnavailable)),
            (_, Some(drift)) => (None, Some(drift)),
            (Finding::Unobservable, _) => (None, Some(Reason::WorkspaceRevisionUnavailable)),
            (Finding::Seen { upstream_policy, .. }, _)
                if !self.policy.counts(upstream_policy.as_deref()) && !self.policy.is_target =>
            {
                (None, Some(Reason::PermissionDrift))
            }
            (Finding::Seen { parts, .. }, _) => match parts.revision(self.freshness) {
                other if other != sealed.revision_sha256 => {
                    (Some(other), Some(Reason::WorkspaceModified))
                }
                _ if self.is_superseded() => (None, Some(Reason::VerificationSuperseded)),
                same => (Some(same), None),
            },
        };
        LiveReport {
            receipt: Arc::clone(&self.receipt),
            status: reason_code.map_or(self.receipt.receipt_status, |_| Status::Stale),
            observation: Observation { revision_sha256, reason_code, observed_at },
        }
    }
}

impl Binding {
    /// Why evidence under this binding does not count under `now`. The first match wins.
    pub fn drift(&self, now: &Self) -> Option<Reason> {
        fn backend(it: &Binding) -> (Digest, &str, Digest) {
            (it.preset_operation_sha256, &it.backend, it.backend_generation_sha256)
        }
        fn permission(it: &Binding) -> (&str, i64, Digest) {
            (&it.permission_snapshot_id, it.permission_revision, it.capability_generation_sha256)
        }
        if self.drydock_id != now.drydock_id {
            Some(Reason::DrydockUnavailable)
        } else if backend(self) != backend(now) {
            Some(Reason::BackendDrift)
        } else if permission(self) != permission(now) {
            Some(Reason::PermissionDrift)
        } else if self.supervisor_mutation_epoch != now.supervisor_mutation_epoch {
            Some(Reason::WorkspaceModified)
        } else if self.drydock_generation != now.drydock_generation {
            Some(Reason::WorkspaceRevisionUnavailable)
        } else {
            None
        }
    }
}

impl LiveReport {
    pub fn verified(&self) -> bool {
        self.status == Status::Passed
    }

    /// Whether a check has failed on the code as it is now.
    pub fn has_failure(&self) -> bool {
        self.status != Status::Stale && self.receipt.has_failure()
    }

    /// Why the report has its status.
    pub fn reason(&self) -> Reason {
        self.observation.reason_code.unwrap_or(self.receipt.reasons[0].code)
    }

    /// Appends the Report. It is the stored bytes with three fields replaced, which is many times
    /// faster than writing each field again.
    pub fn write_json(&self, output: &mut Vec<u8>) {
        let stored = self.receipt.json().as_bytes();
        let [status, binding, observation] = [
            memmem::find(stored, b",\"status\":"),
            memmem::find(stored, b",\"verified\":").and_then(|at| {
                memchr::memchr(b',', &stored[at + 1..]).map(|length| at + 1 + length)
            }),
            memmem::rfind(stored, b"{\"observed_at\":"),
        ]
        .map(|position| position.expect("a receipt is canonical"));

        output.reserve(stored.len() + 256);
        output.extend_from_slice(&stored[..status]);
        for part in [
            ",\"status\":\"",
            self.status.as_str(),
            "\",\"receipt_status\":\"",
            self.receipt.receipt_status.as_str(),
            "\",\"verified\":",
            if self.verified() { "true" } else { "false" },
        ] {
            output.extend_from_slice(part.as_bytes());
        }
        output.extend_from_slice(&stored[binding..observation]);
        serde_json::to_writer(&mut *output, &self.observation).expect("a Vec takes every write");
        output.push(b'}');
    }

    pub fn json(&self) -> String {
        let mut json = Vec::new();
        self.write_json(&mut json);
        String::from_utf8(json).expect("cut at ASCII punctuation")
    }
}

impl serde::Serialize for LiveReport {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let json = serde_json::value::RawValue::from_string(self.json());
        json.map_err(serde::ser::Error::custom)?.serialize(output)
    }
}
