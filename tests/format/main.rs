//! What version 1 wrote opens, whole, in every later version. The fixture must never be made again.

#[path = "../support/mod.rs"]
mod support;

use support::World;

const TASKS: &str = include_str!("version-1/tasks");
const CHART_STATUS: &str = include_str!("version-1/chart.status");

fn unpacked() -> World {
    let world = World::empty();
    let archive = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/format/version-1/repository.tar.gz"
    );
    world
        .at("")
        .sh(&format!("tar --no-same-owner -xzf '{archive}'"));
    world
}

#[test]
fn every_checkpoint_and_event_reads_as_it_was_written() {
    let world = unpacked();
    let clone = world.at("sender");
    // A second copy, which no command of ours has migrated.
    let untouched = unpacked();
    let as_written = untouched.at("sender");
    assert_eq!(TASKS.lines().count(), 4);
    for (task, id) in TASKS.lines().map(|line| line.split_once(' ').unwrap()) {
        assert_eq!(
            clone.json(&["validate", "--task", task])["checkpoint_id"],
            id
        );
        let log = clone.json(&["log", "--task", task]);
        let commits = as_written.git(&[
            "rev-list",
            "--count",
            &format!("refs/continuity/tasks/{task}"),
        ]);
        assert_eq!(log.as_array().unwrap().len().to_string(), commits);
        for entry in log.as_array().unwrap() {
            let commit = entry["commit"].as_str().unwrap();
            let stored = as_written.git(&["show", &format!("{commit}:checkpoint.json")]);
            assert_eq!(
                clone
                    .ok(&["show", "--json", "--task", task, commit])
                    .stdout
                    .trim_end(),
                stored
            );
            let noted = as_written
                .try_git(&["notes", "--ref=continuity", "show", commit])
                .stdout
                .lines()
                .count();
            assert!(entry["events"].as_array().unwrap().len() >= noted);
        }
    }
}

#[test]
fn its_waiting_handoff_is_picked_up_exactly() {
    let world = unpacked();
    world.at("").git(&["clone", "-q", "origin.git", "fresh"]);
    let clone = world.at("fresh");
    clone
        .ok(&["pickup"])
        .says("context full")
        .says("verified: true passed")
        .says("\"Go left\" or \"Go right\"");
    assert_eq!(clone.git(&["status", "--porcelain"]) + "\n", CHART_STATUS);
    assert!(clone.has(".git/MERGE_HEAD"));
    clone.ok(&["capture", "--next", "Go on"]);
    clone.ok(&["claim", "i2", "--force"]);
    clone.ok(&["sync"]);
    clone.fsck();
}

#[test]
fn what_stayed_in_the_clone_is_still_there_and_still_private() {
    let world = unpacked();
    let clone = world.at("sender");
    let status = clone.json(&["status"]);
    assert_eq!(
        (&status["task"], &status["sharing"]),
        (&"quiet".into(), &"private".into())
    );
    clone.ok(&["log"]).says("handoff event");
    clone.sh("rm local-only");
    clone.ok(&["pickup"]);
    assert_eq!(clone.read("local-only"), "local\n");
    clone.ok(&["restore", "autosave"]);
    assert_eq!(clone.read("local-only"), "autosaved\n");
    clone.ok(&["sync"]);
    assert!(!world.at("origin.git").refs().contains("quiet"));
}

#[test]
fn its_package_is_imported_with_its_edits() {
    let world = unpacked();
    world.at("").git(&["clone", "-q", "origin.git", "fresh"]);
    let clone = world.at("fresh");
    clone.ok(&["import", "../package"]);
    clone.ok(&["pickup", "packed"]).says("Carried as files");
    assert!(clone.read("tide.sh").contains("tr , ."));
}
