//! Ordinary git as the transport.

use crate::support::World;
use crate::{each, receiver, sender};

#[test]
fn push_sends_and_pull_announces() {
    let world = World::new();
    let one = world.clone("one");
    let other = world.clone("other");
    other.ok(&["init"]);
    one.ok(&["init", "Tides"]);
    one.write("new.txt", "work").commit("Work");
    one.write("new.txt", "uncommitted edit")
        .git(&["push", "-q"]);
    assert!(
        world.remote().refs().contains("tasks/tides")
            && !world.remote().all_objects().contains("uncommitted edit")
    );
    other.git(&["fetch", "-q"]);
    assert_eq!(
        other.json(&["status"])["objective"],
        "Tides",
        "a bare fetch is enough"
    );
    assert_eq!(
        other.git(&["branch", "-a"]).matches("continuity").count(),
        0
    );
    one.ok(&["handoff", "--no-push"]);
    assert!(!world.remote().refs().contains("snapshots"));
    one.git(&["push", "-q"]);
    let pull = other
        .try_git(&["pull", "-q"])
        .exits(0)
        .says("git continuity pickup tides");
    assert_eq!(pull.stderr.lines().count(), 1);
    other
        .try_git(&["switch", "-qc", "elsewhere"])
        .says("git continuity pickup");
    other
        .try_git(&["checkout", "-q", "--", "README.md"])
        .never_says("continuity");
    other.ok(&["pickup"]);
    other
        .try_git(&["switch", "-q", "main"])
        .never_says("continuity");
}

#[test]
fn push_edits_carries_uncommitted_work_with_every_push() {
    let world = World::new();
    let clone = sender(&world);
    clone.git(&["config", "continuity.pushEdits", "true"]);
    clone
        .write("new.txt", "work")
        .git(&["push", "-q", "origin", "feature"]);
    assert_eq!(receiver(&world, "other").read("new.txt"), "work");
}

#[test]
fn a_dry_run_publishes_nothing() {
    let world = World::new();
    let clone = sender(&world);
    clone.write("new.txt", "work").ok(&["handoff", "--no-push"]);
    clone.git(&["config", "alias.try", "push -n"]);
    for push in [
        "push --dry-run",
        "push -qn",
        "push --dry",
        "-c push.default=current push -v -n",
        "try",
    ] {
        clone.sh(&format!("git {push} origin feature"));
        assert!(!world.remote().refs().contains("continuity"), "{push}");
    }
    clone.git(&["push", "-q", "--no-follow-tags", "origin", "feature"]);
    assert!(world.remote().refs().contains("snapshots"));
}

#[test]
fn with_nothing_to_send_the_hook_opens_no_connection() {
    let world = World::new();
    let clone = sender(&world);
    clone.ok(&["sync"]);
    clone.ok(&["init", "--private", "Private matter"]);
    for _ in 0..3 {
        let push = clone
            .with_env("GIT_TRACE", "1")
            .try_git(&["push", "-q", "origin", "feature"])
            .exits(0);
        assert_eq!(push.stderr.matches("built-in: git receive-pack").count(), 1);
    }
    assert!(!world.remote().all_objects().contains("Private matter"));
    clone.ok(&["capture", "--task", "tides", "--note", "news"]);
    clone
        .try_git(&["push", "-q", "origin", "feature"])
        .says("sent tides");
    clone
        .ok(&["sync", "--task", "private-matter"])
        .says("shared now");
    assert!(world.remote().all_objects().contains("Private matter"));
}

#[test]
fn data_goes_to_the_chosen_remote_and_no_other() {
    let world = World::new();
    let clone = world.clone("clone");
    clone.sh("git remote add private ../private.git");
    clone.ok(&["init", "--remote", "private", "Tides"]);
    clone.write("new.txt", "work").run(&["handoff"]).exits(3);
    clone
        .try_git(&["push", "origin", "main"])
        .exits(0)
        .says("kept for later");
    clone.ok(&["uninstall"]);
    clone.run(&["handoff"]).exits(3);
    clone.git(&["remote", "remove", "private"]);
    clone
        .run(&["handoff"])
        .exits(3)
        .says("no remote called private");
    assert!(!world.remote().refs().contains("continuity"));
}

#[test]
fn what_the_remote_lost_is_sent_again() {
    for resend in [
        "git continuity sync",
        "git fetch -q --prune; git push -q origin main",
        "git fetch -q --prune; git continuity handoff",
    ] {
        let world = World::new();
        let clone = sender(&world);
        clone.write("new.txt", "work").ok(&["handoff"]);
        clone.sh("sleep 0.1; git push -q origin main");
        let refs = world.remote().refs();
        world.remote().sh(
            "git for-each-ref --format='delete %(refname)' refs/continuity refs/notes \
             | git update-ref --stdin",
        );
        clone.sh(resend);
        assert_eq!(world.remote().refs(), refs, "{resend}");
    }
}

#[test]
fn linked_worktrees_have_tasks_of_their_own() {
    let world = World::new();
    let clone = sender(&world);
    clone.git(&["worktree", "add", "-q", "nested", "-b", "second"]);
    let linked = clone.inside("nested");
    linked.ok(&["init", "Second task"]);
    std::thread::scope(|scope| {
        for worktree in [&clone, &linked] {
            scope.spawn(|| {
                worktree
                    .write("new.txt", "work")
                    .ok(&["handoff", "--no-push"])
            });
        }
    });
    linked
        .try_git(&["push", "-q", "origin", "second"])
        .says("sent second-task, tides");
    assert_eq!(
        (
            clone.json(&["status"])["task"].clone(),
            linked.json(&["status"])["task"].clone()
        ),
        ("tides".into(), "second-task".into())
    );
    assert_eq!(each(&clone.json(&["list"]), "task").len(), 2);
}

#[test]
fn a_server_that_declines_any_push_with_notes_still_gets_the_handoff() {
    let world = World::new();
    world.remote().write_script(
        "hooks/pre-receive",
        "#!/bin/sh\necho push >> ../pushes\n! grep -q refs/notes\n",
    );
    let clone = sender(&world);
    clone
        .write("new.txt", "first")
        .ok(&["handoff"])
        .says("does not take sync events");
    clone.write("new.txt", "second").ok(&["handoff"]);
    assert_eq!(
        clone.read("../pushes").lines().count(),
        5,
        "the first tries them together and then each of three parts, and the second knows"
    );
    assert_eq!(receiver(&world, "other").read("new.txt"), "second");
}
