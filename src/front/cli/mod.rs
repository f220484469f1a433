//! The command line. Each group of commands has a folder, and each command a file with its
//! arguments and its text.

pub mod agents;
pub mod context;
pub mod everyday;
pub mod exchange;
pub mod help;
pub mod history;
mod setup;
pub mod teams;
pub mod transfer;

pub use context::Context;

use super::ui::{Exit, Ui};
use crate::error::Result;
use crate::model::{TaskName, ToolName};
use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use std::ffi::OsString;

/// Hand off unfinished work in one clone or coding agent, and pick it up in another
#[derive(Parser)]
#[command(
    name = "git-continuity",
    bin_name = "git continuity",
    version,
    max_term_width = 100
)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "Common options")]
    json: bool,
    /// Name a new task, or use this one instead of the current one
    #[arg(
        long,
        global = true,
        value_name = "NAME",
        help_heading = "Common options"
    )]
    task: Option<TaskName>,
    /// The tool that you are, if it is not detected
    #[arg(
        long,
        global = true,
        value_name = "TOOL",
        env = "CONTINUITY_TOOL",
        hide_env_values = true,
        help_heading = "Common options"
    )]
    from: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Everyday(everyday::Command),
    #[command(flatten)]
    History(history::Command),
    #[command(flatten)]
    Transfer(transfer::Command),
    #[command(flatten)]
    Teams(teams::Command),
    #[command(flatten)]
    Agents(agents::Command),
    #[command(flatten)]
    Exchange(exchange::Command),
    #[command(flatten)]
    Setup(setup::Command),
}

pub fn run(arguments: Vec<OsString>) -> Exit {
    let parsed = Cli::command()
        .try_get_matches_from(&arguments)
        .and_then(|matches| Cli::from_arg_matches(&matches));
    match parsed {
        Ok(cli) => {
            let ui = Ui { json: cli.json };
            dispatch(cli, ui).unwrap_or_else(|error| ui.fail(&error))
        }
        Err(complaint) => {
            // The grouped help costs time to build, so it is built only to be shown.
            let is_help = complaint.kind() == ErrorKind::DisplayHelp;
            let complaint = if is_help {
                help::command()
                    .try_get_matches_from(&arguments)
                    .err()
                    .unwrap_or(complaint)
            } else {
                complaint
            };
            let _ = complaint.print();
            match complaint.use_stderr() {
                false => Exit::Done,
                // There, 2 means "hand off now".
                true if arguments.iter().any(|word| word == "check-threshold") => Exit::Refused,
                true => Exit::Usage,
            }
        }
    }
}

fn dispatch(cli: Cli, ui: Ui) -> Result<Exit> {
    let tool: Option<ToolName> = cli
        .from
        .filter(|label| !label.is_empty())
        .map(ToolName::try_from)
        .transpose()?;
    let context = Context::new(ui, cli.task, tool);
    let outcome = match cli.command {
        None => everyday::status::run(&context),
        Some(Command::Everyday(command)) => command.run(&context),
        Some(Command::History(command)) => command.run(&context),
        Some(Command::Transfer(command)) => command.run(&context),
        Some(Command::Teams(command)) => command.run(&context),
        Some(Command::Agents(command)) => command.run(&context),
        Some(Command::Exchange(command)) => command.run(&context),
        Some(Command::Setup(command)) => command.run(&context),
    };
    context.say_notices();
    outcome
}
