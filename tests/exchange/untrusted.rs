use crate::support::{World, made_up_token};
use crate::*;

#[test]
fn a_damaged_package_is_named_and_stops_no_other_task() {
    let world = World::new();
    let laptop = laptop_at_work(&world);
    laptop.ok(&["handoff", "--package"]);
    let other = world.clone("other");
    let copy = "rm -rf .continuity; cp -r ../laptop/.continuity .; cd .continuity/accept*";
    for (damage, complaint) in [
        (
            "sed -i 's/Keep the signature/Drop the signature/' history.jsonl",
            "not as it was written",
        ),
        ("sed -i '$d' history.jsonl", "lacks the latest checkpoint"),
        ("sed -i 1d history.jsonl", "lacks the commit"),
        ("echo '<<<<<<< HEAD' >> history.jsonl", "line 5"),
        (
            "rm history.jsonl; ln -s ../../../laptop/.continuity/accept*/history.jsonl .",
            "symlink",
        ),
        ("echo '{' > manifest.json", "not valid JSON"),
        (
            "sed -i 's/\"format_version\": 1/\"format_version\": 2/' manifest.json",
            "newer",
        ),
        (
            "sed -i 's/\"task\": \"/&..\\//' manifest.json",
            "not a valid task name",
        ),
        (
            "head -c 5000000 /dev/zero > manifest.json",
            "larger than the limit",
        ),
    ] {
        other.sh(&format!("{copy}; {damage}"));
        other.run(&["import"]).exits(1).says(complaint);
        assert_eq!(our_refs(&other), "", "{damage}");
    }
    other.ok(&["init", "Paint the buoy"]);
    other.ok(&["pickup"]).snapshot("damaged_package");
}

#[test]
fn edits_that_leave_the_worktree_and_an_edited_checkpoint_are_not_taken() {
    let world = World::new();
    let laptop = laptop_at_work(&world);
    send_package(&laptop, "lunch");
    let other = world.clone_with("other", &["--branch", "feature"]);
    other.sh("git remote remove origin; cd .continuity/accept*; sed -i \
         's|\"gauge.bin\"|\"../gauge.bin\"|' snapshots.jsonl");
    other.sh("cd .continuity/accept*; sed -i 's/Keep the/Drop the/' checkpoint.json");
    other.run(&["pickup"]).exits(1).snapshot("unsafe_edits");
    assert!(!other.has("../gauge.bin"));
    assert_eq!(texts(&other, "decisions"), ["Keep the signature"]);
}

#[test]
fn a_symlinked_folder_is_neither_read_nor_written() {
    let world = World::new();
    let laptop = laptop_at_work(&world);
    let other = world.clone("other");
    laptop.ok(&["export"]);
    other.sh("ln -s ../laptop/.continuity .continuity; ln -s ../laptop/README.md HANDOFF.md");
    other.run(&["import"]).exits(1).says("found nothing");
    other.ok(&["init", "Paint the buoy"]);
    other.run(&["export"]).exits(1).says("symlink");
    assert!(!laptop.has(".continuity/paint-buoy"));
}

#[test]
fn a_history_that_holds_a_secret_is_refused() {
    let world = World::new();
    let token = made_up_token(5);
    let laptop = laptop_at_work(&world);
    let other = world.clone("other");
    // A commit on the task's ref that this program did not write, with a later one on top that is
    // clean.
    laptop.sh(&format!(
        "task=refs/continuity/tasks/{TASK}
         blob=$(git show $task:checkpoint.json | sed 's/Keep the signature/{token}/' | git hash-object -w --stdin)
         tree=$(git ls-tree $task | sed \"/checkpoint.json/s/blob [0-9a-f]*/blob $blob/\" | git mktree)
         git update-ref $task $(git log -1 --format=%B $task | git commit-tree -p $task $tree)"
    ));
    laptop.ok(&["capture", "--remove", "d1"]);
    laptop.ok(&["export"]);
    other
        .run(&["import", "../laptop"])
        .exits(1)
        .says("holds a secret")
        .never_says(&token);
    assert!(!other.all_objects().contains(&token));
    laptop.git(&[
        "bundle",
        "create",
        "-q",
        "../task.bundle",
        &format!("refs/continuity/tasks/{TASK}"),
    ]);
    other
        .run(&["import", "../task.bundle"])
        .exits(1)
        .says("holds a secret");
    assert_eq!(our_refs(&other), "");
}

#[test]
fn edits_that_the_sender_let_through_are_restored_and_never_pushed() {
    let world = World::new();
    let token = made_up_token(6);
    let laptop = world.clone("laptop");
    let other = world.clone("other");
    laptop
        .write(".env", &format!("TOKEN={token}\n"))
        .ok(&["init", "Rotate the keys"]);
    laptop.ok(&["handoff", "--package", "--allow", ".env"]);
    other
        .ok(&["import", "../laptop"])
        .says("stay on this machine");
    other.ok(&["export"]).says("left out");
    other.ok(&["pickup"]);
    assert!(other.read(".env").contains(&token));
    other.ok(&["sync"]);
    other.git(&["push", "-q", "--mirror"]);
    assert!(!world.remote().all_objects().contains(&token));
}
