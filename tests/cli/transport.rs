//! Ordinary git as the transport.

use crate::support::World;
use crate::{each, receiver, sender};

#[test]
fn push_sends_and_pull_announces() {
    let world = World::new();
    let (one, other) = (world.clone("one"), world.clone("other"));
    other.ok(&["init"]);
    one.ok(&["init", "Tides"]);
    one.write("new.txt", "work").commit("Work");
    one.write("new.txt", "uncommitted edit").git(&["push", "-q"]);
    assert!(
        world.remote().refs().contains("tasks/tides") && !world.remote().all_objects().contains("uncommitted edit")
    );
    other.git(&["fetch", "-q"]);
    assert_eq!(other.json(&["status"])["objective"], "Tides", "a bare fetch is enough");
    assert_eq!(other.git(&["branch", "-a"]).matches("continuity").count(), 0);
    one.ok(&["handoff", "--no-push"]);
    assert!(!world.remote().refs().contains("snapshots"));
    one.git(&["push", "-q"]);
    let pull = other.try_git(&["pull", "-q"]).exits(0).says("git continuity pickup tides");
    assert_eq!(pull.stderr.lines().count(), 1);
    other.try_git(&["switch", "-qc", "elsewhere"]).says("git continuity pickup");
    other.try_git(&["checkout", "-q", "--", "README.md"]).never_says("continuity");
    other.ok(&["pickup"]);
    other.try_git(&["switch", "-q", "main"]).never_says("continuity");
}

#[test]
fn push_edits_carries_uncommitted_work_with_every_push() {
    let world = World::new();
    let clone = sender(&world);
    clone.git(&["config", "continuity.pushEdits", "true"]);
    clone.write("new.txt", "work").git(&["push", "-q", "origin", "feature"]);
    assert_eq!(receiver(&world, "other").read("new.txt"), "work");
}

#[test]
fn a_dry_run_publishes_nothing() {
    let world = World::new();
    let clone = sender(&world);
    clone.write("new.txt", "work").ok(&["handoff", "--no-push"]);
    clone.git(&["config", "alias.try", "push -n"]);
    for push in ["push --dry-run", "push -qn", "push --dry", "-c push.default=current push -v -n", "try"] {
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
        let push = clone.with_env("GIT_TRACE", "1").try_git(&["push", "-q", "origin", "feature"]).exits(0);
        assert_eq!(push.stderr.matches("built-in: git receive-pack").count(), 1);
    }
    assert!(!world.remote().all_objects().contains("Private matter"));
    clone.ok(&["capture", "--task", "tides", "--note", "news"]);
    clone.try_git(&["push", "-q", "origin", "feature"]).says("sent tides");
    clone.ok(&["sync", "--task", "private-matter"]).says("shared now");
    assert!(world.remote().all_objects().contains("Private matter"));
}

#[test]
fn data_goes_to_the_chosen_remote_and_no_other() {
    let world = World::new();
    let clone = world.clone("clone");
    clone.sh("git remote add private ../private.git");
    clone.ok(&["init", "--remote", "private", "Tides"]);
    clone.write("new.txt", "work").run(&["handoff"]).exits(3);
    clone.try_git(&["push", "origin", "main"]).exits(0).says("kept for later");
    clone.ok(&["uninstall"]);
    clone.run(&["handoff"]).exits(3);
    clone.git(&["remote", "remove", "private"]);
    clone.run(&["handoff"]).exits(3).says("no remote called private");
    assert!(!world.remote().refs().contains("continuity"));
}

#[test]
fn what_the_remote_lost_is_sent_again() {
    for resend in ["git continuity sync", "git fetch -q --prune; git push -q origin main"] {
        let world = World::new();
        let clone = sender(&world);
        clone.write("new.txt", "work").ok(&["handoff"]);
        clone.sh("sleep 0.1; git push -q origin main");
        let refs = world.remote().refs();
        world
            .remote()
            .sh("git for-each-ref --format='delete %(refname)' refs/continuity refs/notes | git update-ref --stdin");
        clone.sh(resend);
        assert_eq!(world.remote().refs(), refs, "{resend}");
    }
}

