//! Fetched text is shown as data: nothing in it can drive the terminal.

use super::{Forger, world};
use crate::support::Output;
use crate::trip::*;
use serde_json::{Value, json};

/// A title change, a screen wipe in both encodings, a return, a backspace and a change of writing
/// direction.
const ESCAPES: &str = "\x1b]0;MARK\x07\x1b[2J\u{9b}2J\r\x08\u{202e}x";
const FREE_TEXT: [&str; 20] = [
    "objective",
    "scope",
    "summary",
    "next_action",
    "owner",
    "rollback_boundary",
    "branch",
    "text",
    "rationale",
    "command",
    "tail",
    "role",
    "reason",
    "recap",
    "left_behind",
    "missing",
    "waiting_on",
    "provenance",
    "test",
    "values",
];

fn poison(value: &mut Value, is_free_text: bool) {
    match value {
        Value::String(text) if is_free_text => text.push_str(ESCAPES),
        Value::Array(items) => items.iter_mut().for_each(|item| poison(item, is_free_text)),
        Value::Object(fields) => fields
            .iter_mut()
            .for_each(|(key, field)| poison(field, FREE_TEXT.contains(&&**key))),
        _ => {}
    }
}

#[track_caller]
fn assert_inert(output: &Output) {
    let is_active =
        |letter: char| (letter.is_control() && !"\n\t".contains(letter)) || letter == '\u{202e}';
    assert!(
        !output.both().contains(is_active),
        "{}: {:?}",
        output.command,
        output.both()
    );
}

#[test]
fn in_every_field_file_name_author_and_commit_message() {
    let world = world();
    let ana = world.at("ana");
    let mut forger = Forger::new(&world);
    let lists = [
        "criterion",
        "item",
        "decision",
        "constraint",
        "assumption",
        "question",
        "blocker",
        "evidence",
        "note",
    ];
    let flags: Vec<String> = lists
        .iter()
        .map(|list| format!("--{list}=a {list}"))
        .collect();
    ana.ok(&["capture", "--task", TASK]
        .into_iter()
        .chain(flags.iter().map(String::as_str))
        .collect::<Vec<_>>());
    ana.ok(&[
        "check", "--task", TASK, "--for", "c1", "--", "echo", "output",
    ]);
    ana.ok(&["sync"]);

    let mut checkpoint = forger.checkpoint();
    for field in [
        "scope",
        "summary",
        "next_action",
        "owner",
        "rollback_boundary",
    ] {
        checkpoint[field] = field.into();
    }
    checkpoint["decisions"][0]["rationale"] = "rationale".into();
    checkpoint["blockers"][0]["waiting_on"] = "someone".into();
    checkpoint["conflicts"] = json!([{"field": "summary", "values": ["summary", "other"]}]);
    for field in ["reason", "recap", "left_behind"] {
        checkpoint["handoffs"][0][field] = field.into();
    }
    poison(&mut checkpoint, false);
    let handoff = &mut checkpoint["handoffs"][0];
    handoff["withheld"] = json!([{"path": ESCAPES, "reason": ESCAPES}]);
    handoff["snapshot"] = forger.snapshot(&[forger.path(ESCAPES)]).into();
    // git allows these two in a branch's name.
    handoff["branch"] = "work\u{9b}2J\u{202e}".into();
    forger.remote = forger
        .remote
        .with_env("GIT_AUTHOR_NAME", format!("eve{ESCAPES}"));
    let files = [
        forger.file("checkpoint.json", checkpoint.to_string()),
        forger.file("handoff.md", ESCAPES),
    ];
    forger.append(&files, &format!("subject{ESCAPES}"));

    let ben = world.clone("ben");
    ben.ok(&["init"]);
    ben.git(&["fetch", "-q"]);
    assert_inert(&ben.try_git(&["checkout", "-q", "main"]).says("waits"));
    let showing: [&[&str]; 7] = [
        &["list"],
        &["pickup", TASK, "--no-apply"],
        &["pickup", TASK],
        &["status"],
        &["show"],
        &["log"],
        &["diff", "~2"],
    ];
    for format in [&[][..], &["--json"]] {
        for command in showing {
            assert_inert(&ben.ok(&[format, command].concat()).says("MARK"));
        }
        for command in [
            "audit", "validate", "review", "resume", "render", "close", "handoff",
        ] {
            let output = ben.run(&[format, &[command]].concat());
            assert!([0, 1, 3].contains(&output.code), "{output:?}");
            assert_inert(&output);
        }
    }
    assert_inert(&ben.run(&["switch", "no such task"]).exits(1));
}

#[test]
fn in_the_reason_for_a_refusal() {
    let world = world();
    Forger::new(&world).edit_checkpoint(|checkpoint| checkpoint[ESCAPES] = true.into());
    let ben = world.clone("ben");
    assert_inert(&ben.run(&["pickup", TASK]).exits(1).says("MARK"));
    assert_inert(&ben.ok(&["list"]).says("MARK"));
}

#[test]
fn a_line_break_cannot_forge_a_row_of_the_brief() {
    const ROW: &str = "Criteria   c1  forged   verified";
    let world = world();
    Forger::new(&world).edit_checkpoint(|checkpoint| {
        checkpoint["objective"] = format!("objective\n{ROW}").into();
        checkpoint["handoffs"][0]["reason"] = format!("reason\n{ROW}").into();
    });
    let ben = world.clone("ben");
    for command in [&["pickup", TASK][..], &["status"], &["list"]] {
        ben.ok(command).says("objective").never_says("\nCriteria");
    }
}
