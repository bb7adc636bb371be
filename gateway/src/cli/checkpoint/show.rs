//! `checkpoint show`: one file of a checkpoint.

use std::{
    io::IsTerminal,
    os::unix::ffi::OsStrExt,
    path::{Component, Path},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;
use stillgreen_ledger::{Kind, Result};
use stillgreen_protocol::{CheckpointId, Digest, printable_output};
use stillgreen_worktree::{RepoPath, StoredFile};

use crate::cli::{Answer, Context, terminal::emit};

#[derive(Serialize)]
struct Shown<'a> {
    checkpoint_id: CheckpointId,
    path: String,
    mode: &'a str,
    size: usize,
    sha256: Digest,
    /// The content's encoding is `utf-8` or `base64`.
    encoding: &'a str,
    content: &'a str,
}

pub(super) fn run(context: &Context, checkpoint_id: CheckpointId, path: &Path) -> Result<Answer> {
    let path = from_top(context, path)?;
    let StoredFile { mode, content } =
        context.ledger()?.checkpoints().stored_file(&checkpoint_id, &path)?;
    let is_binary = content.contains(&0);
    if context.json {
        let (size, sha256) = (content.len(), Digest::of(&content));
        let (encoding, content) = match str::from_utf8(&content) {
            Ok(text) if !is_binary => ("utf-8", text),
            _ => ("base64", &*BASE64_STANDARD.encode(&content)),
        };
        let path = path.to_string();
        context.show_json(&Shown { checkpoint_id, path, mode, size, sha256, encoding, content })?;
    } else if !std::io::stdout().is_terminal() {
        emit(&content)?;
    } else if is_binary {
        return Err(Kind::Precondition
            .because(format!("{path} is binary, and this is a terminal"))
            .hint("send the output to a file with `> FILE`"));
    } else {
        emit(printable_output(&content).as_bytes())?;
    }
    Ok(Answer::Yes)
}

/// Reads a path as `git show COMMIT:PATH` does. The file need not exist, so no symlink is resolved.
fn from_top(context: &Context, path: &Path) -> Result<RepoPath> {
    let start = match path.components().next() {
        Some(Component::CurDir | Component::ParentDir) => context.subdirectory(&context.root()?)?,
        _ => String::new(),
    };
    Path::new(&start).join(path).components().try_fold(RepoPath::default(), |so_far, part| {
        match part {
            Component::Normal(name) => Ok(so_far.join(name.as_bytes())),
            Component::CurDir => Ok(so_far),
            Component::ParentDir if !so_far.is_top() => Ok(so_far.split().0),
            _ => Err(Kind::Invalid
                .because("that path starts or leads outside the worktree")
                .hint("give it from the top of the worktree")),
        }
    })
}
