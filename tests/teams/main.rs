//! Items, claims and the overview of many tasks, through the real binary and real git.

#[path = "../support/mod.rs"]
mod support;

mod claims;
mod everywhere;
mod items;
mod lapsing;
mod overview;
mod provisional;

use serde_json::Value;
use support::{Repo, World};

const CLAIMS: &str = "refs/continuity/claims/tides";

/// A clone with the task `tides` and three items, sent to the remote. The files of i1 and i2
/// overlap.
fn planner(world: &World) -> Repo {
    let repo = world.clone("planner").as_tool("codex");
    repo.ok(&["init", "--task", "tides", "Accept comma decimals"]);
    repo.ok(&[
        "capture",
        "--criterion",
        "1,5 parses as 1.5",
        "--criterion",
        "The manual has an example",
    ]);
    let details = [
        "--for",
        "c1",
        "--file",
        "src/tide.rs",
        "--test",
        "test -f src/tide.rs",
        "--item-next",
        "Find the dot",
    ];
    repo.ok(&[&["capture", "--item", "Parse commas"][..], &details].concat());
    repo.ok(&["capture", "--item", "Tidy the sources", "--file", "src"]);
    repo.ok(&[
        "capture",
        "--item",
        "Write the manual",
        "--for",
        "c2",
        "--file",
        "README.md",
    ]);
    repo.ok(&["sync"]);
    repo
}

/// Another clone that works on `tides`.
fn teammate(world: &World, name: &str, tool: &str) -> Repo {
    let repo = world.clone(name).as_tool(tool);
    repo.ok(&["pickup", "tides"]);
    repo
}

fn ledger(repo: &Repo) -> Value {
    serde_json::from_str(&repo.git(&["show", &format!("{CLAIMS}:claims.json")])).unwrap()
}

/// The tools that hold an item according to the remote, sorted.
fn holders(world: &World) -> Vec<String> {
    let ledger = ledger(&world.remote());
    let claims = ledger["claims"].as_object().unwrap().values();
    let mut tools: Vec<String> = claims
        .map(|claim| claim["tool"].as_str().unwrap().into())
        .collect();
    tools.sort();
    tools
}

/// Puts this `claims.json` on the remote, as anyone who can push could.
fn replace_ledger(world: &World, content: &str) {
    world.remote().with_env("CONTENT", content).sh(&format!(
        "blob=$(printf %s \"$CONTENT\" | git hash-object -w --stdin)
         tree=$(printf '100644 blob %s\\tclaims.json\\n' $blob | git mktree)
         git update-ref {CLAIMS} $(git commit-tree -p {CLAIMS} -m edit $tree)"
    ));
}

/// Changes every claim on the remote.
fn edit_claims(world: &World, edit: impl Fn(&mut Value)) {
    let mut ledger = ledger(&world.remote());
    ledger["claims"]
        .as_object_mut()
        .unwrap()
        .values_mut()
        .for_each(edit);
    replace_ledger(world, &ledger.to_string());
}

/// The same clone with its remote out of reach.
fn offline(repo: &Repo) -> Repo {
    repo.with_env("GIT_ALLOW_PROTOCOL", "none")
}
