use crate::support::{World, made_up_token};
use crate::*;

#[test]
fn a_bundle_carries_the_task_its_commits_and_its_edits_both_ways() {
    let world = World::new();
    let laptop = laptop_at_work(&world);
    let other = world.clone("other");
    other.git(&["remote", "remove", "origin"]);
    let work = laptop.work();
    laptop
        .ok(&["export", "--bundle", "../task.bundle"])
        .says("4 uncommitted files");
    assert_eq!(laptop.work(), work);
    assert_eq!(our_refs(&world.remote()), "");
    other.git(&["bundle", "verify", "../task.bundle"]);
    other.ok(&["import", "../task.bundle"]);
    let refs = other.refs();
    other.ok(&["import", "../task.bundle"]).says("already");
    assert_eq!(other.refs(), refs);
    other.git(&["gc", "-q", "--prune=now"]);
    other.ok(&["pickup"]);
    assert_eq!(other.work(), work);

    sign_line(&other, 15, "other");
    other.ok(&["capture", "--note", "From the other side"]);
    other.ok(&["export", "--bundle", "back.bundle"]);
    let refs = other.refs();
    other.ok(&["export", "--bundle", "back.bundle"]);
    assert_eq!(other.refs(), refs);
    other.sh("mv back.bundle ../laptop/");
    laptop.ok(&["import"]).says("back.bundle");
    laptop.sh("rm back.bundle");
    laptop.ok(&["pickup"]);
    assert_eq!(laptop.work(), other.work());
    assert_eq!(texts(&laptop, "notes"), ["From the other side"]);
}

#[test]
fn a_bundle_leaves_out_secrets_keeps_a_task_private_and_overwrites_no_other_file() {
    let world = World::new();
    let token = made_up_token(4);
    let laptop = world.clone("laptop");
    let other = world.clone("other");
    laptop.ok(&["init", "--private", "Rotate the keys"]);
    laptop
        .write(".env", &format!("TOKEN={token}\n"))
        .write("fine.txt", "fine\n");
    let refs = laptop.refs();
    laptop
        .run(&["export", "--bundle", "README.md"])
        .exits(1)
        .says("not a task's bundle");
    assert_eq!(
        (laptop.read("README.md"), laptop.refs()),
        ("# Tides\n".into(), refs)
    );
    laptop
        .run(&["export", "--bundle", "../task.bundle"])
        .exits(3)
        .says("Withheld: .env");
    laptop.ok(&["sync"]);
    assert_eq!(our_refs(&world.remote()), "");
    other.ok(&["import", "../task.bundle"]);
    assert!(!other.all_objects().contains(&token));
}

#[test]
fn a_cut_bundle_or_one_whose_commits_are_missing_changes_nothing() {
    let world = World::new();
    let other = world.clone("other");
    let laptop = world.clone("laptop");
    laptop
        .write("new.txt", "new\n")
        .commit("Newer than the other clone");
    laptop.git(&["push", "-q"]);
    laptop
        .write("new.txt", "newer\n")
        .ok(&["init", "Accept comma decimals"]);
    laptop.ok(&["export", "--bundle", "../task.bundle"]);
    other
        .run(&["import", "../task.bundle"])
        .exits(1)
        .says("git fetch");
    other.sh(
        "git fetch -q; head -c -40 ../task.bundle > ../cut.bundle; git bundle create -q \
         ../code.bundle main",
    );
    other
        .run(&["import", "../cut.bundle"])
        .exits(1)
        .says("cut.bundle");
    other
        .run(&["import", "../code.bundle"])
        .exits(1)
        .says("holds no task");
    assert_eq!(our_refs(&other), "");
}
