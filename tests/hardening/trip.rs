//! One piece of unfinished work and its trip between two clones. The tests against real servers use
//! it too.

// Each test binary uses a part of this.
#![allow(dead_code)]

use crate::support::{Repo, numbered_lines};
use std::time::{Duration, Instant};

pub const TASK: &str = "tides";
pub const TASK_REF: &str = "refs/continuity/tasks/tides";
pub const NOTES_REF: &str = "refs/notes/continuity";
/// How long a stalled server stays silent, in seconds.
pub const STALL: u64 = 60;

pub fn start_task(repo: &Repo) {
    repo.ok(&[
        "init",
        "--task",
        TASK,
        "Accept comma decimals",
        "--next",
        "Handle a minus sign",
    ]);
}

/// A new branch with an unpushed commit, and staged, unstaged and untracked edits of every kind.
pub fn leave_work(repo: &Repo) {
    repo.git(&["switch", "-q", "-c", "feature/commas"]);
    repo.write("src/parse.rs", "committed\n")
        .write("src/old.rs", "to be deleted\n")
        .commit("Begin the parser");
    repo.write("src/tide.rs", &format!("staged\n{}", numbered_lines(20)))
        .git(&["add", "src/tide.rs"]);
    repo.write(
        "src/tide.rs",
        &format!("staged\n{}unstaged\n", numbered_lines(20)),
    );
    repo.write_script("src/tools/run.sh", "#!/bin/sh\n")
        .sh("rm src/old.rs; ln -s tide.rs src/link");
}

/// Starts the task, and hands [`leave_work`] off.
pub fn hand_off_work(sender: &Repo) {
    start_task(sender);
    leave_work(sender);
    sender.ok(&["check", "--", "true"]);
    let before = sender.work();
    sender.ok(&["handoff"]);
    assert_eq!(
        sender.work(),
        before,
        "the handoff changed the sender's work"
    );
}

#[track_caller]
pub fn pick_up_exactly(receiver: &Repo, sender: &Repo) {
    receiver.ok(&["pickup", TASK]);
    assert_eq!(receiver.work(), sender.work());
}

/// The work goes over, is taken further there, and comes back.
pub fn round_trip(sender: &Repo, receiver: &Repo) {
    hand_off_work(sender);
    pick_up_exactly(receiver, sender);
    assert_eq!(receiver.json(&["status"])["checks"][0]["state"], "verified");
    hand_back(receiver, sender);
}

/// `receiver` commits a part of the work, edits more, and returns it.
pub fn hand_back(receiver: &Repo, sender: &Repo) {
    receiver.git(&["commit", "-q", "-m", "Commit what was staged"]);
    receiver.write("src/parse.rs", "taken further\n").ok(&[
        "handoff",
        "--next",
        "Review the parser",
    ]);
    pick_up_exactly(sender, receiver);
    assert_eq!(sender.json(&["status"])["next_action"], "Review the parser");
    sender.fsck();
    receiver.fsck();
}

/// The task's checkpoint as plain git reads it; empty if there is none.
pub fn stored_checkpoint(repo: &Repo) -> String {
    repo.try_git(&["show", &format!("{TASK_REF}:checkpoint.json")])
        .stdout
}

/// Asserts that `status` shows something as still to be sent, and why.
#[track_caller]
pub fn assert_kept_for_later(repo: &Repo) {
    let status = repo.json(&["status"]);
    assert!(
        status["sharing"] == "unsent" && status["problem"].is_string(),
        "{status}"
    );
}

/// Runs something that must not wait out a [`STALL`]. The margin is for a busy machine.
#[track_caller]
pub fn promptly<T>(action: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = action();
    assert!(
        start.elapsed() < Duration::from_secs(STALL / 3),
        "it took {:?}",
        start.elapsed()
    );
    result
}

pub fn git_version(repo: &Repo) -> (u32, u32) {
    let line = repo.git(&["version"]);
    let mut numbers = line.split([' ', '.']).filter_map(|word| word.parse().ok());
    (numbers.next().unwrap(), numbers.next().unwrap())
}

/// Whether git has reftables. If not, this says that the test is skipped.
pub fn has_reftable() -> bool {
    let has = git_version(&crate::support::World::empty().at("")) >= (2, 45);
    if !has {
        eprintln!("skipped: this git has no reftable");
    }
    has
}
