//! `git continuity audit`: its arguments and its text.

use super::AcceptArgs;
use crate::commands::audit::Audited;
use crate::commands::audit::audit;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report, to_json};
use crate::views::text::Table;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Write the report to this file too: as JSON with --json or a name that ends in .json
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    accept: AcceptArgs,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let audited = audit(context.workspace()?, &self.accept.into())?;
        if let Some(path) = &self.output {
            let is_json = context.ui.json
                || path
                    .extension()
                    .is_some_and(|extension| extension == "json");
            context.write_output(
                path,
                &if is_json {
                    to_json(&audited) + "\n"
                } else {
                    audited.text()
                },
            )?;
        }
        context.report(&audited)
    }
}

impl Report for Audited {
    fn text(&self) -> String {
        let report = &self.report;
        let mut table = Table::default();
        table.row(
            "Audit",
            format!(
                "{} {}",
                self.task,
                if report.passed { "passed" } else { "failed" }
            ),
        );
        for (heading, findings) in [
            ("Violations", &report.violations),
            ("Accepted", &report.accepted),
        ] {
            for finding in findings.iter() {
                table.entry(heading, &finding.id, &finding.text, None);
            }
        }
        for (heading, lines) in [
            ("Verified", &report.verified),
            ("Stale", &report.stale),
            ("Claims", &report.claims),
            ("Unknowns", &report.unknowns),
        ] {
            for line in lines.iter() {
                table.row(heading, line);
            }
        }
        table.row("Next", &report.next_action);
        table.finish()
    }

    fn exit(&self) -> Exit {
        if self.report.passed {
            Exit::Done
        } else {
            Exit::Refused
        }
    }
}
