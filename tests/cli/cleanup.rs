//! `purge` and `gc`.

use crate::support::World;
use crate::{receiver, sender};

#[test]
fn purge_leaves_a_tombstone_that_a_stale_clone_respects() {
    for stale_command in [
        "git continuity sync",
        "git continuity handoff || true",
        "git push -q origin main",
        "git fetch -q --prune; git push -q origin main",
    ] {
        let world = World::new();
        let clone = sender(&world);
        clone.ok(&["capture", "--note", "the leaked words"]);
        clone.write("new.txt", "the leaked words").ok(&["handoff"]);
        let stale = receiver(&world, "stale");
        stale.ok(&["capture", "--note", "unsent"]);
        stale.write("more.txt", "x").ok(&["handoff", "--no-push"]);
        clone.run(&["purge", "tides"]).exits(1).says("--yes");
        clone
            .ok(&["purge", "tides", "--yes"])
            .says("Rotate the secret");
        stale.sh(stale_command);
        for repo in [&clone, &world.remote()] {
            repo.git(&["gc", "-q", "--prune=now"]);
            assert!(
                !repo.all_objects().contains("the leaked words")
                    && !repo.refs().contains("snapshots"),
                "{stale_command}"
            );
            assert_eq!(
                repo.git(&["rev-list", "--count", "refs/continuity/tasks/tides"]),
                "1"
            );
        }
        stale.run(&["show", "tides"]).never_says("the leaked words");
        clone.git(&["fetch", "-q"]);
        let refs = || {
            let own = clone.git(&["for-each-ref", "refs/continuity", "refs/notes"]);
            (own, world.remote().refs())
        };
        let before = refs();
        clone.ok(&["purge", "tides", "--yes"]);
        assert_eq!(refs(), before);
    }
}

#[test]
fn a_purged_name_can_be_used_again() {
    let world = World::new();
    let clone = sender(&world);
    clone.ok(&["sync"]);
    let stale = receiver(&world, "stale");
    clone.ok(&["purge", "tides", "--yes"]);
    clone.ok(&["init", "--task", "tides", "A fresh start"]);
    clone.ok(&["sync"]);
    stale.ok(&["sync"]).says("was purged");
    assert_eq!(stale.json(&["show", "tides"])["objective"], "A fresh start");
}

#[test]
fn a_purge_that_was_offline_is_finished_by_the_next() {
    let world = World::new();
    let clone = sender(&world);
    clone.write("new.txt", "work").ok(&["handoff"]);
    world.at("").sh("mv remote.git away.git");
    clone
        .run(&["purge", "tides", "--yes"])
        .exits(3)
        .says("not yet on origin");
    world.at("").sh("mv away.git remote.git");
    clone.run(&["sync"]).exits(3).says("purge tides");
    clone.ok(&["purge", "tides", "--yes"]);
    assert!(!world.remote().refs().contains("snapshots"));
}

#[test]
fn purging_a_private_task_sends_not_even_its_name() {
    let world = World::new();
    let clone = world.clone("clone");
    clone.ok(&["init", "--private", "Quiet matter"]);
    clone
        .write("new.txt", "the leaked words")
        .ok(&["handoff", "--local"]);
    clone
        .ok(&["purge", "quiet-matter", "--yes"])
        .says("never been sent");
    clone.sh("git continuity sync; git gc -q --prune=now");
    assert!(
        !world.remote().refs().contains("continuity")
            && !clone.all_objects().contains("the leaked words")
    );
}

#[test]
fn gc_drops_what_is_spent_and_never_what_waits() {
    let world = World::new();
    let clone = sender(&world);
    let snapshots = || world.remote().refs().matches("snapshots/").count();
    clone.write("new.txt", "first").ok(&["handoff"]);
    clone.write("new.txt", "second").ok(&["handoff"]);
    clone.ok(&["gc"]).says("Dropped 0 snapshots");
    clone
        .ok(&["gc", "--older-than", "0", "--dry-run"])
        .says("Would drop 1 snapshot");
    assert_eq!(snapshots(), 2);
    clone.ok(&["gc", "--older-than", "0"]);
    assert_eq!(snapshots(), 1);
    let other = receiver(&world, "other");
    assert_eq!(other.read("new.txt"), "second");
    clone.ok(&["gc", "--older-than", "0"]);
    other.ok(&["sync"]);
    assert_eq!(snapshots(), 0, "another clone does not send it back");
    world
        .clone("third")
        .ok(&["pickup"])
        .says("No handoff of tides waits");
}

#[test]
fn gc_keeps_what_a_waiting_handoff_could_not_carry() {
    let world = World::new();
    let clone = sender(&world);
    clone.write("new.txt", "first").ok(&["handoff"]);
    clone
        .write("new.txt", &crate::support::made_up_token(1))
        .run(&["handoff"])
        .exits(3);
    clone
        .ok(&["gc", "--older-than", "0"])
        .says("Dropped 0 snapshots");
    clone.ok(&["handoff", "--local"]);
    clone.ok(&["gc", "--older-than", "0"]).says("0 local saves");
    clone.ok(&["close", "--abandon"]);
    clone
        .ok(&["gc", "--older-than", "0"])
        .says("2 snapshots and 1 local save");
}
