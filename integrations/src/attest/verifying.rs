//! Checks an attestation that someone has been given.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use stillgreen_ledger::{Kind, Result, files::unreadable};
use stillgreen_protocol::{
    Invalid, MAX_RECEIPT_BYTES, Status, TreeId, parse_json_object, printable,
};
use stillgreen_worktree::Repository;

use super::{Claim, Envelope, PublicKey};

/// A receipt grows by a third in Base64.
const LARGEST_ENVELOPE: u64 = 2 * MAX_RECEIPT_BYTES as u64;

impl Envelope {
    pub fn read(path: &Path) -> Result<Self> {
        let text =
            File::open(path).and_then(|file| io::read_to_string(file.take(LARGEST_ENVELOPE)));
        parse_json_object(text.map_err(|error| unreadable(path, error))?.as_bytes()).map_err(
            |broken| {
                let why = format!("{} is not a DSSE envelope: {broken}", path.display());
                Kind::Invalid.because(why).caused_by(broken)
            },
        )
    }

    /// What the envelope says, if this key has signed it and it is about the wanted tree.
    pub fn claim(&self, key: &PublicKey, wanted_tree: Option<&TreeId>) -> Result<Claim, Invalid> {
        let claim = Claim::of(&self.open(key)?)?;
        match wanted_tree.filter(|tree| **tree != claim.tree) {
            Some(tree) => Err(Invalid::mismatch("the attested tree", tree, &claim.tree)),
            None => Ok(claim),
        }
    }
}

impl Claim {
    pub fn is_pass(&self) -> bool {
        self.receipt_status == Status::Passed
    }
}

pub fn tree_of(repository: &Repository, revision: &str) -> Result<TreeId> {
    let tree = repository.resolve_tree(revision)?;
    tree.ok_or_else(|| Kind::NotFound.because(format!("{} is no commit", printable(revision))))
}
