//! Adds our hooks to an agent's settings, or takes them out. All else stays as it was typed.

use std::path::{Path, PathBuf};

use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstObject, CstRootNode},
    json,
};
use stillgreen_ledger::{
    Kind, Result,
    files::{read_if_there, replace_file},
};

use super::{Agent, own_command};

/// Returns the file, and whether it changed.
pub fn configure_agent(agent: Agent, root: &Path, is_wanted: bool) -> Result<(PathBuf, bool)> {
    let path = root.join(agent.settings_file());
    let unusable = |why: &dyn std::fmt::Display| {
        Kind::Precondition
            .because(format!("cannot edit {}: {why}", agent.settings_file()))
            .hint("correct it; it was left as it is")
    };
    let old = read_if_there(&path)?;
    let body = old.trim_start_matches('\u{feff}');
    let document =
        CstRootNode::parse(body, &ParseOptions::default()).map_err(|error| unusable(&error))?;
    let edited = edit(agent, &document, is_wanted.then(own_command).transpose()?);
    let has_changed =
        edited.ok_or_else(|| unusable(&"`hooks` must be an object of lists, in an object"))?;
    let new = document.to_string();
    match new.split_whitespace().collect::<String>().as_str() {
        _ if !has_changed => {}
        "{}" | r#"{"version":1}"# if !path.is_symlink() => {
            std::fs::remove_file(&path)?;
            let _ = path.parent().map(std::fs::remove_dir);
        }
        _ => replace_file(&path, &format!("{}{new}", &old[..old.len() - body.len()]), 0o644)?,
    }
    Ok((path, has_changed))
}

/// Puts the hooks in if there is a `program`. Returns `None` if the settings have another shape
/// than the host's.
fn edit(agent: Agent, document: &CstRootNode, program: Option<String>) -> Option<bool> {
    let top = document.object_value_or_create()?;
    if agent == Agent::Cursor && top.get("version").is_none() && program.is_some() {
        top.append("version", json!(1));
    }
    let hooks = top.object_value_or_create("hooks")?;
    let mut has_changed = false;
    for (event, subcommand) in agent.events() {
        let (list, ending) =
            (hooks.array_value_or_create(event)?, format!(" hook {subcommand} --agent {agent}"));
        let is_ours = |hook: &CstObject| {
            let command = hook
                .get("command")
                .and_then(|it| it.value()?.as_string_lit()?.decoded_value().ok());
            // A command that the user has built around ours is theirs.
            let is_only_us = |it: &str| {
                it.trim_end_matches('\'').ends_with("stillgreen")
                    && (it.starts_with("'/") || !it.contains(' '))
            };
            command.is_some_and(|it| it.strip_suffix(&ending).is_some_and(is_only_us))
        };
        // Cursor lists its hooks directly; the others, in groups.
        let groups: Vec<(CstObject, CstArray)> =
            objects(&list).filter_map(|it| Some((it.clone(), it.array_value("hooks")?))).collect();
        let ours: Vec<CstObject> = objects(&list)
            .chain(groups.iter().flat_map(|it| objects(&it.1)))
            .filter(is_ours)
            .collect();
        match &program {
            Some(program) if ours.is_empty() => {
                let (command, timeout) = (format!("{program}{ending}"), agent.timeout());
                list.append(match agent {
                    Agent::Cursor => json!({"command": command}),
                    _ => {
                        let hook =
                            json!({"type": "command", "command": command, "timeout": timeout});
                        json!({"hooks": [hook]})
                    }
                });
                has_changed = true;
            }
            Some(_) => {}
            None => {
                has_changed |= !ours.is_empty();
                let holders: Vec<_> = groups
                    .into_iter()
                    .filter(|group| objects(&group.1).any(|hook| is_ours(&hook)))
                    .collect();
                ours.into_iter().for_each(CstObject::remove);
                holders
                    .into_iter()
                    .filter(|it| it.1.elements().is_empty())
                    .for_each(|it| it.0.remove());
                if is_bare(&list) {
                    hooks.get(event)?.remove();
                }
            }
        }
    }
    if is_bare(&hooks) {
        top.get("hooks")?.remove();
    }
    Some(has_changed)
}

fn objects(list: &CstArray) -> impl Iterator<Item = CstObject> + use<> {
    list.elements().into_iter().filter_map(|it| it.as_object())
}

/// Whether an object or a list holds nothing, not even a comment.
fn is_bare(container: &impl ToString) -> bool {
    container.to_string().chars().all(|it| it.is_whitespace() || "{}[]".contains(it))
}
