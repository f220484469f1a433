//! Working inside coding agents.

use super::Workspace;
use crate::error::Result;
use crate::model::TaskName;

/// The last exchange with an agent in this worktree.
#[derive(serde::Serialize)]
pub struct Recap {}

impl Recap {
    /// What `handoff --recap` sends.
    pub fn to_text(&self) -> String {
        String::new()
    }

    pub fn rows(&self) -> String {
        String::new()
    }
}

pub fn recap(_workspace: &Workspace, _task: &TaskName) -> Option<Recap> {
    None
}

/// Wipes what hooks kept about a task that is purged.
pub fn forget(_workspace: &Workspace, _task: &TaskName) -> Result<()> {
    Ok(())
}
