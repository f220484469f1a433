//! Front ends: each parses a request, calls one operation, and presents its result.

pub mod cli;
pub mod hook;
pub mod mcp;
pub mod ui;
mod wording;

use std::ffi::OsString;
use std::process::ExitCode;

/// Runs the program on its command line.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    match arguments.as_slice() {
        // Hooks never meet the parser, whose usage errors exit 2: that makes an agent take another turn.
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
