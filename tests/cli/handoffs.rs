use crate::support::World;
use crate::{each, edit_line, receiver, sender};

#[test]
fn a_handoff_takes_one_connection_and_the_sender_sees_the_receipt() {
    let world = World::new();
    let clone = sender(&world);
    // The first task that a remote ever gets is also looked for there.
    clone.ok(&["sync"]);
    edit_line(&clone, 1, "edited");
    let trace = world.root.join("trace");
    clone.with_env("GIT_TRACE", &trace).ok(&[
        "handoff",
        "--reason",
        "usage limit",
        "--next",
        "Handle signs",
    ]);
    let trace = std::fs::read_to_string(trace).unwrap();
    assert_eq!(
        (
            trace.matches("built-in: git receive-pack").count(),
            trace.matches("upload-pack").count()
        ),
        (1, 0)
    );
    assert_eq!(
        each(&clone.json(&["status"])["handoffs"], "state"),
        ["waiting"]
    );
    world
        .clone("other")
        .as_tool("gemini")
        .ok(&["pickup"])
        .snapshot("pickup");
    clone.git(&["fetch", "-q"]);
    clone.ok(&["status"]).says("picked up by gemini");
    clone
        .ok(&["log"])
        .says("pickup event: applied, from codex to gemini");
    assert!(
        clone
            .git(&["log", "--notes=continuity", "refs/continuity/tasks/tides"])
            .contains("\"kind\":\"handoff\"")
    );
}

#[test]
fn without_a_task_each_clone_starts_its_own() {
    let world = World::new();
    let names = ["one", "other"].map(|name| {
        let clone = world.clone(name);
        clone.ok(&["init"]);
        clone.git(&["fetch", "-q"]);
        clone.write("new.txt", name).json(&["handoff"])["task"]
            .as_str()
            .unwrap()
            .to_owned()
    });
    assert!(
        names[0].starts_with("main-") && names[0] != names[1],
        "{names:?}"
    );
}

#[test]
fn a_dry_run_lists_what_would_travel() {
    let world = World::new();
    let clone = sender(&world);
    clone.write("one.txt", "x").commit("Add one");
    clone
        .write("two.txt", "y")
        .ok(&["handoff", "--dry-run"])
        .snapshot("dry_run");
    assert!(!world.remote().refs().contains("continuity"));
}

#[test]
fn offline_it_saves_and_a_later_push_or_sync_delivers() {
    for delivery in ["git push -q origin main", "git continuity sync"] {
        let world = World::new();
        let clone = sender(&world);
        world.at("").sh("mv remote.git away.git");
        clone
            .write("new.txt", "work")
            .run(&["handoff"])
            .exits(3)
            .says("Saved tides here");
        clone.ok(&["status"]).says("unsent").says("Problem");
        world.at("").sh("mv away.git remote.git");
        clone.sh("git fetch -q --prune; git gc -q --prune=now");
        clone.sh(delivery);
        clone
            .ok(&["status"])
            .says("sent to origin")
            .never_says("Problem");
        assert_eq!(receiver(&world, "other").read("new.txt"), "work");
    }
}

#[test]
fn a_local_handoff_sends_nothing_and_survives_gc() {
    let world = World::new();
    let clone = sender(&world);
    clone
        .write("new.txt", "only here")
        .ok(&["handoff", "--local"]);
    clone.sh("git push -q origin feature; git continuity sync");
    assert!(!world.remote().refs().contains("continuity"));
    clone.sh(
        "git init -q --bare ../mirror.git; git push -q --mirror ../mirror.git; rm new.txt; \
         git gc -q --prune=now",
    );
    assert!(!world.at("mirror.git").all_objects().contains("only here"));

    clone
        .as_tool("gemini")
        .ok(&["pickup"])
        .says("Picked up tides from codex");
    assert_eq!(clone.read("new.txt"), "only here");
    assert!(!world.remote().refs().contains("continuity"));
    clone.ok(&["handoff"]).says("shared now");
    receiver(&world, "other")
        .ok(&["log"])
        .says("from codex to gemini");
}

#[test]
fn a_branch_that_tracks_main_moves_nothing_on_the_remote() {
    let world = World::new();
    let clone = world.clone("clone");
    clone.sh(
        "git switch -qc work --track origin/main; git tag -am private secret-tag; git \
         config push.followTags true; git config push.default upstream",
    );
    clone.sh(
        "git init -q --bare ../second.git; git remote set-url --add --push origin \
         ../second.git; git remote set-url --add --push origin $(git remote get-url origin)",
    );
    clone.write("new.txt", "x").commit("Unfinished");
    let before = world.remote().refs();
    clone.ok(&["handoff"]);
    let after: Vec<_> = world
        .remote()
        .refs()
        .lines()
        .filter(|line| !line.contains("continuity"))
        .map(str::to_owned)
        .collect();
    assert_eq!(after.join("\n"), before);
    assert_eq!(world.at("second.git").refs(), "");
}

#[test]
fn a_clone_without_the_binary_follows_the_document() {
    let world = World::new();
    let clone = sender(&world);
    clone.write("one.txt", "x").commit("Add one");
    clone.sh("echo a >> README.md; git add README.md; echo b >> README.md; echo c > untracked");
    clone.ok(&["handoff", "--next", "Handle signs"]);
    let plain = world.clone("plain");
    plain.git(&[
        "fetch",
        "-q",
        "origin",
        "refs/continuity/*:refs/continuity-remote/*",
    ]);
    let document = plain.git(&["show", "refs/continuity-remote/tasks/tides:handoff.md"]);
    assert!(document.contains("Handle signs"));
    plain.sh(&document
        .lines()
        .filter(|line| line.starts_with("    git "))
        .collect::<Vec<_>>()
        .join("\n"));
    assert_eq!(plain.work(), clone.work());
}

#[test]
fn who_handed_off_and_when_is_known_however_many_checkpoints_follow() {
    let world = World::new();
    let origin = sender(&world);
    origin
        .with_env("GIT_AUTHOR_DATE", "@1500000000 +0000")
        .ok(&["handoff"]);
    let clone = receiver(&world, "receiver");
    clone.sh("for n in $(seq 201); do git continuity capture --summary \"Step $n\"; done");
    let handoff = &clone.json(&["status"])["handoffs"][0];
    assert_eq!(
        (handoff["author"].as_str(), handoff["time"].as_i64()),
        (Some("sender"), Some(1_500_000_000))
    );
}
