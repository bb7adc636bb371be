//! Git's names for content.

use std::{collections::BTreeMap, fmt, str::FromStr};

use bitcode::{Decode, Encode};
use serde::{Deserialize, Serialize};
use sha2::Digest as _;
use stillgreen_protocol::{CommitId, Invalid, deserialize_from_str};

use crate::RepoPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) enum ObjectFormat {
    Sha1,
    Sha256,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub enum ObjectId {
    Sha1([u8; 20]),
    Sha256([u8; 32]),
}

/// The kinds of entry that git tells apart. Of a file's permissions it keeps one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    File,
    Executable,
    Symlink,
    Submodule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub mode: Mode,
    pub oid: ObjectId,
}

/// A git tree, flattened.
pub(crate) type Tree = BTreeMap<RepoPath, Entry>;

impl ObjectFormat {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sha1 => "sha1",
            Self::Sha256 => "sha256",
        }
    }

    /// Git knows this tree without storing it.
    pub(crate) fn empty_tree(self) -> &'static str {
        match self {
            Self::Sha1 => "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
            Self::Sha256 => "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
        }
    }

    /// The id that stands for no object.
    pub(crate) fn zero(self) -> ObjectId {
        match self {
            Self::Sha1 => ObjectId::Sha1([0; 20]),
            Self::Sha256 => ObjectId::Sha256([0; 32]),
        }
    }

    pub(crate) fn blob_id(self, content: &[u8]) -> ObjectId {
        let mut hasher = ObjectHasher::for_blob(self, content.len() as u64);
        hasher.add(content);
        hasher.finish()
    }
}

impl ObjectId {
    pub(crate) fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Sha1(bytes) => bytes,
            Self::Sha256(bytes) => bytes,
        }
    }

    pub(crate) fn from_hex(hex: &[u8]) -> Option<Self> {
        let sha1 = const_hex::decode_to_array(hex).map(Self::Sha1);
        sha1.or_else(|_| const_hex::decode_to_array(hex).map(Self::Sha256)).ok()
    }
}

impl From<ObjectId> for CommitId {
    fn from(oid: ObjectId) -> Self {
        oid.to_string().parse().expect("both formats are valid")
    }
}

impl FromStr for ObjectId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        Self::from_hex(text.as_bytes()).ok_or_else(|| Invalid("expected a git object id".into()))
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&const_hex::encode(self.as_bytes()))
    }
}

impl Serialize for ObjectId {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_str(self)
    }
}

deserialize_from_str!(ObjectId);

impl Mode {
    /// What stands for it in the digests of manifests and indexes. Ledgers store those.
    pub(crate) fn digest_byte(self) -> u8 {
        match self {
            Self::File => 0,
            Self::Executable => 1,
            Self::Symlink => 2,
            Self::Submodule => 3,
        }
    }

    pub(crate) fn octal(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Symlink => "120000",
            Self::Submodule => "160000",
        }
    }

    pub(crate) fn from_octal(octal: &[u8]) -> Option<Self> {
        let modes = [Self::File, Self::Executable, Self::Symlink, Self::Submodule];
        modes.into_iter().find(|mode| mode.octal().as_bytes() == octal)
    }

    pub(crate) fn is_regular(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }
}

pub(crate) enum ObjectHasher {
    Sha1(sha1::Sha1),
    Sha256(sha2::Sha256),
}

impl ObjectHasher {
    pub(crate) fn for_blob(format: ObjectFormat, size: u64) -> Self {
        let mut hasher = match format {
            ObjectFormat::Sha1 => Self::Sha1(sha1::Sha1::new()),
            ObjectFormat::Sha256 => Self::Sha256(sha2::Sha256::new()),
        };
        hasher.add(format!("blob {size}\0").as_bytes());
        hasher
    }

    pub(crate) fn add(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha1(hasher) => hasher.update(bytes),
            Self::Sha256(hasher) => hasher.update(bytes),
        }
    }

    pub(crate) fn finish(self) -> ObjectId {
        match self {
            Self::Sha1(hasher) => ObjectId::Sha1(hasher.finalize().into()),
            Self::Sha256(hasher) => ObjectId::Sha256(hasher.finalize().into()),
        }
    }
}
