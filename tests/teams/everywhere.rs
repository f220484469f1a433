//! `list --everywhere`.

use crate::support::World;
use crate::{planner, teammate};

#[test]
fn it_covers_each_clone_once_from_any_folder() {
    let world = World::new();
    let anywhere = world.at("home");
    anywhere.ok(&["list", "--everywhere"]).says("No such tasks");
    assert!(!anywhere.has(".config"));
    let first = planner(&world);
    teammate(&world, "second", "claude-code");
    first.git(&["worktree", "add", "-q", "../charts"]);
    first.inside("../charts").ok(&["init", "Draw charts"]);
    first.inside("../charts").ok(&["close", "--abandon"]);
    let repositories = || {
        anywhere.json(&["list", "--everywhere"])["repositories"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(repositories(), 2);
    anywhere
        .ok(&["list", "--everywhere"])
        .says("planner\n")
        .says("second\n")
        .never_says("Draw charts");
    anywhere
        .ok(&["list", "--everywhere", "--all"])
        .says("Draw charts");

    anywhere.sh("rm -rf ../second; echo damaged > .config/git-continuity/repositories/0.json");
    assert_eq!(repositories(), 1);
}

#[test]
fn tasks_outlive_the_worktree_that_they_were_started_in() {
    let world = World::new();
    let repo = world.clone("laptop");
    repo.git(&["worktree", "add", "-q", "../charts"]);
    repo.inside("../charts").ok(&["init", "Draw charts"]);
    repo.git(&["worktree", "remove", "../charts"]);
    world
        .at("home")
        .ok(&["list", "--everywhere"])
        .snapshot("removed_worktree");
}

#[test]
fn since_takes_dates_and_spans() {
    let world = World::new();
    let old = world.clone("old");
    old.with_env("GIT_AUTHOR_DATE", "2020-03-10T12:00:00Z")
        .ok(&["init", "An old thing"]);
    world.clone("new").ok(&["init", "A new thing"]);
    let since = |date| {
        world
            .at("home")
            .run(&["list", "--everywhere", "--since", date])
    };
    for date in [
        "2020-03-12",
        "2020-03-10T12:00:01Z",
        "3 days ago",
        "2w",
        "yesterday",
    ] {
        since(date)
            .exits(0)
            .says("A new thing")
            .never_says("An old thing");
    }
    since("2020-03-10T12:00:00Z").exits(0).says("An old thing");
    since("whenever").exits(2).says("give a date");
    old.ok(&["list", "--since", "today"])
        .says("No task has changed since then");
}

#[test]
fn a_registry_that_cannot_be_written_fails_nothing() {
    let world = World::new();
    world.at("home").write(
        ".config/git-continuity/repositories",
        "a file is in the way",
    );
    let repo = world.clone("laptop");
    repo.ok(&["init", "Draw charts"]);
    repo.ok(&["handoff"]).says("Handed off");
    repo.ok(&["pickup"]).says("Draw charts");
}
