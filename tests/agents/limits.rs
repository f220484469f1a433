use crate::expect::{assert_has, eventually};
use crate::session::{OBJECTIVE, Session, installed, now, with_task};
use crate::support::{Repo, World};
use serde_json::json;

/// Waits until the remote's waiting handoff has `README.md` like this.
fn await_handoff(world: &World, readme: &str) {
    eventually("the handoff arrives", || {
        let remote = world.remote();
        let task = remote.try_git(&[
            "show",
            "refs/continuity/tasks/accept-comma-decimals:checkpoint.json",
        ]);
        let snapshot = (task.code == 0).then(|| {
            task.json()["handoffs"].as_array()?.last()?["snapshot"]
                .as_str()
                .map(str::to_owned)
        });
        snapshot.flatten().is_some_and(|snapshot| {
            remote
                .try_git(&["show", &format!("{snapshot}:README.md")])
                .stdout
                == readme
        })
    });
}

fn rollout(repo: &Repo, last_record: serde_json::Value) -> serde_json::Value {
    let filler = format!(
        "{}\n",
        json!({"payload": {"type": "message", "text": "token_count ".repeat(100)}})
    )
    .repeat(1000);
    repo.write(
        "../rollout.jsonl",
        &format!(
            "{filler}{}\n{{\"payload\": {{\"type\": \"token_count",
            json!({"payload": last_record})
        ),
    );
    json!({"transcript_path": repo.path.join("../rollout.jsonl")})
}

#[test]
fn suggest_speaks_once_in_each_window_and_pushes_nothing() {
    let world = World::new();
    let repo = with_task(&world);
    let session = Session::new(&repo, "claude-code");
    let reset = now() + 600;
    session.report_usage(94, reset);
    assert_eq!(session.tool(), "");
    session.report_usage(95, reset);
    session.stop("done");
    assert_eq!(
        session.context("PostToolUse", json!({"agent_id": "a-subagent"})),
        ""
    );
    assert_has(
        &session.prompt("go on"),
        &["95% of the 5-hour limit", "git continuity handoff"],
    );
    session.report_usage(99, reset + 2);
    assert_eq!(session.tool() + &session.prompt("more"), "");
    session.report_usage(96, reset + 18_000);
    assert_has(&session.tool(), &["96%"]);

    repo.write("README.md", "edited");
    session.hit_rate_limit();
    repo.ok(&["status"])
        .says("died on a rate limit")
        .never_says("Handoff")
        .never_says("API Error");
    assert!(
        !repo.has(".git/continuity/handoff.lock") && !world.remote().refs().contains("continuity")
    );

    repo.ok(&["auto", "off"]);
    session.report_usage(97, reset + 36_000);
    assert_eq!(session.tool(), "");
}

#[test]
fn enforce_hands_off_at_the_threshold_and_keeps_that_current() {
    let world = World::new();
    let repo = with_task(&world);
    repo.ok(&["auto", "on", "--mode", "enforce", "--at", "90"])
        .says("pushed to origin");
    repo.ok(&["install", "codex"]).says("enforce");
    let session = Session::new(&repo, "codex");
    let limits = json!({"primary": {"used_percent": 91.0, "window_minutes": 300, "resets_at": null}, "secondary": null});
    let usage = rollout(
        &repo,
        json!({"type": "token_count", "info": null, "rate_limits": limits}),
    );
    repo.write("README.md", "first");
    assert_has(
        &session.context("PostToolUse", usage.clone()),
        &["91% of the 5-hour limit", "automatically"],
    );
    await_handoff(&world, "first");

    repo.write("README.md", "second");
    session.send("Stop", usage);
    await_handoff(&world, "second");
    world
        .clone("bob")
        .ok(&["pickup"])
        .says("from codex")
        .says("(usage limit)");
}

#[test]
fn enforce_hands_off_when_a_turn_dies_on_a_rate_limit() {
    let world = World::new();
    let repo = installed(&world);
    repo.ok(&["auto", "on", "--mode", "enforce"]);
    let claude = Session::new(&repo, "claude-code");
    claude.start();
    claude.prompt(OBJECTIVE);
    repo.write("README.md", "overloaded");
    claude.send("StopFailure", json!({"error": "server_error"}));
    assert_eq!(repo.json(&["status"])["sharing"], "private");

    repo.write("README.md", "failure hook");
    claude.hit_rate_limit();
    await_handoff(&world, "failure hook");

    repo.write("README.md", "transcript");
    repo.write(
        "../claude.jsonl",
        &json!({"type": "assistant", "isApiErrorMessage": true, "error": "rate_limit"}).to_string(),
    );
    claude.send(
        "SessionEnd",
        json!({"transcript_path": world.root.join("claude.jsonl")}),
    );
    await_handoff(&world, "transcript");

    repo.write("README.md", "rollout");
    let death =
        json!({"type": "task_complete", "error": {"codex_error_info": "usage_limit_exceeded"}});
    Session::new(&repo, "codex").send("SessionEnd", rollout(&repo, death));
    await_handoff(&world, "rollout");
}

