//! Recognises a terminal's escape sequences, for all that shows or redacts a program's output.

const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;

/// The length of the escape sequence that `text` begins with.
pub(crate) fn escape_length(text: &[u8]) -> Option<usize> {
    match text {
        [ESCAPE, b'[', rest @ ..] => Some(2 + control_length(rest).unwrap_or(0)),
        // U+009B is short for `ESC [`.
        [0xc2, 0x9b, rest @ ..] => Some(2 + control_length(rest)?),
        [ESCAPE, b']', rest @ ..] => Some(2 + command_length(rest)),
        [ESCAPE, b'@'..=b'_', ..] => Some(2),
        _ => None,
    }
}

/// The length of a leading sequence that sets a colour, or that programs send along with one.
pub(crate) fn colour_length(text: &[u8]) -> Option<usize> {
    if text.starts_with(b"\x1b(B") {
        return Some(3);
    }
    let rest = text.strip_prefix(b"\x1b[")?;
    let (last, parameters) = rest[..control_length(rest)?].split_last()?;
    let is_numeric = parameters.iter().all(|byte| matches!(byte, b'0'..=b';'));
    (is_numeric && matches!(last, b'm' | b'K')).then_some(parameters.len() + 3)
}

pub(crate) fn without_escapes(text: &str) -> String {
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(character) = rest.chars().next() {
        let length = escape_length(rest.as_bytes());
        plain.extend(length.is_none().then_some(character));
        rest = &rest[length.unwrap_or(character.len_utf8())..];
    }
    plain
}

/// A control sequence has parameters, then intermediate bytes, and then one final byte.
fn control_length(text: &[u8]) -> Option<usize> {
    let parameters = text.iter().position(|byte| !matches!(byte, b'0'..=b'?'))?;
    let last =
        parameters + text[parameters..].iter().position(|byte| !matches!(byte, b' '..=b'/'))?;
    matches!(text[last], b'@'..=b'~').then_some(last + 1)
}

/// An operating system command, such as a title or a link, runs to its terminator.
fn command_length(text: &[u8]) -> usize {
    let end = memchr::memchr2(BELL, ESCAPE, text).unwrap_or(text.len());
    match text[end..] {
        [BELL, ..] => end + 1,
        [ESCAPE, b'\\', ..] => end + 2,
        _ => end,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_are_told_from_other_sequences() {
        // The text, what is left of it without escapes, and the length of its leading colour.
        let cases = [
            ("\x1b[1;31mred", "red", Some(7)),
            ("\x1b[38:5:1mred", "red", Some(9)),
            ("\x1b[Kline", "line", Some(3)),
            ("\x1b[2Jgone", "gone", None),
            ("\x1b[?25mé", "é", None),
            ("\u{9b}31mred", "red", None),
            ("\x1b]0;title\x07after", "after", None),
            ("\x1b]8;;url\x1b\\link", "link", None),
            ("\x1b[31", "31", None),
            ("plain", "plain", None),
        ];
        for (text, plain, colour) in cases {
            assert_eq!(without_escapes(text), plain, "{text:?}");
            assert_eq!(colour_length(text.as_bytes()), colour, "{text:?}");
        }
    }
}
