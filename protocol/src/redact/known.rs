//! Secrets whose values are known, so that they are found with no name or shape to go by.

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

use aho_corasick::AhoCorasick;

use super::{
    Found, Redactor, dotenv, names, recognise,
    shapes::password_of,
    values::{has_random_word, is_default},
};

/// A shorter value would turn up by chance.
pub(super) const SHORTEST_SECRET: usize = 8;
/// This much of a secret is removed on its own. pytest shows 12 characters of a long value's start.
const PIECE: usize = 12;
/// Bounds the finder's memory. Whole values are found beyond it.
const MOST_PIECES: usize = 16 << 10;

/// The values to remove from a text, besides what can be recognised.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Values>);

#[derive(Default)]
struct Values {
    values: BTreeSet<Vec<u8>>,
    finder: OnceLock<AhoCorasick>,
}

impl Secrets {
    /// The values of the variables with telling names, and the secrets inside any value.
    pub fn of_environment<'a>(variables: impl IntoIterator<Item = (&'a [u8], &'a [u8])>) -> Self {
        let mut values = Vec::new();
        for (name, value) in variables {
            let text = String::from_utf8_lossy(value);
            values.extend(secrets_within(&text).into_iter().map(String::into_bytes));
            if names::suspicion(&String::from_utf8_lossy(name)).is_some() {
                values.push(value.to_vec());
            }
        }
        Self::default().with(values)
    }

    /// Adds the secrets in the contents of dotenv files.
    pub fn with_dotenv_files(&self, contents: impl IntoIterator<Item = Vec<u8>>) -> Self {
        let values = contents.into_iter().flat_map(|content| dotenv::secrets(&content));
        self.with(values.map(String::into_bytes).collect())
    }

    fn with(&self, more: Vec<Vec<u8>>) -> Self {
        if more.is_empty() {
            return self.clone();
        }
        let lines = more.iter().flat_map(|it| it.split(|byte| *byte == b'\n'));
        let more = lines
            .map(<[u8]>::trim_ascii)
            .chain(more.iter().map(Vec::as_slice))
            .filter(|it| it.len() >= SHORTEST_SECRET && !is_default(&String::from_utf8_lossy(it)));
        let values = self.0.values.iter().cloned().chain(more.map(Vec::from)).collect();
        Self(Arc::new(Values { values, finder: OnceLock::new() }))
    }

    /// Redacts a whole text, such as a command line.
    pub fn redact(&self, text: &str) -> String {
        String::from_utf8_lossy(&Redactor::new(self.clone()).finish_with(text.as_bytes())).into()
    }

    /// Where the values are, and long pieces of them. Matches that overlap are joined.
    pub(super) fn find(&self, text: &[u8]) -> Vec<Found> {
        let Values { values, finder } = &*self.0;
        let mut found: Vec<Found> = Vec::new();
        if values.is_empty() {
            return found;
        }
        let finder = finder.get_or_init(|| {
            let pieces = values.iter().flat_map(|value| pieces(value)).take(MOST_PIECES);
            let wanted: BTreeSet<&[u8]> = values.iter().map(Vec::as_slice).chain(pieces).collect();
            AhoCorasick::new(wanted).expect("an environment is small")
        });
        for matched in finder.find_overlapping_iter(text) {
            let mut range = matched.range();
            while let Some(earlier) = found.pop_if(|earlier| earlier.secret.end > range.start) {
                range.start = range.start.min(earlier.secret.start);
            }
            found.push(Found { whole: range.clone(), secret: range, kind: "secret" });
        }
        found
    }

    /// Where the longest tail of `text` begins that more output could complete to a secret.
    pub(super) fn unfinished(&self, text: &[u8]) -> usize {
        let starts = self.0.values.iter().filter_map(|value| {
            let earliest = text.len().saturating_sub(value.len() - 1);
            let starts = memchr::memchr_iter(value[0], &text[earliest..]).map(|at| earliest + at);
            starts.into_iter().find(|&start| value.starts_with(&text[start..]))
        });
        starts.min().unwrap_or(text.len())
    }
}

/// The password of an address or a connection string may be printed without the rest.
pub(super) fn secrets_within(value: &str) -> Vec<String> {
    let secrets = recognise(value.as_bytes()).into_iter().flat_map(|found| {
        let secret = String::from_utf8_lossy(&value.as_bytes()[found.secret]);
        if found.kind != "url-credential" {
            return vec![secret.into_owned()];
        }
        let password = password_of(&secret);
        let decoded = percent_encoding::percent_decode_str(password).decode_utf8_lossy();
        vec![password.into(), decoded.into()]
    });
    secrets.collect()
}

/// In an address, a document or a connection string, only the random words are secret: the host's
/// name must stay readable elsewhere.
fn pieces(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    let text = str::from_utf8(value).unwrap_or_default();
    let is_compound = text.contains("://") || text.contains([' ', '\n', ';', '"', '/']);
    let parts = text.split(move |it: char| is_compound && " \n;\":=@.?&".contains(it));
    let parts = parts.flat_map(move |part| {
        let is_path = !has_random_word(part.split('/').next().unwrap_or_default(), 1);
        part.split(move |it| is_path && it == '/')
    });
    parts
        .filter(move |part| !is_compound || has_random_word(part, 6))
        .flat_map(|part| part.as_bytes().windows(PIECE))
        // Padding, as in a rule of dashes, is no piece of anything.
        .filter(|piece| piece.iter().any(|byte| *byte != piece[0]))
}
