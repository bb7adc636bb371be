//! SHA-256 digests and their hexadecimal form.

use std::{fmt, io, str::FromStr};

use sha2::{Digest as _, Sha256};

use crate::{Invalid, text::excerpt};

/// A SHA-256 digest, written as 64 lower-case hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, utoipa::ToSchema)]
#[schema(value_type = String, pattern = "^[0-9a-f]{64}$")]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The digest of the parts joined by one zero byte.
    pub fn of_joined(parts: &[&str]) -> Self {
        Self::of(parts.join("\0"))
    }

    /// The digest of the parts, each preceded by its length.
    pub fn of_sized(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut hasher = Hasher::default();
        parts.into_iter().for_each(|part| hasher.add_sized(part));
        hasher.finish()
    }

    /// The digest of a value's JSON, for the digests that are ours to define. The names and the order of
    /// its fields count, so a value whose digest is stored needs a test that pins it.
    pub fn of_json(value: &impl serde::Serialize) -> Self {
        Self::of(crate::receipt::canonical::to_bytes(value))
    }

    pub fn hex(&self) -> String {
        const_hex::encode(self.0)
    }
}

impl FromStr for Digest {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match const_hex::decode_to_array(text) {
            Ok(bytes) if is_lower_hex(text) => Ok(Self(bytes)),
            _ => Err(Invalid(format!(
                "expected a digest of 64 lower-case hex digits, got {}",
                excerpt(text)
            ))),
        }
    }
}

pub(crate) fn is_lower_hex(text: &str) -> bool {
    // A fold has no early exit, so it compiles to vector instructions.
    text.bytes().fold(true, |all, byte| all & matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(const_hex::Buffer::<32>::new().format(&self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl serde::Serialize for Digest {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(const_hex::Buffer::<32>::new().format(&self.0))
    }
}

deserialize_from_str!(Digest);

/// Computes a [`Digest`] piece by piece.
#[derive(Default)]
pub struct Hasher(Sha256);

impl Hasher {
    pub fn add(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.update(bytes);
    }

    pub fn add_sized(&mut self, bytes: impl AsRef<[u8]>) {
        self.add((bytes.as_ref().len() as u64).to_be_bytes());
        self.add(bytes);
    }

    pub fn finish(self) -> Digest {
        Digest(self.0.finalize().into())
    }
}

impl io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
