//! One awkward file travels or is named. It stops nothing else, and never reads as a deletion.

use crate::support::{Repo, World};
use crate::{
    autosaves, covers, end_turn, pick_up, publish, run_unprivileged, sender, unprivileged, withheld,
};

/// Autosaves and hands off an ordinary edit beside whatever is there, and returns the receiver with
/// the paths that were withheld.
#[track_caller]
fn the_rest_arrives(world: &World, ana: &Repo) -> (Repo, Vec<String>) {
    end_turn(ana.write("README.md", "real work\n"));
    ana.write("README.md", "lost\n")
        .ok(&["restore", "autosave"]);
    assert_eq!(ana.read("README.md"), "real work\n");
    assert!(!autosaves(ana).is_empty());
    ana.ok(&["status"]);

    let output = ana.run(&["--json", "handoff"]);
    let handoff = output.json();
    let named = withheld(&handoff);
    output.exits(if named.is_empty() { 0 } else { 3 });
    let ben = world.clone("ben");
    pick_up(&ben);
    assert_eq!(ben.read("README.md"), "real work\n");
    (ben, named.into_iter().map(str::to_owned).collect())
}

#[test]
fn a_file_that_safecrlf_refuses_is_named() {
    let world = World::new();
    let ana = sender(&world);
    ana.sh("git config core.autocrlf input; git config core.safecrlf true");
    ana.write("download.txt", "a\r\n");
    let (ben, named) = the_rest_arrives(&world, &ana);
    assert_eq!(named, ["download.txt"]);
    assert!(!ben.has("download.txt"));
    assert_eq!(ana.read("download.txt"), "a\r\n");
}

#[test]
fn a_name_that_the_receivers_git_refuses_is_named() {
    for path in ["fixtures/.GIT/HEAD", "fixtures/git~1/HEAD", "docs/.git "] {
        let world = World::new();
        let ana = sender(&world);
        // The receiver's git has the default, which is to protect.
        ana.git(&["config", "core.protectNTFS", "false"]);
        let (ben, named) = the_rest_arrives(&world, ana.write(path, "x\n"));
        let named: Vec<_> = named.iter().map(|name| name.trim_matches('"')).collect();
        assert!(covers(&named, path), "{path} is not among {named:?}");
        assert!(ana.has(path) && !ben.has(path), "{path}");
    }
}

#[test]
fn an_empty_git_folder_does_not_make_a_repository() {
    let world = World::new();
    let ana = sender(&world);
    ana.write("pkg/lib.rs", "fn lib() {}\n")
        .sh("mkdir pkg/.git");
    let (ben, named) = the_rest_arrives(&world, &ana);
    assert!(named.is_empty(), "{named:?}");
    assert_eq!(ben.read("pkg/lib.rs"), "fn lib() {}\n");
}

#[test]
fn a_file_in_another_encoding_arrives_in_it() {
    let world = World::new();
    let ana = sender(&world);
    publish(ana.write(".gitattributes", "*.win working-tree-encoding=CP1252\n"));
    ana.write("menu.win", b"caf\xe9 \x80\n")
        .write("broken.win", b"\x81\n");
    let (ben, named) = the_rest_arrives(&world, &ana);
    assert_eq!(named, ["broken.win"]);
    let arrived = std::fs::read(ben.path.join("menu.win")).unwrap();
    assert_eq!(arrived, b"caf\xe9 \x80\n");
}

#[test]
fn an_optional_filter_that_is_missing_or_fails_is_passed_over() {
    for command in ["no-such-filter", "cat >/dev/null; false"] {
        let world = World::new();
        let ana = sender(&world);
        publish(ana.write(".gitattributes", "*.c filter=indent\n"));
        ana.git(&["config", "--global", "filter.indent.clean", command]);
        ana.git(&["config", "--global", "filter.indent.smudge", command]);
        let (ben, named) = the_rest_arrives(&world, ana.write("main.c", "int x;\n"));
        assert!(named.is_empty(), "{command}: {named:?}");
        assert_eq!(ben.read("main.c"), "int x;\n");
    }
}

#[test]
fn a_path_that_is_300_folders_deep_travels_or_is_named() {
    let world = World::new();
    let ana = sender(&world);
    let path = format!("{}leaf", "d/".repeat(300));
    let (ben, named) = the_rest_arrives(&world, ana.write(&path, "deep\n"));
    let named: Vec<_> = named.iter().map(String::as_str).collect();
    assert_ne!(ben.has(&path), covers(&named, &path), "{named:?}");
    assert!(ana.has(&path));
}

#[test]
#[ignore = "needs setpriv"]
fn what_cannot_be_read_is_named_and_is_not_a_deletion() {
    for (script, path) in [
        ("chmod 644 data", "data/tracked"),
        ("chmod 000 data", "data/tracked"),
        (
            "echo 2 >>data/tracked; chmod 000 data/tracked",
            "data/tracked",
        ),
        ("chmod 000 data/untracked", "data/untracked"),
        ("chmod 000 drafts", "drafts/untracked"),
    ] {
        let world = World::new();
        let ana = sender(&world);
        publish(ana.write("data/tracked", "1\n"));
        ana.write("data/untracked", "1\n")
            .write("drafts/untracked", "1\n")
            .ok(&["handoff"]);
        let ben = world.clone("ben");
        ben.ok(&["pickup"]);

        ana.write("README.md", "real work\n").sh(script);
        let reading = unprivileged(&ana, "cat", &[path]);
        let output = run_unprivileged(&ana, &["--json", "handoff"]);
        ana.sh("chmod -R u+rwX data drafts");
        reading.exits(1).says("Permission denied");
        let handoff = output.exits(3).json();
        assert!(covers(&withheld(&handoff), path), "{script}: {handoff}");

        pick_up(&ben);
        assert_eq!(ben.read("README.md"), "real work\n", "{script}");
        for kept in ["data/tracked", "data/untracked", "drafts/untracked"] {
            assert!(ben.has(kept), "{script}: {kept} was deleted");
        }
    }
}

#[test]
fn an_intent_to_add_whose_file_was_deleted_arrives() {
    let world = World::new();
    let ana = sender(&world);
    ana.sh("echo soon >planned; git add -N planned; rm planned");
    ana.write("README.md", "real work\n").ok(&["handoff"]);
    let ben = world.clone("ben");
    ben.ok(&["pickup"]);
    assert_eq!(ben.work(), ana.work());
}

#[test]
fn the_receivers_own_intent_to_add_stays_though_its_file_was_deleted() {
    let world = World::new();
    let ana = sender(&world);
    ana.sh("echo staged >README.md; git add README.md");
    ana.ok(&["handoff"]);
    let ben = world.clone("ben");
    ben.sh("echo soon >planned; git add -N planned; rm planned");
    ben.ok(&["pickup"]);
    assert_eq!(ben.git(&["status", "--short"]), "M  README.md\n D planned");
}
