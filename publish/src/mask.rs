//! Keeps the secrets in a forge's texts out of the ledger, which could never delete them.
//!
//! A stored text is later compared with what the forge shows then. Redacting both sides would miss
//! an edit inside a secret, and would see a change whenever the rules or the environment differ. So
//! a masked text ends with a keyed digest of the original, by which that is recognised.

use std::collections::HashMap;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use stillgreen_ledger::{Home, Result, environment_secrets};
use stillgreen_protocol::Digest;

const LABEL: &str = " [ORIGINAL:";

#[derive(Clone, Copy)]
pub(crate) struct Mask<'a>(pub &'a Home);

impl Mask<'_> {
    /// A copy in which every text that holds a secret is masked.
    pub(crate) fn apply<T: Serialize + DeserializeOwned>(self, value: &T) -> Result<T> {
        let mut json = json!(value);
        for text in texts(&mut json) {
            let redacted = environment_secrets().redact(text);
            if redacted != *text {
                *text = format!("{redacted}{LABEL}{}]", self.digest(text)?);
            }
        }
        Ok(serde_json::from_value(json).map_err(std::io::Error::from)?)
    }

    /// A copy of `stored` with the originals that `fresh` still has. Any other text stays masked,
    /// and so compares as changed.
    pub(crate) fn lift<T: Serialize + DeserializeOwned>(
        self,
        stored: &T,
        fresh: &impl Serialize,
    ) -> Result<T> {
        let mut json = json!(stored);
        let masked: Vec<_> = texts(&mut json)
            .into_iter()
            .filter_map(|text| Some((digest_in(text)?, text)))
            .collect();
        if !masked.is_empty() {
            let originals = texts(&mut json!(fresh))
                .into_iter()
                .map(|text| Ok((self.digest(text)?, std::mem::take(text))))
                .collect::<Result<HashMap<_, _>>>()?;
            for (digest, text) in masked {
                if let Some(original) = originals.get(&digest) {
                    text.clone_from(original);
                }
            }
        }
        Ok(serde_json::from_value(json).map_err(std::io::Error::from)?)
    }

    /// The digest is keyed, since otherwise a weak password could be found by trying.
    fn digest(self, text: &str) -> Result<Digest> {
        self.0.keyed_digest("forge text", text.as_bytes())
    }
}

fn digest_in(text: &str) -> Option<Digest> {
    text.strip_suffix(']')?.rsplit_once(LABEL)?.1.parse().ok()
}

fn texts(json: &mut Value) -> Vec<&mut String> {
    match json {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter_mut().flat_map(texts).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
