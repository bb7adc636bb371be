//! A type for each kind of id, so that one kind cannot be passed for another.

use std::str::FromStr;

use crate::{
    Invalid,
    text::{check_text, excerpt},
};

pub trait Id: FromStr<Err = Invalid> {
    /// How the ids of this kind begin when stillgreen makes them. Other writers' ids may differ.
    const PREFIX: &str;
}

macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident = $prefix:literal,)+) => {$(
        checked_text! {
            $(#[$meta])*
            #[schema(min_length = 1, max_length = 256)]
            $name, check_id
        }

        impl Id for $name {
            const PREFIX: &str = $prefix;
        }
    )+};
}

ids! {
    RunId = "run",
    JobId = "job",
    CheckpointId = "checkpoint",
    RestoreId = "restore",
    ReceiptId = "standard-code-delivery",
    /// Names one stream of a job's output.
    ArtifactId = "job",
    /// Names a repository, or the worktree of one Run.
    WorkspaceId = "ws",
    DrydockId = "drydock",
    /// The caller's name for a larger piece of work.
    MissionId = "mission",
    /// The caller's name for an agent's session.
    SessionId = "session",
    /// Names a policy.
    PermissionSnapshotId = "policy",
    TokenId = "token",
    ApprovalId = "approval",
    AttemptId = "attempt",
}

/// What the protocol requires of every id.
pub fn check_id(text: &str) -> Result<(), Invalid> {
    check_text(text, 256)?;
    require!(
        memchr::memchr3(b'/', b'\\', b':', text.as_bytes()).is_none(),
        "expected an id with no slash, backslash or colon, got {}",
        excerpt(text)
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_one_plain_path_segment() {
        let (longest, too_long) = ("é".repeat(256), "a".repeat(257));
        for good in ["run-1", "two words", &longest] {
            assert_eq!(&*good.parse::<RunId>().unwrap(), good);
        }
        for bad in ["", " a", "a\n", "a/b", "a\\b", "a:b", &too_long] {
            assert!(bad.parse::<RunId>().is_err(), "{bad:?}");
        }
    }
}
