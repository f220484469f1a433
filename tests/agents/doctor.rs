use crate::session::{OBJECTIVE, Session, now};
use crate::support::{Repo, World, made_up_token};
use serde_json::Value;

fn set_up(world: &World) -> Repo {
    let repo = world.clone("ada");
    repo.ok(&["install", "claude-code", "gemini"]);
    repo.commit("Set up agents");
    repo.git(&["push", "-q"]);
    repo.ok(&["init", OBJECTIVE]);
    repo
}

#[track_caller]
fn check(repo: &Repo, name: &str) -> Value {
    let report = repo.run(&["doctor", "--json"]).json();
    let found = report["checks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|check| check["name"] == name);
    let found = found
        .unwrap_or_else(|| panic!("no {name} in {report}"))
        .clone();
    assert!(
        found["fix"].is_string() || found["state"] == "PASS" || found["state"] == "UNSUPPORTED",
        "{found}"
    );
    found
}

#[test]
fn it_passes_only_once_a_host_has_really_run_the_hook() {
    let world = World::new();
    let repo = set_up(&world);
    repo.run(&["doctor"])
        .exits(1)
        .says("UNKNOWN     claude-code session")
        .says("UNSUPPORTED gemini lacks: usage limits");
    let session = Session::new(&repo, "claude-code");
    session.start();
    let files = || repo.sh("find . ~ -type f -printf '%p %T@\\n' | sort");
    let before = files();
    repo.ok(&["doctor"])
        .never_says(&session.id)
        .never_says("WARN");
    assert_eq!(files(), before);
    repo.run(&["doctor", "--host", "gemini"]).exits(1);

    let mut receipt: Value =
        serde_json::from_str(&repo.read(".git/continuity/receipts.jsonl")).unwrap();
    receipt["time"] = (now() - 25 * 3600).into();
    repo.write(".git/continuity/receipts.jsonl", &format!("{receipt}\n"));
    repo.run(&["doctor"]).exits(1).says("none in 24 hours");
    repo.ok(&[
        "doctor",
        "--session",
        repo.json(&["lineage", "status"])["receipts"][0]["receipt"]
            .as_str()
            .unwrap(),
    ]);
    repo.run(&["doctor", "--session", "r-000000000000"])
        .exits(1);

    session.start();
    assert!(
        repo.read(".git/continuity/receipts.jsonl")
            .starts_with(&format!("{receipt}\n{{"))
    );
    repo.ok(&["init", "Another task"]);
    assert_eq!(check(&repo, "claude-code brief")["state"], "WARN");
}

#[test]
fn readiness_follows_the_edits() {
    let world = World::new();
    let repo = set_up(&world);
    let readiness = || repo.run(&["doctor", "--json"]).json()["readiness"].take();
    assert_eq!(readiness(), "LOCAL_READY");
    repo.ok(&["sync"]);
    assert_eq!(readiness(), "REMOTE_READY");
    repo.write("unpushed.txt", "x").commit("Unpushed");
    assert_eq!(readiness(), "LOCAL_READY");
    repo.write("README.md", "edited");
    assert_eq!(readiness(), "UNSAVED");
    Session::new(&repo, "claude-code").stop("done");
    assert_eq!(readiness(), "LOCAL_RECOVERABLE");
    repo.ok(&["handoff", "--no-push"]);
    assert_eq!(readiness(), "LOCAL_READY");
    repo.ok(&["sync"]);
    assert_eq!(readiness(), "REMOTE_READY");

    repo.write("key.txt", &made_up_token(2))
        .run(&["handoff"])
        .exits(3);
    repo.run(&["doctor", "--fix"]);
    assert_eq!(
        readiness(),
        "LOCAL_RECOVERABLE",
        "a withheld file is not on the remote"
    );
}

#[test]
fn fix_repairs_what_is_ours() {
    let world = World::new();
    let repo = set_up(&world);
    Session::new(&repo, "gemini").start();
    repo.sh(
        "echo old | tee -a .claude/skills/*/SKILL.md; rm .git/hooks/pre-push .mcp.json; \
         git config --unset-all remote.origin.fetch continuity",
    );
    for name in ["claude-code files", "git hooks", "refspecs"] {
        assert_eq!(check(&repo, name)["state"], "FAIL");
    }
    repo.ok(&["doctor", "--fix"]).says("Repaired");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn it_names_what_only_the_user_can_mend() {
    let world = World::new();
    let repo = set_up(&world);
    repo.write("CLAUDE.md", "Use tabs.\n")
        .write("AGENTS.md", &"words\n".repeat(6000));
    repo.ok(&["install", "--user", "claude-code"]);
    repo.git(&["remote", "set-url", "origin", "../gone.git"]);
    repo.git(&["update-ref", "refs/continuity/tasks/broken", "HEAD"]);
    let expected = [
        ("instructions", "WARN"),
        ("instructions size", "FAIL"),
        ("claude-code skill", "WARN"),
        ("remote", "FAIL"),
        ("schemas", "FAIL"),
    ];
    for (name, state) in expected {
        assert_eq!(check(&repo, name)["state"], state, "{name}");
    }
}

#[test]
fn a_codex_that_does_not_answer_is_unknown_and_fails_the_run() {
    let world = World::new();
    let repo = set_up(&world);
    Session::new(&repo, "gemini").start();
    repo.write_script("../bin/codex", "#!/bin/sh\necho nonsense\n")
        .ok(&["install", "codex"]);
    let repo = repo.with_env(
        "PATH",
        format!(
            "{}:{}",
            world.root.join("bin").display(),
            repo.sh("echo \"$PATH\"")
        ),
    );
    repo.run(&["doctor"])
        .exits(1)
        .says("UNKNOWN     codex hook trust")
        .says("1 check failed");
}
