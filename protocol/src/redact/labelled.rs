//! Secrets that follow a telling name, as in `password: …`, `"apiKey": "…"` or `--token …`.

use std::{collections::BTreeMap, sync::LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};

use super::{
    Found,
    names::{self, Suspicion},
    values::{has_random_word, is_absent},
};

pub(super) const LONGEST_NAME: usize = 96;
/// A value is judged by this much of it, so that no text takes more than linear time.
const JUDGED_LENGTH: usize = 128;
/// This many strings of a list are judged, for the same reason.
const MOST_STRINGS: usize = 8;

/// What stands between a name and a value that is only implied, the longest first.
const LINKS: [&str; 8] = [", \"value\":", ",\"value\":", " value=", " is ", "%3D", ",", " ", "\t"];
/// What parts the cells of a table.
const RULES: [&str; 4] = ["|", "│", "┃", "║"];

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    /// `name=value` or `<name>value</name>`, which prose does not use.
    Tight,
    /// `name: value`, `name = value` or `--name value`, which prose and source code use too.
    Loose,
    /// `name value`, or the two side by side in a list or a record, which anything may be.
    Implied,
    /// `name = Wrapper("value")` or `name: ["value"]`, where a string may also be a prompt or a
    /// key.
    Wrapped,
}

/// What follows a name.
#[derive(Clone, Copy)]
struct Value<'a> {
    syntax: Syntax,
    /// A name in quotes is a key of JSON or of source code, where a bare word is an expression.
    is_name_quoted: bool,
    /// The quote that opened it, with the backslashes that escape that quote.
    quote: &'a [u8],
    /// The text from the value's first byte onwards.
    rest: &'a [u8],
}

pub(super) fn find(text: &[u8]) -> Vec<Found> {
    static CLUES: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let mut builder = AhoCorasick::builder();
        builder
            .match_kind(MatchKind::LeftmostFirst)
            .build(names::CLUES.split(' '))
            .expect("a few words")
    });
    let mut found = Vec::new();
    // Most paths have no separator, and then nothing is built.
    if memchr::memchr3(b'=', b':', b' ', text)
        .or(memchr::memchr3(b'>', b'%', b'\t', text))
        .is_none()
    {
        return found;
    }
    // A log repeats the same few names.
    let mut judged = BTreeMap::new();
    let mut at = 0;
    while let Some(clue) = CLUES.find(&text[at..]) {
        let (before, from_clue) = text.split_at(at + clue.start());
        at = before.len() + leading(from_clue, is_name_byte);
        let earlier = before.iter().rev().take(LONGEST_NAME);
        let start =
            before.len() - earlier.take_while(|&&it| is_name_byte(it) || it == b'.').count();
        if at - start <= LONGEST_NAME
            && let Some(value) = Value::after(&text[..start], &text[start..at], &text[at..])
            && let Ok(name) = str::from_utf8(&text[start..at])
            && let Some(suspicion) = *judged.entry(name).or_insert_with(|| names::suspicion(name))
        {
            let earlier = found.len();
            for value in value.strings_inside().chain([value]) {
                if (value.syntax == Syntax::Wrapped || found.len() == earlier)
                    && text.len() - value.rest.len() >= at
                    && let Some(length) = value.secret_length(name, suspicion)
                {
                    let secret = text.len() - value.rest.len();
                    at = secret + length;
                    found.push(Found { whole: start..at, secret: secret..at, kind: "secret" });
                }
            }
        }
    }
    found
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

fn leading(text: &[u8], is_wanted: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|byte| !is_wanted(*byte)).unwrap_or(text.len())
}

fn skip_blanks(text: &[u8]) -> &[u8] {
    &text[leading(text, |byte| byte == b' ' || byte == b'\t')..]
}

/// Splits off a quote, which JSON inside JSON escapes with backslashes.
fn split_quote(text: &[u8]) -> (&[u8], &[u8]) {
    let escapes = leading(text, |byte| byte == b'\\');
    text.split_at(if matches!(text.get(escapes), Some(b'"' | b'\'')) { escapes + 1 } else { 0 })
}

/// What follows the type in `name: Type = "value"`.
fn after_type(text: &[u8]) -> Option<&[u8]> {
    let head = &text[..text.len().min(LONGEST_NAME)];
    let mut end = leading(head, |byte| is_name_byte(byte) || b"&.?[]<>".contains(&byte));
    if head[end..].starts_with(b" | ") {
        end += 3 + leading(&head[end + 3..], is_name_byte);
    }
    let rest =
        text[end..].strip_prefix(b" = ").filter(|rest| matches!(rest, [b'"' | b'\'', ..]))?;
    (!has_random_word(&String::from_utf8_lossy(&head[..end]), 6)).then_some(rest)
}

