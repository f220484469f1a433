//! Reads `.handoff/state.json`, the state of the tool continuity-handoff.
//!
//! Its lists map onto ours one to one. Its mode `acaba` is our autonomous mode.

use super::{Foreign, json};
use crate::error::Result;
use crate::model::changes::Draft;
use crate::model::checkpoint::Mode;
use serde_json::Value;

pub fn read(mut document: Value) -> Result<Foreign> {
    let state = &mut document;
    let mut foreign = Foreign::new("continuity-handoff")?;
    json::require_first_version(state)?;
    let changes = &mut foreign.changes;
    changes.objective = json::text(state, "/goal");
    changes.next_action = json::text(state, "/next_step");
    changes.criteria = json::drafts(state, "/definition_of_done");
    changes.mode = match json::one_of(state, "/mode", &["normal", "acaba"]) {
        Some("acaba") => Some(Mode::Autonomous),
        Some(_) => Some(Mode::Normal),
        None => None,
    };
    for entry in json::entries(state, "/checklist") {
        let Some((id, text)) = take_entry(&mut foreign, entry, "/text") else {
            continue;
        };
        let state = json::one_of(
            entry,
            "/status",
            &["pending", "in_progress", "done", "blocked", "skipped"],
        );
        foreign.changes.items.push(Draft::of([
            ("id", id),
            ("text", text.into()),
            ("state", state.into()),
        ]));
    }
    for entry in json::entries(state, "/decisions") {
        let Some((id, text)) = take_entry(&mut foreign, entry, "/summary") else {
            continue;
        };
        let rationale = json::text(entry, "/rationale").into();
        foreign.changes.decisions.push(Draft::of([
            ("id", id),
            ("text", text.into()),
            ("rationale", rationale),
        ]));
    }
    for entry in json::entries(state, "/assumptions") {
        let Some((id, text)) = take_entry(&mut foreign, entry, "/text") else {
            continue;
        };
        foreign
            .changes
            .assumptions
            .push(Draft::of([("id", id), ("text", text.into())]));
    }
    for entry in json::entries(state, "/blockers") {
        let Some((id, text)) = take_entry(&mut foreign, entry, "/summary") else {
            continue;
        };
        let resolved = json::one_of(entry, "/status", &["open", "resolved"])
            .map(|status| status == "resolved");
        foreign.changes.blockers.push(Draft::of([
            ("id", id),
            ("text", text.into()),
            ("resolved", resolved.into()),
        ]));
    }
    for entry in json::entries(state, "/commands") {
        let Some((id, command)) = take_entry(&mut foreign, entry, "/command") else {
            continue;
        };
        if let Some(status) = json::text(entry, "/status").filter(|status| status != "not_run") {
            foreign.claim(format!("{command}: {status}"));
        }
        foreign
            .changes
            .checks
            .push(Draft::of([("id", id), ("command", command.into())]));
    }
    let root = state
        .pointer("/project/root")
        .and_then(Value::as_str)
        .map(str::to_owned);
    for entry in json::entries(state, "/files_touched") {
        let Some((_, path)) = take_entry(&mut foreign, entry, "/path") else {
            continue;
        };
        let inside = root
            .as_ref()
            .and_then(|root| path.strip_prefix(root.as_str())?.strip_prefix(['/', '\\']));
        foreign.artifact(inside.unwrap_or(&path), json::text(entry, "/status"));
    }
    foreign.keep_rest("", document);
    Ok(foreign)
}

/// Takes an entry's id, and its text at `pointer`. Its notes, if any, become a note of the task.
fn take_entry(foreign: &mut Foreign, entry: &mut Value, pointer: &str) -> Option<(Value, String)> {
    let text = json::main_text(entry, pointer)?;
    if let Some(notes) = json::text(entry, "/notes") {
        foreign.note(format!("{text}: {notes}"));
    }
    Some((foreign.id(json::text(entry, "/id")), text))
}
