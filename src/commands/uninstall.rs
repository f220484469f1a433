//! `uninstall`: taking our parts out of agents' settings, and out of git's.

use crate::error::Result;
use crate::hosts::table::Host;
use crate::steps::Workspace;
use crate::steps::agents::setup::{Setup, Uninstalled};

/// Without a workspace, it edits the user's own settings, for every repository.
pub fn uninstall(
    workspace: Option<&Workspace>,
    hosts: &[Host],
    dry_run: bool,
) -> Result<Uninstalled> {
    Setup::of(workspace)?.uninstall(hosts, dry_run)
}
