//! Taking in what did not come from the remote's refs: packages, and other tools' states.

use super::capturing::Capturing;
use super::{Refusal, Workspace, launch};
use crate::error::Result;
use crate::formats::Foreign;
use crate::model::changes::{Changes, Draft};
use crate::model::lists::Fields;
use crate::model::{EntryId, TaskName, canonical, input};
use crate::notice::Notice;
use crate::store::tasks::{self, Task};
use crate::transport::package::{self, ViaPackage};
use crate::transport::{Received, Transport};

/// Keys of the evidence entry that records an import.
const DIGEST: &str = "source_digest";
const REST: &str = "other_fields";

/// Looks in the worktree and on the remote's fetched branches. No package can fail the pickup of
/// another task.
pub fn take_in_packages(workspace: &Workspace, remote: Option<&str>) -> Result<()> {
    let only_shows = workspace.store.is_rehearsing();
    let via = ViaPackage {
        packages: package::find_all(workspace.repo(), remote, !only_shows)?,
        name: None,
    };
    for Received { source, outcome } in via.receive(workspace)? {
        match outcome {
            Ok(arrived) if !arrived.changed => {}
            Ok(_) if only_shows => workspace.notice(Notice::PackageRead(source)),
            Ok(_) => workspace.notice(Notice::PackageTakenIn(source)),
            Err(error) => workspace.notice(Notice::PackageSkipped { source, error }),
        }
    }
    Ok(())
}

/// A clone that has nothing but the package would take a closed or purged task for open.
pub fn mention_leftover_package(workspace: &Workspace, task: &TaskName) {
    if let Some(command) = package::removal_command(workspace.repo(), task) {
        workspace.notice(Notice::PackageLeftOver {
            folder: package::path_of(task),
            command,
        });
    }
}

/// Turns another tool's screened state into a task, or into changes to the task that it became
/// before. Returns its task, and whether that changed.
pub fn take_in_foreign(workspace: &Workspace, foreign: &Foreign) -> Result<(TaskName, bool)> {
    let mut changes = foreign.changes.clone();
    if changes == Changes::default() && foreign.rest.is_empty() {
        return Err(Refusal::SourceIsEmpty.into());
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
    let mut transaction = workspace.store.transaction_or_outbox()?;
    let task = match &workspace.caller.task {
        Some(name) => tasks::read_live(&transaction, name)?,
        None => tasks::read_all(&transaction)?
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
    match &task {
        None => changes.objective = Some(objective),
        Some(task) if task.checkpoint.objective != objective && record_in(task).is_none() => {
            changes
                .notes
                .push(format!("Objective in {}: {objective}", foreign.tool).into());
        }
        Some(_) => {}
    }
    // The entries are the other tool's, and say so.
    let capturing = Capturing {
        workspace,
        by: &foreign.tool,
        changes: &changes,
    };
    let (captured, task) = match task {
        Some(task) => capturing.apply(&mut transaction, &task.name, false)?,
        None => capturing.start(&mut transaction, false)?,
    };
    transaction.commit()?;
    launch::void_unless_prepared(workspace, &task, None)?;
    Ok((captured.task, captured.changed))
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
