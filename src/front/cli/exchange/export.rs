//! `git continuity export`: its arguments and its text.

use crate::commands::export::Bundled;
use crate::commands::export::Written;
use crate::commands::export::export_bundle;
use crate::commands::export::export_markdown;
use crate::commands::export::export_package;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::cli::everyday::handoff::not_carried;
use crate::front::ui::{Exit, Report};
use crate::transport::package::Package;
use crate::views::words::{count, shell_word};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    after_help = "Without options, this writes the package under .continuity/, \
        with the edits of the latest handoff.
`git continuity handoff --package` writes it with the edits as they are now.

Examples:
  git continuity export
  git continuity export --bundle ../commas.bundle
  git continuity export --markdown HANDOFF.md"
)]
pub struct Args {
    /// Write a git bundle, with the unpushed commits and the screened edits
    #[arg(long, value_name = "FILE")]
    bundle: Option<PathBuf>,
    /// Write or update a Markdown file, keeping its <!-- keep --> blocks
    #[arg(long, value_name = "FILE", conflicts_with = "bundle")]
    markdown: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let workspace = context.workspace()?;
        match (self.bundle, self.markdown) {
            (Some(file), _) => context.report(&export_bundle(workspace, &file)?),
            (_, Some(file)) => context.report(&export_markdown(workspace, &file)?),
            _ => context.report(&export_package(workspace)?),
        }
    }
}

impl Report for Package {
    fn text(&self) -> String {
        let task = &self.task;
        let folder = &self.folder;
        let mut lines = vec![
            if self.changed {
                format!("Wrote {task} to {folder}.")
            } else {
                format!("{folder} is up to date.")
            },
            match &self.files {
                Some(files) => {
                    format!(
                        "It carries the {} of the latest handoff.",
                        count(files.len(), "uncommitted file")
                    )
                }
                None => "It carries no edits; `git continuity handoff --package` adds them.".into(),
            },
        ];
        if !self.command.is_empty() {
            lines.extend(["Send it with:".into(), self.command.clone()]);
        }
        lines.join("\n")
    }
}

impl Report for Bundled {
    fn text(&self) -> String {
        let file = self.file.display().to_string();
        let mut lines = vec![format!(
            "Wrote {} to {file}, with {}.",
            self.task,
            count(self.files.len(), "uncommitted file")
        )];
        lines.extend(not_carried(&self.withheld, None));
        lines.extend(
            self.builds_on
                .iter()
                .map(|remote| format!("The receiver needs the commits that are on {remote}.")),
        );
        lines.push(format!(
            "Take it in with: git continuity import {}",
            shell_word(&file)
        ));
        lines.join("\n")
    }

    fn exit(&self) -> Exit {
        if self.withheld.is_empty() {
            Exit::Done
        } else {
            Exit::Undelivered
        }
    }
}

impl Report for Written {
    fn text(&self) -> String {
        let file = self.file.display();
        if self.changed {
            format!("Wrote {} to {file}.", self.task)
        } else {
            format!("{file} is up to date.")
        }
    }
}