impl<'a> Value<'a> {
    fn after(before: &[u8], name: &[u8], after: &'a [u8]) -> Option<Self> {
        let (name_quote, after) = split_quote(after);
        let is_name_quoted = !name_quote.is_empty();
        let after = after.strip_prefix(b"]").unwrap_or(after);
        let is_option = name.starts_with(b"-");
        let (syntax, rest) = match (after, skip_blanks(after)) {
            (_, [b'=', b'=', ..] | [b':', b':', ..]) => return None,
            // A message about a file begins with its path and a colon.
            ([b':', ..], _) if before.ends_with(b"/") => return None,
            (_, [b'=', b'>', rest @ ..] | [b':', b'=', rest @ ..]) => (Syntax::Loose, rest),
            ([b'=', rest @ ..], _) => (Syntax::Tight, rest),
            ([b'>', rest @ ..], _) if before.ends_with(b"<") => (Syntax::Tight, rest),
            (_, [b':', rest @ ..]) => {
                (Syntax::Loose, after_type(skip_blanks(rest)).unwrap_or(rest))
            }
            (_, [b'=', rest @ ..]) => (Syntax::Loose, rest),
            // A shell's quotes make one argument of whatever is in them.
            ([b' ', rest @ ..], [b'"' | b'\'', first, ..])
                if is_option && !is_name_quoted && *first > b' ' =>
            {
                (Syntax::Tight, skip_blanks(rest))
            }
            // A list of arguments is often printed with commas.
            ([b' ' | b',', rest @ ..], _) if is_option && !skip_blanks(rest).starts_with(b"-") => {
                (Syntax::Loose, rest)
            }
            (_, next) => {
                let cell = RULES.iter().find_map(|rule| next.strip_prefix(rule.as_bytes()));
                let linked = || LINKS.iter().find_map(|link| after.strip_prefix(link.as_bytes()));
                (Syntax::Implied, cell.or_else(linked)?)
            }
        };
        let rest = if syntax == Syntax::Tight { rest } else { skip_blanks(rest) };
        let wrappers: [&[u8]; 4] = [b"Some(", b"String(", b"b", b""];
        let unwrapped = wrappers.iter().filter_map(|wrapper| rest.strip_prefix(*wrapper));
        let quoted = unwrapped.map(split_quote).find(|(quote, _)| !quote.is_empty());
        let (quote, rest) = quoted.unwrap_or((b"", rest));
        Some(Self { syntax, is_name_quoted, quote, rest })
    }

