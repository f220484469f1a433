//! The top-level help, with its commands in groups.

use super::{Cli, agents, everyday, exchange, history, setup, teams, transfer};
use clap::{Command, CommandFactory, Subcommand};

pub const EXAMPLES: &str = "\
git continuity init \"Accept comma decimals in tide heights\"
git continuity capture --criterion \"1,5 parses as 1.5\" --next \"Handle a minus sign\"
git continuity check --for c1 -- cargo test
git continuity handoff --reason \"usage limit\"
git continuity pickup                # in any other clone";

pub const EXIT_CODES: &str =
    "0 done; 1 refused, invalid, or a check failed; 2 usage; 3 saved here but not wholly delivered";

/// Each group's heading, and a command that has just that group's subcommands.
pub fn groups() -> [(&'static str, Command); 7] {
    fn group<C: Subcommand>(heading: &'static str) -> (&'static str, Command) {
        (heading, C::augment_subcommands(Command::new(heading)))
    }
    [
        group::<everyday::Command>("Every day"),
        group::<history::Command>("History"),
        group::<transfer::Command>("Verified transfer"),
        group::<teams::Command>("Teams"),
        group::<agents::Command>("Agents"),
        group::<exchange::Command>("Exchange"),
        group::<setup::Command>("Set-up"),
    ]
}

/// The command line with its full help.
pub fn command() -> Command {
    let listing = |(heading, group): (&str, Command)| {
        let line = |command: &Command| {
            format!(
                "  {:17}{}\n",
                command.get_name(),
                command.get_about().cloned().unwrap_or_default()
            )
        };
        format!(
            "{heading}:\n{}\n",
            group.get_subcommands().map(line).collect::<String>()
        )
    };
    let commands: String = groups().into_iter().map(listing).collect();
    let examples: String = EXAMPLES.lines().map(|line| format!("  {line}\n")).collect();
    Cli::command().help_template(format!(
        "{{about}}\n\nUsage: git continuity [COMMAND]   (alone, it is `status`; add -h to a \
         command for its \
         options)\n\n{commands}Options:\n{{options}}\n\nExamples:\n{examples}\nExit codes: \
         {EXIT_CODES}\n"
    ))
}
