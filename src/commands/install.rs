//! `install`: putting our hooks, server, skill and instructions into agents' settings.

use crate::error::Result;
use crate::hosts::table::Host;
use crate::steps::Workspace;
use crate::steps::agents::setup::{Installed, Setup};

/// Without a workspace, it edits the user's own settings, for every repository.
pub fn install(workspace: Option<&Workspace>, hosts: &[Host], dry_run: bool) -> Result<Installed> {
    Setup::of(workspace)?.install(hosts, dry_run)
}
