//! What `git add` does to a file's bytes, as far as that is known without running a filter.

use std::collections::HashMap;

use memchr::memmem;
use serde::{Deserialize, Serialize};
use stillgreen_protocol::Digest;

use super::encryption::encrypts;
use crate::{
    RepoPath, Repository, Result,
    git::{fields, nul_terminated},
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Conversion {
    Verbatim,
    CrlfToLf,
    LfsPointer,
}

/// What a path's attributes and the configuration ask for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Treatment {
    Binary,
    Text,
    TextIfItLooksSo,
    Lfs,
    Encrypted,
    OtherFilter,
}

const ATTRIBUTES: [&str; 6] = ["text", "crlf", "eol", "filter", "ident", "working-tree-encoding"];

pub(crate) fn treatments<'a>(
    repository: &Repository,
    paths: impl Iterator<Item = &'a RepoPath>,
) -> Result<HashMap<RepoPath, Treatment>> {
    let input = nul_terminated(paths.map(RepoPath::as_bytes));
    if input.is_empty() {
        return Ok(HashMap::new());
    }
    let arguments = [&["check-attr", "-z", "--stdin"], &ATTRIBUTES[..]].concat();
    let output = repository.git(&arguments).feed(&input)?;
    let fields: Vec<&[u8]> = fields(&output).collect();
    let config = &repository.config;
    let autocrlf = config.is_on("core.autocrlf", false);
    let has_driver = |name: &[u8]| {
        let key = |hook| format!("filter.{}.{hook}", String::from_utf8_lossy(name));
        ["clean", "process"].into_iter().any(|hook| config.is_on(&key(hook), false))
    };
    let answers = fields.chunks_exact(3 * ATTRIBUTES.len()).map(|answer| {
        let [text, crlf, eol, filter, ident, encoding] =
            std::array::from_fn(|at| answer[3 * at + 2]);
        let is_given = |value: &[u8]| !matches!(value, b"unspecified" | b"unset");
        let treatment = match if text == b"unspecified" { crlf } else { text } {
            _ if filter == b"lfs" && has_driver(filter) => Treatment::Lfs,
            _ if encrypts(repository, filter) => Treatment::Encrypted,
            _ if is_given(filter) && has_driver(filter) => Treatment::OtherFilter,
            _ if ident == b"set" || is_given(encoding) => Treatment::OtherFilter,
            b"unset" => Treatment::Binary,
            b"auto" => Treatment::TextIfItLooksSo,
            b"set" | b"input" => Treatment::Text,
            _ if matches!(eol, b"lf" | b"crlf") => Treatment::Text,
            _ if autocrlf => Treatment::TextIfItLooksSo,
            _ => Treatment::Binary,
        };
        (RepoPath::new(answer[0]), treatment)
    });
    Ok(answers.collect())
}

pub(crate) fn has_crlf(content: &[u8]) -> bool {
    memmem::find(content, b"\r\n").is_some()
}

/// Git's guess: no NUL, no CR on its own, and at most one control byte to 128 others.
pub(crate) fn looks_like_text(content: &[u8]) -> bool {
    let lone_cr = memchr::memchr_iter(b'\r', content).any(|at| content.get(at + 1) != Some(&b'\n'));
    let content = content.strip_suffix(b"\x1a").unwrap_or(content);
    let is_control = |byte: &&u8| matches!(**byte, 0..=7 | 11 | 14..=26 | 28..=31 | 127);
    let controls = content.iter().filter(is_control).count();
    let line_ends = memchr::memchr2_iter(b'\r', b'\n', content).count();
    !lone_cr && !content.contains(&0) && controls <= (content.len() - controls - line_ends) >> 7
}

pub(crate) fn crlf_to_lf(content: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(content.len());
    let mut done = 0;
    for at in memmem::find_iter(content, b"\r\n") {
        converted.extend_from_slice(&content[done..at]);
        done = at + 1;
    }
    converted.extend_from_slice(&content[done..]);
    converted
}

pub(crate) fn lf_to_crlf(content: &[u8]) -> Vec<u8> {
    content.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..])
}

pub(crate) const LFS_HEADER: &str = "version https://git-lfs.github.com/spec/v1\n";

pub(crate) fn lfs_pointer(sha256: Digest, size: u64) -> Vec<u8> {
    format!("{LFS_HEADER}oid sha256:{sha256}\nsize {size}\n").into_bytes()
}

pub(crate) fn lfs_object(repository: &Repository, sha256: Digest) -> std::path::PathBuf {
    let hex = sha256.hex();
    repository.common_dir.join(format!("lfs/objects/{}/{}/{hex}", &hex[..2], &hex[2..4]))
}
