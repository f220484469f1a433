//! `git continuity auto`: its arguments and its text.

use super::install::{change_line, labels};
use super::threshold::add_signals;
use crate::commands::auto;
use crate::commands::auto::AutoStatus;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::plan::hook::AutoMode;
use crate::steps::agents::auto::Settings;
use crate::steps::agents::threshold::DEFAULT_PERCENT;
use crate::views::text::Table;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  git continuity auto on --mode enforce --at 90
  git continuity auto off")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Watch the usage that agents report
    On {
        /// How full a limit is when this acts
        #[arg(long, value_name = "PERCENT", default_value_t = DEFAULT_PERCENT)]
        #[arg(value_parser = clap::value_parser!(u8).range(1..=100))]
        at: u8,
        /// What to do then
        #[arg(long, value_enum, default_value = "suggest")]
        mode: Mode,
    },
    /// Stop watching, and restore Claude Code's status line; autosaves go on
    Off,
    /// Show the mode and the last usage reported
    Status,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Mode {
    /// Tell the agent, once in each window
    Suggest,
    /// Hand off and push, also when a turn dies on a rate limit
    Enforce,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let workspace = context.workspace()?;
        context.report(&match self.action {
            Some(Action::On {
                at,
                mode: Mode::Suggest,
            }) => auto::turn_on(
                workspace,
                Settings {
                    mode: AutoMode::Suggest,
                    at,
                },
            ),
            Some(Action::On {
                at,
                mode: Mode::Enforce,
            }) => auto::turn_on(
                workspace,
                Settings {
                    mode: AutoMode::Enforce,
                    at,
                },
            ),
            Some(Action::Off) => auto::turn_off(workspace),
            Some(Action::Status) | None => auto::status(workspace),
        }?)
    }
}

impl Report for AutoStatus {
    fn text(&self) -> String {
        let mut table = Table::default();
        let at = self.settings.at;
        let mode = match self.settings.mode {
            AutoMode::Off => "off".into(),
            AutoMode::Suggest => {
                format!("suggest: at {at}% the agent is told, and nothing is pushed")
            }
            AutoMode::Enforce => {
                format!("enforce: at {at}%, or on a rate limit, the work is handed off and pushed")
            }
        };
        table.row("Mode", mode);
        table.row(
            "Agents",
            if self.hosts.is_empty() {
                "none has our hooks: git continuity install".into()
            } else {
                labels(&self.hosts)
            },
        );
        add_signals(&mut table, &self.signals);
        for change in self.changes.iter() {
            table.row("Files", change_line(change).trim_start());
        }
        table.finish()
    }
}
