//! `record-sync`: recording what a tracker or other mirror reports. It is taken at its word, and
//! verifies nothing.

use crate::error::Result;
use crate::model::event::{EventKind, ReportedSync, SyncStatus};
use crate::model::evidence::Observed;
use crate::model::lifecycle::{self, Step};
use crate::model::{TaskName, ToolName, canonical};
use crate::steps::Workspace;
use crate::store::events::{self, NewEvent};
use crate::store::tasks::{self, Change};
use serde::Serialize;

#[derive(Serialize)]
pub struct Recorded {
    pub task: TaskName,
    pub checkpoint_id: String,
    pub idempotency_key: String,
    pub target_tool: ToolName,
    pub status: SyncStatus,
    /// False if the same event was there already.
    pub changed: bool,
}

pub fn record_sync(workspace: &Workspace, reported: &ReportedSync) -> Result<Recorded> {
    let by = &workspace.tool;
    let mut transaction = workspace.store.transaction()?;

    let task = workspace.task(&transaction)?;
    let reported = workspace.screened(reported)?;

    let mut key = String::new();
    let saved = tasks::update(&mut transaction, &task.name, |checkpoint| {
        let known = checkpoint.syncs.len();
        key = reported.clone().record(checkpoint, by)?;
        if checkpoint.syncs.len() > known {
            lifecycle::advance(checkpoint, Step::Sync, &Observed::default(), by)?;
        }
        Ok(Change::new(
            format!(
                "sync to {}: {}",
                reported.target_tool,
                canonical::variant_name(&reported.status)
            ),
            by,
        ))
    })?;
    if saved.changed {
        let source = &reported.source_tool;
        let target = Some(&reported.target_tool);
        events::add(
            &mut transaction,
            &saved.task,
            &NewEvent {
                kind: EventKind::Mirror,
                source,
                target,
                status: reported.status,
                key: &key,
            },
        )?;
    }
    transaction.commit()?;
    Ok(Recorded {
        task: task.name,
        checkpoint_id: saved.task.id,
        idempotency_key: key,
        target_tool: reported.target_tool,
        status: reported.status,
        changed: saved.changed,
    })
}
