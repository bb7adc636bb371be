//! Text that is safe to show: nothing in it can command a terminal.

use crate::escapes::colour_length;

/// Spells out whatever a terminal would obey or would use to reorder text.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Like [`printable`], for many lines of a program's output. Colours are dropped, and a carriage
/// return starts a new line, so that nothing can be written over.
pub fn printable_output(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let is_plain = |byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
    if output.iter().fold(true, |all, byte| all & is_plain(*byte)) {
        return text.into_owned();
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut shown = String::with_capacity(text.len());
    let mut rest = &text[..];
    while let Some(at) = rest.find(|it| is_unsafe(it) && it != '\n' && it != '\t') {
        shown.push_str(&rest[..at]);
        let mut characters = rest[at..].chars();
        let control = characters.next().expect("just found");
        rest = match colour_length(&rest.as_bytes()[at..]) {
            Some(length) => &rest[at + length..],
            None => {
                shown.extend(control.escape_default());
                characters.as_str()
            }
        };
    }
    shown + rest
}

fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
