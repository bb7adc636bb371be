//! The routes that a receipt points to.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{
    ArtifactId, CheckpointId, Invalid, Link, Links, PublicPath, RunId, WorkspaceId, redact,
};

const QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const SEGMENT: &AsciiSet =
    &QUERY.remove(b'$').remove(b'&').remove(b'+').remove(b'=').remove(b':').remove(b'@');

const MAX_SHOWN_PATH: usize = 512;

fn segment(text: &str) -> String {
    utf8_percent_encode(text, SEGMENT).to_string()
}

pub fn query_value(text: &str) -> String {
    utf8_percent_encode(text, QUERY).to_string().replace("%20", "+")
}

/// No link may hold two dots in a row, though a file name may.
fn link(target: &str) -> Result<Link, Invalid> {
    if !target.contains("..") {
        return target.parse();
    }
    let mut escaped = String::with_capacity(target.len());
    let mut previous = '/';
    for character in target.chars() {
        match (previous, character) {
            ('.', '.') => escaped.push_str("%2E"),
            _ => escaped.push(character),
        }
        previous = character;
    }
    escaped.parse()
}

impl Links {
    pub fn new(run: &RunId, checkpoint: &CheckpointId) -> Result<Self, Invalid> {
        let run = format!("/api/v1/runs/{}", segment(run));
        let timeline = |rest: &str| link(&[&run, "/workspace-checkpoints", rest].concat());
        Ok(Self {
            report: link(&format!("{run}/standard-code-delivery"))?,
            checkpoint: timeline(&format!("?checkpoint_id={}", query_value(checkpoint)))?,
            checkpoint_timeline: timeline("")?,
            undo: timeline("/undo")?,
            rewind: timeline("/rewind")?,
            fork: timeline("/fork")?,
        })
    }
}

impl Link {
    pub(crate) fn to_artifact(artifact: &ArtifactId) -> Result<Self, Invalid> {
        link(&format!("/api/v1/artifacts/{}", segment(artifact)))
    }

    /// A changed path and its link, unless the path is unsafe to show and must be redacted.
    pub fn to_file(
        path: &[u8],
        workspace: &WorkspaceId,
        checkpoint: &CheckpointId,
    ) -> Option<(PublicPath, Self)> {
        let path: PublicPath = str::from_utf8(path).ok()?.parse().ok()?;
        if path.chars().count() > MAX_SHOWN_PATH || redact::holds_secret(path.as_bytes()) {
            return None;
        }
        let target = format!(
            "/api/v1/workspaces/{}/explore?path={}&checkpoint_id={}",
            segment(workspace),
            query_value(&path),
            query_value(checkpoint)
        );
        Some((path, link(&target).ok()?))
    }
}
