//! Snapshots that would write where they must not, or without end.

use super::forger::Entry;
use super::{Forger, assert_refused, world};

#[track_caller]
fn refuses(reason: &str, snapshot: impl FnOnce(&Forger) -> String) {
    let world = world();
    let forger = Forger::new(&world);
    forger.set_in_handoff("snapshot", snapshot(&forger));
    assert_refused(&world.clone("ben"), reason);
}

/// A snapshot with a harmless file too, which must not arrive either.
#[track_caller]
fn refuses_files(reason: &str, entries: impl FnOnce(&Forger) -> Vec<Entry>) {
    refuses(reason, |forger| {
        forger.snapshot(&[vec![forger.path("a-harmless-file")], entries(forger)].concat())
    });
}

/// Ten billion files in ten small trees.
fn exponential(forger: &Forger) -> Vec<Entry> {
    (0..10).fold(vec![forger.path("file")], |inner, _| {
        Forger::copies(&forger.folder("folder", &inner), 10)
    })
}

/// A snapshot whose only change is in an unpushed commit.
fn on_commit_with(forger: &Forger, entries: &[Entry]) -> String {
    let tree = forger.main_with(entries);
    let base = forger.commit(&tree, &["main"], "base");
    forger.publish(&tree, &[&base, &forger.commit(&tree, &[&base], "index")])
}

#[test]
fn paths_that_leave_the_worktree() {
    for path in ["../planted", "docs/../../home/planted", "./planted"] {
        refuses_files("unsafe", |forger| vec![forger.path(path)]);
    }
}

#[test]
fn paths_into_a_git_directory() {
    for path in [
        ".git/hooks/post-commit",
        ".GIT/config",
        "docs/.git/config",
        "git~1/config",
        ".g\u{200c}it/config",
    ] {
        refuses_files("unsafe", |forger| vec![forger.path(path)]);
    }
}

#[test]
fn paths_into_our_own_folders() {
    for path in [
        ".git-continuity-staging/0.new",
        ".continuity/outbox/outbox.json",
    ] {
        refuses_files("reserved", |forger| vec![forger.path(path)]);
    }
}

#[test]
fn an_unsafe_path_in_any_other_part_of_the_snapshot() {
    const PATH: &str = ".git/hooks/post-commit";
    refuses("unsafe", |forger| {
        on_commit_with(forger, &[forger.path(PATH)])
    });
    refuses("unsafe", |forger| {
        forger.publish(
            "main^{tree}",
            &[
                "main",
                &forger.commit(&forger.main_with(&[forger.path(PATH)]), &["main"], "index"),
            ],
        )
    });
    refuses("unsafe", |forger| {
        let untracked = forger.commit(&forger.tree(&[forger.path(PATH)]), &[], "untracked");
        forger.publish(
            "main^{tree}",
            &[
                "main",
                &forger.commit("main^{tree}", &["main"], "index"),
                &untracked,
            ],
        )
    });
    for part in ["intent-to-add", "stage-2"] {
        refuses("unsafe", |forger| {
            let extras = forger.commit(
                &forger.tree(&[forger.path(&format!("{part}/{PATH}"))]),
                &[],
                "extras",
            );
            forger.publish(
                "main^{tree}",
                &[
                    "main",
                    &forger.commit("main^{tree}", &["main", &extras], "index"),
                ],
            )
        });
    }
}

#[test]
fn a_name_that_is_both_a_symlink_and_a_folder() {
    refuses_files("repeated name", |forger| {
        vec![
            forger.symlink("door", "../home"),
            forger.path("door/planted"),
        ]
    });
}

#[test]
fn a_path_through_the_receivers_own_symlink() {
    for name in ["door", "ignored.log"] {
        let world = world();
        let forger = Forger::new(&world);
        let ben = world.clone("ben");
        forger.set_in_handoff(
            "snapshot",
            forger.snapshot(&[forger.path(&format!("{name}/planted"))]),
        );
        ben.sh(&format!("ln -s ../home {name}"));
        assert_refused(&ben, name);
    }
}

#[test]
fn a_symlink_that_arrived_earlier_is_replaced_and_not_written_through() {
    let world = world();
    let ana = world.at("ana");
    let ben = world.clone("ben");
    for change in [
        "ln -s ../home door",
        "rm door; mkdir door; echo planted > door/planted",
    ] {
        ana.sh(change);
        ana.ok(&["handoff", "--task", "sound"]);
        ben.ok(&["pickup", "sound"]);
    }
    assert_eq!(ben.work(), ana.work());
    assert!(!ben.has("../home/planted"));
}

#[test]
fn a_name_that_the_file_system_cannot_hold() {
    refuses_files("too long", |forger| vec![forger.path(&"z".repeat(300))]);
}

#[test]
fn a_commit_that_is_no_snapshot() {
    refuses("not a snapshot", |forger| {
        forger.publish("main^{tree}", &["main"])
    });
}

#[test]
fn an_oversized_file() {
    refuses_files("limit of 100 MiB", |forger| {
        vec![forger.file("large", vec![0; 101 << 20])]
    });
}

#[test]
fn one_small_blob_under_many_names() {
    refuses_files("limit of 500 MiB", |forger| {
        Forger::copies(&forger.file("copy", vec![0; 1 << 20]), 5000)
    });
}

#[test]
fn exponentially_nested_trees() {
    refuses_files("limit of 100000 paths", exponential);
}

#[test]
fn exponentially_nested_trees_in_an_unpushed_commit() {
    refuses("limit of", |forger| {
        on_commit_with(forger, &exponential(forger))
    });
}

#[test]
fn folders_nested_too_deep() {
    refuses_files("folders deep", |forger| {
        vec![forger.path(&format!("{}file", "d/".repeat(260)))]
    });
}

/// Every path below a long name repeats it in memory.
#[test]
fn a_huge_name_above_many_files() {
    refuses_files("limit of", |forger| {
        vec![forger.folder(
            &"n".repeat(100_000),
            &Forger::copies(&forger.path("file"), 500),
        )]
    });
}
