//! Where HEAD has been.

use stillgreen_protocol::CommitId;

use super::{Repository, fields, unknown_form};
use crate::Result;

pub(crate) struct HeadMove {
    pub commit: CommitId,
    /// Whether HEAD was pointed elsewhere. Otherwise its branch moved.
    pub is_a_switch: bool,
}

impl Repository {
    /// The moves that were logged in this Unix second or later, newest first.
    pub(crate) fn moves_of_head_since(&self, second: i64) -> Result<Vec<HeadMove>> {
        let options = ["--walk-reflogs", "--no-show-signature", "--max-count=1000", "-z"];
        let format = ["--date=unix", "--format=%H %gd %gs", "HEAD", "--"];
        let output = self.git(&[&["log"], &options[..], &format].concat()).output()?;
        let mut moves = Vec::new();
        for entry in fields(&output) {
            let (time, head_move) =
                parse(&String::from_utf8_lossy(entry)).ok_or_else(|| unknown_form("log"))?;
            moves.extend((time >= second).then_some(head_move));
        }
        Ok(moves)
    }
}

/// Reads `COMMIT HEAD@{TIME} REASON`.
fn parse(entry: &str) -> Option<(i64, HeadMove)> {
    let (commit, rest) = entry.split_once(' ')?;
    let (time, reason) = rest.split_once("@{")?.1.split_once("} ")?;
    let is_a_switch = reason.starts_with("checkout:");
    Some((time.parse().ok()?, HeadMove { commit: commit.parse().ok()?, is_a_switch }))
}
