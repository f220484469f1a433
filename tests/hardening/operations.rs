//! A merge, cherry-pick or revert that stopped at a conflict resumes in the other clone. A rebase
//! does not.

use crate::support::{Repo, World};
use crate::trip::*;

/// Two clones. In the first, `side` and the last two commits of `work` each rewrite the README, all
/// unpushed.
fn clones_with_clashing_commits(world: &World, options: &[&str]) -> [Repo; 2] {
    let [ana, ben] = ["ana", "ben"].map(|name| world.clone_with(name, options));
    start_task(&ana);
    ana.git(&["switch", "-q", "-c", "side"]);
    ana.write("README.md", "side\n")
        .write("side.txt", "merges cleanly\n")
        .commit("Side");
    ana.git(&["switch", "-q", "-c", "work", "main"]);
    ana.write("README.md", "first\n").commit("First");
    ana.write("README.md", "second\n").commit("Second");
    [ana, ben]
}

fn resumes_and_comes_back(operation: &str, commit: &str, marker: &str, options: &[&str]) {
    let world = World::new();
    let [ana, ben] = clones_with_clashing_commits(&world, options);
    ana.try_git(&[operation, commit]).exits(1).says("CONFLICT");
    let before = ana.work();
    ana.ok(&["handoff"]);
    assert_eq!(ana.work(), before);

    ben.ok(&["pickup"])
        .says(&format!("git {operation} --continue"));
    assert_eq!(ben.work(), before);
    assert_eq!(
        ben.git(&["rev-parse", marker]),
        ana.git(&["rev-parse", commit])
    );
    assert_eq!(ben.read(".git/MERGE_MSG"), ana.read(".git/MERGE_MSG"));
    ben.write("README.md", "resolved\n")
        .git(&["add", "README.md"]);
    ben.git(&[operation, "--continue"]);
    assert_eq!(
        ben.git(&["log", "-1", "--format=%P"]).split(' ').count(),
        if operation == "merge" { 2 } else { 1 }
    );
    ben.ok(&["handoff"]);

    pick_up_exactly(&ana, &ben);
    ana.try_git(&["rev-parse", "-q", "--verify", marker])
        .exits(1);
    assert_eq!(ana.read("README.md"), "resolved\n");
    ana.fsck();
    ben.fsck();
}

#[test]
fn merge() {
    resumes_and_comes_back("merge", "side", "MERGE_HEAD", &[]);
}

#[test]
fn cherry_pick() {
    resumes_and_comes_back("cherry-pick", "side", "CHERRY_PICK_HEAD", &[]);
}

#[test]
fn revert() {
    resumes_and_comes_back("revert", "HEAD~", "REVERT_HEAD", &[]);
}

#[test]
fn merge_and_cherry_pick_on_a_reftable() {
    if has_reftable() {
        resumes_and_comes_back("merge", "side", "MERGE_HEAD", &["--ref-format=reftable"]);
        resumes_and_comes_back(
            "cherry-pick",
            "side",
            "CHERRY_PICK_HEAD",
            &["--ref-format=reftable"],
        );
    }
}

#[test]
fn a_merge_that_was_picked_up_can_be_aborted() {
    let world = World::new();
    let [ana, ben] = clones_with_clashing_commits(&world, &[]);
    let before = ana.work();
    ana.try_git(&["merge", "side"]).exits(1);
    ana.ok(&["handoff"]);
    ben.ok(&["pickup"]);
    ben.git(&["merge", "--abort"]);
    assert_eq!(ben.work(), before);
}

#[test]
fn a_merge_comes_back_resolved_but_not_yet_committed() {
    let world = World::new();
    let [ana, ben] = clones_with_clashing_commits(&world, &[]);
    ana.try_git(&["merge", "side"]).exits(1);
    ana.ok(&["handoff"]);
    ben.ok(&["pickup"]);
    ben.write("README.md", "resolved\n")
        .git(&["add", "README.md"]);
    ben.ok(&["handoff"]);
    pick_up_exactly(&ana, &ben);
    ana.git(&["merge", "--continue"]);
    assert_eq!(
        ana.git(&["rev-parse", "HEAD^2"]),
        ana.git(&["rev-parse", "side"])
    );
}

#[test]
fn in_a_rebase_the_files_travel_and_both_sides_are_told_that_the_rebase_does_not() {
    for backend in ["--merge", "--apply"] {
        let world = World::new();
        let [ana, ben] = clones_with_clashing_commits(&world, &[]);
        ana.try_git(&["rebase", backend, "side"]).exits(1);
        let before = ana.work();
        ana.ok(&["handoff"]).says("Not carried: the rebase");
        assert_eq!(ana.work(), before);
        ben.ok(&["pickup"]).says("Not carried: the rebase");
        assert_eq!(ben.read("README.md"), ana.read("README.md"));
        assert!(ben.has("side.txt") && !ben.git(&["status"]).contains("rebas"));
        ana.git(&["rebase", "--abort"]);
    }
}

#[test]
fn the_receivers_own_operation_is_left_alone() {
    for operation in ["merge", "rebase"] {
        let world = World::new();
        let [ana, ben] = clones_with_clashing_commits(&world, &[]);
        ana.ok(&["sync"]);
        ben.ok(&["pickup"]);
        ben.write("other.txt", "unrelated\n").ok(&["handoff"]);
        ana.try_git(&[operation, "side"]).exits(1);
        let before = ana.work();
        ana.run(&["pickup"]).exits(1).says("under way here");
        assert_eq!(ana.work(), before);
        ana.git(&[operation, "--abort"]);
    }
}
