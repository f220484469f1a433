//! The everyday commands, history and the verified transfer, through the real binary and real git.

#[path = "../support/mod.rs"]
mod support;

mod checks;
mod cleanup;
mod examples;
mod git_hooks;
mod handoffs;
mod leaks;
mod lineage;
mod merging;
mod pickups;
mod races;
mod snapshots;
mod tasks;
mod transfer;
mod transport;
mod upkeep;

use serde_json::Value;
use support::{Repo, World};

/// A clone on `feature`, with the task `tides` started there.
fn sender(world: &World) -> Repo {
    let clone = world.clone("sender").as_tool("codex");
    clone.git(&["switch", "-qc", "feature"]);
    clone.ok(&["init", "--task", "tides", "Accept comma decimals"]);
    clone
}

/// A fresh clone that has picked the work up.
fn receiver(world: &World, name: &str) -> Repo {
    let clone = world.clone(name).as_tool("claude-code");
    clone.ok(&["pickup"]);
    clone
}

/// One field of each element of a JSON array.
fn each(array: &Value, field: &str) -> Vec<String> {
    array
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry[field].as_str().unwrap().to_owned())
        .collect()
}

/// The state of the first criterion.
fn first_criterion(clone: &Repo) -> String {
    each(&clone.json(&["status"])["criteria"], "state").remove(0)
}

/// Replaces one line of the file that every world starts with.
fn edit_line(clone: &Repo, number: usize, text: &str) {
    let content = clone.read("src/tide.rs");
    let lines = content
        .lines()
        .enumerate()
        .map(|(place, line)| if place + 1 == number { text } else { line });
    clone.write(
        "src/tide.rs",
        &lines.map(|line| format!("{line}\n")).collect::<String>(),
    );
}

/// A task that lacks only its audit and preparation.
fn well_kept(world: &World) -> Repo {
    let clone = sender(world);
    edit_line(&clone, 1, "edited");
    clone.ok(&[
        "capture",
        "--summary",
        "Commas parse",
        "--next",
        "Handle signs",
        "--criterion",
        "parses",
        "--artifact",
        "src/tide.rs",
    ]);
    clone.ok(&[
        "check",
        "--for",
        "c1",
        "--",
        "grep",
        "-q",
        "edited",
        "src/tide.rs",
    ]);
    clone
}
