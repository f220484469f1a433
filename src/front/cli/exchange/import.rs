//! `git continuity import`: its arguments and its text.

use crate::commands::import::Import;
use crate::commands::import::Imported;
use crate::commands::import::import;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::model::evidence::name_some;
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Without a path, this looks for:
  our packages           .continuity/TASK/, also on fetched branches
  our bundles            *.bundle, at the top or in .continuity/
  Continuity Swarm       .continuity/continuity.json
  continuity-handoff     .handoff/state.json
  runtime-continuity     .agent/runtime-continuity/
  SpecWeave 3            .specweave/increments/NNNN-slug/
  hand-written Markdown  HANDOFF.md, CONTEXT.md

Text is screened, and other tools' results are stored as claimed. No file is changed.")]
pub struct Args {
    /// A file, or a folder to look in [default: this repository]
    path: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let import = import(context.workspace()?, self.path.as_deref())?;
        for failure in &import.failures {
            context
                .ui
                .say(&format!("error: {}", crate::front::ui::with_hint(failure)));
        }
        context.report(&import)
    }
}

impl Report for Import {
    fn text(&self) -> String {
        let waiting: BTreeSet<_> = self
            .imported
            .iter()
            .filter(|one| one.handoff_waits)
            .map(|one| &one.task)
            .collect();
        let offers = waiting
            .into_iter()
            .map(|task| format!("Restore its work with: git continuity pickup {task}"));
        self.imported
            .iter()
            .flat_map(lines)
            .chain(offers)
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn exit(&self) -> Exit {
        if self.failures.is_empty() {
            Exit::Done
        } else {
            Exit::Refused
        }
    }
}

fn lines(imported: &Imported) -> Vec<String> {
    let Imported {
        source,
        format,
        task,
        other_fields,
        left_out,
        ..
    } = imported;
    if imported.purged {
        return vec![format!(
            "Passed over {source}: {task} was purged, and these files still hold it."
        )];
    }
    if !imported.changed {
        return vec![format!("{task} has everything in {source} already.")];
    }
    let mut lines = vec![format!("Imported {source} ({format}) into {task}.")];
    if !other_fields.is_empty() {
        lines.push(format!(
            "  Kept without a field of their own (see `show --json`): {}",
            name_some(other_fields)
        ));
    }
    lines.extend(left_out.iter().map(|what| format!("  Left out: {what}")));
    lines
}
