use crate::support::{World, made_up_token};
use crate::*;
use serde_json::json;

/// Imports whatever is found, and sees that doing so again changes nothing and that nothing counts
/// as verified.
fn import_twice(repo: &Repo) -> Output {
    let work = repo.work();
    let first = repo.ok(&["import"]);
    let refs = repo.refs();
    repo.ok(&["import"]).says("already");
    assert_eq!((repo.refs(), repo.work()), (refs, work));
    assert!(!column(repo, "evidence", "confidence").contains(&"verified".into()));
    first
}

#[test]
fn a_swarm_state_keeps_its_ids_as_provenance_and_its_unknown_fields() {
    let world = World::new();
    let token = made_up_token(7);
    let repo = world.clone("laptop");
    let state = json!({
        "kind": "cross-tool-continuity", "schema_version": "1.1.0",
        "project": {"objective": "Log buoy drift", "scope": "The logger"},
        "context": {"summary": format!("Log in with {token}"), "next_action": "Round the bearing", "decisions": ["Use UTC"]},
        "acceptance": [{"id": "a1", "criterion": "Drift is logged"}, {"id": "a1", "criterion": "Same id again"}],
        "artifacts": [{"path": "src/tide.rs", "role": "implementation"}, {"path": "../elsewhere.txt"}],
        "verification": [{"command": "make test", "status": "passed"}, {"check": "Read the log"}],
        "evidence": [{"id": "ev_1", "summary": "It passes", "confidence": "verified", "ratio": 1.0}],
        "plugin": {"colour": "teal", "api_key": token},
    });
    repo.write(".continuity/continuity.json", &state.to_string());
    import_twice(&repo).snapshot("swarm_state");
    assert!(!repo.all_objects().contains(&token));
    assert!(repo.json(&["show"]).to_string().contains("teal"));
    assert_eq!(
        texts(&repo, "criteria"),
        ["Drift is logged", "Same id again"]
    );
    assert_eq!(texts(&repo, "notes"), ["File: ../elsewhere.txt"]);
    assert!(column(&repo, "evidence", "provenance").contains(&"continuity-swarm ev_1".into()));
    assert_ne!(repo.json(&["status"])["checks"][0]["state"], "verified");
}

#[test]
fn a_continuity_handoff_state_is_followed_as_it_changes_and_never_undoes_edits() {
    let world = World::new();
    let repo = world.clone("laptop");
    let mut state = json!({
        "schema_version": "1.0", "goal": "Log buoy drift", "next_step": "Round the bearing", "mode": "acaba",
        "project": {"root": "/home/sailor/buoys"},
        "checklist": [{"id": "round", "text": "Round it", "status": "in_progress", "notes": "To whole degrees"},
                      {"id": "odd", "text": "Odd one", "status": "postponed"}],
        "commands": [{"id": "test", "command": "make test", "status": "passed"}],
        "blockers": [{"id": "gps", "summary": "No GPS fix", "status": "resolved"}],
        "decisions": [{"id": "utc", "summary": "Use UTC", "rationale": "Buoys cross zones"}],
        "files_touched": [{"path": "/home/sailor/buoys/src/tide.rs", "status": "modified"}],
    });
    repo.write(".handoff/state.json", &state.to_string());
    import_twice(&repo);
    let shown = repo.json(&["show"]);
    assert_eq!(
        (&shown["mode"], &shown["blockers"][0]["resolved"]),
        (&json!("autonomous"), &json!(true))
    );
    assert!(
        shown.to_string().contains("postponed") && !shown.to_string().contains("sailor"),
        "{shown}"
    );
    assert_eq!(column(&repo, "artifacts", "path"), ["src/tide.rs"]);
    assert_eq!(texts(&repo, "notes"), ["Round it: To whole degrees"]);
    assert_eq!(texts(&repo, "evidence")[0], "make test: passed");

    repo.ok(&["capture", "--remove", "d1"]);
    repo.ok(&["import", ".handoff"]).says("already");
    assert!(texts(&repo, "decisions").is_empty());
    state["checklist"][0]["status"] = "done".into();
    repo.write(".handoff/state.json", &state.to_string())
        .ok(&["import"]);
    assert_eq!(column(&repo, "items", "state"), ["done", "pending"]);
    repo.ok(&["close", "--abandon"]);
    let refs = repo.refs();
    repo.ok(&["import"]);
    assert_eq!(repo.refs(), refs);
}

