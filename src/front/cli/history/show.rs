//! `git continuity show`: its arguments and its text.

use crate::commands::show::show;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::Exit;
use crate::model::canonical;
use crate::model::evidence::Observed;
use crate::steps::choosing::Shown;
use crate::views::brief::Brief;
use crate::views::text::Table;

#[derive(clap::Args)]
#[command(
    after_help = "With --json, this prints the canonical checkpoint. It does not look at the \
        files: `status` says what is fresh."
)]
pub struct Args {
    /// The start of a checkpoint's id, ~N for the one N back, or another task's name
    checkpoint: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let shown = show(context.workspace()?, self.checkpoint.as_deref())?;
        context.say_notices();
        context.ui.print(&if context.ui.json {
            String::from_utf8_lossy(&shown.checkpoint.to_bytes()).into_owned()
        } else {
            text(&shown)
        });
        Ok(Exit::Done)
    }
}

fn text(
    Shown {
        task,
        id,
        checkpoint,
    }: &Shown,
) -> String {
    let mut head = Table::default();
    let mut foot = Table::default();
    head.row(
        "Task",
        format!(
            "{task}   phase {}",
            canonical::variant_name(&checkpoint.phase)
        ),
    );
    head.row("Checkpoint", id);
    for (evidence, run) in checkpoint.runs() {
        foot.entry(
            "Runs",
            &checkpoint.label_of(evidence),
            format!("{}\n{}", evidence.text, run.tail).trim_end(),
            None,
        );
    }
    for handoff in &checkpoint.handoffs {
        let takers: Vec<_> = handoff.taken_by.iter().map(ToString::to_string).collect();
        let receipt = (!takers.is_empty()).then(|| format!("picked up by {}", takers.join(", ")));
        let text = format!(
            "from {}: {}",
            handoff.by,
            handoff.reason.as_deref().unwrap_or("no reason given")
        );
        foot.entry(
            "Handoffs",
            &checkpoint.label_of(handoff),
            &text,
            receipt.as_deref(),
        );
    }
    format!(
        "{}{}{}",
        head.finish(),
        Brief::new(Some(task), id, checkpoint, &Observed::default()).to_text(),
        foot.finish()
    )
}
