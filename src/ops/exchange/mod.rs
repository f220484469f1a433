//! Packages, bundles and other tools' formats.

pub mod bundle;
mod foreign;
pub mod import;
mod intake;
pub mod markdown;
mod package;
mod reply;

pub use intake::take_in_packages;
pub use package::{Package, mention_leftover_package, write_package};

use super::Workspace;
use crate::error::Result;
use crate::model::TaskName;
use crate::store::snapshot::Snapshot;
use crate::store::tasks::{Task, no_such_task};

/// The task with all that was fetched merged into its local ref, which is what goes out.
fn outgoing_task(workspace: &Workspace, name: &TaskName) -> Result<Task> {
    let store = &workspace.store;
    let name = store
        .integrate(name)?
        .renamed
        .unwrap_or_else(|| name.clone());
    if store.is_private(&name) {
        workspace.notice(format!(
            "{name} is private, and whoever gets this export can read its whole history."
        ));
    }
    store
        .read(&name)?
        .filter(|task| !task.is_purged())
        .ok_or_else(|| no_such_task(&name))
}

/// The screened snapshots of the task's live handoffs, each of which has a local ref afterwards.
fn outgoing_snapshots(
    workspace: &Workspace,
    task: &Task,
    remote: Option<&str>,
) -> Result<Vec<Snapshot>> {
    let store = &workspace.store;
    let repo = workspace.repo();
    let mut snapshots = Vec::new();
    for handoff in task.checkpoint.live_handoffs() {
        let Some(id) = handoff.snapshot.as_ref().and_then(|id| repo.object_id(id)) else {
            continue;
        };
        if repo.has_object(id)
            && (store.has_ref_for(&task.name, id)? || store.secret_behind(id, remote)?.is_none())
        {
            store.publish_snapshot(&task.name, id)?;
            snapshots.push(store.read_snapshot(id)?);
        } else {
            let handle = task.checkpoint.label_of(handoff);
            workspace.notice(format!(
                "The edits of handoff {handle} are left out: they are not here, or not screened."
            ));
        }
    }
    if repo.uses_lfs() && !snapshots.is_empty() {
        workspace.notice("Files in LFS travel as pointers; their content is not included.");
    }
    Ok(snapshots)
}