#[test]
fn enforce_does_not_publish_a_task_that_was_made_private() {
    let world = World::new();
    let repo = installed(&world);
    repo.ok(&["auto", "on", "--mode", "enforce"]);
    repo.write("README.md", "edited")
        .ok(&["init", "--private", OBJECTIVE]);
    Session::new(&repo, "claude-code").hit_rate_limit();
    eventually("a local handoff", || {
        repo.json(&["status"])["handoffs"] != json!([])
    });
    assert_eq!(repo.json(&["status"])["sharing"], "private");
    assert!(!world.remote().refs().contains("continuity"));
}

#[test]
fn enforce_delivers_the_agents_own_handoff_instead_of_replacing_it() {
    let world = World::new();
    let repo = with_task(&world);
    repo.ok(&["auto", "on", "--mode", "enforce"]);
    repo.write("README.md", "edited")
        .ok(&["handoff", "--no-push", "--reason", "my own"]);
    Session::new(&repo, "claude-code").hit_rate_limit();
    await_handoff(&world, "edited");
    world.clone("bob").ok(&["pickup"]).says("(my own)");
}

#[test]
fn check_threshold_weighs_each_signal() {
    let world = World::empty();
    let home = world.at("home");
    home.write("transcript", &"x".repeat(950));
    let ago = |minutes: u64| (now() - 60 * minutes).to_string();
    let early = ago(250);
    let late = ago(257);
    let cases: [(&[(&str, &str)], i32); 14] = [
        (&[], 0),
        (&[("CONTEXT_USED_PCT", "94.9")], 0),
        (&[("CONTEXT_USED_PCT", "95")], 2),
        (&[("CONTEXT_USED_PCT", "")], 0),
        (&[("CONTEXT_USED_PCT", "NaN")], 1),
        (&[("STARTED_AT", &early)], 0),
        (&[("STARTED_AT", &late)], 2),
        (&[("STARTED_AT", &late), ("MAX_MINUTES", "600")], 0),
        (&[("STARTED_AT", &late), ("MAX_MINUTES", "0")], 1),
        (&[("STARTED_AT", "2020-01-01T00:00:00Z")], 2),
        (&[("STARTED_AT", "noon")], 1),
        (&[("STARTED_AT", "noon"), ("CONTEXT_USED_PCT", "99")], 2),
        (
            &[("TRANSCRIPT_PATH", "transcript"), ("MAX_CHARS", "1000")],
            2,
        ),
        (
            &[("TRANSCRIPT_PATH", "transcript"), ("MAX_CHARS", "1001")],
            0,
        ),
    ];
    for (variables, code) in cases {
        let shell = variables.iter().fold(home.clone(), |shell, (name, value)| {
            shell.with_env(&format!("HANDOFF_{name}"), value)
        });
        assert_eq!(shell.run(&["check-threshold"]).code, code, "{variables:?}");
    }
    home.run(&["check-threshold", "--bogus"]).exits(1);
}

#[test]
fn host_usage_counts_for_that_host_until_its_window_resets() {
    let world = World::new();
    let repo = with_task(&world);
    let session = Session::new(&repo, "claude-code");
    session.report_usage(99, now() - 1);
    repo.ok(&["check-threshold"]);
    session.report_usage(99, now() + 3600);
    repo.run(&["check-threshold"])
        .exits(2)
        .says("99% of the claude-code 5-hour limit");
    repo.with_env("CODEX_THREAD_ID", "another-session")
        .ok(&["check-threshold"]);
    repo.with_env("CLAUDE_CODE_SESSION_ID", "another-session")
        .run(&["check-threshold"])
        .exits(2);
}

#[test]
fn assess_goes_by_the_tasks_own_pace() {
    let world = World::new();
    let repo = installed(&world);
    let ago = |minutes: u64| {
        let time = format!("@{} +0000", now() - 60 * minutes);
        repo.with_env("GIT_AUTHOR_DATE", &time)
            .with_env("GIT_COMMITTER_DATE", &time)
    };
    let with_minutes_left = |minutes: u64| {
        repo.with_env(
            "HANDOFF_STARTED_AT",
            (now() - 60 * (270 - minutes)).to_string(),
        )
    };
    ago(40).ok(&[
        "capture",
        "--objective",
        OBJECTIVE,
        "--item",
        "a",
        "--item",
        "b",
        "--item",
        "c",
        "--item",
        "d",
        "--item",
        "e",
    ]);
    with_minutes_left(27)
        .ok(&["assess"])
        .says("10%, about 27 min")
        .says("cannot tell");

    ago(20).ok(&["capture", "--done", "i1"]);
    ago(0).ok(&["capture", "--done", "i2"]);
    repo.ok(&["assess"])
        .says("20 min an item")
        .says("3 items, about 60 min")
        .says("cannot tell: no usage");
    assert_eq!(with_minutes_left(70).json(&["assess"])["fits"], true);
    assert_eq!(with_minutes_left(50).json(&["assess"])["fits"], false);

    // 90% in three hours leaves 20 minutes, and the reset is two hours away.
    Session::new(&repo, "claude-code").report_usage(90, now() + 7200);
    repo.ok(&["assess"])
        .says("10%, about 20 min")
        .says("do not fit");
}
