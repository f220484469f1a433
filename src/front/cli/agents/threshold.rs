//! `git continuity check-threshold`: its arguments and its text.

use crate::commands::check_threshold;
use crate::commands::check_threshold::Threshold;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::steps::agents::threshold::DEFAULT_PERCENT;
use crate::steps::agents::threshold::Signal;
use crate::views::text::Table;
use crate::views::words::timestamp;

#[derive(clap::Args)]
#[command(after_help = "Signals:
  the usage that the agent's hooks last reported
  HANDOFF_CONTEXT_USED_PCT
  HANDOFF_STARTED_AT against HANDOFF_MAX_MINUTES (default 270)
  the size of HANDOFF_TRANSCRIPT_PATH against HANDOFF_MAX_CHARS")]
pub struct Args {
    /// How full any signal must be
    #[arg(long, value_name = "PERCENT", default_value_t = DEFAULT_PERCENT)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=100))]
    at: u8,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let threshold = check_threshold::check(context.workspace().ok(), self.at)?;
        for problem in threshold.problems.iter() {
            context.ui.say(&problem.to_string());
        }
        context.report(&threshold)
    }
}

impl Report for Threshold {
    fn text(&self) -> String {
        let mut table = Table::default();
        add_signals(&mut table, &self.signals);
        let verdict = if self.reached {
            "hand off now: git continuity handoff".into()
        } else {
            format!("no signal is at {}%", self.at)
        };
        table.row("Verdict", verdict);
        table.finish()
    }

    fn exit(&self) -> Exit {
        if self.reached {
            Exit::Usage
        } else {
            Exit::Done
        }
    }
}

pub fn add_signals(table: &mut Table, signals: &[Signal]) {
    if signals.is_empty() {
        table.row("Usage", "none reported");
    }
    for signal in signals {
        let reset = signal
            .resets_at
            .map(|time| format!(", resets at {}", timestamp(time)))
            .unwrap_or_default();
        table.row(
            "Usage",
            format!(
                "{:.0}% of the {}{reset}",
                signal.used_percent.floor(),
                signal.name
            ),
        );
    }
}
