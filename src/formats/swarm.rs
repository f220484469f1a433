//! Reads `.continuity/continuity.json`, the state of the tool Cross-Tool Continuity Swarm.
//!
//! Its verification steps become checks, and their recorded results become claimed evidence.

use super::{Foreign, json};
use crate::error::Result;
use crate::model::changes::Draft;
use serde_json::Value;

pub const KIND: &str = "cross-tool-continuity";

pub fn read(mut document: Value) -> Result<Foreign> {
    let state = &mut document;
    let mut foreign = Foreign::new("continuity-swarm")?;
    json::require_first_version(state)?;
    // Taken out, so that it is not kept among the fields that were not understood.
    json::text(state, "/kind");
    let changes = &mut foreign.changes;
    changes.objective = json::text(state, "/project/objective");
    changes.scope = json::text(state, "/project/scope");
    changes.summary = json::text(state, "/context/summary");
    changes.next_action = json::text(state, "/context/next_action");
    changes.decisions = json::drafts(state, "/context/decisions");
    changes.constraints = json::drafts(state, "/context/constraints");
    changes.questions = json::drafts(state, "/context/open_questions");
    for entry in json::entries(state, "/acceptance") {
        let Some(text) = json::main_text(entry, "/criterion") else {
            continue;
        };
        let id = foreign.id(json::text(entry, "/id"));
        foreign
            .changes
            .criteria
            .push(Draft::of([("id", id), ("text", text.into())]));
    }
    for entry in json::entries(state, "/artifacts") {
        if let Some(path) = json::main_text(entry, "/path") {
            foreign.artifact(&path, json::text(entry, "/role"));
        }
    }
    for entry in json::entries(state, "/verification") {
        let command = json::text(entry, "/command");
        let text = json::main_text(entry, "/check");
        let Some(subject) = command.clone().or(text.clone()) else {
            continue;
        };
        foreign.changes.checks.push(Draft::of([
            ("command", command.into()),
            ("text", text.into()),
        ]));
        if let Some(status) = json::text(entry, "/status").filter(|status| status != "pending") {
            foreign.claim(format!("{subject}: {status}"));
        }
    }
    for entry in json::entries(state, "/evidence") {
        if let Some(draft) = evidence(entry) {
            foreign.changes.evidence.push(draft);
        }
    }
    foreign.keep_rest("", document);
    Ok(foreign)
}

/// Takes one piece of evidence. The tool's ids depend on how Python spells numbers, so they are
/// kept only as provenance, and we derive our own.
fn evidence(entry: &mut Value) -> Option<Draft> {
    let text = json::main_text(entry, "/summary")?;
    let id = json::text(entry, "/id").map(|id| format!("continuity-swarm {id}"));
    let sources: Vec<String> = [json::text(entry, "/provenance"), id]
        .into_iter()
        .flatten()
        .collect();
    let mut fields = if let Value::Object(fields) = entry.take() {
        fields
    } else {
        Default::default()
    };
    fields.retain(|_, value| !value.is_null());
    if let Some(own) = fields.insert("text".into(), text.into()) {
        fields.insert("source_text".into(), own);
    }
    if !sources.is_empty() {
        fields.insert("provenance".into(), sources.join(", ").into());
    }
    Some(Draft::Fields(fields))
}