    /// The strings that a list, a tuple or a call begins with, if the value is one of those.
    fn strings_inside(self) -> impl Iterator<Item = Self> {
        let string = move |text: &'a [u8]| {
            let (quote, rest) = split_quote(skip_blanks(text));
            (!quote.is_empty()).then_some(Self { syntax: Syntax::Wrapped, quote, rest, ..self })
        };
        let first = || {
            let call = self.rest.strip_prefix(b"new ").unwrap_or(self.rest);
            let head = &call[..call.len().min(LONGEST_NAME)];
            let callee = leading(head, |byte| is_name_byte(byte) || b".:!".contains(&byte));
            matches!(call.get(callee)?, b'(' | b'[').then(|| string(&call[callee + 1..]))?
        };
        let may_wrap = self.quote.is_empty() && self.syntax != Syntax::Implied;
        std::iter::successors(may_wrap.then(first).flatten(), move |last| {
            let after = last.rest[last.judged_length()..].strip_prefix(last.quote)?;
            string(after.strip_prefix(b",")?)
        })
        .take(MOST_STRINGS)
    }

    fn judged_length(&self) -> usize {
        self.length_in(&self.rest[..self.rest.len().min(JUDGED_LENGTH)])
    }

    fn secret_length(&self, name: &str, suspicion: Suspicion) -> Option<usize> {
        let (value, after) = self.rest.split_at(self.judged_length());
        let value = String::from_utf8_lossy(value);
        let looks_the_part = match suspicion {
            Suspicion::Slight => false,
            _ if self.syntax == Syntax::Implied => value.split(['-', '_', '%']).any(|word| {
                word.chars().all(|it| it.is_ascii_alphanumeric()) && has_random_word(word, 12)
            }),
            _ if self.syntax == Syntax::Wrapped => {
                !value.contains(' ') && has_random_word(&value, 10)
            }
            _ if value.contains("://") => has_random_word(&value, 12),
            Suspicion::Fair => self.looks_like_a_token(&value),
            Suspicion::Strong => self.may_be_a_password(&value, after),
        };
        let is_harmless =
            || is_absent(&value) || (self.quote.is_empty() && is_code(name, &value, after));
        (looks_the_part && !is_harmless()).then(|| self.length_in(self.rest))
    }

    /// A lexer's tokens are short words, or names in capitals or with underscores.
    fn looks_like_a_token(&self, value: &str) -> bool {
        let is_long_phrase = value.len() >= 12
            && value.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'-')
            && (self.syntax == Syntax::Tight || !self.quote.is_empty());
        let is_long_word = value.len() >= 20
            && value.bytes().all(|it| it.is_ascii_alphabetic())
            && !matches!(value.as_bytes(), [b'A'..=b'Z', b'a'..=b'z', ..]);
        is_long_phrase
            || is_long_word
            || (value.len() >= 8 && !value.contains(' ') && has_random_word(value, 6))
    }

    fn may_be_a_password(&self, value: &str, after: &[u8]) -> bool {
        let is_word = value
            .trim_start_matches('&')
            .chars()
            .all(|it| it.is_alphabetic() || "-_.".contains(it));
        let is_variable = value.starts_with(char::is_alphabetic)
            && value.bytes().all(|byte| is_name_byte(byte) || byte == b'.')
            && !has_random_word(value, 6)
            && matches!(after, [b',' | b'}', ..]);
        // A word with more words after it begins a sentence, or is a type in a list of fields.
        let is_last = matches!(after, [] | [b'\n' | b'\r' | b'"' | b'\'', ..] | [b' ', b'-', ..]);
        match self.syntax {
            Syntax::Tight => true,
            _ if self.is_name_quoted && self.quote.is_empty() && is_variable => false,
            _ if value.contains(' ') => has_random_word(value, 6),
            _ => value.len() >= 6 && (!self.quote.is_empty() || !is_word || is_last),
        }
    }

    fn length_in(&self, text: &[u8]) -> usize {
        if self.quote.is_empty() {
            return bare_length(text);
        }
        // A shell spells a quote inside quotes as `'\''`.
        let is_spliced =
            |at: usize| text[at..].starts_with(br"'\''") || text[..at].ends_with(br"'\'");
        let is_end = |at: &usize| {
            matches!(text[*at], b'\n' | b'\r')
                || (text[*at..].starts_with(self.quote)
                    && !text[..*at].ends_with(b"\\")
                    && !is_spliced(*at))
        };
        (0..text.len()).find(is_end).unwrap_or(text.len())
    }
}

/// A password may hold punctuation, so that ends it only before another field or at its very end.
fn bare_length(text: &[u8]) -> usize {
    let is_end = |at: &usize| match &text[*at..] {
        [b'&' | b';' | b',', rest @ ..] => {
            let name = leading(rest, is_name_byte);
            name > 0 && matches!(rest.get(name), Some(b'=' | b':'))
        }
        [b'%', b'2', b'6', rest @ ..] => rest[leading(rest, is_name_byte)..].starts_with(b"%3D"),
        // An assertion goes on to compare what the value was part of.
        [b')' | b']' | b'}', b'=' | b'!', b'=', ..] => true,
        [b'<', b'/', ..] | [b'\\', b'n' | b'r', ..] => true,
        rest => rest[0] <= b' ' || rest[0] == b'"' || rest[0] == b'\'',
    };
    let end = (0..text.len()).find(is_end).unwrap_or(text.len());
    text[..end].iter().rposition(|byte| !b",;:.)]}`\\".contains(byte)).map_or(0, |last| last + 1)
}

/// Tracebacks and compilers quote source code, where a name is followed by an expression.
fn is_code(name: &str, value: &str, after: &[u8]) -> bool {
    let value = value.trim_start_matches(['&', '*']);
    let is_path_letter = |it: char| it.is_ascii_alphanumeric() || "_.:?".contains(it);
    let (path, rest) = value.split_at(value.find(|it| !is_path_letter(it)).unwrap_or(value.len()));
    if ["(", "[", "<", "{", "!("].iter().any(|opening| rest.starts_with(opening)) {
        // A generated password may have a bracket in its middle too.
        return rest.len() == 1 || path.contains(['.', '_', ':']) || !has_random_word(path, 3);
    }
    let is_operand = path.contains('.') || matches!(after, [b',' | b')' | b';', ..]);
    rest.is_empty()
        && (name.to_lowercase().ends_with(&path.to_lowercase())
            || path.contains("::")
            || ["self.", "this."].iter().any(|owner| path.starts_with(owner))
            || (is_operand && names::suspicion(path).is_some()))
}
