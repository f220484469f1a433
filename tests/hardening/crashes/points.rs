//! Death at each named point of a command in turn.

use super::{FOREIGN_LOCK, Trials, locks, scenarios};
use crate::support::{Repo, World};
use crate::trip::*;

/// Calls `check` with the world that each crash leaves, until the command gets through. Returns how
/// many there were.
fn at_every_point(trials: &Trials, check: impl Fn(&World, &str)) -> usize {
    let crashes = |point: &usize| {
        let (world, ana) = trials.fresh();
        let output = ana
            .with_env("CONTINUITY_CRASH_AT", point.to_string())
            .run(&trials.arguments());
        let has_crashed = output.code != 0;
        if has_crashed {
            check(
                &world,
                &format!("point {point}, {}", output.exits(137).stderr),
            );
        }
        has_crashed
    };
    (1..).take_while(crashes).count()
}

fn sweep(trials: &Trials) {
    assert!(at_every_point(trials, |world, when| trials.assert_recovers(world, when)) >= 3);
}

macro_rules! sweeps {
    ($($command:ident),*) => {$(
        #[test]
        fn $command() {
            sweep(&Trials::new(scenarios::$command));
        }
    )*};
}

sweeps!(
    init,
    capture,
    check,
    handoff,
    local_handoff,
    pickup,
    sync,
    close,
    restore,
    gc,
    purge
);

#[test]
fn capture_on_a_reftable() {
    if has_reftable() {
        sweep(&Trials::with(
            scenarios::capture,
            &["--ref-format=reftable"],
        ));
    }
}

/// The world after a pickup died at the first point of this name.
fn first_pickup_crash(point_name: &str) -> (Trials, World, Repo) {
    let trials = Trials::new(scenarios::pickup);
    let crash = |point: usize| {
        let (world, ana) = trials.fresh();
        let output = ana
            .with_env("CONTINUITY_CRASH_AT", point.to_string())
            .run(&["pickup"])
            .exits(137);
        output.stderr.contains(point_name).then_some((world, ana))
    };
    let (world, ana) = (1..100).find_map(crash).unwrap();
    (trials, world, ana)
}

#[test]
fn a_lock_that_another_git_took_after_the_crash_is_never_removed() {
    let lock = format!(".git/{TASK_REF}.lock");
    let crashes = at_every_point(&Trials::new(scenarios::capture), |world, when| {
        let ana = world.at("ana");
        // The user removes ours, as git advises, and a git that is still running takes its place.
        ana.sh(&format!("rm -f {lock}; touch {lock}"));
        ana.ok(&["init", "Another task"]);
        assert!(ana.has(&lock) && ana.has(FOREIGN_LOCK), "{when}");
    });
    assert!(crashes >= 3);
}

#[test]
fn an_interrupted_pickup_waits_for_another_gits_index_lock() {
    let (trials, world, ana) = first_pickup_crash("files placed");
    ana.sh("rm .git/index.lock; touch .git/index.lock");
    ana.ok(&["status"])
        .says("still to be finished")
        .says("index.lock");
    assert_eq!(locks(&ana).len(), 2);
    ana.sh("rm .git/index.lock");
    trials.assert_recovers(&world, "with the files placed");
}

#[test]
fn undoing_a_pickup_keeps_what_was_edited_after_the_crash() {
    let (_trials, _world, ana) = first_pickup_crash("file moved in");
    ana.write("src/tide.rs", "written after the crash\n")
        .ok(&["status"])
        .says("Undid an interrupted pickup");
    assert_eq!(ana.read("src/tide.rs"), "written after the crash\n");
}
