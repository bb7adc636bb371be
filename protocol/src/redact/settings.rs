//! Secrets in a file of settings that is not named as a login is. Most such files hold none, so the
//! evidence must be strong: an issuer's mark, or a random value under a name that means a secret.

use memchr::memmem;

use super::{
    Found,
    continued::Continued,
    is_among,
    labelled::{self, is_name_byte},
    names::{self, Suspicion},
    shapes,
    values::{has_random_word, is_placeholder, is_typed},
};

/// Tokens with these words in their names are places in a list of results.
const CURSORS: [&str; 4] = ["page", "next", "continuation", "sync"];

pub(super) fn hold_secret(content: &[u8]) -> bool {
    let text = |range: &std::ops::Range<usize>| String::from_utf8_lossy(&content[range.clone()]);
    let is_marked = |found: &Found| match found.kind {
        "token" => is_made(&text(&found.secret), 8),
        "url-credential" => is_made(shapes::password_of(&text(&found.secret)), 12),
        "bearer" | "webhook" | "private-key" => is_made(&text(&found.secret), 20),
        _ => false,
    };
    let is_named = |found: &Found| {
        let label = text(&(found.whole.start..found.secret.start));
        let mut names =
            label.split(|it: char| it != '.' && !u8::try_from(it).is_ok_and(is_name_byte));
        is_secret(names.next().unwrap_or_default(), &text(&found.secret))
    };
    // A sealed secret keeps its names, and is made to be committed.
    memmem::find(content, b"encryptedData").is_none()
        && (shapes::find(content).iter().any(is_marked)
            || labelled::find(content).iter().any(is_named)
            || Continued::default().find(content).iter().any(|it| is_made(&text(&it.secret), 20))
            || has_secret_column(&String::from_utf8_lossy(content)))
}

fn is_secret(name: &str, value: &str) -> bool {
    let is_cursor = CURSORS.iter().any(|word| name.to_lowercase().contains(word));
    match names::suspicion(name) {
        _ if value.contains("://") => false,
        Some(Suspicion::Strong) => is_made(value, 12),
        Some(Suspicion::Fair) => {
            is_made(value, 20)
                && !(is_cursor || names::is_public(name) || names::only_mentions_secret(name))
        }
        _ => false,
    }
}

/// Whether a machine made the value, and it is not a password's hash, a cipher text, an address on
/// a blockchain, or one of Google's keys that ship inside apps.
fn is_made(value: &str, length: usize) -> bool {
    let is_open = ["$", "ENC", "encrypted:", "0x", "AIza"].iter().any(|it| value.starts_with(it));
    has_random_word(value, length) && !(is_open || is_typed(value) || is_placeholder(value))
}

/// Consoles and password managers export tables whose first line names the columns.
fn has_secret_column(text: &str) -> bool {
    let mut rows = text.lines().map(|line| line.split(',').map(|cell| cell.trim_matches('"')));
    let is_heading = |cell: &str| cell.chars().all(|it| it.is_alphanumeric() || " _-".contains(it));
    let column = rows.next().and_then(|mut headings| {
        headings.position(|it| is_heading(it) && names::suspicion(it) == Some(Suspicion::Strong))
    });
    column.is_some_and(|column| {
        rows.filter_map(|mut row| row.nth(column))
            .any(|cell| !cell.contains(' ') && is_made(cell, 12))
    })
}

/// Whether a script does nothing but set variables, which makes it a file of settings.
pub(super) fn only_set_variables(content: &[u8]) -> bool {
    let lines = content.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    lines.filter(|line| !line.is_empty() && !line.starts_with(b"#")).all(|line| {
        let line = line.strip_prefix(b"export ").unwrap_or(line);
        let end = line.iter().position(|byte| !is_name_byte(*byte));
        end.is_some_and(|end| end > 0 && line[end] == b'=')
    })
}

/// Whether a path has a word that marks test data or a manual, where random values are made up.
pub(super) fn are_for_show(folder: &str, name: &str) -> bool {
    let words =
        "test tests spec specs snapshots mocks vectors cassettes doc docs readme openapi swagger";
    [folder, name]
        .iter()
        .flat_map(|it| it.split(['/', '.', '-', '_']))
        .any(|it| is_among(it, words))
}
