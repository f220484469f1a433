//! Work and memory grow in step with the input. Each case would take minutes or gigabytes
//! otherwise.

use crate::support::World;
use git_continuity::model::{Checkpoint, limits};
use serde_json::json;

#[test]
fn a_long_heading_is_kept_once_and_not_for_each_entry_under_it() {
    let world = World::new();
    let repo = world.clone("laptop");
    let entries: String = (0..200)
        .map(|number| format!("- Entry {number}\n"))
        .collect();
    repo.write(
        "HANDOFF.md",
        &format!("# Tides\n\n## {}\n\n{entries}", "neap ".repeat(10_000)),
    );
    repo.ok(&["import"]);
    assert_eq!(
        repo.ok(&["show", "--json"]).stdout.matches("neap").count(),
        10_000
    );
}

#[test]
fn a_ledger_of_endless_blocks_is_refused() {
    let world = World::new();
    let repo = world.clone("laptop");
    repo.write("tides/spec.md", "# Tides\n\n### T-01 Parse\n");
    repo.write("tides/ledger.jsonl", &"{\"e\":\"block\"}\n".repeat(100_000));
    repo.run(&["import", "tides"]).exits(1).says("limit");
}

#[test]
fn of_the_longest_chain_of_handoffs_the_newest_stay() {
    let handoff = |number: usize| {
        let id = format!("h{number}");
        let earlier = format!("h{}", number - 1);
        json!({
            "id": id, "handle": id, "by": "codex", "files": "0".repeat(40), "terms": "",
            "supersedes": [earlier],
        })
    };
    let handoffs =
        serde_json::from_value((1..=limits::LIST_ENTRIES).map(handoff).collect()).unwrap();
    let mut checkpoint = Checkpoint {
        handoffs,
        ..Checkpoint::new("Tides")
    };
    let newest = checkpoint.handoffs[limits::LIST_ENTRIES - limits::PAST_HANDOFFS - 1..].to_vec();
    checkpoint.forget_old_handoffs();
    assert_eq!(checkpoint.handoffs, newest);
}

#[test]
fn each_of_the_most_checks_finds_its_run_however_that_was_quoted() {
    let check = |number| {
        let command = format!("test {number}");
        json!({"id": format!("v{number}"), "handle": "", "by": "codex", "command": command})
    };
    let run = |number: usize| {
        let run = json!({
            "command": format!("test '{number}'"), "exit_code": number, "paths": [],
            "subjects": {}, "tail": "", "content": {"tree": "0".repeat(40)},
        });
        json!({
            "id": format!("e{number}"), "handle": "", "by": "codex", "text": "",
            "confidence": "verified", "run": run,
        })
    };
    let checkpoint = Checkpoint {
        checks: serde_json::from_value((0..limits::LIST_ENTRIES).map(check).collect()).unwrap(),
        evidence: serde_json::from_value((0..limits::LIST_ENTRIES).map(run).collect()).unwrap(),
        ..Checkpoint::new("Tides")
    };
    let codes = checkpoint
        .judge_checks(&Default::default())
        .into_iter()
        .map(|(_, verdict)| verdict.exit_code);
    assert!(codes.eq((0..).take(limits::LIST_ENTRIES).map(Some)));
}
