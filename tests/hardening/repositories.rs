//! The round trip in every layout of repository that git itself works in.

use crate::support::{Repo, World};
use crate::trip::*;

#[test]
fn reftable() {
    if !has_reftable() {
        return;
    }
    let format = ["--ref-format=reftable"];
    let world = World::with(&format);
    round_trip(
        &world.clone_with("ana", &format),
        &world.clone_with("ben", &format),
    );
    world.remote().fsck();
}

#[test]
fn sha256() {
    let world = World::with(&["--object-format=sha256"]);
    round_trip(&world.clone("ana"), &world.clone("ben"));
    assert_eq!(world.remote().git(&["rev-parse", TASK_REF]).len(), 64);
    world.remote().fsck();
}

/// A clone with a detached HEAD, and a linked worktree of it on `main`.
fn with_linked_worktree(world: &World, name: &str, options: &[&str]) -> (Repo, Repo) {
    let clone = world.clone_with(name, options);
    let folder = format!("{name}-linked");
    clone.git(&["switch", "-q", "--detach"]);
    clone.git(&["worktree", "add", "-q", &format!("../{folder}"), "main"]);
    (clone, world.at(&folder))
}

fn round_trip_between_linked_worktrees(options: &[&str]) {
    let world = World::new();
    let (ana, sender) = with_linked_worktree(&world, "ana", options);
    let (ben, receiver) = with_linked_worktree(&world, "ben", options);
    let before = (ana.work(), ben.work());
    round_trip(&sender, &receiver);
    assert_eq!((ana.work(), ben.work()), before);
}

#[test]
fn linked_worktrees() {
    round_trip_between_linked_worktrees(&[]);
}

#[test]
fn linked_worktrees_on_a_reftable() {
    if has_reftable() {
        round_trip_between_linked_worktrees(&["--ref-format=reftable"]);
    }
}

#[test]
fn two_linked_worktrees_keep_their_own_tasks_and_both_send_with_a_push() {
    let world = World::new();
    let (first, second) = with_linked_worktree(&world, "ana", &[]);
    let worktrees = [(first, "first"), (second, "second")];
    std::thread::scope(|scope| {
        for (worktree, name) in &worktrees {
            scope.spawn(move || worktree.ok(&["init", name]));
        }
    });
    for (worktree, name) in &worktrees {
        worktree.ok(&["capture", "--note", "from this worktree"]);
        worktree.git(&["push", "-q", "origin", &format!("HEAD:refs/heads/{name}")]);
        let sent = world.remote().git(&[
            "show",
            &format!("refs/continuity/tasks/{name}:checkpoint.json"),
        ]);
        assert!(sent.contains("from this worktree"), "{sent}");
    }
}

#[test]
fn split_index() {
    let world = World::new();
    let clones = ["ana", "ben"].map(|name| world.clone_with(name, &["-c", "core.splitIndex=true"]));
    round_trip(&clones[0], &clones[1]);
    for clone in clones {
        assert_ne!(
            clone.git(&["rev-parse", "--shared-index-path"]),
            "",
            "the index is no longer split"
        );
    }
}

#[test]
fn index_for_many_files() {
    let world = World::new();
    let [ana, ben] =
        ["ana", "ben"].map(|name| world.clone_with(name, &["-c", "feature.manyFiles=true"]));
    round_trip(&ana, &ben);
}

#[test]
fn git_directory_outside_the_worktree() {
    let world = World::new();
    let [ana, ben] = ["ana", "ben"]
        .map(|name| world.clone_with(name, &[&format!("--separate-git-dir={name}.git")]));
    round_trip(&ana, &ben);
}

#[test]
fn a_subdirectory_as_working_directory_carries_the_whole_worktree() {
    let world = World::new();
    let ana = world.clone("ana");
    let ben = world.clone("ben");
    start_task(&ana.inside("src"));
    leave_work(&ana);
    ana.write("README.md", "edited above\n")
        .inside("src/tools")
        .ok(&["handoff"]);
    ben.inside("src").git(&["continuity", "pickup"]);
    assert_eq!(ben.work(), ana.work());
}

/// Two clones with the submodule `lib` checked out at the second of its two commits.
fn clones_with_submodule(world: &World) -> [Repo; 2] {
    world.at("").git(&["init", "-q", "lib"]);
    for version in ["one", "two"] {
        world.at("lib").write("lib.rs", version).commit(version);
    }
    let seed = world.at("seed");
    seed.git(&[
        "submodule",
        "add",
        "-q",
        world.root.join("lib").to_str().unwrap(),
        "lib",
    ]);
    seed.commit("Add the library");
    seed.git(&["push", "-q", "../remote.git", "main"]);
    ["ana", "ben"].map(|name| world.clone_with(name, &["--recurse-submodules"]))
}

