//! Reads `.agent/runtime-continuity/`, the state of the tool runtime-continuity.
//!
//! That folder has one file for each event in `events/`, and a summary of the events so far in
//! `archives/latest.json`. Both kinds are read, oldest first.

use super::{Foreign, children, json};
use crate::error::Result;
use crate::model::changes::Draft;
use crate::model::input;
use serde_json::Value;
use std::path::{Path, PathBuf};

pub const FOLDER: &str = ".agent/runtime-continuity";
const TOOL: &str = "runtime-continuity";

fn archive_in(folder: &Path) -> Option<PathBuf> {
    children(&folder.join("archives"))
        .into_iter()
        .find(|path| path.ends_with("latest.json"))
}

/// The event files, oldest first, since their names start with their times.
fn events_in(folder: &Path) -> Vec<PathBuf> {
    let mut events = children(&folder.join("events"));
    events.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "json")
    });
    events
}

pub fn is_state(folder: &Path) -> bool {
    archive_in(folder).is_some() || (folder.ends_with(TOOL) && !events_in(folder).is_empty())
}

pub fn read_folder(folder: &Path) -> Result<Foreign> {
    let mut documents = Vec::new();
    for path in events_in(folder).into_iter().chain(archive_in(folder)) {
        let name = path.file_name().unwrap_or_default().display();
        let bytes = super::read_file(&path)?;
        documents.push(input::json(&bytes).map_err(|error| error.about(name))?);
    }
    read(documents)
}

/// The latest archive brings the events beside it along. Any other file stands alone.
pub fn read_file(path: &Path, document: Value) -> Result<Foreign> {
    if let Some(folder) = path.ancestors().nth(2)
        && archive_in(folder).as_deref() == Some(path)
    {
        return read_folder(folder);
    }
    let event_id = document["event_id"].as_str().map(str::to_owned);
    let mut foreign = read(vec![document])?;
    foreign.part = event_id;
    Ok(foreign)
}

fn read(mut documents: Vec<Value>) -> Result<Foreign> {
    let mut foreign = Foreign::new(TOOL)?;
    documents.sort_by_cached_key(|document| {
        document
            .get("created_at")
            .and_then(Value::as_str)
            .map(str::to_owned)
    });
    let project = documents
        .iter()
        .find_map(|document| Some(document.get("project")?.as_str()?.to_owned()));
    // An archive sums up the events before it, whose open points may have been settled since.
    let archive = documents
        .iter()
        .rposition(|document| document.get("event_id").is_none())
        .unwrap_or(0);
    for (place, mut document) in documents.into_iter().enumerate() {
        match json::text(&mut document, "/event_id") {
            Some(id) => {
                event(&mut foreign, &mut document, place >= archive);
                foreign.keep_rest(&id, document);
            }
            None => {
                read_archive(&mut foreign, &mut document);
                foreign.keep_rest("", document);
            }
        }
    }
    if foreign.changes.objective.is_none() {
        foreign.changes.objective =
            project.map(|project| format!("Continue the work on {project}"));
    }
    Ok(foreign)
}

fn read_archive(foreign: &mut Foreign, archive: &mut Value) {
    foreign.changes.objective = json::text(archive, "/state/current_goal");
    progress(foreign, archive, "/state");
    if let Some(next) = json::text(archive, "/restore/next_action") {
        foreign.changes.next_action = Some(next);
    }
    if let Some(reason) = json::text(archive, "/reason") {
        let host = archive
            .get("source_host")
            .and_then(Value::as_str)
            .unwrap_or("The last tool");
        foreign.note(format!("{host} stopped: {reason}"));
    }
    files(foreign, archive, "/refs/dirty_files", Some("changed"));
    files(foreign, archive, "/refs/artifacts", None);
}

fn event(foreign: &mut Foreign, event: &mut Value, is_current: bool) {
    if let Some(message) = json::text(event, "/message") {
        foreign.note(message);
    }
    if is_current {
        progress(foreign, event, "/summary");
    }
    for entry in json::entries(event, "/refs/commands") {
        let Some(command) = json::main_text(entry, "/command") else {
            continue;
        };
        let exit = json::text(entry, "/exit_code")
            .map_or_else(|| "ran".into(), |code| format!("exited {code}"));
        let summary = json::text(entry, "/summary")
            .map(|summary| format!(": {summary}"))
            .unwrap_or_default();
        foreign.claim(format!("{command} {exit}{summary}"));
    }
    files(foreign, event, "/refs/files", None);
    files(foreign, event, "/refs/artifacts", None);
    for key in ["/session_id", "/agent_id", "/run_id"] {
        if json::text(event, key).is_some() {
            foreign
                .left_out
                .insert("the ids of sessions, agents and runs".into());
        }
    }
}

fn progress(foreign: &mut Foreign, document: &mut Value, at: &str) {
    for (list, state) in [
        ("done", Some("done")),
        ("in_progress", Some("in_progress")),
        ("next", None),
    ] {
        let texts = json::texts(document, &format!("{at}/{list}"));
        if list == "next"
            && let Some(first) = texts.first()
        {
            foreign.changes.next_action = Some(first.clone());
        }
        // Without a state, a new item is pending, and one that is under way stays so.
        for text in texts {
            let item = Draft::of([("text", text.into()), ("state", state.into())]);
            foreign.changes.items.push(item);
        }
    }
    foreign
        .changes
        .blockers
        .extend(json::drafts(document, &format!("{at}/blockers")));
}

fn files(foreign: &mut Foreign, document: &mut Value, pointer: &str, role: Option<&str>) {
    for path in json::texts(document, pointer) {
        foreign.artifact(&path, role.map(Into::into));
    }
}
