//! The user's repository and git's own rules: what is saved, what survives, and how it is sent.

#[path = "../support/mod.rs"]
mod support;

mod autosaves;
mod awkward_files;
mod clones;
mod differential;
mod filters;
mod large_folders;
mod lfs;
mod logging;
mod private;
mod pushing;
mod refusals;
mod sandbox;
mod servers;
mod upkeep;

use serde_json::Value;
use support::{BINARY, Output, Repo, World};

const TASK: &str = "refs/continuity/tasks/tides";

/// The clone `ana`, with the shared task `tides` started there.
fn sender(world: &World) -> Repo {
    let ana = world.clone("ana");
    ana.ok(&["init", "--task", "tides", "Accept comma decimals"]);
    ana
}

/// Ends an agent's turn, which autosaves.
#[track_caller]
fn end_turn(repo: &Repo) {
    let event = r#"{"hook_event_name": "Stop", "last_assistant_message": "Done."}"#;
    repo.run_with_input(&["hook", "claude-code"], event)
        .exits(0);
}

/// The autosaves, newest first.
#[track_caller]
fn autosaves(repo: &Repo) -> Vec<Value> {
    repo.json(&["restore"])["autosaves"]
        .as_array()
        .unwrap()
        .clone()
}

/// The paths that the result of `handoff --json` names as withheld.
#[track_caller]
fn withheld(handoff: &Value) -> Vec<&str> {
    let entries = handoff["withheld"].as_array().unwrap();
    entries
        .iter()
        .map(|entry| entry["path"].as_str().unwrap().trim_end_matches('/'))
        .collect()
}

/// Whether one of `names` is this path or a folder above it.
fn covers(names: &[&str], path: &str) -> bool {
    names
        .iter()
        .any(|name| *name == "." || *name == path || path.starts_with(&format!("{name}/")))
}

/// Picks up a handoff that may lack some files.
#[track_caller]
fn pick_up(repo: &Repo) -> Output {
    let output = repo.run(&["pickup"]);
    assert!(matches!(output.code, 0 | 3), "{}", output.both());
    output
}

/// Commits everything and pushes it.
fn publish(repo: &Repo) {
    repo.commit("Publish");
    repo.git(&["push", "-q", "origin", "HEAD"]);
}

/// Bytes that do not compress.
fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// The size of all files in the git directory, in bytes.
fn git_directory_size(repo: &Repo) -> usize {
    let sizes = repo.sh("find .git -type f -printf '%s\\n'");
    sizes
        .lines()
        .map(|size| size.parse::<usize>().unwrap())
        .sum()
}

fn git_is_at_least(repo: &Repo, minor: u32) -> bool {
    let version = repo.git(&["version"]);
    let mut numbers = version
        .trim_start_matches("git version ")
        .split('.')
        .map(|number| number.parse::<u32>().unwrap());
    (numbers.next(), numbers.next()) >= (Some(2), Some(minor))
}

/// The same folder with a `git` first on PATH that runs `script` and then the real one.
fn with_wrapped_git(world: &World, repo: &Repo, script: &str) -> Repo {
    let git = repo.sh("command -v git");
    let wrapper = format!("#!/bin/sh\n{script}\nexec '{git}' \"$@\"\n");
    world.at("").write_script("wrapped/git", &wrapper);
    let path = format!("{}/wrapped:{}", world.root.display(), repo.sh("echo $PATH"));
    repo.with_env("PATH", path)
}

/// Runs a program that file permissions apply to. Root gives up its right to override them.
fn unprivileged(repo: &Repo, program: &str, arguments: &[&str]) -> Output {
    let mut command;
    if repo.sh("id -u") == "0" {
        command = repo.command("setpriv");
        command.args(["--bounding-set=-all", "--inh-caps=-all", program]);
    } else {
        command = repo.command(program);
    }
    Output::of(command.args(arguments), None)
}

fn run_unprivileged(repo: &Repo, arguments: &[&str]) -> Output {
    unprivileged(repo, BINARY, arguments)
}
