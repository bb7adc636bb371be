//! What differs from one coding agent to the next.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::{Value, json};
use stillgreen_ledger::Result;
use stillgreen_protocol::{parse_json_object, words};

use super::Decision;

/// An input holds the agent's last message, which can be long.
const LARGEST_INPUT: u64 = 16 << 20;

words! {
    Agent {
        Claude = "claude",
        Codex = "codex",
        Gemini = "gemini",
        Cursor = "cursor",
    }
}

/// The fields that any host's input has for us.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Input {
    session_id: Option<String>,
    conversation_id: Option<String>,
    cwd: Option<PathBuf>,
    workspace_roots: Vec<PathBuf>,
    status: Option<String>,
}

impl Input {
    pub(super) fn read(source: impl Read) -> Result<Self> {
        Ok(parse_json_object(std::io::read_to_string(source.take(LARGEST_INPUT))?.as_bytes())?)
    }

    pub(super) fn session(&self) -> &str {
        self.conversation_id.as_deref().or(self.session_id.as_deref()).unwrap_or_default()
    }

    /// The hook's own directory may be the main checkout while the agent works in another worktree.
    pub(super) fn worktrees(&self) -> Vec<PathBuf> {
        let named = match self.cwd.as_ref().filter(|it| !it.as_os_str().is_empty()) {
            Some(cwd) => std::slice::from_ref(cwd),
            None => &self.workspace_roots,
        };
        named.iter().filter_map(|it| stillgreen_worktree::find_root(it).ok()).collect()
    }

    /// Cursor also calls its hook when the user has stopped the agent.
    pub(super) fn was_interrupted(&self) -> bool {
        self.status.as_deref().is_some_and(|it| it != "completed")
    }
}

impl Agent {
    pub(super) fn settings_file(self) -> &'static str {
        match self {
            Self::Claude => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
            Self::Gemini => ".gemini/settings.json",
            Self::Cursor => ".cursor/hooks.json",
        }
    }

    /// The host's name for each event, with our subcommand for it.
    pub(super) fn events(self) -> [(&'static str, &'static str); 2] {
        let [start, stop] = match self {
            Self::Claude | Self::Codex => ["SessionStart", "Stop"],
            Self::Gemini => ["SessionStart", "AfterAgent"],
            Self::Cursor => ["sessionStart", "stop"],
        };
        [(start, "start"), (stop, "stop")]
    }

    /// A minute, in the host's unit.
    pub(super) fn timeout(self) -> u32 {
        if self == Self::Gemini { 60_000 } else { 60 }
    }

    pub fn reply(self, decision: &Decision) -> Value {
        match (self, decision) {
            (Self::Cursor, Decision::SendBack(reason)) => json!({"followup_message": reason}),
            (_, Decision::SendBack(reason)) => json!({"decision": "block", "reason": reason}),
            (Self::Cursor, _) | (_, Decision::Allow) => json!({}),
            (_, Decision::Warn(message)) => json!({"systemMessage": message}),
        }
    }

    /// What the user must still do in the host.
    pub fn advice(self, home: &Path) -> String {
        let (quoted, home) = (json!(home.to_string_lossy()), home.display());
        let sandbox = match self {
            Self::Claude => format!(
                "add {quoted} to `sandbox.filesystem.allowWrite` in .claude/settings.local.json"
            ),
            Self::Codex => format!(
                "add {quoted} to `writable_roots` under [sandbox_workspace_write] \
                 in ~/.codex/config.toml"
            ),
            Self::Gemini => format!("set SANDBOX_MOUNTS={home}:{home}:rw"),
            Self::Cursor => {
                format!("add {quoted} to `additionalReadwritePaths` in ~/.cursor/sandbox.json")
            }
        };
        let trust = if self == Self::Codex {
            "Codex skips a new hook until you trust it there. "
        } else {
            ""
        };
        format!("{trust}If the agent runs in a sandbox, let it write the ledger: {sandbox}")
    }
}
