//! Published text must not act: it may close no Issue, skip no CI and reveal no credential.

use regex::Regex;

use crate::{
    Invalid,
    redact::{holds_secret, is_credential, pattern},
    text::excerpt,
};

pub fn check_prose(what: &str, text: &str) -> Result<(), Invalid> {
    let closing = pattern!(
        Regex,
        concat!(
            r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)[:\s]+",
            r"(?:(?:[\w.-]+/[\w.-]+)?[#!]\d+|https?://\S+/(?:issues|pulls?)/\d+)",
        )
    );
    let skip = pattern!(
        Regex,
        concat!(
            r"(?i)\[(?:(?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]",
            r"|skip-checks:\s*true|\*\*\*NO_CI\*\*\*",
        )
    );
    require!(
        !text.replace("\r\n", "\n").contains(|it: char| it.is_control() && !"\n\t".contains(it)),
        "{what} holds a control character"
    );
    require!(
        !holds_secret(text.as_bytes()) && !is_credential(b"", text.as_bytes()),
        "{what} holds a credential"
    );
    for (kind, rule) in [("closing keyword", closing), ("CI-skip directive", skip)] {
        if let Some(found) = rule.find(text) {
            return Err(Invalid(format!("{what} holds the {kind} {}", excerpt(found.as_str()))));
        }
    }
    Ok(())
}

/// Checks a commit's message, and returns its subject.
pub fn check_commit_message<'a>(commit: &str, message: &'a [u8]) -> Result<&'a str, Invalid> {
    let what = format!("the message of commit {commit:.12}");
    let message = str::from_utf8(message).map_err(|_| Invalid(format!("{what} is not UTF-8")))?;
    let subject = message.lines().next().unwrap_or_default().trim();
    require!(!subject.is_empty(), "{what} has no subject");
    check_prose(&what, message).map(|()| subject)
}

pub fn closing_clause(issue: u64, closes: bool) -> String {
    format!("{} #{issue}", if closes { "Closes" } else { "Refs" })
}

/// The text, and then the clause as the only line that may act on an Issue.
pub fn pull_body(text: &str, clause: &str) -> String {
    let text = without_clause(text, clause);
    format!("{}\n\n{clause}", text.trim_end()).trim_start_matches('\n').to_owned()
}

pub(super) fn without_clause(body: &str, clause: &str) -> String {
    body.lines().filter(|line| line.trim() != clause).collect::<Vec<_>>().join("\n")
}

pub fn mentions_issue(body: &str, issue: u64) -> bool {
    pattern!(Regex, r"(?:^|\W)#(\d+)").captures_iter(body).any(|it| it[1].parse() == Ok(issue))
}
