//! Commands for working inside coding agents.

mod assess;
mod auto;
mod doctor;
mod install;
mod threshold;
mod uninstall;

use super::Context;
use crate::error::Result;
use crate::front::ui::Exit;
use crate::front::{hook, mcp};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Make coding agents keep their place by themselves
    Install(install::Args),
    /// Take our hooks and settings back out, and keep the data
    Uninstall(uninstall::Args),
    /// Choose what happens near a usage limit
    Auto(auto::Args),
    /// Exit 2 if it is time to hand off, else 0
    CheckThreshold(threshold::Args),
    /// Say whether the open items fit into what is left of the limit
    Assess,
    /// Check that continuity works here
    Doctor(doctor::Args),
    /// Serve status, capture, list, handoff and pickup over MCP on standard input and output
    Mcp,
    /// Answer an agent's event, read as JSON from standard input; always exits 0
    Hook {
        /// The agent that the hook is installed for
        host: String,
        /// The event's name, where the input lacks it
        event: Option<String>,
    },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Install(args) => args.run(context),
            Self::Uninstall(args) => args.run(context),
            Self::Auto(args) => args.run(context),
            Self::CheckThreshold(args) => args.run(context),
            Self::Assess => assess::run(context),
            Self::Doctor(args) => args.run(context),
            Self::Mcp => mcp::serve(context.caller.clone()).map(|()| Exit::Done),
            Self::Hook { host, event } => {
                hook::run(&[host].into_iter().chain(event).collect::<Vec<_>>());
                Ok(Exit::Done)
            }
        }
    }
}
