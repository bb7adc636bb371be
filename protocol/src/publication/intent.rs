//! An intent describes one write to a forge, and is known by its digest.

use serde::{Deserialize, Serialize, de};
use serde_json::{Map, Value};

use crate::{CommitId, Digest, Invalid, parse_json, parse_json_object, text::excerpt};

const MAX_BYTES: usize = 64 << 10;
/// The greatest integer that every reader of JSON reads exactly.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

words! {
    /// When several operations are given, they run in this order.
    #[derive(PartialOrd, Ord)]
    Operation {
        Push = "push",
        PrCreate = "pr.create",
        PrPatch = "pr.patch",
        CommentCreate = "comment.create",
        Correction = "correction",
    }
}

/// One write to a forge. An approval binds its digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Intent {
    pub version: String,
    pub operation: Operation,
    /// `owner/repository`.
    pub target: String,
    /// The Issue for `push` and `pr.create`, the comment for `correction`, and else the pull request.
    pub target_id: u64,
    pub source_sha: CommitId,
    #[schema(value_type = Object)]
    pub payload: Map<String, Value>,
}

impl Intent {
    pub fn parse(json: &[u8]) -> Result<Self, Invalid> {
        check_size(json.len())?;
        parse_json::<Unambiguous>(json)?;
        let intent: Self = parse_json_object(json)?;
        require!(
            intent.version == "v1",
            "version: expected \"v1\", got {}",
            excerpt(&intent.version)
        );
        require!(intent.target_id > 0, "target_id: expected a positive integer, got 0");
        require!(!intent.source_sha.is_unborn(), "source_sha: expected a commit, got all zeros");
        Self::check_target(&intent.target)?;
        check_size(intent.json().len())?;
        Ok(intent)
    }

    pub fn check_target(target: &str) -> Result<(), Invalid> {
        let is_name = |name: &str| {
            !matches!(name, "" | "." | "..")
                && name
                    .chars()
                    .all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
        };
        require!(
            target.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name)),
            "expected a repository as owner/name, got {}",
            excerpt(target)
        );
        Ok(())
    }

    pub fn json(&self) -> String {
        canonical_json(self)
    }

    pub fn digest(&self) -> Digest {
        object_digest(self)
    }
}

fn check_size(bytes: usize) -> Result<(), Invalid> {
    require!(
        bytes <= MAX_BYTES,
        "an intent holds at most 64 KiB, got {bytes} bytes; shorten its text"
    );
    Ok(())
}

/// Writes a value in the canonical form of RFC 8785.
pub fn canonical_json(value: &impl Serialize) -> String {
    serde_json_canonicalizer::to_string(value).expect("it has string keys and finite numbers")
}

pub fn object_digest(value: &impl Serialize) -> Digest {
    Digest::of(canonical_json(value))
}

/// JSON that every reader reads alike: no repeated key, and no integer that a double would round.
struct Unambiguous;

impl<'de> Deserialize<'de> for Unambiguous {
    fn deserialize<D: de::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Self)
    }
}

impl<'de> de::Visitor<'de> for Unambiguous {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("JSON")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        let mut keys = std::collections::HashSet::new();
        while let Some((key, Self)) = entries.next_entry::<String, Self>()? {
            if let Some(repeated) = keys.replace(key) {
                return Err(de::Error::custom(format!(
                    "the key {} is repeated",
                    excerpt(&repeated)
                )));
            }
        }
        Ok(self)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self, E> {
        if number > MAX_SAFE_INTEGER {
            Err(E::custom("an integer is beyond 2^53"))
        } else {
            Ok(self)
        }
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self, E> {
        self.visit_u64(number.unsigned_abs())
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }
}
