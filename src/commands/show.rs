//! `show`: one checkpoint, whole.

use crate::error::Result;
use crate::steps::Workspace;
use crate::steps::choosing::{self, Shown};

/// `wanted` is a checkpoint of the current task, or the name of another task.
pub fn show(workspace: &Workspace, wanted: Option<&str>) -> Result<Shown> {
    choosing::checkpoint(workspace, &workspace.store.view(), wanted)
}
