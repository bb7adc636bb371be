//! Strings that are valid by construction.

use crate::{Invalid, digest::is_lower_hex, redact};

checked_text! {
    /// Where jobs run.
    Backend, |text| check_text(text, 128)
}
checked_text! {
    /// The id of a git commit: 40 or 64 hex digits, all zeros when there is no commit yet.
    CommitId, check_git_id
}
checked_text! {
    /// The id of a git tree: 40 or 64 hex digits.
    TreeId, check_git_id
}
checked_text! {
    /// A route of the gateway.
    Link, check_link
}
checked_text! {
    /// A normalised path, relative to the repository.
    PublicPath, check_path
}
checked_text! {
    /// One line that holds no secret and no host path.
    Summary, check_summary
}

impl CommitId {
    pub fn is_unborn(&self) -> bool {
        self.bytes().all(|digit| digit == b'0')
    }
}

pub(crate) fn check_text(text: &str, limit: usize) -> Result<(), Invalid> {
    require!(
        !text.is_empty() && (text.len() <= limit || text.chars().nth(limit).is_none()),
        "expected 1 to {limit} characters, got {}",
        text.chars().count()
    );
    let plain = text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    require!(
        plain || !text.contains(char::is_control),
        "expected no control character, got {}",
        excerpt(text)
    );
    require!(
        text.trim().len() == text.len(),
        "expected no white space at either end, got {}",
        excerpt(text)
    );
    Ok(())
}

fn check_git_id(text: &str) -> Result<(), Invalid> {
    require!(
        matches!(text.len(), 40 | 64) && is_lower_hex(text),
        "expected a git id of 40 or 64 lower-case hex digits, got {}",
        excerpt(text)
    );
    Ok(())
}

fn check_link(text: &str) -> Result<(), Invalid> {
    check_text(text, 2048)?;
    require!(
        text.starts_with("/api/v1/") && !text.contains('\\') && !text.contains(".."),
        "expected a link under /api/v1/ with no backslash and no two dots in a row, got {}",
        excerpt(text)
    );
    Ok(())
}

fn check_path(text: &str) -> Result<(), Invalid> {
    check_text(text, 1024)?;
    require!(
        memchr::memchr2(b'\\', b':', text.as_bytes()).is_none()
            && text
                .as_bytes()
                .split(|byte| *byte == b'/')
                .all(|segment| !matches!(segment, b"" | b"." | b"..")),
        "expected a normalised relative path with no colon or backslash, got {}",
        excerpt(text)
    );
    Ok(())
}

fn check_summary(text: &str) -> Result<(), Invalid> {
    check_text(text, redact::SUMMARY_LENGTH)?;
    redact::check_public(text)
}

/// The start of a refused value, quoted, so that a message stays one short line.
pub(crate) fn excerpt(text: &str) -> String {
    format!("{:?}", text.chars().take(80).collect::<String>())
}
