//! Remotes that refuse some of our refs, or never answer.

use crate::support::{Repo, World};
use crate::trip::*;

/// How a server turns a ref down: one by one, along with the whole push, or by hiding it.
#[derive(Clone, Copy, Debug)]
enum Refusal {
    UpdateHook,
    PreReceiveHook,
    HiddenRefs,
}

const REFUSALS: [Refusal; 3] = [
    Refusal::UpdateHook,
    Refusal::PreReceiveHook,
    Refusal::HiddenRefs,
];

fn refusing(refusal: Refusal, prefixes: &[&str]) -> World {
    let world = World::new();
    let remote = world.remote();
    let pattern = prefixes.join("|");
    let script = |input: &str| {
        format!("#!/bin/sh\n{input} | grep -qE '{pattern}' || exit 0\necho no grant\nexit 1\n")
    };
    match refusal {
        Refusal::UpdateHook => drop(remote.write_script("hooks/update", &script("echo \"$1\""))),
        Refusal::PreReceiveHook => drop(remote.write_script("hooks/pre-receive", &script("cat"))),
        Refusal::HiddenRefs => {
            prefixes.iter().for_each(|prefix| {
                drop(remote.git(&["config", "--add", "receive.hideRefs", prefix]))
            });
        }
    }
    world
}

fn accept_everything(world: &World) {
    world.remote().sh(
        "rm -f hooks/update hooks/pre-receive; git config --unset-all receive.hideRefs || true",
    );
}

/// The user's own push succeeds, and the branch arrives. Returns what git and the hook said.
fn push_branch(world: &World, repo: &Repo) -> crate::support::Output {
    let pushed = promptly(|| repo.try_git(&["push", "origin", "HEAD:refs/heads/pushed"])).exits(0);
    assert_eq!(
        world.remote().git(&["rev-parse", "pushed"]),
        repo.git(&["rev-parse", "HEAD"])
    );
    pushed
}

#[test]
fn handoffs_work_where_notes_are_refused() {
    for refusal in REFUSALS {
        let world = refusing(refusal, &["refs/notes"]);
        let ana = world.clone("ana");
        round_trip(&ana, &world.clone("ben"));
        assert!(!world.remote().refs().contains(NOTES_REF), "{refusal:?}");
        assert_eq!(ana.json(&["status"])["sharing"], "sent", "{refusal:?}");
        accept_everything(&world);
        ana.ok(&["sync"]);
        assert!(world.remote().refs().contains(NOTES_REF), "{refusal:?}");
    }
}

#[test]
fn where_all_our_refs_are_refused_the_push_succeeds_and_the_handoff_is_kept() {
    for refusal in REFUSALS {
        let world = refusing(refusal, &["refs/notes", "refs/continuity"]);
        let ana = world.clone("ana");
        start_task(&ana);
        leave_work(&ana);
        promptly(|| ana.run(&["handoff"]))
            .exits(3)
            .says("handoff --package")
            .never_says("handoffs work without");
        push_branch(&world, &ana).says("handoff --package");
        ana.run(&["sync"]).exits(3);
        assert_kept_for_later(&ana);
        assert!(!world.remote().refs().contains("continuity"), "{refusal:?}");
        accept_everything(&world);
        ana.ok(&["sync"]);
        pick_up_exactly(&world.clone("ben"), &ana);
    }
}

#[test]
fn a_handoff_whose_snapshot_was_refused_is_not_picked_up_by_halves() {
    let world = refusing(Refusal::UpdateHook, &["refs/continuity/snapshots"]);
    let ana = world.clone("ana");
    let ben = world.clone("ben");
    start_task(&ana);
    leave_work(&ana);
    ana.run(&["handoff"]).exits(3).says("no grant");
    assert_kept_for_later(&ana);
    let before = ben.work();
    ben.run(&["pickup"])
        .exits(1)
        .says("have not reached this clone");
    assert_eq!(ben.work(), before);
    accept_everything(&world);
    ana.ok(&["sync"]);
    pick_up_exactly(&ben, &ana);
}

#[test]
fn a_receiver_who_may_only_read_gets_the_work_and_keeps_the_receipt() {
    let world = World::new();
    let ana = world.clone("ana");
    let ben = world.clone("ben");
    hand_off_work(&ana);
    world
        .remote()
        .write_script("hooks/pre-receive", "#!/bin/sh\nexit 1\n");
    ben.run(&["pickup"])
        .exits(3)
        .says("the receipt was not sent");
    assert_eq!(ben.work(), ana.work());
    assert_kept_for_later(&ben);
}

#[test]
fn what_a_server_says_cannot_drive_the_terminal() {
    let world = World::new();
    world.remote().write_script(
        "hooks/pre-receive",
        "#!/bin/sh\nprintf 'go \\033]0;away\\007\\n'\nexit 1\n",
    );
    let ana = world.clone("ana");
    start_task(&ana);
    ana.run(&["handoff"])
        .exits(3)
        .says("away")
        .never_says("\x1b")
        .never_says("\x07");
    ana.ok(&["status"]).says("away").never_says("\x1b");
}

#[test]
fn a_remote_that_never_answers_costs_a_bounded_wait_and_nothing_else() {
    let world = World::new();
    let ana = world.clone_with("ana", &["-c", "continuity.timeout=1"]);
    start_task(&ana);
    leave_work(&ana);
    let stalled = ["uploadpack", "receivepack"].map(|program| format!("remote.origin.{program}"));
    stalled
        .iter()
        .for_each(|key| drop(ana.git(&["config", key, &format!("sleep {STALL} #")])));
    for command in ["handoff", "sync", "pickup", "gc"] {
        promptly(|| ana.run(&[command]))
            .exits(3)
            .says("did not answer");
    }
    assert_kept_for_later(&ana);
    stalled
        .iter()
        .for_each(|key| drop(ana.git(&["config", "--unset", key])));
    ana.git(&["config", "--unset", "continuity.timeout"]);
    ana.ok(&["sync"]);
    pick_up_exactly(&world.clone("ben"), &ana);
}

#[test]
fn a_server_that_stalls_on_our_refs_does_not_hold_up_the_users_push() {
    let silent = format!("sleep {STALL}");
    let chatty = format!("for second in $(seq {STALL}); do echo still checking; sleep 1; done");
    for stall in [silent, chatty] {
        let world = World::new();
        let script = format!("#!/bin/sh\ngrep -q refs/continuity || exit 0\n{stall}\n");
        world.remote().write_script("hooks/pre-receive", &script);
        let ana = world.clone_with("ana", &["-c", "continuity.hookTimeout=1"]);
        start_task(&ana);
        push_branch(&world, &ana).says("kept for later");
        assert_kept_for_later(&ana);
        accept_everything(&world);
        ana.git(&["config", "--unset", "continuity.hookTimeout"]);
        push_branch(&world, &ana).says("sent tides");
        assert_eq!(stored_checkpoint(&world.remote()), stored_checkpoint(&ana));
    }
}

#[test]
fn a_stalled_send_does_not_block_a_capture_in_the_same_clone() {
    let world = World::new();
    let ana = world.clone("ana");
    start_task(&ana);
    // The server itself captures, while the handoff is waiting for it.
    let script = "#!/bin/sh\nunset $(git rev-parse --local-env-vars) GIT_QUARANTINE_PATH\n\
        cd ../ana && git continuity capture --note meanwhile\n";
    world.remote().write_script("hooks/pre-receive", script);
    promptly(|| ana.ok(&["handoff"]));
    assert_eq!(ana.json(&["status"])["sharing"], "unsent");
    assert!(stored_checkpoint(&ana).contains("meanwhile"));
}
