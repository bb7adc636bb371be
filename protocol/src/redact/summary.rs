//! Free text that is fit for a receipt.

use regex::Regex;

use super::{Secrets, pattern};
use crate::{Invalid, Summary, escapes::without_escapes};

pub(crate) const SUMMARY_LENGTH: usize = 512;

/// Cleans any text into a valid summary.
pub fn summary(text: &str) -> Summary {
    let mut text = text.to_owned();
    if text.contains(char::is_control) {
        text = without_escapes(&text).replace(['\n', '\r', '\t'], " ");
        text.retain(|character| !character.is_control());
    }
    text = Secrets::default().redact(&text);
    // A removal or the cut can bring together what then reads as a secret, so clean until it holds.
    for _ in 0..4 {
        text = remove_private(&text).trim().chars().take(SUMMARY_LENGTH).collect();
        if let Ok(summary) = text.trim_end().parse() {
            return summary;
        }
    }
    "uncovered item details omitted".parse().expect("a valid summary")
}

/// Removes more than [`check_public`] refuses, so that any reader of the protocol accepts the rest.
fn remove_private(text: &str) -> String {
    if !may_be_private(text) {
        return text.to_owned();
    }
    let assignment = pattern!(
        Regex,
        concat!(
            r"(?i)[a-z0-9_-]*(?:api|access|auth|secret|token|password)[_-]?(?:key|token|secret)?",
            r#"(?:\[REDACTED:[^\]]*\]|\s)*[:=]\s*(?:"[^"]*"|'[^']*'|\S+)"#,
            r"|sk-[a-z0-9_-]{16,}",
        )
    );
    let path =
        pattern!(Regex, r#"(^|[\s"'(=])(?:[A-Za-z]:[\\/]\S*|\\\\\S+|~?/\S+)|()(?i:file)://\S*"#);
    let lone_slash = pattern!(Regex, r#"(^|[\s"'(=])/"#);
    let text = assignment.replace_all(text, "[REDACTED:secret]");
    let text = path.replace_all(&text, "${1}[REDACTED:host-path]");
    lone_slash.replace_all(&text, "${1}\u{2215}").into_owned()
}

/// The protocol's rule for what a summary may not hold.
pub(crate) fn check_public(text: &str) -> Result<(), Invalid> {
    if !may_be_private(text) {
        return Ok(());
    }
    let path = pattern!(Regex, r#"(?:^|[\s"'(=])(?:[A-Za-z]:[\\/]|\\\\[^\\/\s]+[\\/]|/\S)"#);
    require!(!path.is_match(text), "expected no host path");
    let secret = pattern!(
        Regex,
        concat!(
            r"sk-[A-Za-z0-9_-]{16,}",
            r"|(?-u:\b)(?i:(?:api|access|auth|secret|token|password)[_-]?(?:key|token|secret)?)",
            r"\s*[:=]\s*\S",
        )
    );
    let unmarked = pattern!(Regex, r"\[REDACTED:[^\]]*\]").replace_all(text, "");
    require!(!secret.is_match(&unmarked), "expected no secret-like value");
    Ok(())
}

/// Spares a short-lived process from compiling the patterns for plain words.
fn may_be_private(text: &str) -> bool {
    text.contains([':', '=', '/', '\\']) || text.to_lowercase().contains("sk-")
}
