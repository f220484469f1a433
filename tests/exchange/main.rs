//! Packages, bundles, Markdown and other tools' formats, through the real binary and real git.

#[path = "../support/mod.rs"]
mod support;

mod bundles;
mod foreign;
mod markdown;
mod packages;
mod replies;
mod untrusted;

use serde_json::Value;
use support::{Output, Repo, World};

const TASK: &str = "accept-comma-decimals";
const PACKAGE: &str = ".continuity/accept-comma-decimals";

/// Makes the remote answer 403 to every ref but the working branch.
fn accept_only_feature(world: &World) {
    let hook = "#!/bin/sh\n[ \"$1\" = refs/heads/feature ] || { echo '403: only the working \
         branch' >&2; exit 1; }\n";
    world.remote().write_script("hooks/update", hook);
}

/// A clone on `feature` with a task, an unpushed commit, and staged, unstaged and untracked edits.
fn laptop_at_work(world: &World) -> Repo {
    let laptop = world.clone("laptop").as_tool("codex");
    laptop.git(&["switch", "-qc", "feature"]);
    laptop.ok(&["init", "Accept comma decimals"]);
    laptop.ok(&[
        "capture",
        "--criterion",
        "1,5 parses",
        "--decision",
        "Keep the signature",
        "--item",
        "Minus sign",
    ]);
    laptop.ok(&[
        "capture",
        "--next",
        "Handle a minus sign",
        "--question",
        "Thousands separators?",
    ]);
    laptop
        .write("src/parse.rs", "fn parse() {}\n")
        .commit("Add the parser");
    laptop
        .write("README.md", "# Tides\nCommas too.\n")
        .git(&["add", "README.md"]);
    sign_line(&laptop, 2, "laptop");
    laptop
        .write("notes/new file.txt", "untracked\n")
        .write("gauge.bin", &[0u8, 159, 146, 150]);
    laptop
}

fn sign_line(repo: &Repo, number: usize, by: &str) {
    let edited = repo.read("src/tide.rs").replace(
        &format!("line {number}\n"),
        &format!("line {number} by {by}\n"),
    );
    repo.write("src/tide.rs", &edited);
}

/// Hands off as a package, and runs the command that this prints last.
fn send_package(repo: &Repo, reason: &str) {
    repo.sh(repo
        .ok(&["handoff", "--package", "--reason", reason])
        .stdout
        .lines()
        .last()
        .unwrap());
}

/// Picks up. A remote that refuses our refs refuses the receipt too, which is exit 3.
#[track_caller]
fn pick_up(repo: &Repo) -> Output {
    let output = repo.run(&["pickup"]);
    let code = if output.stderr.contains("the receipt was not sent") {
        3
    } else {
        0
    };
    output.exits(code)
}

/// One field of each entry in a list of the current checkpoint.
#[track_caller]
fn column(repo: &Repo, list: &str, field: &str) -> Vec<String> {
    let text = |entry: &Value| {
        entry[field]
            .as_str()
            .map_or_else(|| entry[field].to_string(), str::to_owned)
    };
    repo.json(&["show"])[list]
        .as_array()
        .unwrap()
        .iter()
        .map(text)
        .collect()
}

#[track_caller]
fn texts(repo: &Repo, list: &str) -> Vec<String> {
    column(repo, list, "text")
}

/// The refs that a push of ours could send.
fn our_refs(repo: &Repo) -> String {
    repo.git(&["for-each-ref", "refs/continuity/", "refs/notes/"])
}
