//! What waits outside git's own store is never taken for nothing.

use crate::support::{Output, Repo, World};
use crate::{TASK, run_unprivileged, sender};

/// Captures a note while the git directory is read-only.
fn capture_in_sandbox(repo: &Repo, note: &str) -> Output {
    repo.sh("chmod -R a-w .git");
    let output = run_unprivileged(repo, &["capture", "--note", note]);
    repo.sh("chmod -R u+w .git");
    output
}

#[test]
#[ignore = "needs setpriv"]
fn a_sandboxed_capture_is_taken_in_after_the_folder_has_moved() {
    let world = World::new();
    capture_in_sandbox(&sender(&world), "From the sandbox")
        .exits(0)
        .says("outbox");
    world.at("").sh("mv ana moved");
    let moved = world.at("moved");
    moved.ok(&["status"]).says("From the sandbox");
    moved.ok(&["sync"]);
    let checkpoint = format!("{TASK}:checkpoint.json");
    let sent = world.remote().git(&["show", &checkpoint]);
    assert!(sent.contains("From the sandbox"), "{sent}");
}

#[test]
#[ignore = "needs setpriv"]
fn an_outbox_that_came_from_another_clone_is_not_taken_in() {
    let world = World::new();
    let ana = sender(&world);
    ana.ok(&["sync"]);
    let ben = world.clone("ben");
    ben.ok(&["pickup"]);
    capture_in_sandbox(&ana, "From the sandbox").exits(0);
    ben.sh("cp -R ../ana/.continuity .; git add -f .continuity; git commit -qm Outbox");
    ben.ok(&["capture", "--note", "My own"]);
    ben.ok(&["show"]).never_says("From the sandbox");
}

#[test]
#[ignore = "needs setpriv"]
fn a_damaged_outbox_is_named_and_not_written_over() {
    let world = World::new();
    let ana = sender(&world);
    capture_in_sandbox(&ana, "From the sandbox").exits(0);
    ana.sh("find .continuity/outbox -name '*.json' -exec truncate -s -5 {} +");
    ana.run(&["status"]).says("outbox");
    capture_in_sandbox(&ana, "Another");
    ana.run(&["capture", "--note", "Outside"]);
    assert_ne!(ana.sh("grep -rl 'From the sandbox' . || true"), "");
}

#[test]
fn a_damaged_checkout_journal_is_named_and_the_files_it_moved_aside_are_kept() {
    let world = World::new();
    let ana = sender(&world);
    let moved_aside = ".git-continuity-staging/0.old";
    ana.write(moved_aside, "the only copy\n")
        .write(".git/continuity/checkout.json", "{\"steps\": [{\"pa");
    let output = ana.run(&["capture", "--note", "Later"]);
    assert!(ana.has(moved_aside), "{}", output.both());
    output.says("checkout.json");
}
