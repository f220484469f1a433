//! Sparse, shallow and partial clones, as sender and as receiver. What a clone lacks is not
//! something it deleted.

use crate::support::{Repo, World};
use crate::trip::*;

const SHALLOW: &[&str] = &["--depth=1"];
const BLOBLESS: &[&str] = &["--filter=blob:none"];
const TREELESS: &[&str] = &["--filter=tree:0"];

/// A remote that serves partial clones, with some history and folders beside `src`.
fn world() -> World {
    let world = World::new();
    world
        .remote()
        .git(&["config", "uploadpack.allowFilter", "true"]);
    world
        .at("seed")
        .write("docs/guide.md", "guide\n")
        .write("docs/faq.md", "faq\n")
        .write("art/logo.svg", "logo\n");
    advance_main(&world, "first");
    advance_main(&world, "second");
    world
}

fn advance_main(world: &World, news: &str) {
    world.at("seed").write("docs/news.md", news).commit(news);
    world
        .at("seed")
        .git(&["push", "-q", "../remote.git", "main"]);
}

fn sparse_clone(world: &World, name: &str, mode: &str) -> Repo {
    let clone = world.clone(name);
    clone.git(&["sparse-checkout", "set", mode, "src"]);
    clone
}

/// What is uncommitted, which is the same whatever files a clone has on disk.
fn changes(repo: &Repo) -> String {
    repo.sh("git rev-parse HEAD; git status --porcelain=v2 --untracked-files=all; git diff HEAD")
}

#[test]
fn sparse_clones_on_both_sides_stay_sparse() {
    for mode in ["--cone", "--sparse-index"] {
        let world = world();
        let [ana, ben] = ["ana", "ben"].map(|name| sparse_clone(&world, name, mode));
        round_trip(&ana, &ben);
        assert!(!ana.has("docs") && !ben.has("docs"));
        assert_eq!(
            ben.git(&["ls-files", "--sparse"]).contains("docs/\n"),
            mode == "--sparse-index"
        );
    }
}

#[test]
fn files_outside_the_senders_cone_are_not_taken_for_deleted() {
    for mode in ["--cone", "--sparse-index"] {
        let world = world();
        let ana = sparse_clone(&world, "ana", mode);
        let ben = world.clone("ben");
        hand_off_work(&ana);
        ben.ok(&["pickup"]);
        assert_eq!(changes(&ben), changes(&ana));
        assert_eq!(ben.read("docs/guide.md"), "guide\n");
        assert_eq!(ben.json(&["status"])["checks"][0]["state"], "verified");
    }
}

#[test]
fn edits_outside_the_receivers_cone_arrive_and_come_back() {
    for mode in ["--cone", "--sparse-index"] {
        let world = world();
        let ana = world.clone("ana");
        let ben = sparse_clone(&world, "ben", mode);
        start_task(&ana);
        ana.write("art/icon.svg", "committed\n")
            .commit("Add an icon");
        ana.write("docs/staged.md", "staged\n")
            .git(&["add", "docs"]);
        ana.write("docs/guide.md", "edited\n")
            .write("docs/new.md", "new\n")
            .sh("rm docs/news.md");
        ana.ok(&["handoff"]);
        ben.ok(&["pickup"]);
        assert_eq!(changes(&ben), changes(&ana), "{mode}");
        assert!(!ben.has("art") && !ben.has("docs/faq.md"), "{mode}");

        let sent = ana.work();
        ben.ok(&["handoff"]);
        ana.ok(&["pickup"]);
        assert_eq!(ana.work(), sent, "{mode}");
    }
}

fn round_trip_between(sender: &[&str], receiver: &[&str]) {
    let world = world();
    round_trip(
        &world.clone_with("ana", sender),
        &world.clone_with("ben", receiver),
    );
    world.remote().fsck();
}

#[test]
fn shallow_clones() {
    round_trip_between(SHALLOW, &[]);
    round_trip_between(SHALLOW, SHALLOW);
}

#[test]
fn clones_without_blobs() {
    round_trip_between(BLOBLESS, BLOBLESS);
}

#[test]
fn clones_without_trees() {
    round_trip_between(TREELESS, TREELESS);
}

#[test]
fn a_plain_fetch_is_enough_to_read_a_handoff() {
    for options in [SHALLOW, BLOBLESS, TREELESS] {
        let world = world();
        let ana = world.clone("ana");
        let ben = world.clone_with("ben", options);
        ben.ok(&["init"]);
        hand_off_work(&ana);
        ben.git(&["fetch", "-q"]);
        ben.try_git(&["checkout", "-q", "main"])
            .exits(0)
            .says("git continuity pickup tides");
        assert_eq!(
            ben.json(&["status", "--task", TASK])["next_action"],
            "Handle a minus sign",
            "{options:?}"
        );
        pick_up_exactly(&ben, &ana);
    }
}

#[test]
fn work_older_than_a_shallow_clone_reaches_is_restored() {
    let world = world();
    let ana = world.clone("ana");
    start_task(&ana);
    ana.write("README.md", "edited\n").ok(&["handoff"]);
    advance_main(&world, "third");
    advance_main(&world, "fourth");
    let ben = world.clone_with("ben", SHALLOW);
    ben.ok(&["pickup"]);
    assert_eq!(ben.git(&["status", "--porcelain"]), " M README.md");
    assert_eq!(ben.read("docs/news.md"), "fourth");
}

#[test]
fn a_fetch_that_cuts_a_tasks_history_loses_no_entry() {
    let world = world();
    let ana = world.clone("ana");
    let ben = world.clone_with("ben", SHALLOW);
    hand_off_work(&ana);
    ben.ok(&["pickup"]);
    for note in ["first of ana", "second of ana", "third of ana"] {
        ana.ok(&["capture", "--note", note]);
    }
    ana.ok(&["sync"]);
    ben.ok(&["capture", "--note", "unsent of ben"]);
    ben.git(&["fetch", "-q", "--depth=1"]);
    ben.ok(&["status"]).says("unsent of ben");
    ben.ok(&["sync"]);
    ana.ok(&["sync"]);
    ana.ok(&["status"])
        .says("unsent of ben")
        .says("first of ana")
        .says("third of ana");
    assert_eq!(stored_checkpoint(&ana), stored_checkpoint(&ben));
}

#[test]
fn a_partial_clone_can_read_and_write_its_task_offline_after_a_pickup() {
    let world = world();
    let ana = world.clone("ana");
    let ben = world.clone_with("ben", BLOBLESS);
    hand_off_work(&ana);
    ben.ok(&["pickup"]);
    world.at("").sh("mv remote.git away.git");
    ben.write("docs/guide.md", "edited offline\n")
        .ok(&["capture", "--note", "offline"]);
    ben.run(&["handoff"]).exits(3).says("Saved tides here");
    world.at("").sh("mv away.git remote.git");
    ben.ok(&["sync"]);
    pick_up_exactly(&ana, &ben);
}

#[test]
fn a_partial_clone_does_not_wait_for_ever_for_what_it_omits() {
    let world = world();
    let ana = world.clone("ana");
    let ben = world.clone_with("ben", BLOBLESS);
    ben.ok(&["init"]);
    hand_off_work(&ana);
    ben.git(&["fetch", "-q"]);
    ben.git(&[
        "config",
        "remote.origin.uploadpack",
        &format!("sleep {STALL} #"),
    ]);
    ben.git(&["config", "continuity.timeout", "1"]);
    promptly(|| ben.run(&["status", "--task", TASK]))
        .exits(1)
        .says("did not answer");
}
