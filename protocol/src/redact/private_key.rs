//! Private keys, which unlike other secrets span lines.

use std::ops::Range;

use memchr::memmem;
use regex::bytes::Regex;

use super::pattern;

fn mentions_key(text: &[u8]) -> bool {
    [&b"PRIVATE KEY"[..], b"Private-"].iter().any(|clue| memmem::find(text, clue).is_some())
}

/// The next line that opens a key in the form of PEM, OpenPGP, SSH2 or PuTTY.
pub(super) fn opening(text: &[u8]) -> Option<Range<usize>> {
    let line = || {
        pattern!(
            Regex,
            r"(?-u)----[- ]BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?[- ]----|Private-Lines: \d+"
        )
    };
    Some(mentions_key(text).then(line)?.find(text)?.range())
}

pub(super) fn closing(text: &[u8]) -> Option<Range<usize>> {
    let line = pattern!(
        Regex,
        r"(?-u)----[- ]END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?[- ]----|Private-MAC: \w*"
    );
    Some(line.find(text)?.range())
}

/// Whether a file is a key in the binary form of PKCS #8, PKCS #1 or SEC 1. Each is one sequence
/// that begins with a version, which a certificate and a public key do not.
pub(super) fn is_der(content: &[u8]) -> bool {
    let (length, body) = match content {
        [0x30, 0x82, high, low, body @ ..] => (u16::from_be_bytes([*high, *low]), body),
        [0x30, 0x81, length, body @ ..] | [0x30, length, body @ ..] => ((*length).into(), body),
        _ => return false,
    };
    body.len() == usize::from(length)
        && matches!(
            body,
            [2, 1, 0 | 1, 0x30, _, 6, ..]
                | [2, 1, 0, 2, 0x81 | 0x82, ..]
                | [2, 1, 1, 4, 32 | 48 | 66, ..]
        )
}

/// The opening line alone also appears in parsers and in documentation, so key material must
/// follow.
pub(super) fn is_in(content: &[u8]) -> bool {
    opening(content).is_some()
        && pattern!(
            Regex,
            concat!(
                r"(?-u)(?:PRIVATE KEY(?: BLOCK)?[- ]----|Private-Lines: \d+)",
                r"(?:\s|\\[rn]|[\w-]+: [^\n]*\n)+[A-Za-z0-9+/]{32}",
            )
        )
        .is_match(content)
}
