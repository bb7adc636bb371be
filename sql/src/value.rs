//! SQLite's values, and their conversions from Rust's.

use std::{borrow::Cow, fmt, str::FromStr};

use stillgreen_protocol::{
    ApprovalId, AttemptId, Backend, CheckpointId, CommitId, Digest, DrydockId, Invalid, JobId,
    MissionId, ReceiptId, RestoreId, RunId, SessionId, Time, TokenId, TreeId, WorkspaceId,
    printable,
};

/// A value as SQLite has it.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    /// SQLite does not check that text is UTF-8.
    Text(Cow<'a, [u8]>),
    Blob(Cow<'a, [u8]>),
}

impl Value<'_> {
    pub fn text(&self) -> Result<&str, Invalid> {
        match self {
            Self::Text(bytes) => str::from_utf8(bytes).map_err(|_| self.unexpected("UTF-8 text")),
            _ => Err(self.unexpected("text")),
        }
    }

    /// The bytes of text or of a blob.
    pub fn bytes(&self) -> Result<&[u8], Invalid> {
        match self {
            Self::Text(bytes) | Self::Blob(bytes) => Ok(bytes),
            _ => Err(self.unexpected("text or a blob")),
        }
    }

    /// The value's length in bytes, which is 0 for NULL and for a number.
    pub(crate) fn length(&self) -> usize {
        match self {
            Self::Text(bytes) | Self::Blob(bytes) => bytes.len(),
            _ => 0,
        }
    }

    pub fn integer(&self) -> Result<i64, Invalid> {
        match self {
            Self::Integer(number) => Ok(*number),
            _ => Err(self.unexpected("an integer")),
        }
    }

    pub fn parse<T: FromStr<Err = Invalid>>(&self) -> Result<T, Invalid> {
        self.text()?.parse()
    }

    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Integer(number) => Value::Integer(number),
            Self::Real(number) => Value::Real(number),
            Self::Text(bytes) => Value::Text(bytes.into_owned().into()),
            Self::Blob(bytes) => Value::Blob(bytes.into_owned().into()),
        }
    }

    fn unexpected(&self, expected: &str) -> Invalid {
        Invalid(format!("expected {expected}, got {self}"))
    }
}

/// Short enough for an error message.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Integer(number) => number.fmt(f),
            Self::Real(number) => write!(f, "{number:?}"),
            Self::Text(bytes) => {
                write!(
                    f,
                    "'{}'",
                    printable(&String::from_utf8_lossy(&bytes[..bytes.len().min(160)]))
                )
            }
            Self::Blob(bytes) => write!(f, "a blob of {} bytes", bytes.len()),
        }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.as_bytes().into())
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into_bytes().into())
    }
}

impl From<Vec<u8>> for Value<'_> {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Blob(bytes.into())
    }
}

impl From<i64> for Value<'_> {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<bool> for Value<'_> {
    fn from(flag: bool) -> Self {
        Self::Integer(flag.into())
    }
}

impl From<Digest> for Value<'_> {
    fn from(digest: Digest) -> Self {
        digest.hex().into()
    }
}

impl From<Time> for Value<'_> {
    fn from(time: Time) -> Self {
        time.to_string().into()
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

macro_rules! from_text {
    ($($kind:ty),+) => {$(
        impl<'a> From<&'a $kind> for Value<'a> {
            fn from(text: &'a $kind) -> Self {
                Self::Text(text.as_bytes().into())
            }
        }
    )+};
}
from_text!(String, CommitId, TreeId, Backend);
from_text!(ApprovalId, AttemptId, CheckpointId, JobId, ReceiptId, RestoreId, RunId);
from_text!(DrydockId, MissionId, SessionId, TokenId, WorkspaceId);

/// The arguments of one call of a SQL function.
pub type Arguments<'a> = &'a [Value<'a>];
