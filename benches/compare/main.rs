//! Times whole processes against plain git, and prints Markdown tables.
//!
//! `cargo bench -- --help` lists the options. `targets` says what is compared, `commands` and
//! `plain_git` hold the two sides, and `scene` holds the clones that they run in.

#[path = "../../tests/support/mod.rs"]
mod support;

mod action;
mod commands;
mod fixtures;
mod footprint;
mod history;
mod mcp;
mod plain_git;
mod scene;
mod tables;
mod targets;

use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;

/// Times git continuity against plain git. Exits 1 if a row could not be measured, but not for a
/// missed target.
#[derive(Parser)]
#[command(bin_name = "cargo bench --")]
pub struct Options {
    /// Measure only the rows whose name has all of these words, as in `pickup 50,000` or `tenfold
    /// mcp`. The tables are called targets, footprint and tenfold
    filter: Vec<String>,
    /// Timed runs of each side of a row, after two that are not counted
    #[arg(long, default_value_t = 21, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// The program to time
    #[arg(long, env = "CONTINUITY_BENCH_BINARY", value_name = "FILE")]
    #[arg(default_value = support::BINARY)]
    binary: PathBuf,
    /// The real repository, which is only cloned [default: one made of this project's dependencies]
    #[arg(long, value_name = "DIR")]
    repository: Option<PathBuf>,
    /// Build the cached repositories again
    #[arg(long)]
    rebuild: bool,
    /// Print the names of the selected rows, and measure nothing
    #[arg(long)]
    list: bool,
    /// Leave the clones in place and say where, to profile in them
    #[arg(long)]
    keep: bool,
    /// `cargo bench` passes this, and `cargo test --all-targets` does not.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    let mut options = Options::parse();
    if !options.bench {
        return ExitCode::SUCCESS;
    }
    options.binary = options.binary.canonicalize().expect("the program to time");
    // The usual temporary folder may be in memory, where a flush costs nothing.
    tempfile::env::override_temp_dir(env!("CARGO_TARGET_TMPDIR").as_ref()).unwrap();
    if options.rebuild {
        fixtures::forget_all();
    }
    if tables::print_all(&options) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
