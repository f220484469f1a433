//! Saving the uncommitted work on this machine, without a model or a network. It is not screened,
//! since it never travels.

use super::Workspace;
use crate::error::Result;
use crate::git::Repo;
use crate::model::TaskName;
use crate::model::work::{Scan, Snapshot};
use crate::plan::carry;
use crate::store::{View, saves, snapshot};

/// The snapshot of what a scan that kept content found, unless there is no uncommitted work in it.
pub fn snapshot_of(repo: &Repo, scan: &Scan) -> Result<Option<Snapshot>> {
    if scan.is_clean() {
        return Ok(None);
    }
    let mut left_out = scan.left_out.clone();
    left_out.extend(carry::past_count_limit(scan.working_edits().into_keys()));
    Ok(
        Some(snapshot::make(repo, scan, &left_out)?)
            .filter(|snapshot| !snapshot.paths().is_empty()),
    )
}

pub fn is_latest(view: &View<'_>, snapshot: &Snapshot) -> Result<bool> {
    Ok(saves::autosaves(view)?
        .last()
        .is_some_and(|save| save.id() == snapshot.id))
}

/// An idle turn takes no lock, and writes nothing.
pub fn autosave(
    workspace: &Workspace,
    view: &View<'_>,
    scan: &Scan,
    task: Option<&TaskName>,
) -> Result<()> {
    let Some(snapshot) = snapshot_of(view.repo, scan)? else {
        return Ok(());
    };
    if !is_latest(view, &snapshot)? {
        let mut transaction = workspace.store.transaction()?;
        saves::add_autosave(&mut transaction, task, &snapshot)?;
        transaction.commit()?;
    }
    Ok(())
}