#[test]
fn a_clean_submodule_is_no_obstacle() {
    let world = World::new();
    let [ana, ben] = clones_with_submodule(&world);
    round_trip(&ana, &ben);
}

#[test]
fn a_submodule_that_is_not_checked_out_stays_so() {
    let world = World::new();
    let [ana, _] = clones_with_submodule(&world);
    let carl = world.clone("carl");
    hand_off_work(&ana);
    carl.ok(&["pickup"]);
    assert_eq!(
        carl.git(&["status", "--porcelain=v2"]),
        ana.git(&["status", "--porcelain=v2"])
    );
    assert!(!carl.has("lib/lib.rs"));
    carl.ok(&["handoff"]);
}

#[test]
fn a_dirty_submodule_is_named_on_both_sides_as_not_carried() {
    for dirt in [
        "echo edited > lib.rs",
        "echo new > untracked.rs",
        "git commit -q --allow-empty -m Unpushed",
    ] {
        let world = World::new();
        let [ana, ben] = clones_with_submodule(&world);
        start_task(&ana);
        ana.write("README.md", "edited\n").inside("lib").sh(dirt);
        let before = ben.inside("lib").work();
        ana.run(&["handoff"])
            .exits(3)
            .says("Withheld: lib")
            .says("submodule");
        ben.ok(&["pickup"]).says("Withheld: lib");
        assert_eq!(
            (ben.read("README.md"), ben.inside("lib").work()),
            ("edited\n".into(), before),
            "{dirt}"
        );
    }
}

#[test]
fn a_staged_submodule_commit_travels_and_the_receivers_submodule_is_untouched() {
    let world = World::new();
    let [ana, ben] = clones_with_submodule(&world);
    start_task(&ana);
    ana.sh("git -C lib checkout -q HEAD~; git add lib");
    ana.ok(&["handoff"]);
    ben.write("lib/lib.rs", "only here").ok(&["pickup"]);
    assert_eq!(
        ben.git(&["ls-files", "--stage"]),
        ana.git(&["ls-files", "--stage"])
    );
    assert_eq!(ben.read("lib/lib.rs"), "only here");
}

#[test]
fn a_submodule_can_hand_off_work_of_its_own() {
    let world = World::new();
    let ben = world.clone("ben");
    world.at("").git(&["init", "-q", "outer"]);
    world.at("outer").git(&[
        "submodule",
        "add",
        "-q",
        world.remote().path.to_str().unwrap(),
        "inner",
    ]);
    round_trip(&world.at("outer/inner"), &ben);
}

#[test]
#[ignore = "needs the right to give files away"]
fn another_users_repository_is_used_just_when_git_would_use_it() {
    let world = World::new();
    let ana = world.clone("ana");
    start_task(&ana);
    ana.sh("chown -R 12345 .");
    let settings = [
        format!("safe.directory={}", ana.path.display()),
        "safe.directory=/elsewhere".into(),
    ];
    for setting in &settings {
        let is_accepted = ana.try_git(&["-c", setting, "status"]).code == 0;
        assert_eq!(
            ana.try_git(&["-c", setting, "continuity", "status"]).code == 0,
            is_accepted,
            "{setting}"
        );
    }
    ana.run(&["status"]).exits(1).says("safe.directory");
    let any = ana
        .with_env("GIT_CONFIG_COUNT", "1")
        .with_env("GIT_CONFIG_KEY_0", "safe.directory");
    any.with_env("GIT_CONFIG_VALUE_0", "*")
        .ok(&["status"])
        .says("Accept comma decimals");
}

#[test]
fn objects_that_git_is_told_to_keep_elsewhere_are_refused() {
    let world = World::new();
    let ana = world.clone("ana");
    ana.sh("cp -R .git/objects ../objects");
    let before = ana.refs();
    ana.with_env("GIT_OBJECT_DIRECTORY", "../objects")
        .run(&["init", "Tides"])
        .exits(1)
        .says("GIT_OBJECT_DIRECTORY");
    assert_eq!(ana.refs(), before);
    start_task(&ana.with_env("GIT_OBJECT_DIRECTORY", ".git/objects"));
}
