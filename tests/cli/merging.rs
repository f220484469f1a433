use crate::support::{Repo, World};
use crate::{each, receiver, sender};
use std::collections::BTreeSet;

fn pair(world: &World, first_capture: &[&str]) -> (Repo, Repo) {
    let one = sender(world);
    one.ok(&[&["capture"], first_capture].concat());
    one.ok(&["sync"]);
    (one, receiver(world, "other"))
}

fn converge(clones: &[&Repo]) -> serde_json::Value {
    clones
        .iter()
        .chain(clones)
        .for_each(|clone| drop(clone.ok(&["sync"])));
    let blobs: BTreeSet<_> = clones
        .iter()
        .map(|clone| clone.git(&["show", "refs/continuity/tasks/tides:checkpoint.json"]))
        .collect();
    assert_eq!(blobs.len(), 1);
    serde_json::from_str(blobs.first().unwrap()).unwrap()
}

#[test]
fn two_edits_of_one_value_both_stay_until_a_capture_settles_them() {
    let world = World::new();
    let (one, other) = pair(&world, &["--decision", "keep", "--item", "signs"]);
    one.ok(&[
        "capture",
        "--next",
        "left",
        "--edit",
        "d1",
        "keep left",
        "--set",
        "i1",
        "state",
        "in_progress",
    ]);
    other.ok(&[
        "capture",
        "--next",
        "right",
        "--edit",
        "d1",
        "keep right",
        "--edit",
        "i1",
        "all signs",
    ]);
    one.ok(&["sync"]);
    other.git(&["fetch", "-q"]);
    let read_at_once = other.json(&["status"])["checkpoint_id"].clone();
    let merged = converge(&[&other, &one]);
    assert_eq!(one.json(&["status"])["checkpoint_id"], read_at_once);
    assert_eq!(
        (&merged["items"][0]["text"], &merged["items"][0]["state"]),
        (&"all signs".into(), &"in_progress".into())
    );
    one.ok(&["status"])
        .says("next_action: \"left\" or \"right\"")
        .says("d1 text: \"keep left\" or \"keep right\"");
    one.ok(&["capture", "--next", "left"]);
    other.ok(&["capture", "--note", "meanwhile"]);
    assert_eq!(
        converge(&[&one, &other])["conflicts"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    other.ok(&["capture", "--set", "d1", "text", "keep both"]);
    assert_eq!(
        converge(&[&one, &other])["conflicts"],
        serde_json::json!([])
    );
}

#[test]
fn an_edit_outweighs_a_removal_as_a_conflict() {
    let world = World::new();
    let (one, other) = pair(&world, &["--note", "edited", "--note", "left alone"]);
    one.ok(&["capture", "--remove", "n1", "--remove", "n2"]);
    other.ok(&["capture", "--edit", "n1", "new words"]);
    assert_eq!(
        each(&converge(&[&one, &other])["notes"], "text"),
        ["new words"]
    );
    one.ok(&["status"]).says("\"edited\" or \"removed\"");
}

#[test]
fn a_handle_that_both_sides_gave_out_is_refused() {
    let world = World::new();
    let (one, other) = pair(&world, &["--note", "common"]);
    one.ok(&["capture", "--note", "left"]);
    other.ok(&["capture", "--note", "right"]);
    converge(&[&one, &other]);
    one.run(&["capture", "--remove", "n2"])
        .exits(1)
        .says("ambiguous");
    let labels = each(&one.json(&["status"])["notes"], "handle");
    one.ok(&["capture", "--remove", &labels[1]]);
    one.run(&["capture", "--remove", "n2"])
        .exits(1)
        .says("ambiguous");
    one.ok(&["capture", "--remove", "n1", "--note", "new"])
        .says("n3");
}

#[test]
fn unrelated_tasks_of_one_name_are_kept_apart() {
    let world = World::new();
    sender(&world).write("new.txt", "first").ok(&["handoff"]);
    let clone = world.clone("other");
    clone.ok(&["init", "--task", "tides", "Draw the tide chart"]);
    let renamed = clone.write("new.txt", "second").json(&["handoff"])["task"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(renamed.starts_with("tides-"));
    assert_eq!(clone.json(&["status"])["objective"], "Draw the tide chart");
    assert_eq!(world.remote().refs().matches("snapshots/tides/").count(), 1);
    for (name, content) in [("tides", "first"), (&renamed, "second")] {
        let third = world.clone(content);
        third.ok(&["pickup", name]);
        assert_eq!(third.read("new.txt"), content);
    }
}

#[test]
fn events_of_two_offline_clones_on_one_commit_both_survive() {
    let world = World::new();
    let (one, other) = pair(&world, &["--note", "common"]);
    let commit = one.git(&["rev-parse", "refs/continuity/tasks/tides"]);
    for (clone, line) in [(&one, "left"), (&other, "right")] {
        clone.git(&["notes", "--ref=continuity", "add", "-m", line, &commit]);
        clone.ok(&["handoff", "--no-push", "--reason", line]);
    }
    assert_eq!(
        each(&converge(&[&other, &one])["handoffs"], "reason").len(),
        2
    );
    for clone in [&one, &other] {
        assert_eq!(
            clone.git(&["notes", "--ref=continuity", "show", &commit]),
            "left\nright"
        );
        assert_eq!(
            clone.ok(&["log"]).stdout.matches("handoff event").count(),
            2
        );
    }
}

/// Clones also take each other's commits directly, which is what makes histories criss-cross.
#[test]
fn random_histories_converge_with_nothing_lost_or_brought_back() {
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let world = World::new();
        let (one, other) = pair(&world, &["--summary", "start"]);
        let clones = [one, other, receiver(&world, "third")];
        let mut alive = BTreeSet::new();
        for step in 0..60 {
            let clone = &clones[random.usize(..3)];
            let notes = clone.json(&["show"])["notes"].clone();
            let ids = each(&notes, "id");
            let texts = each(&notes, "text");
            match random.u8(..10) {
                0..=1 if !ids.is_empty() => {
                    let place = random.usize(..ids.len());
                    clone.ok(&["capture", "--remove", &ids[place]]);
                    alive.remove(&texts[place]);
                }
                0..=3 => {
                    clone.ok(&["capture", "--note", &format!("note {step}")]);
                    alive.insert(format!("note {step}"));
                }
                4 => drop(clone.ok(&["capture", "--next", &format!("next {step}")])),
                5 => drop(clone.ok(&["sync"])),
                _ => {
                    // Two clones each merge the other's commit, as they were at the same moment.
                    let peer = &clones[random.usize(..3)];
                    let refspec = "+refs/continuity/tasks/*:refs/continuity-remote/tasks/*";
                    for (to, from) in [(clone, peer), (peer, clone)] {
                        to.git(&["fetch", "-q", from.path.to_str().unwrap(), refspec]);
                    }
                    clone.ok(&["capture", "--owner", &format!("one {step}")]);
                    peer.ok(&["capture", "--scope", &format!("other {step}")]);
                }
            }
        }
        let merged = converge(&clones.each_ref());
        assert_eq!(
            BTreeSet::from_iter(each(&merged["notes"], "text")),
            alive,
            "seed {seed}"
        );
    }
}

#[test]
fn a_close_does_not_end_work_that_it_never_saw() {
    for unseen in [
        &["handoff"][..],
        &["capture", "--criterion", "never checked"],
    ] {
        let world = World::new();
        let (one, other) = pair(&world, &["--criterion", "parses"]);
        one.ok(&["check", "--for", "c1", "--", "true"]);
        one.ok(&["close"]);
        one.ok(&["sync"]);
        other.write("new.txt", "work").ok(unseen);
        assert_eq!(converge(&[&other, &one])["status"], "open");
        let third = world.clone("third");
        third
            .ok(&["pickup"])
            .says("status: \"open\" or \"complete\"");
        assert_eq!(third.has("new.txt"), unseen == ["handoff"]);
    }
}

#[test]
fn a_handoff_reports_the_state_that_it_sent() {
    let world = World::new();
    let one = crate::well_kept(&world);
    one.ok(&["sync"]);
    let other = receiver(&world, "other");
    other.ok(&["capture", "--verify", "make test"]);
    other.ok(&["sync"]);
    let result = one.json(&["handoff"]);
    assert_eq!(
        (&result["ready"], &result["checkpoint_id"]),
        (&false.into(), &one.json(&["status"])["checkpoint_id"])
    );
}
