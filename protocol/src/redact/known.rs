//! Secrets whose values are known, so that they are found with no name or shape to go by.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    sync::{Arc, OnceLock},
};

use aho_corasick::AhoCorasick;

use super::{
    Found, Redactor, dotenv, names, recognise,
    shapes::password_of,
    value_file,
    values::{has_random_word, is_default, is_dummy, is_plain, is_wordy},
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
    finder: OnceLock<Finder>,
}

struct Finder {
    patterns: AhoCorasick,
    /// For each pattern, whether a test or a file may have it in its name by chance.
    is_ordinary: Vec<bool>,
}

impl Finder {
    fn new(values: &BTreeSet<Vec<u8>>) -> Self {
        let (mut wanted, mut pieces_left) = (BTreeMap::new(), MOST_PIECES);
        let mut want = |pattern, is_ordinary| *wanted.entry(pattern).or_insert(true) &= is_ordinary;
        for value in values {
            let text = String::from_utf8_lossy(value);
            let (is_dummy, is_wordy) = (is_dummy(&text), is_wordy(&text));
            want(value.as_slice(), is_dummy);
            for piece in pieces(value).take(if is_dummy { 0 } else { pieces_left }) {
                want(piece, is_wordy);
                pieces_left -= 1;
            }
        }
        let patterns = AhoCorasick::new(wanted.keys()).expect("an environment is small");
        Self { patterns, is_ordinary: wanted.into_values().collect() }
    }
}

impl Secrets {
    /// The values of the variables with telling names, and the secrets inside any value.
    pub fn of_environment<'a>(variables: impl IntoIterator<Item = (&'a [u8], &'a [u8])>) -> Self {
        let mut values = Vec::new();
        for (name, value) in variables {
            let text = String::from_utf8_lossy(value);
            values.extend(secrets_within(&text).into_iter().map(String::into_bytes));
            let name = String::from_utf8_lossy(name);
            if names::suspicion(&name).is_some()
                && !(names::only_mentions_secret(&name) && is_plain(&text))
            {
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

    /// Adds the contents of the files that are one secret each.
    pub fn with_value_files(&self, contents: impl IntoIterator<Item = Vec<u8>>) -> Self {
        let values = contents.into_iter().filter_map(|content| value_file::secret(&content));
        self.with(values.map(String::into_bytes).collect())
    }

    /// Whether there is a value here that `other` lacks.
    pub fn has_more_than(&self, other: &Self) -> bool {
        !self.0.values.is_subset(&other.0.values)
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
        if values.is_empty() {
            return Vec::new();
        }
        let finder = finder.get_or_init(|| Finder::new(values));
        let mut matches: Vec<(Range<usize>, bool)> = Vec::new();
        for matched in finder.patterns.find_overlapping_iter(text) {
            let (mut range, mut is_ordinary) =
                (matched.range(), finder.is_ordinary[matched.pattern()]);
            while let Some((earlier, was_ordinary)) = matches.pop_if(|it| it.0.end > range.start) {
                range.start = range.start.min(earlier.start);
                is_ordinary &= was_ordinary;
            }
            matches.push((range, is_ordinary));
        }
        matches
            .into_iter()
            .filter(|(range, is_ordinary)| !(*is_ordinary && is_in_longer_name(text, range)))
            .map(|(range, _)| Found { whole: range.clone(), secret: range, kind: "secret" })
            .collect()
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

/// Whether a part of a text runs on into a longer name or a path, such as that of a failing test.
fn is_in_longer_name(text: &[u8], part: &Range<usize>) -> bool {
    let joins = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-/".contains(byte);
    let (before, after) = (&text[..part.start], &text[part.end..]);
    before.last().is_some_and(joins)
        || before.ends_with(b"::")
        || after.first().is_some_and(joins)
        || matches!(after, [b'.', b'a'..=b'z', ..] | [b':', b':', ..])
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
