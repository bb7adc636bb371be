//! Gates in other programs: a coding agent's stop, and git's push. Neither runs a check.

mod agent_settings;
mod host;
mod pre_push;
mod push_script;
mod stop;

pub use agent_settings::configure_agent;
pub use host::Agent;
use host::Input;
pub use pre_push::judge_push;
pub use push_script::configure_git;
use stillgreen_ledger::Result;
use stillgreen_protocol::Command;
pub use stop::{AgentEvent, Decision, decide};

/// The bare name if that finds a stillgreen, since settings may be shared with other machines.
fn own_command() -> Result<String> {
    Ok(match which::which("stillgreen") {
        Ok(_) => "stillgreen".into(),
        Err(_) => {
            Command::Arguments(vec![std::env::current_exe()?.to_string_lossy().into()]).to_string()
        }
    })
}
