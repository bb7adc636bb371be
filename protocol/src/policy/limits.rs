//! How long a check may take, and how much of its output is kept.

use std::{fmt, str::FromStr, time::Duration};

use jiff::SignedDuration;
use serde::Serialize;

use crate::{Invalid, text::excerpt};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);

const MAX_TIMEOUT: Duration = Duration::from_secs(30 * 24 * 60 * 60);

const DEFAULT_MAX_OUTPUT: u64 = 16 << 20;

const LARGEST_MAX_OUTPUT: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timeout(pub Duration);

/// Bytes of each stream that are stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct OutputLimit(pub u64);

impl Default for Timeout {
    fn default() -> Self {
        Self(DEFAULT_TIMEOUT)
    }
}

impl FromStr for Timeout {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.trim().parse::<SignedDuration>().map(Duration::try_from) {
            Ok(Ok(duration)) if !duration.is_zero() && duration <= MAX_TIMEOUT => {
                Ok(Self(duration))
            }
            _ => Err(Invalid(format!(
                "expected a duration with its unit, such as \"90s\", \"30m\" or \"2h\", \
                 of at most 720h, got {}",
                excerpt(text)
            ))),
        }
    }
}

impl fmt::Display for Timeout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#}", SignedDuration::try_from(self.0).map_err(|_| fmt::Error)?)
    }
}

impl Serialize for Timeout {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_f64(self.0.as_secs_f64())
    }
}

impl Default for OutputLimit {
    fn default() -> Self {
        Self(DEFAULT_MAX_OUTPUT)
    }
}

impl FromStr for OutputLimit {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match parse_size::parse_size(text.trim()) {
            Ok(bytes @ 1..=LARGEST_MAX_OUTPUT) => Ok(Self(bytes)),
            _ => Err(Invalid(format!(
                "expected a size such as \"16MiB\", of at most 256MiB, got {}",
                excerpt(text)
            ))),
        }
    }
}

deserialize_from_str!(Timeout);
deserialize_from_str!(OutputLimit);
