//! The state in which each writing command has the most to do.

use crate::support::Repo;
use crate::trip::*;

/// Prepares the first clone, with the help of the second, and returns the command to run in the
/// first.
pub type Scenario = fn(&Repo, &Repo) -> Vec<String>;

pub const ALL: [Scenario; 10] = [
    init, capture, check, handoff, pickup, sync, close, restore, gc, purge,
];

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}

pub fn init(ana: &Repo, _: &Repo) -> Vec<String> {
    ana.write_script(".git/hooks/pre-push", "#!/bin/sh\n");
    words(&["init", "--task", TASK, "Accept comma decimals"])
}

pub fn capture(ana: &Repo, _: &Repo) -> Vec<String> {
    start_task(ana);
    words(&["capture", "--decision", "Keep the signature"])
}

pub fn check(ana: &Repo, _: &Repo) -> Vec<String> {
    start_task(ana);
    leave_work(ana);
    words(&["check", "--", "true"])
}

pub fn handoff(ana: &Repo, _: &Repo) -> Vec<String> {
    start_task(ana);
    leave_work(ana);
    // Large enough, and random enough, for a limit on space to fall in the middle of it.
    let mut random = fastrand::Rng::with_seed(1);
    ana.write(
        "src/table.bin",
        &std::iter::repeat_with(|| random.u8(128..))
            .take(40_000)
            .collect::<Vec<_>>(),
    );
    words(&["handoff"])
}

/// Its save is a pack of our own, beside earlier ones.
#[cfg(feature = "crash-points")]
pub fn local_handoff(ana: &Repo, _: &Repo) -> Vec<String> {
    start_task(ana);
    for turn in 0..2 {
        ana.write("data.txt", &format!("turn {turn}"))
            .ok(&["handoff", "--local"]);
    }
    leave_work(ana);
    words(&["handoff", "--local"])
}

/// It switches branch and stages edits, beside an edit of the receiver's own.
pub fn pickup(ana: &Repo, ben: &Repo) -> Vec<String> {
    let handoff = handoff(ben, ana);
    ben.ok(&[&handoff[0]]);
    ana.write("README.md", "the receiver's own edit\n");
    words(&["pickup"])
}

/// It merges, and sends the result.
pub fn sync(ana: &Repo, ben: &Repo) -> Vec<String> {
    hand_off_work(ana);
    ben.ok(&["pickup"]);
    ana.ok(&["capture", "--note", "meanwhile"]);
    words(&["sync"])
}

pub fn close(ana: &Repo, _: &Repo) -> Vec<String> {
    hand_off_work(ana);
    words(&["close", "--abandon"])
}

/// It replaces files, and saves them first.
pub fn restore(ana: &Repo, _: &Repo) -> Vec<String> {
    start_task(ana);
    leave_work(ana);
    let snapshot = ana.json(&["handoff", "--local"])["snapshot"]
        .as_str()
        .unwrap()
        .to_owned();
    ana.write("src/tide.rs", "a wrong turn\n")
        .write("src/detour.rs", "another\n");
    words(&["restore", &snapshot])
}

pub fn gc(ana: &Repo, ben: &Repo) -> Vec<String> {
    hand_off_work(ana);
    ben.ok(&["pickup"]);
    words(&["gc", "--older-than", "0"])
}

pub fn purge(ana: &Repo, _: &Repo) -> Vec<String> {
    hand_off_work(ana);
    words(&["purge", TASK, "--yes"])
}
