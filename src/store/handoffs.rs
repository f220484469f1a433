//! Where a handoff stands in this clone, which its checkpoint alone cannot say.

use super::tasks::Task;
use super::{Transaction, View, snapshot};
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::entries::Handoff;
use crate::model::work::Snapshot;
use crate::plan::pickup::contains_snapshot;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// For a snapshot whose base this clone lacks, as a shallow one does: the same edits on a commit
/// that it has.
type StandIns = BTreeMap<String, String>;

/// The task's handoffs that wait for someone here: not picked up, superseded, or contained in their
/// branch.
pub fn waiting<'t>(view: &View<'_>, task: &'t Task) -> Vec<&'t Handoff> {
    let mut waiting = task.checkpoint.waiting_handoffs();
    waiting.retain(|handoff| {
        is_reachable(view, handoff) && !is_contained(view, handoff).unwrap_or(false)
    });
    waiting
}

/// A `--local` handoff is for the machine that it was made on.
pub fn is_reachable(view: &View<'_>, handoff: &Handoff) -> bool {
    !handoff.local || snapshot_id(view, handoff).is_some()
}

/// The handoff's snapshot commit or its stand-in, if this clone has it.
pub fn snapshot_id(view: &View<'_>, handoff: &Handoff) -> Option<ObjectId> {
    let id = view.repo.objects.parse_id(handoff.snapshot.as_ref()?)?;
    if view.repo.objects.has(id) {
        Some(id)
    } else {
        stand_in_for(view, id)
    }
}

pub fn snapshot_of(view: &View<'_>, handoff: &Handoff) -> Result<Option<Snapshot>> {
    snapshot_id(view, handoff)
        .map(|id| snapshot::read(view.repo, id))
        .transpose()
}

/// Whether the handoff's branch has its work committed.
pub fn is_contained(view: &View<'_>, handoff: &Handoff) -> Result<bool> {
    let branch = handoff
        .branch
        .as_ref()
        .and_then(|branch| view.read_ref(&format!("refs/heads/{branch}")).ok()?);
    let Some(tip) = branch.or(view.repo.refs.head()?.commit) else {
        return Ok(false);
    };
    if handoff.base_commit == Some(tip.into()) {
        return Ok(false);
    }
    match snapshot_of(view, handoff)? {
        Some(snapshot) => contains_snapshot(view.repo, tip, &snapshot),
        None => Ok(false),
    }
}

fn stand_ins_path(repo: &Repo) -> PathBuf {
    repo.clone_state_dir().join("stand-ins.json")
}

pub fn stand_in_for(view: &View<'_>, snapshot: ObjectId) -> Option<ObjectId> {
    let stand_in = view
        .state::<StandIns>(&stand_ins_path(view.repo))
        .remove(&snapshot.to_string())?;
    view.repo
        .objects
        .parse_id(&stand_in)
        .filter(|id| view.repo.objects.has(*id))
}

pub fn set_stand_in(
    transaction: &mut Transaction<'_>,
    snapshot: ObjectId,
    stand_in: ObjectId,
) -> Result<()> {
    let path = stand_ins_path(transaction.repo);
    let mut stand_ins: StandIns = transaction.state(&path);
    stand_ins.insert(snapshot.to_string(), stand_in.to_string());
    transaction.set_state(&path, &stand_ins)
}
