//! Items, blockers and notes as the brief shows them.

use crate::support::World;
use crate::{planner, teammate};

#[test]
fn the_brief_has_the_next_free_item_and_then_the_claimed_one() {
    let world = World::new();
    let first = planner(&world);
    let second = world.clone("second").as_tool("claude-code");
    second.ok(&["pickup"]).snapshot("first_is_free");

    first.ok(&["claim", "i1"]);
    second.ok(&["pickup"]).snapshot("first_is_claimed");
    second
        .ok(&["claim", "i3"])
        .says("The manual has an example");
    let item = second.json(&["status"])["item"].clone();
    assert_eq!(
        (&item["handle"], &item["claimed"]),
        (&"i3".into(), &true.into())
    );
    assert_eq!(item["criteria"][0]["text"], "The manual has an example");
}

#[test]
fn a_passing_check_finishes_the_item_and_the_brief_moves_on() {
    let world = World::new();
    let repo = planner(&world);
    repo.ok(&["claim", "i1"]);
    repo.sh("mv src/tide.rs aside");
    repo.run(&["check", "--for", "i1", "--", "test", "-f", "src/tide.rs"])
        .exits(1);
    repo.ok(&["status"]).says("Your item  i1");
    repo.sh("mv aside src/tide.rs");
    repo.ok(&["check", "--for", "i1", "--", "test", "-f", "src/tide.rs"]);
    repo.ok(&["status"])
        .snapshot("first_is_done")
        .never_says("Claims");
    repo.run(&["claim", "i1"]).exits(1).says("i1 is done");
}

#[test]
fn states_decide_which_item_is_next() {
    let world = World::new();
    let repo = planner(&world);
    repo.ok(&["capture", "--set", "i3", "state", "in_progress"]);
    repo.ok(&["status"]).says("Free item  i3");
    repo.ok(&[
        "capture", "--set", "i3", "state", "skipped", "--set", "i1", "state", "blocked",
    ]);
    repo.ok(&["status"]).says("Free item  i2");
    repo.run(&["claim", "i1"]).exits(1).says("i1 is blocked");
    repo.ok(&["capture", "--done", "i2"]);
    repo.ok(&["status"])
        .says("none: each unfinished item is claimed or blocked");
    repo.ok(&["capture", "--done", "i1"]);
    repo.ok(&["status"]).never_says("Free item");
}

#[test]
fn people_on_different_items_do_not_overwrite_each_other() {
    let world = World::new();
    let first = planner(&world);
    let second = teammate(&world, "second", "claude-code");
    first.ok(&["capture", "--set", "i1", "next_action", "Handle the minus"]);
    second.ok(&["capture", "--set", "i3", "next_action", "Add the example"]);
    first.ok(&["claim", "i1"]);
    second.ok(&["claim", "i3"]);
    first.ok(&["sync"]);
    first
        .ok(&["status"])
        .says("Handle the minus")
        .never_says("Conflicts");
    second
        .ok(&["status"])
        .says("Add the example")
        .never_says("Conflicts");
}

#[test]
fn a_blocker_stops_only_the_items_that_it_names() {
    let world = World::new();
    let repo = planner(&world);
    repo.ok(&["capture", "--blocker", "The build is slow"]);
    repo.ok(&["status"]).says("Free item  i1");
    repo.ok(&[
        "capture",
        "--blocker",
        "Which locales?",
        "--blocks",
        "i1",
        "--waiting-on",
        "the owner",
    ]);
    repo.ok(&["status"]).snapshot("first_is_blocked");
    repo.run(&["claim", "i1"])
        .exits(1)
        .snapshot("claim_of_a_blocked_item");
    repo.ok(&["claim", "i1", "--force"]).says("blocked");
    repo.ok(&["status"]).says("Free item  i2");
    repo.ok(&["capture", "--resolve", "b2"]);
    repo.ok(&["status"]).says("Your item  i1");
}

#[test]
fn a_note_on_another_task_reaches_whoever_takes_it() {
    let world = World::new();
    planner(&world);
    let other = world.clone("other");
    other.git(&["switch", "-qc", "charts"]);
    other.ok(&["init", "--task", "charts", "Draw charts"]);
    other.ok(&["sync"]);
    other.ok(&[
        "capture",
        "--task",
        "tides",
        "--note",
        "parse_height has moved",
    ]);
    other
        .ok(&["status"])
        .says("Draw charts")
        .never_says("has moved");
    other.ok(&["sync"]);
    let taker = world.clone("taker");
    taker
        .ok(&["pickup", "tides"])
        .says("parse_height has moved");
    assert_eq!(taker.json(&["status"])["branch"], "main");
}

#[test]
fn pickup_takes_a_unique_prefix_or_words_of_the_objective() {
    let world = World::new();
    let first = planner(&world);
    first.ok(&["init", "--task", "timetable", "Print the ferry times"]);
    first.ok(&["sync"]);
    let second = world.clone("second");
    assert_eq!(second.json(&["pickup", "tim"])["task"], "timetable");
    assert_eq!(
        second.json(&["pickup", "Decimals", "comma"])["task"],
        "tides"
    );
    second
        .run(&["pickup", "ti"])
        .exits(1)
        .snapshot("ambiguous_prefix");
    second
        .run(&["pickup", "lighthouse"])
        .exits(1)
        .says("no task");
}
