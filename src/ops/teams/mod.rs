//! Many tasks and many people.

use super::Workspace;
use crate::error::Result;
use crate::model::TaskName;
use crate::model::evidence::Observed;
use crate::store::tasks::Task;

/// What `status` adds about claims and the reader's item.
#[derive(Default, serde::Serialize)]
pub struct Teamwork {}

impl Teamwork {
    pub fn rows(&self) -> String {
        String::new()
    }
}

pub fn teamwork(_workspace: &Workspace, _task: &Task, _observed: &Observed) -> Result<Teamwork> {
    Ok(Teamwork::default())
}

/// Releases the caller's claims here, and returns the ref updates that should ride in the handoff's push.
pub fn release_own_claims(_workspace: &Workspace, _task: &TaskName) -> Result<Vec<crate::git::network::PushRef>> {
    Ok(Vec::new())
}

/// After a push that got through: finishes what the remote has not accepted of this clone's claims.
pub fn settle_claims(_workspace: &Workspace, _remote: &str, _task: &TaskName) {}

/// Notes that this user works in this repository.
pub fn register(_workspace: &Workspace) {}
