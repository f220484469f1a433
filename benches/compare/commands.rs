//! Our commands, as actions to time.
//!
//! Repeating a command usually changes nothing, so each is set up to have real work to do every
//! time.

use crate::action::{Action, agent_hook, ours, over_mcp};
use crate::mcp::Request;
use crate::scene::Scene;
use serde_json::json;

/// The commands that need not look at the working files.
pub fn reads() -> Vec<Action> {
    vec![ours("show"), ours("validate"), ours("log -n 10")]
}

/// The hooks that git waits for, when they have nothing to do.
pub fn git_hooks() -> Vec<Action> {
    vec![
        ours("hook git pre-push").named("pre-push hook"),
        ours("hook git post-checkout HEAD HEAD 1").named("post-checkout hook"),
    ]
}

pub fn capture() -> Action {
    ours("capture --summary 'Step {n} is done'")
        .named("capture")
        .saying("summary")
}

pub fn status() -> Action {
    ours("status").saying("passed on these exact files")
}

pub fn session_start() -> Action {
    agent_hook("SessionStart", json!({"source": "startup"})).saying("passed on these exact files")
}

pub fn autosave() -> Action {
    turn_end().named("autosave").on_new_edits()
}

pub fn turn_end() -> Action {
    let is_saved = |scene: &Scene| {
        let listed: serde_json::Value =
            serde_json::from_str(&scene.run(&scene.sender, "restore --json")).unwrap();
        let latest = listed["autosaves"][0]["id"].as_str().expect("an autosave");
        // The third parent of a stash has the untracked files.
        let saves = scene
            .sender
            .with_env("GIT_ALTERNATE_OBJECT_DIRECTORIES", ".git/continuity/saves");
        assert_eq!(
            saves.git(&["show", &format!("{latest}^3:new0.txt")]),
            scene.sender.read("new0.txt").trim_end()
        );
    };
    let end = json!({"last_assistant_message": "Step {n} is done."});
    agent_hook("Stop", end).proved_by(is_saved)
}

pub fn handoff() -> Action {
    ours("handoff").on_new_edits()
}

pub fn pickup() -> Action {
    picking_up(ours("pickup"))
}

fn picking_up(action: Action) -> Action {
    let waiting = action
        .on_new_edits()
        .after("handoff")
        .after_doing(Scene::clean_receiver);
    waiting.in_receiver().proved_by(Scene::assert_work_arrived)
}

pub fn list() -> Action {
    ours("list").saying("task-9")
}

pub fn all() -> Vec<Action> {
    let with_targets = vec![
        capture(),
        status(),
        session_start(),
        autosave(),
        handoff(),
        pickup(),
        list(),
    ];
    [
        reads(),
        git_hooks(),
        with_targets,
        everyday(),
        history(),
        transfer(),
        teams(),
        agents(),
        exchange(),
        served(),
    ]
    .concat()
}

const NEW_TASK: &str = "init 'Topic {n}' --task topic-{n}";
const PROGRESS: &str = "capture --summary 'Step {n} is done'";

fn everyday() -> Vec<Action> {
    vec![
        ours(NEW_TASK),
        ours("check --for c1 -- true").named("check").on_new_edits(),
        ours("status")
            .named("status, stale")
            .on_new_edits()
            .saying("stale"),
        ours("sync").after(PROGRESS),
        ours("switch work").named("switch").after("switch task-1"),
        ours("close").after(NEW_TASK),
    ]
}

fn history() -> Vec<Action> {
    vec![
        ours("log"),
        ours("diff"),
        ours("restore ~1").named("restore").after(PROGRESS),
        ours("report"),
        ours("gc --older-than 0")
            .named("gc")
            .on_new_edits()
            .after("handoff"),
        ours("purge --yes topic-{n}")
            .named("purge")
            .after(NEW_TASK)
            .after("sync"),
    ]
}

fn transfer() -> Vec<Action> {
    let recovered = json!({
        "context": {"summary": "Step {n} is done", "next_action": "Take the next step"},
        "acceptance": [{"id": "works", "criterion": "It works", "command": "true"}],
        "verification": [{"command": "true"}],
        "artifacts": [{"path": "new0.txt"}],
    });
    let event = json!({
        "source_tool": "codex",
        "target_tool": "tracker",
        "status": "recorded",
        "summary": "Ticket {n}",
    });
    let auditable =
        |action: Action| action.after("capture --summary 'Step {n} is done' --artifact new0.txt");
    let prepared = |action: Action| {
        auditable(action)
            .after("audit")
            .after("prepare-switch --to codex")
    };
    let arrived = |action: Action| {
        let waiting = auditable(action)
            .on_new_edits()
            .after("check --for c1 -- true")
            .after("handoff");
        waiting
            .after_doing(Scene::clean_receiver)
            .after_receiver("pickup")
            .in_receiver()
    };
    vec![
        ours("recover --input -")
            .named("recover")
            .reading(&recovered),
        auditable(ours("audit")),
        auditable(ours("prepare-switch --to codex").named("prepare-switch")).after("audit"),
        prepared(ours("render")),
        ours("record-sync --input -")
            .named("record-sync")
            .reading(&event),
        arrived(ours("review")),
        arrived(ours("resume")),
        ours("lineage status"),
    ]
}

fn teams() -> Vec<Action> {
    vec![
        ours("claim i1")
            .named("claim")
            .after("claim i1")
            .after("release i1"),
        ours("release i1").named("release").after("claim i1"),
        ours("handoff --all").on_new_edits(),
        ours("pickup --all")
            .on_new_edits()
            .after("handoff")
            .in_receiver(),
        ours("list --everywhere"),
    ]
}

fn agents() -> Vec<Action> {
    let edit =
        json!({"tool_name": "Edit", "tool_input": {"file_path": "new0.txt"}, "tool_response": {}});
    vec![
        agent_hook("UserPromptSubmit", json!({"prompt": "Take step {n}"})),
        agent_hook("PostToolUse", edit).on_new_edits(),
        agent_hook("PreCompact", json!({"trigger": "auto"})).on_new_edits(),
        agent_hook("SessionEnd", json!({"reason": "other"})).on_new_edits(),
        ours("install claude-code")
            .named("install")
            .after("uninstall claude-code"),
        ours("uninstall claude-code")
            .named("uninstall")
            .after("install claude-code"),
        ours("auto status"),
        ours("check-threshold"),
        ours("assess"),
        // No agent has really run here, which it reports by failing.
        ours("doctor").exiting(&[0, 1]),
    ]
}

fn exchange() -> Vec<Action> {
    const BUNDLE: &str = "export --bundle ../work-{n}.bundle";
    vec![
        ours("export").on_new_edits().after(PROGRESS),
        ours(BUNDLE)
            .named("export --bundle")
            .on_new_edits()
            .after(PROGRESS),
        ours("import ../work-{n}.bundle")
            .named("import")
            .on_new_edits()
            .after(PROGRESS)
            .after(BUNDLE)
            .in_receiver(),
    ]
}

fn served() -> Vec<Action> {
    let call = |tool, arguments| over_mcp(Request::Call(tool, arguments));
    vec![
        over_mcp(Request::Start),
        call("status", json!({})),
        call("list", json!({})),
        call("capture", json!({"summary": "Step {n} is done"})),
        call("handoff", json!({})).on_new_edits(),
        picking_up(call("pickup", json!({}))),
    ]
}
