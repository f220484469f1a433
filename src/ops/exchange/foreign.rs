//! Turning another tool's state into a task, or into changes to the task that it became before.

use crate::error::{Error, Result};
use crate::formats::Foreign;
use crate::model::changes::{Changes, Draft};
use crate::model::lists::Fields;
use crate::model::{EntryId, TaskName, canonical, input};
use crate::ops::Workspace;
use crate::ops::everyday::{capture, init};
use crate::store::tasks::Task;

/// Keys of the evidence entry that records an import.
const DIGEST: &str = "source_digest";
const REST: &str = "other_fields";

/// Stores screened state. Returns its task, and whether that changed.
pub(super) fn store(workspace: &Workspace, foreign: &Foreign) -> Result<(TaskName, bool)> {
    let mut changes = foreign.changes.clone();
    if changes == Changes::default() && foreign.rest.is_empty() {
        return Err(Error::refused("there is nothing in it to import"));
    }
    let objective = changes.objective.take().map(|text| input::tidy(&text));
    let label = foreign.part.as_deref().unwrap_or(&foreign.tool);
    let objective = objective.unwrap_or_else(|| format!("Continue the work described in {label}"));
    let id = EntryId::derive('e', &(&foreign.tool, &foreign.part, &objective));
    let digest = canonical::short_digest(foreign);
    let record_in = |task: &Task| {
        task.checkpoint
            .evidence
            .iter()
            .find(|entry| entry.id == id)
            .cloned()
    };
    let task = match &workspace.caller.task {
        Some(name) => workspace.store.read(name)?.filter(|task| !task.is_purged()),
        None => workspace
            .store
            .read_all()?
            .into_iter()
            .find(|task| record_in(task).is_some()),
    };
    // What has been edited, removed or closed here since must stay so.
    let is_imported = |task: &&Task| {
        record_in(task).is_some_and(|entry| entry.extra.get(DIGEST) == Some(&digest.clone().into()))
    };
    if let Some(task) = task.as_ref().filter(is_imported) {
        return Ok((task.name.clone(), false));
    }
    changes.evidence.push(record(foreign, label, &id, digest));
    // The entries are the other tool's, and say so.
    let mut source = workspace.at(workspace.repo().workdir())?;
    source.tool.clone_from(&foreign.tool);
    let captured = match task {
        Some(task) => {
            if task.checkpoint.objective != objective && record_in(&task).is_none() {
                changes
                    .notes
                    .push(format!("Objective in {}: {objective}", foreign.tool).into());
            }
            capture::apply(&source, &task.name, &changes, false)
        }
        None => init::start(
            &source,
            &Changes {
                objective: Some(objective),
                ..changes
            },
            false,
        ),
    };
    source
        .store
        .take_notices()
        .into_iter()
        .for_each(|notice| workspace.notice(notice));
    captured.map(|captured| (captured.task, captured.changed))
}

fn record(foreign: &Foreign, label: &str, id: &EntryId, digest: String) -> Draft {
    let mut fields = Fields::from_iter([
        ("id".into(), id.to_string().into()),
        ("text".into(), format!("Imported from {label}").into()),
        ("kind".into(), "import".into()),
        (DIGEST.into(), digest.into()),
    ]);
    if !foreign.rest.is_empty() {
        fields.insert(REST.into(), foreign.rest.clone().into());
    }
    Draft::Fields(fields)
}
