//! Claims without activity.

use crate::support::World;
use crate::{edit_claims, holders, planner, teammate};

fn age_claims(world: &World, minutes: i64) {
    edit_claims(world, |claim| {
        for time in ["since", "renewed"] {
            claim[time] = (claim[time].as_i64().unwrap() - minutes * 60).into();
        }
    });
}

#[test]
fn a_claim_lapses_after_two_hours() {
    let world = World::new();
    let first = planner(&world);
    let second = teammate(&world, "second", "claude-code");
    first.ok(&["claim", "i1"]);
    age_claims(&world, 115);
    second
        .run(&["claim", "i1"])
        .exits(1)
        .says("last active 1 h ago");
    age_claims(&world, 6);
    second.git(&["fetch", "-q"]);
    second.ok(&["status"]).snapshot("lapsed");
    second.ok(&["claim", "i1"]).says("had lapsed");
    assert_eq!(holders(&world), ["claude-code"]);
}

#[test]
fn only_the_holders_own_checkpoints_keep_it_alive() {
    let world = World::new();
    // The same person with the same tool, in another clone.
    let first = planner(&world);
    let second = teammate(&world, "second", "codex").acting_as("planner");
    first.ok(&["claim", "i1"]);
    second.ok(&["claim", "i3"]);
    age_claims(&world, 180);
    second.ok(&["capture", "--note", "Still writing"]);
    second.ok(&["sync"]);
    first
        .run(&["claim", "i3"])
        .exits(1)
        .says("last active just now");
    second.ok(&["claim", "i1"]).says("had lapsed");
}

#[test]
fn claiming_again_renews() {
    let world = World::new();
    let first = planner(&world);
    let second = teammate(&world, "second", "claude-code");
    first.ok(&["claim", "i1"]);
    age_claims(&world, 100);
    first.ok(&["claim", "i1"]).says("already hold");
    age_claims(&world, 100);
    second.run(&["claim", "i1"]).exits(1);
}

#[test]
fn the_timeout_is_configurable_and_travels_with_the_claim() {
    let world = World::new();
    let first = planner(&world);
    let second = teammate(&world, "second", "claude-code");
    first.git(&["config", "continuity.claimTimeout", "soon"]);
    first.run(&["claim", "i1"]).exits(1).snapshot("bad_timeout");
    first.git(&["config", "continuity.claimTimeout", "28800"]);
    first.ok(&["claim", "i1"]);
    age_claims(&world, 300);
    second.run(&["claim", "i1"]).exits(1);
    second.git(&["config", "continuity.claimTimeout", "600"]);
    second.ok(&["claim", "i1"]).says("had lapsed");
    age_claims(&world, 11);
    first.ok(&["claim", "i1"]).says("had lapsed");
}
