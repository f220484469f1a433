//! Whether a handoff still waits, which also depends on what this clone has.

use super::Store;
use super::tasks::Task;
use crate::error::Result;
use crate::git::ObjectId;
use crate::model::entries::Handoff;

impl Store {
    /// The task's handoffs that wait for someone here: not picked up, superseded, or contained in their branch.
    pub fn waiting_handoffs<'t>(&self, task: &'t Task) -> Vec<&'t Handoff> {
        let mut waiting = task.checkpoint.waiting_handoffs();
        waiting.retain(|handoff| {
            self.is_reachable(handoff) && !self.is_contained(handoff).unwrap_or(false)
        });
        waiting
    }

    /// A `--local` handoff is for the machine that it was made on.
    pub fn is_reachable(&self, handoff: &Handoff) -> bool {
        !handoff.local || self.snapshot_of(handoff).is_some()
    }

    /// The handoff's snapshot commit, if this clone has it.
    pub fn snapshot_of(&self, handoff: &Handoff) -> Option<ObjectId> {
        let id = self.repo.object_id(handoff.snapshot.as_ref()?)?;
        if self.repo.has_object(id) {
            Some(id)
        } else {
            self.stand_in_for(id)
        }
    }

    pub fn is_contained(&self, handoff: &Handoff) -> Result<bool> {
        let branch = handoff
            .branch
            .as_ref()
            .and_then(|branch| self.repo.read_ref(&format!("refs/heads/{branch}")).ok()?);
        let tip = branch
            .or(self.repo.head()?.commit)
            .filter(|tip| handoff.base_commit != Some((*tip).into()));
        match (tip, self.snapshot_of(handoff)) {
            (Some(tip), Some(snapshot)) => {
                self.contains_snapshot(tip, &self.read_snapshot(snapshot)?)
            }
            _ => Ok(false),
        }
    }
}
