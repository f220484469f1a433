//! The parts of the report that take a walk through history.

pub mod files;
pub mod timeline;

use super::Workspace;
use crate::model::TaskName;
use std::path::PathBuf;

/// In the git directory, where it is no change to the work and cannot be committed by mistake.
pub fn default_path(workspace: &Workspace, task: &TaskName) -> PathBuf {
    workspace
        .repo()
        .clone_state_dir()
        .join("reports")
        .join(format!("{task}.html"))
}
