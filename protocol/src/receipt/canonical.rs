//! The one spelling of a receipt, and what that allows without parsing.

use std::{fmt::Write, ops::Range};

use memchr::memmem;
use serde::{
    Serialize,
    de::{DeserializeOwned, IgnoredAny},
};

use crate::{Digest, Hasher, Invalid};

const DIGEST_KEY: &[u8] = b",\"receipt_sha256\":\"";

/// Compact JSON with `<`, `>`, `&`, U+2028 and U+2029 escaped. They can occur only inside strings.
pub(crate) fn to_bytes(value: &impl Serialize) -> String {
    let mut bytes = Vec::with_capacity(12 << 10);
    serde_json::to_writer(&mut bytes, value).expect("protocol types have string keys");
    let json = String::from_utf8(bytes).expect("JSON is UTF-8");
    let mut escaped = String::with_capacity(json.len() + 1024);
    let mut done = 0;
    for at in memchr::memchr3_iter(b'<', b'>', b'&', json.as_bytes()) {
        escaped += &json[done..at];
        let _ = write!(escaped, "\\u{:04x}", json.as_bytes()[at]);
        done = at + 1;
    }
    escaped += &json[done..];
    match escaped.is_ascii() {
        true => escaped,
        false => escaped.replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029"),
    }
}

/// Parses JSON. An error names the field that is wrong.
pub fn parse_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, Invalid> {
    let json = str::from_utf8(json).map_err(|error| Invalid(format!("not UTF-8: {error}")))?;
    serde_json::from_str(json).map_err(|error| {
        let message = explain::<T>(json).unwrap_or_else(|| error.to_string());
        Invalid(crate::printable(&message.chars().take(400).collect::<String>()))
    })
}

/// Parses a JSON object that someone has sent or saved, perhaps with a byte order mark.
pub fn parse_json_object<T: DeserializeOwned>(json: &[u8]) -> Result<T, Invalid> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    // serde would also read a struct from an array.
    if !json.trim_ascii_start().starts_with(b"{") {
        parse_json::<IgnoredAny>(json)?;
        return Err(Invalid("expected a JSON object".into()));
    }
    parse_json(json)
}

/// Tracking the path is slow, so only a refusal pays for it.
fn explain<T: DeserializeOwned>(json: &str) -> Option<String> {
    let mut input = serde_json::Deserializer::from_str(json);
    match serde_path_to_error::deserialize::<_, T>(&mut input) {
        Err(located) if located.inner().is_data() => Some(located.to_string()),
        Err(located) => Some(format!("malformed JSON: {}", located.inner())),
        Ok(_) => input.end().err().map(|error| format!("malformed JSON: {error}")),
    }
}

/// Where the digest's hex digits are. A quote inside a string is escaped, so no value can
/// imitate the key.
pub(crate) fn digest_position(receipt: &[u8]) -> Option<Range<usize>> {
    let start = memmem::rfind(receipt, DIGEST_KEY)? + DIGEST_KEY.len();
    let length = memchr::memchr(b'"', &receipt[start..])?;
    Some(start..start + length)
}

/// Whether a stored receipt hashes to the digest that it carries.
pub fn stored_digest_matches(receipt: &[u8]) -> bool {
    digest_position(receipt)
        .is_some_and(|at| receipt[at.clone()] == *digest_without(receipt, at).hex().as_bytes())
}

pub(crate) fn digest_without(receipt: &[u8], digits: Range<usize>) -> Digest {
    let mut hasher = Hasher::default();
    hasher.add(&receipt[..digits.start]);
    hasher.add(&receipt[digits.end..]);
    hasher.finish()
}
