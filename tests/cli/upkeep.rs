//! What we do of git's maintenance.

use crate::sender;
use crate::support::World;

#[test]
fn many_refs_of_ours_are_packed_and_none_of_the_users() {
    let world = World::new();
    let clone = sender(&world);
    clone.write("new.txt", "edit").ok(&["handoff"]);
    let copies = "for n in $(seq 250); do echo create refs/continuity/tasks/copy-$n \
         refs/continuity/tasks/tides; done";
    world
        .remote()
        .sh(&format!("{copies} | git update-ref --stdin"));
    let other = world.clone("other");
    other.git(&["tag", "mine"]);
    other.ok(&["pickup", "tides"]);
    assert!(other.has(".git/refs/tags/mine") && other.has(".git/refs/heads/feature"));
    let can_pack_some = other
        .try_git(&["pack-refs", "-h"])
        .both()
        .contains("include");
    assert_eq!(
        other.has(".git/refs/continuity-remote/direct/tasks/copy-1"),
        !can_pack_some
    );
    assert_eq!(other.json(&["list"]).as_array().unwrap().len(), 251);
    other.write("new.txt", "back").ok(&["handoff"]);
    clone.ok(&["pickup"]);
    assert_eq!(clone.read("new.txt"), "back");
    other.fsck();
}
