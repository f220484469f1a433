//! `git continuity doctor`: its arguments and its text.

use super::install::change_line;
use crate::commands::doctor;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::hosts::table::Host;
use crate::model::canonical;
use crate::steps::doctor::Check;
use crate::steps::doctor::Diagnosis;
use crate::steps::doctor::Examination;
use crate::views::text::Table;
use crate::views::words::count;

#[derive(clap::Args)]
pub struct Args {
    /// Repair our own hooks, settings and skills first, and autosave
    #[arg(long)]
    fix: bool,
    /// Require this agent to be installed and to have run our hooks [default: any one that is
    /// installed]
    #[arg(long = "host", value_name = "HOST")]
    hosts: Vec<Host>,
    /// Require the session with this receipt, however old
    #[arg(long, value_name = "RECEIPT")]
    session: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let workspace = context.workspace()?;
        let examination = Examination {
            hosts: self.hosts,
            session: self.session,
        };
        if self.fix {
            match doctor::repair(workspace, &examination) {
                Ok(changes) => {
                    for change in &changes {
                        context.ui.say(&format!("Repaired:{}", change_line(change)));
                    }
                }
                Err(error) => context.ui.say(&format!("Not repaired: {error}")),
            }
        }
        // An open repository keeps the configuration that it was opened with.
        context.report(&doctor::diagnose(
            &workspace.at(workspace.repo().workdir())?,
            &examination,
        ))
    }
}

impl Report for Diagnosis {
    fn text(&self) -> String {
        let mut table = Table::default();
        for Check { plane, finding } in &self.checks {
            let plane = canonical::variant_name(plane);
            table.row(
                &plane,
                format!(
                    "{:12}{}: {}",
                    canonical::variant_name(&finding.state),
                    finding.name,
                    finding.detail
                ),
            );
            for fix in finding.fix.iter().flat_map(|fix| fix.lines()) {
                table.row(&plane, format!("{:12}fix: {fix}", ""));
            }
        }
        let failed = self
            .checks
            .iter()
            .filter(|check| check.finding.fails())
            .count();
        table.row(
            "result",
            if self.ok {
                "PASS".into()
            } else {
                format!(
                    "{:12}{} failed, or must be known",
                    "FAIL",
                    count(failed, "check")
                )
            },
        );
        table.finish()
    }

    fn exit(&self) -> Exit {
        if self.ok { Exit::Done } else { Exit::Refused }
    }
}
