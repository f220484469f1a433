//! Front ends: each parses a request, calls one command, and presents its result.

pub mod cli;
pub mod hook;
pub mod mcp;
pub mod ui;
mod wording;

use std::ffi::OsString;
use std::process::ExitCode;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::{self, format::FmtSpan};
use tracing_subscriber::prelude::*;

/// Runs the program on its command line.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    start_logging();
    match arguments.as_slice() {
        // Hooks never meet the parser, whose usage errors exit 2: that makes an agent take another
        // turn.
        [_, command, rest @ ..]
            if command == "hook" && !matches!(rest, [flag] if flag == "-h" || flag == "--help") =>
        {
            hook::run(
                &rest
                    .iter()
                    .map(|word| word.to_string_lossy().into_owned())
                    .collect::<Vec<_>>(),
            );
            ExitCode::SUCCESS
        }
        _ => cli::run(arguments).into(),
    }
}

/// `CONTINUITY_LOG=debug` shows each step and each git process, with its time, on standard error.
fn start_logging() {
    let Ok(level) = std::env::var("CONTINUITY_LOG") else {
        return;
    };
    let Ok(level) = level.parse::<tracing::Level>() else {
        return;
    };
    // Our own events alone: those of the MCP library hold what the user typed.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let lines = fmt::layer()
        .with_writer(std::io::stderr)
        .with_timer(fmt::time::uptime())
        .with_span_events(FmtSpan::CLOSE);
    let _ = tracing_subscriber::registry()
        .with(lines)
        .with(ours)
        .try_init();
}
