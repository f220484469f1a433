use crate::support::World;
use crate::{each, receiver, sender};
use std::collections::BTreeSet;

#[test]
fn thirty_two_processes_capture_into_one_task() {
    let world = World::new();
    let clone = &sender(&world);
    let notes: BTreeSet<String> = (0..32).map(|number| format!("note {number}")).collect();
    std::thread::scope(|scope| {
        for note in &notes {
            scope.spawn(move || clone.ok(&["capture", "--note", note]));
        }
        scope.spawn(|| (0..5).for_each(|_| drop(clone.try_git(&["pack-refs", "--all"]))));
    });
    assert_eq!(
        BTreeSet::from_iter(each(&clone.json(&["show"])["notes"], "text")),
        notes
    );
    clone.fsck();
}

#[test]
fn eight_clones_that_write_and_sync_at_once_converge() {
    let world = World::new();
    sender(&world).ok(&["sync"]);
    let clones: Vec<_> = (0..8)
        .map(|number| receiver(&world, &format!("clone{number}")))
        .collect();
    std::thread::scope(|scope| {
        for (number, clone) in clones.iter().enumerate() {
            scope.spawn(move || {
                clone.ok(&["capture", "--note", &format!("first of {number}")]);
                clone.ok(&["sync"]);
                clone.ok(&["capture", "--note", &format!("second of {number}")]);
                clone.write("new.txt", &number.to_string()).ok(&["handoff"]);
            });
        }
    });
    let states: BTreeSet<String> = clones
        .iter()
        .map(|clone| {
            (clone.ok(&["sync"]), clone.ok(&["show", "--json"]))
                .1
                .stdout
        })
        .collect();
    assert_eq!(states.len(), 1);
    let state = clones[0].json(&["show"]);
    assert_eq!(
        (
            each(&state["notes"], "text").len(),
            each(&state["handoffs"], "snapshot").len()
        ),
        (16, 8)
    );
    assert_eq!(world.remote().refs().matches("snapshots/tides/").count(), 8);
    assert_eq!(
        clones[0]
            .ok(&["log"])
            .stdout
            .matches("handoff event")
            .count(),
        8
    );
}