#[test]
fn a_runtime_continuity_archive_brings_its_events() {
    let world = World::new();
    let repo = world.clone("laptop");
    let archive = json!({
        "archive_id": "RC-2", "created_at": "2030-05-02T10:00:00Z", "source_host": "codex", "reason": "quota",
        "git": {"root": "/home/sailor/buoys"},
        "state": {"current_goal": "Log buoy drift", "done": ["Read fixes"], "in_progress": "Round it", "next": ["Test it"]},
        "restore": {"next_action": "Round the bearing"},
    });
    let event = json!({
        "event_id": "RCE-1", "created_at": "2030-05-02T09:00:00Z", "message": "Still red", "session_id": "s-harbour",
        "summary": {"blockers": ["Settled before the archive"]},
        "refs": {"commands": [{"command": "make test", "exit_code": 2}]},
    });
    repo.write(
        ".agent/runtime-continuity/archives/latest.json",
        &archive.to_string(),
    );
    repo.write(
        ".agent/runtime-continuity/events/1.json",
        &event.to_string(),
    );
    import_twice(&repo).says("Left out: the ids of sessions");
    assert_eq!(
        column(&repo, "items", "state"),
        ["done", "in_progress", "pending"]
    );
    assert_eq!(texts(&repo, "notes"), ["Still red", "codex stopped: quota"]);
    assert_eq!(texts(&repo, "evidence")[0], "make test exited 2");
    assert!(texts(&repo, "blockers").is_empty());
    assert!(!repo.all_objects().contains("sailor") && !repo.all_objects().contains("s-harbour"));
    repo.ok(&["import", ".agent/runtime-continuity/archives/latest.json"])
        .says("already");
}

#[test]
fn a_specweave_increment_has_the_states_of_its_ledger() {
    let world = World::new();
    let repo = world.clone("laptop");
    let folder = ".specweave/increments/0007-drift";
    let spec = "# Log buoy drift\n\n## Problem\nBuoys wander.\n\n- [x] AC-01: Drift is logged\n- [ ] AC-02: In UTC\n\n## Tasks\n\n\
                ### T-01 Read fixes\n- AC: AC-01, AC-02 | Files: src/a.rs, `src/b.rs` | Test: make test | tail -1\n\n\
                ### T-02 Round it\n- AC: AC-09 | Files: src/c.rs | Test: make round\n\n### T-03 Draw it\n\n### T-04 Ship it\n";
    let events = [
        json!({"t": "T-01", "e": "claim"}),
        json!({"t": "T-01", "e": "done", "evidence": "12 passed"}),
        json!({"t": "T-02", "e": "block", "note": "No compass"}),
        json!({"t": "T-03", "e": "skip"}),
        json!({"t": "*", "e": "wait", "note": "Budget"}),
        json!({"t": "*", "e": "wait", "note": "resolved"}),
        json!({"t": "T-04", "e": "wait", "note": "Sign-off"}),
        json!({"t": "*", "e": "cheer", "note": "Hooray"}),
    ];
    let line = |mut event: Value| {
        (event["by"], event["at"]) = ("codex@quarterdeck".into(), "2030-05-02T10:00:00Z".into());
        format!("{event}\n")
    };
    repo.write(&format!("{folder}/spec.md"), spec).write(
        &format!("{folder}/ledger.jsonl"),
        &events.map(line).concat(),
    );
    import_twice(&repo).says("host names");
    let shown = repo.json(&["show"]);
    assert_eq!(
        column(&repo, "items", "state"),
        ["done", "blocked", "skipped", "pending"]
    );
    assert_eq!(shown["items"][0]["criteria"], json!(["AC-01", "AC-02"]));
    assert_eq!(shown["items"][0]["files"], json!(["src/a.rs", "src/b.rs"]));
    assert_eq!(shown["items"][0]["test"], "make test | tail -1");
    assert_eq!(
        column(&repo, "blockers", "resolved"),
        ["null", "true", "null"]
    );
    for kept in ["Problem: Buoys wander.", "AC-09", "12 passed", "Hooray"] {
        assert!(shown.to_string().contains(kept), "{kept} is not in {shown}");
    }
    assert!(!repo.all_objects().contains("quarterdeck"));
}

