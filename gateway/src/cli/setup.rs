//! `init`, `completions` and `man`.

use std::path::PathBuf;

use clap::CommandFactory;
use serde_json::json;
use stillgreen_ledger::Result;
use stillgreen_protocol::POLICY_FILE;

use super::{
    Answer, Cli, Context,
    terminal::{bold, emit},
};

pub(super) fn init(context: &Context) -> Result<Answer> {
    let checks = stillgreen_integrations::init::init(&context.repository()?)?;
    context.show(&json!({"checks": checks}), |_| {
        say!("wrote {POLICY_FILE}");
        checks.iter().for_each(|it| say!("  check {}: {}", it.name, it.run.join(" ")));
        checks.iter().flat_map(|it| &it.should_ignore).for_each(|it| {
            say!("{} add {it} to .gitignore, since the checks write there", bold("next:"))
        });
        say!("{} look it over, then run `stillgreen verify`", bold("next:"));
    })
}

pub(super) fn completions(shell: clap_complete::Shell) -> Result<Answer> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "stillgreen", &mut script);
    emit(&script)?;
    Ok(Answer::Yes)
}

pub(super) fn man(folder: Option<PathBuf>) -> Result<Answer> {
    let mut page = Vec::new();
    match folder {
        Some(folder) => std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), folder))?,
        None => clap_mangen::Man::new(Cli::command()).render(&mut page)?,
    }
    emit(&page)?;
    Ok(Answer::Yes)
}
