//! `git continuity uninstall`: its arguments and its text.

use super::install::{Target, change_line};
use crate::commands::uninstall::uninstall;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::hosts::table::Host;
use crate::steps::agents::setup::Uninstalled;

#[derive(clap::Args)]
pub struct Args {
    /// Only these agents' settings [default: every agent's, and git's hooks and refspecs]
    #[arg(value_name = "HOST")]
    hosts: Vec<Host>,
    #[command(flatten)]
    target: Target,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        context.report(&uninstall(
            self.target.project(context)?,
            &self.hosts,
            self.target.dry_run,
        )?)
    }
}

impl Report for Uninstalled {
    fn text(&self) -> String {
        if !self.changed {
            return "Nothing was installed.".into();
        }
        let verb = if self.dry_run {
            "Would remove"
        } else {
            "Removed"
        };
        let mut lines = Vec::new();
        if !self.changes.is_empty() {
            lines.push(format!("{verb} from agents' files:"));
        }
        lines.extend(self.changes.iter().map(change_line));
        if self.disconnected {
            lines.push(format!(
                "{verb} the git hooks, refspecs and settings. Tasks and snapshots are kept."
            ));
        }
        lines.join("\n")
    }
}
