//! Packages, bundles and other tools' formats.

use super::Workspace;
use crate::error::{Error, Result};
use crate::model::TaskName;
use crate::store::tasks::Task;

#[derive(serde::Serialize)]
pub struct Package {
    /// The command that commits and pushes it.
    pub command: String,
}

pub fn write_package(_workspace: &Workspace, _task: &Task) -> Result<Package> {
    Err(Error::refused("packages are not built yet"))
}

pub fn take_in_packages(_workspace: &Workspace, _remote: Option<&str>, _only_shows: bool) -> Result<()> {
    Ok(())
}

pub fn mention_leftover_package(_workspace: &Workspace, _task: &TaskName) {}
