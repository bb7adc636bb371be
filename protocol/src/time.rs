//! Instants and their one written form.

use std::{fmt, str::FromStr};

use jiff::Timestamp;

use crate::{Invalid, text::excerpt};

/// An instant, written in UTC with no trailing zeros in its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, utoipa::ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Time(pub Timestamp);

impl Time {
    /// `0001-01-01T00:00:00Z`, which stands for "no time".
    pub const ZERO: Self = Self(Timestamp::constant(-62_135_596_800, 0));
}

impl FromStr for Time {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.parse().map(Self) {
            Ok(time) if time >= Self::ZERO => Ok(time),
            _ => Err(Invalid(format!(
                "expected a time such as 2027-01-31T09:30:00Z, got {}",
                excerpt(text)
            ))),
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl serde::Serialize for Time {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_str(self)
    }
}

deserialize_from_str!(Time);