#[test]
fn hand_written_markdown_fills_the_fields_and_leaves_the_rest_as_notes() {
    let world = World::new();
    let repo = world.clone("laptop");
    let text = "\u{feff}# Handoff: Buoys\n**Phase:** build\n**Status**: halfway\n\n## 🎯 Goal\nLog buoy drift\n\n\
                Decisions\n---\n* Use `__init__.py`\n  - since it loads first\n\n## What’s Next:\n1. [x] Read fixes\n2. [ ] Round it\n   \
                - [ ] Halves too\n\n## Gotchas\nThe clock drifts.\n\n```sh\n# not a heading\n```\n\n[manual]: https://example.com/buoy\n";
    repo.write("HANDOFF.md", &text.replace('\n', "\r\n"));
    import_twice(&repo);
    let shown = repo.json(&["show"]);
    assert_eq!(
        (&shown["objective"], &shown["next_action"]),
        (&json!("Log buoy drift"), &json!("Round it"))
    );
    assert_eq!(
        texts(&repo, "decisions"),
        ["Use `__init__.py`\n- since it loads first"]
    );
    assert_eq!(
        texts(&repo, "items"),
        ["Read fixes", "Round it", "Halves too"]
    );
    assert_eq!(
        column(&repo, "items", "state"),
        ["done", "pending", "pending"]
    );
    let notes = texts(&repo, "notes").join("\n");
    for kept in [
        "Phase: build",
        "Status: halfway",
        "Gotchas: The clock drifts.",
        "# not a heading",
        "example.com",
        "Buoys",
    ] {
        assert!(notes.contains(kept), "{kept} is not in {notes}");
    }
}

#[test]
fn bad_sources_are_named_change_nothing_and_stop_no_other() {
    let world = World::new();
    let repo = world.clone("laptop");
    repo.run(&["import"]).exits(1).says("found nothing");
    repo.run(&["import", "missing.json"])
        .exits(1)
        .says("missing.json");
    for (content, complaint) in [
        ("{\"goal\": ", "not valid JSON"),
        ("{\"name\": \"other\"}", "none of the formats"),
        (
            "{\"goal\": \"Later\", \"schema_version\": \"2.0\"}",
            "only 1.x",
        ),
    ] {
        repo.write(".handoff/state.json", content)
            .run(&["import"])
            .exits(1)
            .says(".handoff/state.json")
            .says(complaint);
    }
    assert_eq!(our_refs(&repo), "");
    repo.write("CONTEXT.md", "# Log buoy drift\n")
        .run(&["import"])
        .exits(1)
        .says("Imported CONTEXT.md");
    assert_eq!(repo.json(&["status"])["objective"], "Log buoy drift");
}

#[test]
fn two_documents_about_one_objective_make_one_task() {
    let world = World::new();
    let repo = world.clone("laptop");
    repo.write("CONTEXT.md", "#\u{a0}Log buoy drift\n## Next\nRead fixes\n");
    repo.write("HANDOFF.md", "# Log buoy drift\n## Next\nRound it\n");
    import_twice(&repo);
    assert_eq!(
        texts(&repo, "evidence"),
        ["Imported from CONTEXT.md", "Imported from HANDOFF.md"]
    );
    assert_eq!(repo.json(&["show"])["next_action"], "Round it");
}
