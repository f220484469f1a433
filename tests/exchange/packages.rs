use crate::support::{World, made_up_token};
use crate::*;

#[test]
fn a_task_goes_from_a_laptop_to_a_cloud_that_can_push_one_branch_and_back() {
    let world = World::new();
    accept_only_feature(&world);
    let laptop = laptop_at_work(&world);
    laptop.ok(&["check", "--for", "c1", "--", "true"]);
    laptop
        .run(&["handoff", "--reason", "leaving the office"])
        .exits(3)
        .says("handoff --package");
    let staged = laptop.git(&["diff", "--cached"]);
    send_package(&laptop, "leaving the office");
    assert_eq!(laptop.git(&["diff", "--cached"]), staged);
    assert!(
        laptop
            .git(&["show", "--name-only", "--format="])
            .lines()
            .all(|path| path.starts_with(PACKAGE))
    );

    let cloud = world
        .clone_with("cloud", &["--branch", "feature"])
        .as_tool("claude-code");
    pick_up(&cloud).snapshot("pickup_in_the_cloud");
    assert_eq!(cloud.work(), laptop.work());
    cloud.ok(&[
        "capture",
        "--decision",
        "Trim first",
        "--remove",
        "q1",
        "--done",
        "i1",
        "--next",
        "Review it",
    ]);
    cloud.git(&["commit", "-qm", "Mention commas"]);
    sign_line(&cloud, 2, "nobody");
    sign_line(&cloud, 15, "cloud");
    cloud.write("src/minus.rs", "fn minus() {}\n");
    send_package(&cloud, "sandbox ends");

    laptop.ok(&["capture", "--constraint", "No new crates", "--remove", "d1"]);
    laptop.write("later.txt", "written on the train\n");
    pick_up(&laptop).snapshot("pickup_from_the_cloud");
    assert_eq!(laptop.read("later.txt"), "written on the train\n");
    cloud.write("later.txt", "written on the train\n");
    assert_eq!(laptop.work(), cloud.work());
    assert_eq!(texts(&laptop, "decisions"), ["Trim first"]);
    assert_eq!(texts(&laptop, "constraints"), ["No new crates"]);
    assert!(texts(&laptop, "questions").is_empty());
    assert_eq!(column(&laptop, "items", "state"), ["done"]);
    assert_eq!(laptop.json(&["status"])["conflicts"], serde_json::json!([]));
    assert_eq!(our_refs(&world.remote()), "");

    laptop.ok(&["report", "--output", "../report.html"]);
    let page = laptop.read("../report.html");
    for shown in [
        "leaving the office",
        "sandbox ends",
        "codex",
        "claude-code",
        "src/minus.rs",
    ] {
        assert!(page.contains(shown), "the report lacks {shown}");
    }
    assert_eq!(
        column(&laptop, "handoffs", "taken_by"),
        [r#"["claude-code"]"#, r#"["codex"]"#]
    );

    let before = (laptop.refs(), laptop.work());
    pick_up(&laptop).never_says("Took in");
    assert_eq!((laptop.refs(), laptop.work()), before);
    // The branch is past the cloud's package, so the next leg pushes without a merge.
    send_package(&laptop, "once more");
    pick_up(&cloud).says("once more");
    assert_eq!(cloud.work(), laptop.work());
    laptop.fsck();
    cloud.fsck();
}

#[test]
fn a_checkout_without_remote_history_or_its_branch_name_works_both_ways() {
    let world = World::with(&["--object-format=sha256"]);
    accept_only_feature(&world);
    let laptop = laptop_at_work(&world);
    send_package(&laptop, "to the cloud");
    let cloud = world.clone_with("cloud", &["--branch", "feature", "--depth", "1"]);
    cloud.sh("git remote remove origin; git branch -m work");
    cloud
        .ok(&["import"])
        .says("git continuity pickup accept-comma-decimals");
    assert_eq!(cloud.json(&["status"])["task"], TASK);
    cloud.git(&["gc", "-q", "--prune=now"]);
    cloud.ok(&["pickup"]);
    assert_eq!(
        cloud.git(&["status", "--short"]),
        laptop.git(&["status", "--short"])
    );
    assert_eq!(cloud.read("src/tide.rs"), laptop.read("src/tide.rs"));
    cloud.fsck();

    sign_line(&cloud, 15, "cloud");
    cloud.ok(&["capture", "--note", "Seen in the cloud"]);
    cloud.ok(&["handoff", "--package"]).never_says("git push");
    laptop.ok(&["import", &format!("../cloud/{PACKAGE}")]);
    pick_up(&laptop);
    assert_eq!(laptop.read("src/tide.rs"), cloud.read("src/tide.rs"));
    assert_eq!(texts(&laptop, "notes"), ["Seen in the cloud"]);
}

#[test]
fn a_package_on_a_fetched_branch_is_shown_without_a_change_and_then_picked_up() {
    let world = World::new();
    accept_only_feature(&world);
    let other = world.clone("other");
    let laptop = laptop_at_work(&world);
    send_package(&laptop, "lunch");
    let before = (other.work(), other.read(".git/config"));
    other.ok(&["pickup", "--no-apply"]).snapshot("no_apply");
    assert_eq!((other.work(), other.read(".git/config")), before);
    assert_eq!(our_refs(&other), "");
    pick_up(&other);
    assert_eq!(other.work(), laptop.work());
}

#[test]
fn writing_a_package_again_changes_nothing_and_holds_no_secret() {
    let world = World::new();
    let laptop = laptop_at_work(&world);
    let token = made_up_token(1);
    laptop
        .write(".env", &format!("TOKEN={token}\n"))
        .write(".git/info/exclude", "*.patch\n");
    laptop
        .run(&["handoff", "--package"])
        .exits(3)
        .says("Withheld: .env");
    let files = || laptop.sh("cat .continuity/accept*/*");
    let before = (files(), laptop.refs());
    assert!(!before.0.contains(&token));
    laptop.run(&["handoff", "--package"]).exits(3);
    let exported = laptop.inside("src").json(&["export"]);
    assert_eq!((files(), laptop.refs()), before);
    assert_eq!(exported["changed"], false);
    laptop
        .inside("src")
        .sh(exported["command"].as_str().unwrap());
    assert!(laptop.git(&["ls-files", PACKAGE]).contains("edits.patch"));
    assert!(!world.remote().all_objects().contains(&token));
}

#[test]
fn the_printed_command_does_not_push_a_commit_with_a_secret() {
    let world = World::new();
    let laptop = laptop_at_work(&world);
    laptop.write("key.txt", &made_up_token(2)).commit("Oops");
    laptop
        .run(&["handoff", "--package"])
        .exits(3)
        .says("does not push")
        .never_says("git push origin");
}

#[test]
fn an_old_package_neither_reopens_a_task_nor_brings_back_a_purged_one() {
    let world = World::new();
    let laptop = laptop_at_work(&world);
    send_package(&laptop, "lunch");
    let cloud = world.clone_with("cloud", &["--branch", "feature"]);
    cloud.ok(&["import"]);
    cloud.ok(&["capture", "--note", "Written before the close was known"]);
    cloud.sh(cloud.json(&["export"])["command"].as_str().unwrap());

    let closed = laptop.ok(&["close", "--abandon"]).says("Remove it with");
    laptop.ok(&["pickup", TASK]);
    assert_eq!(laptop.json(&["show"])["status"], "abandoned");
    assert_eq!(
        texts(&laptop, "notes"),
        ["Written before the close was known"]
    );
    laptop.sh(closed.stderr.lines().last().unwrap());
    assert!(!laptop.has(PACKAGE));
    assert_eq!(
        laptop.git(&["diff", "--cached", "--name-only"]),
        "README.md"
    );

    laptop
        .ok(&["purge", TASK, "--yes"])
        .never_says("Its package");
    let before = our_refs(&laptop);
    laptop.run(&["pickup", TASK]).exits(1).says("purged");
    laptop.ok(&["import"]).says("was purged");
    assert_eq!(our_refs(&laptop), before);
}

#[test]
fn a_task_may_be_called_like_our_own_folders_or_like_an_unrelated_task() {
    let world = World::new();
    let one = world.clone("one");
    let other = world.clone("other");
    one.ok(&["init", "--task", "outbox", "Empty the outbox"]);
    assert_eq!(one.json(&["export"])["folder"], ".continuity/_outbox");
    other.ok(&["init", "--task", "outbox", "Paint the outbox"]);
    let imported = other
        .ok(&["--json", "import", "../one"])
        .says("A different task is called outbox")
        .json();
    let name = imported["imported"][0]["task"].as_str().unwrap();
    assert_eq!(
        other.json(&["show", "--task", name])["objective"],
        "Empty the outbox"
    );
    assert_eq!(
        other.json(&["show", "--task", "outbox"])["objective"],
        "Paint the outbox"
    );

    other.ok(&["capture", "--task", name, "--note", "Renamed on the way"]);
    other.ok(&["export", "--task", name]);
    one.ok(&["import", "../other/.continuity"]);
    assert_eq!(texts(&one, "notes"), ["Renamed on the way"]);
    assert_eq!(
        one.git(&[
            "for-each-ref",
            "--format=%(refname:lstrip=3)",
            "refs/continuity/tasks"
        ]),
        "outbox"
    );
}

#[test]
fn work_on_an_unborn_branch_travels_to_a_checkout_that_converts_line_ends() {
    let world = World::empty();
    world.at("").git(&["init", "-q", "one"]);
    let one = world.at("one");
    one.write("a.txt", "first\n")
        .ok(&["init", "Start something"]);
    send_package(&one, "nothing committed yet");
    world
        .at("")
        .git(&["clone", "-q", "-c", "core.autocrlf=true", "one", "other"]);
    let other = world.at("other");
    pick_up(&other);
    assert_eq!(other.read("a.txt").trim_end(), "first");
}

#[test]
fn a_package_that_was_written_again_here_is_no_obstacle_to_the_one_that_comes_back() {
    for is_committed in [false, true] {
        let world = World::new();
        accept_only_feature(&world);
        let laptop = laptop_at_work(&world);
        let command = laptop.json(&["handoff", "--package"])["package"]["command"]
            .as_str()
            .unwrap()
            .to_owned();
        assert!(!laptop.sh(&format!("({command}) 2>&1")).contains("not sent"));
        let cloud = world.clone_with("cloud", &["--branch", "feature"]);
        pick_up(&cloud);
        send_package(&cloud, "halfway");
        sign_line(&cloud, 15, "cloud");
        send_package(&cloud, "done");

        laptop.ok(&["capture", "--note", "Meanwhile"]);
        laptop.ok(&["export"]);
        if is_committed {
            laptop.git(&["commit", "-qm", "Update the package", "--", PACKAGE]);
        }
        pick_up(&laptop);
        assert_eq!(laptop.read("src/tide.rs"), cloud.read("src/tide.rs"));
        assert_eq!(texts(&laptop, "notes"), ["Meanwhile"]);
        laptop
            .run(&["purge", TASK, "--yes"])
            .says("Its package is still in");
    }
}

#[test]
fn a_package_is_the_same_whatever_history_it_replaces() {
    let world = World::new();
    let laptop = laptop_at_work(&world);
    let history = format!("{PACKAGE}/history.jsonl");
    laptop.ok(&["export"]);
    laptop.ok(&["capture", "--summary", "Commas parse"]);
    laptop.ok(&["handoff", "--package"]);
    let extended = laptop.read(&history);
    for replaced in [
        extended.replace("Keep the signature", "Drop the signature"),
        String::new(),
    ] {
        laptop.write(&history, &replaced).ok(&["export"]);
        assert_eq!(laptop.read(&history), extended);
    }
}

#[test]
fn checkpoints_that_were_exported_before_are_not_read_again() {
    let world = World::new();
    let laptop = laptop_at_work(&world);
    laptop.ok(&["export"]);
    laptop.ok(&["capture", "--summary", "Commas parse"]);
    let old = laptop.git(&[
        "rev-parse",
        &format!("refs/continuity/tasks/{TASK}~2:checkpoint.json"),
    ]);
    std::fs::remove_file(
        laptop
            .path
            .join(".git/objects")
            .join(&old[..2])
            .join(&old[2..]),
    )
    .unwrap();
    laptop.ok(&["export"]);
    let other = world.clone("other");
    other.ok(&["import", "../laptop"]);
    assert_eq!(other.json(&["show"])["summary"], "Commas parse");
}