#[test]
fn existing_hooks_keep_working_and_uninstall_restores_them() {
    let world = World::new();
    let clone = world.clone("clone");
    clone.write_script(".git/hooks/helper.sh", "verdict() { test ! -f reject; }\n");
    let hook =
        "#!/bin/sh\n. \"$(dirname \"$0\")/helper.sh\"\n{ echo \"$(basename \"$0\") $1\"; cat; } > ../seen\nverdict\n";
    clone.write_script(".git/hooks/pre-push", hook);
    let listing = || clone.sh("cat .git/config; ls .git | grep hooks; cd .git/hooks; stat -c '%n %a' *; cat *");
    let before = listing();
    clone.ok(&["init", "Tides"]).says("your own pre-push still runs first");
    clone.write("reject", "").try_git(&["push", "origin", "main:other"]).exits(1);
    assert!(clone.read("../seen").starts_with("pre-push origin\nrefs/heads/main "));
    clone.sh("rm reject; git push -q origin main:other");
    assert!(world.remote().refs().contains("tasks/tides"));
    clone.ok(&["uninstall"]);
    assert_eq!(listing(), before);
    assert_eq!(clone.json(&["status"])["objective"], "Tides");
}

#[test]
fn hooks_do_not_fail_git_when_the_binary_is_gone_or_broken() {
    let world = World::new();
    let clone = world.clone("clone");
    clone.sh("mkdir ../bin; cp \"$(command -v git-continuity)\" ../bin; ../bin/git-continuity init Tides");
    let bare = clone.with_env("PATH", "/usr/bin:/bin");
    bare.try_git(&["push", "-q", "origin", "main"]).exits(0).says("sent tides");
    bare.sh("rm ../bin/git-continuity; git switch -qc one; git push -q origin one");
    bare.write_script("../bin/git-continuity", "#!/bin/sh\nexit 9\n").sh("git switch -qc two; git push -q origin two");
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
            scope.spawn(|| worktree.write("new.txt", "work").ok(&["handoff", "--no-push"]));
        }
    });
    linked.try_git(&["push", "-q", "origin", "second"]).says("sent second-task, tides");
    assert_eq!(
        (clone.json(&["status"])["task"].clone(), linked.json(&["status"])["task"].clone()),
        ("tides".into(), "second-task".into())
    );
    assert_eq!(each(&clone.json(&["list"]), "task").len(), 2);
}

#[test]
fn a_server_that_declines_any_push_with_notes_still_gets_the_handoff() {
    let world = World::new();
    world.remote().write_script("hooks/pre-receive", "#!/bin/sh\necho push >> ../pushes\n! grep -q refs/notes\n");
    let clone = sender(&world);
    clone.write("new.txt", "first").ok(&["handoff"]).says("does not take sync events");
    clone.write("new.txt", "second").ok(&["handoff"]);
    assert_eq!(clone.read("../pushes").lines().count(), 3, "the second handoff knows, and takes one connection");
    assert_eq!(receiver(&world, "other").read("new.txt"), "second");
}

#[test]
fn many_refs_of_ours_are_packed_and_none_of_the_users() {
    let world = World::new();
    let clone = sender(&world);
    clone.write("new.txt", "edit").ok(&["handoff"]);
    let copies = "for n in $(seq 250); do echo create refs/continuity/tasks/copy-$n refs/continuity/tasks/tides; done";
    world.remote().sh(&format!("{copies} | git update-ref --stdin"));
    let other = world.clone("other");
    other.git(&["tag", "mine"]);
    other.ok(&["pickup", "tides"]);
    assert!(other.has(".git/refs/tags/mine") && other.has(".git/refs/heads/feature"));
    let can_pack_some = other.try_git(&["pack-refs", "-h"]).both().contains("include");
    assert_eq!(other.has(".git/refs/continuity-remote/tasks/copy-1"), !can_pack_some);
    assert_eq!(other.json(&["list"]).as_array().unwrap().len(), 251);
    other.write("new.txt", "back").ok(&["handoff"]);
    clone.ok(&["pickup"]);
    assert_eq!(clone.read("new.txt"), "back");
    other.fsck();
}
