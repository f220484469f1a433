//! Damaged or hostile data on the remote gets a clear, quick refusal, changes nothing, and spares
//! other tasks.

mod checkpoints;
mod escapes;
mod forger;
mod snapshots;

pub use forger::Forger;

use crate::support::{Repo, World};
use crate::trip::*;

/// A remote with two handoffs: `tides`, for a test to damage, and `sound`.
fn world() -> World {
    let world = World::new();
    let ana = world.clone("ana");
    ana.write("sound.txt", "sound\n");
    for task in ["sound", TASK] {
        ana.ok(&["handoff", "--task", task]);
    }
    world
}

/// All that is the user's own, in the clone and beside it.
fn belongings(repo: &Repo) -> String {
    let beside =
        repo.sh("git for-each-ref refs/heads; ls -A . .. ../home .git/hooks; cat .git/config");
    format!("{}\n{beside}", repo.work())
}

/// Picking `tides` up fails for this reason and changes nothing, and everything else goes on
/// working.
#[track_caller]
fn assert_refused(receiver: &Repo, reason: &str) {
    let before = belongings(receiver);
    let refusal = promptly(|| receiver.run(&["pickup", TASK]))
        .exits(1)
        .says(reason);
    assert!(
        refusal.both().len() < 4000,
        "the refusal takes {} bytes",
        refusal.both().len()
    );
    assert_eq!(belongings(receiver), before);
    assert_other_task_works(receiver);
}

#[track_caller]
fn assert_other_task_works(receiver: &Repo) {
    promptly(|| {
        receiver.ok(&["pickup", "sound"]);
        receiver.ok(&["list"]).says("sound");
        assert_eq!(receiver.read("sound.txt"), "sound\n");
        receiver.ok(&["handoff"]);
        receiver.ok(&["sync"]);
        receiver.ok(&["gc"]);
    });
}
