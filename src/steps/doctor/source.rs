//! What the repository itself holds: valid checkpoints, and one instruction file that hosts read
//! whole.

use super::{Finding, State};
use crate::error::Result;
use crate::hosts::setup::{INSTRUCTIONS_BYTES, INSTRUCTIONS_FILE, Site};
use crate::steps::Workspace;
use crate::store::tasks::{self, Relation};
use crate::views::words::count;

pub fn examine(workspace: &Workspace) -> Vec<Finding> {
    let site = Site::project(workspace.repo().workdir());
    let schemas = schemas(workspace)
        .unwrap_or_else(|error| State::Fail.because("schemas", error, "git fsck"));
    vec![schemas, one_instruction_file(&site), size(&site)]
}

/// Reading a task checks it against the types that the schemas are generated from.
fn schemas(workspace: &Workspace) -> Result<Finding> {
    let view = &workspace.store.view();
    let names = tasks::all_refs(view)?.into_keys();
    let total = names.len();
    let mut invalid = Vec::new();
    for name in names {
        match tasks::read(view, &name) {
            Ok(Some(task)) if task.relation == Relation::Unreadable => {
                invalid.push(format!("task {name}: what was fetched cannot be read"))
            }
            Ok(_) => {}
            Err(error) => invalid.push(error.to_string()),
        }
    }
    Ok(match invalid.first() {
        None => State::Pass.of("schemas", format!("{} checked", count(total, "task"))),
        Some(first) => State::Fail
            .of(
                "schemas",
                format!("{} of {total} invalid; {first}", invalid.len()),
            )
            .fix("install a newer git-continuity, or remove the task with `git continuity purge`"),
    })
}

fn one_instruction_file(site: &Site) -> Finding {
    const NAME: &str = "instructions";
    let rivals = site.rival_instructions();
    if !rivals.is_empty() {
        let detail = format!("only some agents read what is in {}", rivals.join(", "));
        State::Warn.of(NAME, detail).fix(format!(
            "move that text to {INSTRUCTIONS_FILE}, and leave `@{INSTRUCTIONS_FILE}` in its place"
        ))
    } else if site.root.join(INSTRUCTIONS_FILE).is_file() {
        State::Pass.of(
            NAME,
            format!("{INSTRUCTIONS_FILE} is the one instruction file"),
        )
    } else {
        State::Warn
            .of(NAME, format!("there is no {INSTRUCTIONS_FILE}"))
            .fix("git continuity install")
    }
}

fn size(site: &Site) -> Finding {
    const NAME: &str = "instructions size";
    let size = site
        .root
        .join(INSTRUCTIONS_FILE)
        .metadata()
        .map_or(0, |file| file.len());
    if size <= INSTRUCTIONS_BYTES {
        return State::Pass.of(NAME, format!("{size} of {INSTRUCTIONS_BYTES} bytes"));
    }
    State::Fail
        .of(
            NAME,
            format!(
                "{INSTRUCTIONS_FILE} has {size} bytes, and Codex reads only the first \
             {INSTRUCTIONS_BYTES}"
            ),
        )
        .fix("shorten it, or move details into skills")
}
