//! What of a task goes into a file that the user passes on.

use super::ancestry;
use crate::error::Result;
use crate::model::work::Snapshot;
use crate::model::{TaskName, paths};
use crate::notice::Notice;
use crate::store::tasks::{self, Task};
use crate::store::{StoreError, Transaction, privacy, snapshot};
use std::collections::BTreeSet;

/// The task with all that was fetched merged into its local ref.
pub fn task(transaction: &mut Transaction<'_>, name: &TaskName) -> Result<Task> {
    let name = tasks::integrate(transaction, name)?
        .renamed
        .unwrap_or_else(|| name.clone());
    if privacy::is_private(transaction, &name) {
        transaction.notice(Notice::PrivateTaskExported(name.clone()));
    }
    tasks::read_live(transaction, &name)?.ok_or_else(|| StoreError::NoSuchTask(name).into())
}

/// The screened snapshots of the task's live handoffs.
pub fn snapshots(
    transaction: &mut Transaction<'_>,
    task: &Task,
    remote: Option<&str>,
) -> Result<Vec<Snapshot>> {
    let repo = transaction.repo;
    let mut snapshots = Vec::new();
    for handoff in task.checkpoint.live_handoffs() {
        let Some(id) = handoff
            .snapshot
            .as_ref()
            .and_then(|id| repo.objects.parse_id(id))
        else {
            continue;
        };
        if repo.objects.has(id)
            && (snapshot::is_screened(transaction, &task.name, id)?
                || ancestry::secret_behind(repo, id, remote)?.is_none())
        {
            snapshot::publish(transaction, &task.name, id)?;
            snapshots.push(snapshot::read(repo, id)?);
        } else {
            transaction.notice(Notice::EditsLeftOut {
                handoff: task.checkpoint.label_of(handoff),
            });
        }
    }
    if repo.lfs().is_used() && !snapshots.is_empty() {
        transaction.notice(Notice::LfsAsPointers);
    }
    Ok(snapshots)
}

pub fn files_of(snapshot: &Snapshot) -> BTreeSet<String> {
    snapshot
        .paths()
        .into_iter()
        .map(|path| paths::to_text(path))
        .collect()
}
