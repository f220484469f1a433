//! What each command prints, on both streams, and how it exits. The stories are in `expected/`.

#[path = "../support/mod.rs"]
mod support;

mod agents;
mod everyday;
mod exchange;
mod history;
mod teams;
mod transfer;

use support::{Repo, World};

/// A clone on `feature`, used through Codex.
fn laptop(world: &World) -> Repo {
    let laptop = world.clone("laptop").as_tool("codex");
    laptop.git(&["switch", "-qc", "feature"]);
    laptop
}

/// The same, with the task `tides`, which has a criterion and a next action.
fn laptop_with_task(world: &World) -> Repo {
    let laptop = laptop(world);
    laptop.ok(&["init", "--task", "tides", "Accept comma decimals"]);
    laptop.ok(&["capture", "--criterion", "1,5 parses as 1.5"]);
    laptop.ok(&["capture", "--next", "Handle a minus sign"]);
    laptop
}

/// Another clone, used through Claude Code.
fn desktop(world: &World) -> Repo {
    world.clone("desktop").as_tool("claude-code")
}
