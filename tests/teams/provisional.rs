//! Claims that no remote has settled.

use crate::support::World;
use crate::{CLAIMS, holders, offline, planner, teammate};

#[test]
fn offline_claims_are_provisional_and_each_wins_or_loses_at_the_next_sync() {
    let world = World::new();
    let away = planner(&world);
    let online = teammate(&world, "online", "claude-code");
    offline(&away)
        .run(&["claim", "i1"])
        .exits(3)
        .says("provisional");
    assert_eq!(
        offline(&away)
            .run(&["claim", "i3", "--json"])
            .exits(3)
            .json()["provisional"],
        true
    );
    let refs = away.refs();
    offline(&away)
        .run(&["claim", "i3"])
        .exits(3)
        .says("provisional");
    assert_eq!(away.refs(), refs);
    away.ok(&["status"]).snapshot("status_offline");

    online.ok(&["claim", "i1"]);
    away.git(&["fetch", "-q"]);
    let refs = away.refs();
    away.ok(&["status"]).snapshot("status_after_losing");
    assert_eq!(away.refs(), refs);
    away.ok(&["sync"])
        .says("The provisional claim on i1 lost: claude-code");
    assert_eq!(holders(&world), ["claude-code", "codex"]);
    away.ok(&["status"])
        .never_says("provisional")
        .never_says("lost");

    // A lost claim does not come back when the winner lets go.
    online.ok(&["release"]);
    away.ok(&["sync"]);
    assert_eq!(holders(&world), ["codex"]);
}

#[test]
fn an_offline_release_goes_with_the_next_sync() {
    let world = World::new();
    let away = planner(&world);
    away.ok(&["claim", "i1"]);
    offline(&away)
        .run(&["release", "i1"])
        .exits(3)
        .says("provisional");
    assert_eq!(holders(&world), ["codex"]);
    away.ok(&["sync"]);
    assert!(holders(&world).is_empty());
}

#[test]
fn a_private_task_sends_no_claim_until_it_is_shared() {
    let world = World::new();
    let repo = world.clone("laptop").as_tool("codex");
    repo.ok(&[
        "init",
        "--private",
        "--task",
        "tides",
        "Accept comma decimals",
    ]);
    repo.ok(&["capture", "--item", "Parse commas"]);
    repo.ok(&["claim", "i1"])
        .says("provisional: the task is private");
    repo.as_tool("gemini").run(&["claim", "i1"]).exits(1);
    repo.ok(&["sync"]);
    assert!(!world.remote().refs().contains("continuity"));
    repo.ok(&["sync", "--task", "tides"]);
    assert_eq!(holders(&world), ["codex"]);
}

#[test]
fn claims_work_without_a_remote() {
    let world = World::new();
    let repo = world.at("seed");
    repo.ok(&["init", "Accept comma decimals"]);
    repo.run(&["claim"]).exits(1).says("no free item");
    repo.ok(&["capture", "--item", "Parse commas"]);
    repo.ok(&["claim", "i1"]).says("no remote");
    repo.ok(&["release", "i1"]).says("Released i1");
    repo.ok(&["status"])
        .says("Free item  i1")
        .never_says("Claims");
}

#[test]
fn a_remote_that_refuses_claims_leaves_them_provisional() {
    let world = World::new();
    let repo = planner(&world);
    world.remote().write_script(
        "hooks/update",
        "#!/bin/sh\ncase $1 in */claims/*) echo forbidden; exit 1;; esac\n",
    );
    repo.run(&["claim", "i1"]).exits(3).snapshot("refused");
    assert!(!world.remote().refs().contains(CLAIMS));
}

#[test]
fn claims_follow_a_task_that_has_to_take_another_name() {
    let world = World::new();
    let late = world.clone("late").as_tool("gemini");
    late.ok(&["init", "--task", "tides", "Something else"]);
    late.ok(&["capture", "--item", "Write the manual"]);
    offline(&late).run(&["claim", "i1"]).exits(3);
    planner(&world).ok(&["claim", "i1"]);
    late.ok(&["sync"]).says("yours is now");
    assert_eq!(holders(&world), ["codex"]);
    late.ok(&["status"])
        .says("Your item  i1  Write the manual")
        .never_says("provisional");
}
