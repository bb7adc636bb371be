//! Computes a checkpoint's revision from the parts that it covers.

use crate::{Checkpoint, CommitId, Digest};

words! {
    /// What a pass stays tied to.
    #[derive(Default)]
    Freshness {
        /// The files, the index, HEAD and the branch.
        #[default]
        Revision = "revision",
        /// The files alone, so that committing what was tested keeps the pass.
        Content = "content",
    }
}

/// Everything that a revision can cover.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RevisionParts {
    pub manifest_sha256: Digest,
    pub index_sha256: Digest,
    pub root_fingerprint: Digest,
    pub root_path_sha256: Digest,
    pub head_commit: CommitId,
    pub branch_sha256: Digest,
}

impl RevisionParts {
    pub fn revision(&self, freshness: Freshness) -> Digest {
        let manifest = &self.manifest_sha256.hex();
        let root = &self.root_fingerprint.hex();
        let root_path = &self.root_path_sha256.hex();
        match freshness {
            Freshness::Content => Digest::of_joined(&[
                "standard-code-workspace-content.v1",
                manifest,
                root,
                root_path,
            ]),
            Freshness::Revision => Digest::of_joined(&[
                "standard-code-workspace-revision.v1",
                manifest,
                &self.index_sha256.hex(),
                root,
                root_path,
                &self.head_commit,
                &self.branch_sha256.hex(),
            ]),
        }
    }
}

impl Checkpoint {
    pub fn parts(&self) -> RevisionParts {
        RevisionParts {
            manifest_sha256: self.manifest_sha256,
            index_sha256: self.index_sha256,
            root_fingerprint: self.root_fingerprint,
            root_path_sha256: self.root_path_sha256,
            head_commit: self.head_commit.clone(),
            branch_sha256: self.branch_sha256,
        }
    }

    /// The recipe that this checkpoint's revision follows.
    pub fn freshness(&self) -> Freshness {
        if self.parts().revision(Freshness::Content) == self.revision_sha256 {
            Freshness::Content
        } else {
            Freshness::Revision
        }
    }
}
