//! Checkpoints, and the refs around them, that are not what they should be.

use super::{Forger, assert_other_task_works, assert_refused, world};
use crate::trip::*;
use serde_json::{Value, json};

#[track_caller]
fn refuses(reason: &str, damage: impl FnOnce(&Forger)) {
    let world = world();
    damage(&Forger::new(&world));
    assert_refused(&world.clone("ben"), reason);
}

fn nested(levels: usize) -> String {
    format!("{}{}", "[".repeat(levels), "]".repeat(levels))
}

#[test]
fn bytes_that_are_no_checkpoint() {
    for bytes in [
        &b""[..],
        b"{\"format_version\":1,\"objec",
        b"\xff\xfe\0",
        b"[]",
    ] {
        refuses("not a valid checkpoint", |forger| {
            forger.replace_checkpoint(bytes)
        });
    }
}

#[test]
fn a_commit_without_a_checkpoint() {
    refuses("no checkpoint.json", |forger| {
        forger.append(&[forger.path("checkpoint.json/inside")], "forged")
    });
}

#[test]
fn a_ref_that_is_no_commit() {
    refuses("not a commit", |forger| {
        drop(
            forger
                .remote
                .git(&["update-ref", TASK_REF, &forger.blob("{}")]),
        )
    });
}

#[test]
fn an_oversized_checkpoint() {
    refuses("limit of 4 MiB", |forger| {
        forger.edit_checkpoint(|it| it["summary"] = "x".repeat(5 << 20).into())
    });
}

#[test]
fn an_oversized_commit_message() {
    refuses("limit of", |forger| {
        forger.append(
            &[forger.file("checkpoint.json", forger.checkpoint().to_string())],
            &"x".repeat(20 << 20),
        );
    });
}

#[test]
fn too_many_entries() {
    let note = |number| json!({"id": format!("note-{number}"), "handle": format!("n{number}"), "by": "x", "text": "x"});
    refuses("limit of 10000 entries", |forger| {
        forger.edit_checkpoint(|it| it["notes"] = (1..=10_001).map(note).collect())
    });
}

#[test]
fn nesting_that_would_overflow_a_stack() {
    refuses("not a valid checkpoint", |forger| {
        let conflict = format!(
            "\"conflicts\":[{{\"field\":\"summary\",\"values\":{}}}]",
            nested(500_000)
        );
        forger.replace_checkpoint(
            forger
                .checkpoint()
                .to_string()
                .replace("\"conflicts\":[]", &conflict),
        );
    });
}

#[test]
fn nesting_past_the_limit() {
    let values: Value = serde_json::from_str(&nested(100)).unwrap();
    let conflicts = json!([{"field": "summary", "values": values}]);
    refuses("nests deeper than the limit", |forger| {
        forger.edit_checkpoint(|it| it["conflicts"] = conflicts)
    });
}

#[test]
fn a_newer_format_version() {
    refuses("install a newer git-continuity", |forger| {
        forger
            .edit_checkpoint(|it| (it["format_version"], it["novelty"]) = (2.into(), true.into()));
    });
}

#[test]
fn an_artifact_outside_the_repository() {
    refuses("../home", |forger| {
        forger.edit_checkpoint(|it| it["artifacts"][0]["path"] = "../home/.gitconfig".into())
    });
}

#[test]
fn branch_names_that_look_like_options_or_leave_their_folder() {
    for name in [
        "--upload-pack=touch planted",
        "-f",
        "../../config",
        "HEAD",
        "a\nupdate refs/heads/main",
    ] {
        refuses("not a safe branch name", |forger| {
            forger.set_in_handoff("branch", name)
        });
    }
}

#[test]
fn a_snapshot_id_that_looks_like_an_option() {
    refuses("not a valid checkpoint", |forger| {
        forger.set_in_handoff("snapshot", "--output=planted")
    });
}

#[test]
fn damage_on_the_remote_leaves_the_local_copy_usable_and_is_not_overwritten() {
    let world = world();
    let ana = world.at("ana");
    let forger = Forger::new(&world);
    forger.edit_checkpoint(|it| it["format_version"] = 2.into());
    let newer = stored_checkpoint(&forger.remote);
    ana.git(&["fetch", "-q"]);
    ana.ok(&["capture", "--task", TASK, "--note", "still here"]);
    ana.ok(&["status", "--task", TASK])
        .says("still here")
        .says("format version 2");
    ana.ok(&["capture", "--task", "sound", "--note", "goes all the same"]);
    ana.run(&["sync"]).exits(3).says("Sent sound");
    assert_eq!(stored_checkpoint(&forger.remote), newer);
}

#[test]
fn damaged_sync_events_stop_no_task() {
    let damages: [fn(&Forger) -> String; 3] = [
        |forger| forger.blob("no commit"),
        |forger| {
            let annotated = forger
                .remote
                .git(&["rev-parse", "refs/continuity/tasks/sound"]);
            forger.commit(
                &forger.tree(&[forger.file(&annotated, b"{\"kind\":\n\xff\0")]),
                &[NOTES_REF],
                "forged",
            )
        },
        |forger| {
            let folders = (0..19).fold(vec![forger.path("00")], |inner, _| {
                Forger::copies(&forger.folder("a", &inner), 10)
            });
            forger.commit(&forger.tree(&folders), &[NOTES_REF], "forged")
        },
    ];
    for damage in damages {
        let world = world();
        let forger = Forger::new(&world);
        forger
            .remote
            .git(&["update-ref", NOTES_REF, &damage(&forger)]);
        assert_other_task_works(&world.clone("ben"));
        // This clone has sync events of its own to merge with them.
        promptly(|| {
            world
                .at("ana")
                .ok(&["handoff", "--task", "sound", "--reason", "again"])
        });
    }
}

#[test]
fn stored_commands_are_never_run_by_a_pickup_or_a_hook() {
    let world = world();
    let ana = world.at("ana");
    ana.ok(&["check", "--task", TASK, "--", "touch ../ran"]);
    ana.ok(&["handoff", "--task", TASK]);
    ana.sh("rm ../ran");
    let ben = world.clone("ben");
    ben.ok(&["pickup", TASK]).says("touch ../ran");
    ben.write("README.md", "which makes the check stale\n");
    for command in [
        "status", "review", "resume", "audit", "close", "handoff", "sync",
    ] {
        ben.run(&[command]);
    }
    ben.sh("git switch -q -c other; git pull -q origin main; git push -q origin other");
    assert!(!ben.has("../ran"));
}
