//! Files of variables, as dotenv libraries, direnv and Docker read them.

use super::{
    is_among, known,
    names::{self, Suspicion},
    values::{has_random_word, is_placeholder, is_plain},
};

/// Whether a file of this name holds variables, other than as an example.
pub fn is_dotenv(name: &str) -> bool {
    Role::of(&name.to_lowercase()).is_some_and(|role| role != Role::Template)
}

#[derive(PartialEq)]
pub(super) enum Role {
    /// The file is meant for secrets, as `.env` and `.env.production` are.
    Private,
    /// The file is as often shared as not, as `.env.test` and `.envrc` are.
    Either,
    /// The file shows what to fill in, as `.env.example` does.
    Template,
}

impl Role {
    /// The name must be in lower case.
    pub(super) fn of(name: &str) -> Option<Self> {
        let parts: Vec<&str> = name.split(['.', '-', '_']).filter(|it| !it.is_empty()).collect();
        let has_part = |list: &str| parts.iter().any(|part| is_among(part, list));
        let is_hidden = name.starts_with('.') && is_among(parts.first()?, "env envrc flaskenv");
        let is_dotenv = is_hidden
            || name.ends_with(".env")
            || name.contains(".env.")
            || name.starts_with(".dev.vars")
            || name == ".secrets"
            || (parts.len() == 2 && parts[0] == "env" && is_among(parts[1], "local production"));
        if !is_dotenv || is_among(parts.last()?, "ts mts js mjs cjs py rs go rb php md html") {
            None
        } else if has_part("example sample template dist defaults schema tpl") {
            Some(Self::Template)
        } else if is_among(name, ".env .dev.vars .secrets")
            || (has_part("local prod production secret secrets") && !has_part("envrc"))
        {
            Some(Self::Private)
        } else {
            Some(Self::Either)
        }
    }
}

/// The values in such a file that are secrets. Ports, hosts and dummy values are not.
pub(super) fn secrets(content: &[u8]) -> Vec<String> {
    let mut secrets = Vec::new();
    for (name, value) in assignments(&String::from_utf8_lossy(content)) {
        secrets.extend(known::secrets_within(&value));
        let is_secret = match names::suspicion(name) {
            _ if value.contains("://") => has_random_word(&value, 12),
            Some(Suspicion::Strong) => true,
            Some(_) if names::only_mentions_secret(name) && is_plain(&value) => false,
            Some(_) => value.len() >= known::SHORTEST_SECRET,
            None => has_random_word(&value, 24) && !names::is_public(name),
        };
        secrets.extend(is_secret.then_some(value));
    }
    secrets.retain(|value| !is_placeholder(value));
    secrets
}

/// Whether anything in a file that is meant for secrets could be one. Doubt counts against the file
/// here: a short value does, a line that sets no variable, and a random word even in a comment.
pub(super) fn may_hold_secret(content: &[u8]) -> bool {
    let text = String::from_utf8_lossy(content);
    let is_doubtful = |(name, value): &(&str, String)| {
        let noun = name.rsplit('_').next().unwrap_or_default();
        let is_number = !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit());
        let has_symbols = value.contains(['!', '#', '%', '^', '&']) && !value.contains([' ', '/']);
        if is_among(noun, "key pin pass password secret token") && !names::is_public(name) {
            is_number || !is_placeholder(value)
        } else {
            has_symbols && !value.starts_with('#') && !is_placeholder(value)
        }
    };
    let has_random_value = |line: &str| {
        let (name, value) = line.split_once('=').unwrap_or(("", line));
        has_random_word(name, 12)
            || (has_random_word(value, 8) && !names::is_public(name) && !is_placeholder(value))
    };
    let is_unreadable = |line: &str| {
        let line = line.trim_start_matches(['\u{feff}', ' ', '\t']);
        !line.is_empty() && !line.starts_with('#') && assignments(line).is_empty()
    };
    assignments(&text).iter().any(is_doubtful)
        || text.lines().any(|line| has_random_value(line) || is_unreadable(line))
}

/// Dialects differ, and `.envrc` is a script, so a line that is no assignment is passed over. One
/// that is commented out counts, since its value is no less secret.
fn assignments(mut text: &str) -> Vec<(&str, String)> {
    let mut assignments = Vec::new();
    while !text.is_empty() {
        let (line, mut next) = text.split_once('\n').unwrap_or((text, ""));
        if let Some(separator) = line.find(['=', ':']) {
            let name = line[..separator].trim_start_matches(['\u{feff}', '#', ' ', '\t']);
            let name = name.strip_prefix("export ").unwrap_or(name).trim();
            if name.chars().all(|it| it.is_ascii_alphanumeric() || "_.-".contains(it)) {
                let rest = text[separator + 1..].trim_start_matches([' ', '\t']);
                if let Some((value, after)) = quoted(rest) {
                    assignments.push((name, value));
                    next = after;
                } else {
                    let bare = line[separator + 1..].split(" #").next().unwrap_or_default();
                    assignments.push((name, bare.trim().into()));
                }
            }
        }
        text = next;
    }
    assignments
}

/// A value in quotes, which may span lines, and what follows it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let mut letters = text.chars();
    let quote = letters.next().filter(|it| matches!(it, '"' | '\''))?;
    let mut value = String::new();
    loop {
        match letters.next()? {
            letter if letter == quote => return Some((value, letters.as_str())),
            '\\' if quote == '"' => match letters.next()? {
                'n' => value.push('\n'),
                escaped @ ('"' | '\\' | '$') => value.push(escaped),
                other => value.extend(['\\', other]),
            },
            letter => value.push(letter),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_dialects_are_read() {
        let text = "\u{feff}A=1\r\nuse flake\nexport B = 'x y' # why\n\
            C=\"p\\\"\\nq\nr\"\n# D=4 # old\nE: 5";
        let expected = [("A", "1"), ("B", "x y"), ("C", "p\"\nq\nr"), ("D", "4"), ("E", "5")];
        assert_eq!(assignments(text), expected.map(|(name, value)| (name, value.to_owned())));
    }
}
