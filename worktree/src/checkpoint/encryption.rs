//! Which files a filter encrypts on their way into git. In the worktree they are secrets in the
//! clear.

use std::collections::HashSet;

use crate::{
    RepoPath, Repository, Result,
    git::{fields, nul_terminated},
};

/// These mark a filter that encrypts, as in git-crypt, transcrypt, git-agecrypt, `--encrypt` and
/// git-secret.
const TELLING_PARTS: [&str; 8] =
    ["crypt", "cipher", "secret", "sops", "gpg", "openssl", "strongbox", "vault"];
/// These are too short to look for inside other words.
const TELLING_WORDS: [&str; 8] = ["age", "rage", "aes", "enc", "kms", "pgp", "redact", "seal"];

/// Whether the name of a filter, or one of its commands, speaks of encryption.
pub(crate) fn encrypts(repository: &Repository, filter: &[u8]) -> bool {
    if matches!(filter, b"unspecified" | b"unset" | b"set") {
        return false;
    }
    let name = String::from_utf8_lossy(filter);
    let command = |hook| repository.config.get(&format!("filter.{name}.{hook}"));
    let commands = ["clean", "smudge", "process"].into_iter().filter_map(command);
    commands.chain([filter]).any(|text| {
        let text = String::from_utf8_lossy(text).to_lowercase();
        let text = text.split(' ').map(without_folders).collect::<Vec<_>>().join(" ");
        TELLING_PARTS.iter().any(|part| text.contains(part))
            || text.split(|c: char| !c.is_alphabetic()).any(|word| TELLING_WORDS.contains(&word))
    })
}

/// The folders that a program is installed in say nothing of what it does.
fn without_folders(word: &str) -> &str {
    let is_absolute = word.trim_start_matches(['"', '\'']).starts_with('/');
    word.rsplit_once('/').filter(|_| is_absolute).map_or(word, |(_, name)| name)
}

/// Those of `paths` that the worktree's attributes put under such a filter.
pub(crate) fn encrypted<'a>(
    repository: &Repository,
    paths: impl IntoIterator<Item = &'a RepoPath>,
) -> Result<HashSet<RepoPath>> {
    let input = nul_terminated(paths.into_iter().map(RepoPath::as_bytes));
    if input.is_empty() {
        return Ok(HashSet::new());
    }
    let output = repository.git(&["check-attr", "-z", "--stdin", "filter"]).feed(&input)?;
    let fields: Vec<&[u8]> = fields(&output).collect();
    let answers = fields.chunks_exact(3).filter(|answer| encrypts(repository, answer[2]));
    Ok(answers.map(|answer| RepoPath::new(answer[0])).collect())
}
