//! The makers' real clients against a scripted model. Run `.ci/install-clients`, then
//! `cargo test --test clients -- --ignored`. Linux only.

#[path = "../support/mod.rs"]
mod support;

#[path = "../agents/expect.rs"]
mod expect;

mod client;
mod isolation;
mod mock;

use client::Client;
use expect::{assert_has, eventually};
use isolation::{client_programs, isolated};
use mock::{Model, Step, shell};
use serde_json::json;
use std::process::{Command, Stdio};
use support::{Output, Repo, World};

const OBJECTIVE: &str = "Accept comma decimals in tide heights";
const EDIT: &str = "echo 'fn comma() {}' > src/comma.rs";

/// A clone whose commands find the freshly installed clients.
fn clone(world: &World, name: &str) -> Repo {
    let repo = world.clone(name);
    repo.with_env(
        "PATH",
        format!(
            "{}:{}",
            client_programs().display(),
            repo.sh("echo \"$PATH\"")
        ),
    )
}

/// After nothing but `install`, which finds all five clients.
fn installed(world: &World) -> Repo {
    let repo = clone(world, "ada");
    assert_eq!(
        repo.json(&["install"])["hosts"],
        json!(["claude-code", "codex", "gemini", "opencode", "copilot"])
    );
    repo
}

fn command(client: Client, repo: &Repo, model: &Model) -> Command {
    let mut command = repo.command(client_programs().join(client.program()));
    client.configure(
        &mut command,
        &repo.path.with_file_name("home"),
        &repo.path,
        &model.url,
    );
    command
}

/// Runs one prompt, and returns the requests that the model received.
fn run(client: Client, repo: &Repo, model: &Model, words: &[&str]) -> Vec<String> {
    let output = Output::of(command(client, repo, model).args(words), None);
    println!("{client:?} exited {}:\n{}", output.code, output.both());
    model.take_requests()
}

fn await_handoff(world: &World) {
    let has = |folder| world.remote().refs().contains(folder);
    eventually("the handoff arrives", || {
        has("continuity/snapshots/") && has("continuity/tasks/")
    });
}

fn gets_the_brief_and_leaves_a_recap(client: Client, host: &str) {
    let world = World::new();
    let model = Model::start();
    let repo = installed(&world);
    repo.ok(&[
        "capture",
        "--objective",
        OBJECTIVE,
        "--next",
        "Handle a leading minus",
    ]);
    model.will(&[
        shell(EDIT),
        Step::Tool("capture", json!({"summary": "Commas parse"})),
        Step::Say("Halfway there".into()),
    ]);
    let requests = run(client, &repo, &model, &["Go on please"]);

    assert_eq!(
        requests[0]
            .matches("git continuity brief of the task")
            .count(),
        1,
        "{}",
        requests[0]
    );
    assert_has(
        &requests[0],
        &[
            OBJECTIVE,
            "Handle a leading minus",
            "This repository keeps unfinished work",
            "git-continuity-handoff-and-pickup",
        ],
    );
    let status = repo.json(&["status"]);
    assert_eq!(
        status["summary"],
        "Commas parse",
        "{}",
        requests.last().unwrap()
    );
    assert_eq!(
        [
            &status["recap"]["host"],
            &status["recap"]["prompt"],
            &status["recap"]["ending"]
        ],
        [host, "Go on please", "finished"]
    );
    // Copilot's hooks are not told the reply.
    assert_eq!(
        status["recap"]["reply"].as_str(),
        (host != "copilot").then_some("Halfway there")
    );
    assert!(
        repo.json(&["restore"])["autosaves"][0]["files"]
            .as_array()
            .unwrap()
            .contains(&json!("src/comma.rs"))
    );
    repo.run(&["doctor", "--host", host])
        .says(&format!("PASS        {host} session"));
}

fn hands_off_on_a_rate_limit(client: Client, host: &str) {
    let world = World::new();
    let model = Model::start();
    let repo = installed(&world);
    repo.ok(&["auto", "on", "--mode", "enforce"]);
    model.will(&[shell(EDIT), Step::RateLimit]);
    run(client, &repo, &model, &[OBJECTIVE]);
    await_handoff(&world);
    let other = world.clone("bob");
    other
        .ok(&["pickup"])
        .says(&format!("from {host}"))
        .says(OBJECTIVE);
    assert!(other.has("src/comma.rs"));
}

macro_rules! client_tests {
    ($($name:ident: $body:expr;)*) => {$(
        #[test]
        #[ignore = "needs .ci/install-clients"]
        fn $name() {
            isolated(|| $body);
        }
    )*};
}

client_tests! {
    claude_code_gets_the_brief: gets_the_brief_and_leaves_a_recap(Client::Claude, "claude-code");
    codex_gets_the_brief: gets_the_brief_and_leaves_a_recap(Client::Codex, "codex");
    gemini_gets_the_brief: gets_the_brief_and_leaves_a_recap(Client::Gemini, "gemini");
    opencode_gets_the_brief: gets_the_brief_and_leaves_a_recap(Client::Opencode, "opencode");
    copilot_gets_the_brief: gets_the_brief_and_leaves_a_recap(Client::Copilot, "copilot");
    codex_hands_off_on_a_rate_limit: hands_off_on_a_rate_limit(Client::Codex, "codex");
    opencode_hands_off_on_a_rate_limit: hands_off_on_a_rate_limit(Client::Opencode, "opencode");
    copilot_hands_off_on_a_rate_limit: hands_off_on_a_rate_limit(Client::Copilot, "copilot");
    codex_continues_where_claude_code_died: same_checkout();
    sandboxed_codex_picks_up_checks_and_hands_back: there_and_back();
    codex_is_warned_once_and_briefed_after_compaction: codex_near_its_limits();
    claude_code_is_briefed_after_compaction: claude_code_compacts();
    user_level_settings_reach_every_client: user_level();
    claude_codes_status_line_reports_usage: claude_code_in_a_terminal();
    doctor_reads_trust_and_skills_from_codex: codex_app_server();
}

fn same_checkout() {
    let world = World::new();
    let model = Model::start();
    let repo = installed(&world);
    model.will(&[shell(EDIT), Step::RateLimit]);
    run(Client::Claude, &repo, &model, &[OBJECTIVE]);

    model.will(&[]);
    let requests = run(Client::Codex, &repo, &model, &["continue"]);
    assert_has(
        &requests[0],
        &[
            &format!("Objective  {OBJECTIVE}"),
            "src/comma.rs",
            "claimed, from claude-code",
            "died on a rate limit",
        ],
    );
    assert!(!world.remote().refs().contains("continuity"));
}

fn there_and_back() {
    let world = World::new();
    let model = Model::start();
    let ada = installed(&world);
    ada.commit("Set up agents");
    ada.git(&["push", "-q"]);
    ada.ok(&["auto", "on", "--mode", "enforce"]);
    model.will(&[shell(EDIT), Step::RateLimit]);
    run(Client::Claude, &ada, &model, &[OBJECTIVE]);
    await_handoff(&world);

    let bob = clone(&world, "bob");
    model.will(&[
        shell("git continuity pickup"),
        Step::Tool("pickup", json!({})),
        shell(
            "echo 'fn minus() {}' >> src/comma.rs && git continuity capture --criterion 'Commas parse' && \
             git continuity check --for c1 -- grep -q comma src/comma.rs && git continuity status",
        ),
        shell("git continuity handoff"),
        Step::Tool("handoff", json!({"reason": "back to you"})),
    ]);
    // The approval that `install` names and leaves to the user.
    let approval = "mcp_servers.continuity.default_tools_approval_mode='approve'";
    let requests = run(Client::Codex, &bob, &model, &["-c", approval, "pick up"]);
    assert_has(&requests[1], &["read-only here", "MCP server"]);
    assert_has(
        &requests[2],
        &["Picked up accept-comma-decimals from claude-code"],
    );
    assert_has(
        &requests[3],
        &["waits in .continuity/outbox", "Commas parse   verified"],
    );
    assert_eq!(requests[4].matches("read-only here").count(), 2);
    assert_has(
        &requests[5],
        &["Handed off accept-comma-decimals to origin"],
    );

    ada.ok(&["pickup"])
        .says("from codex")
        .says("back to you")
        .says("Commas parse   verified");
    assert_eq!(ada.read("src/comma.rs"), "fn comma() {}\nfn minus() {}\n");
}

fn codex_near_its_limits() {
    let world = World::new();
    let model = Model::start();
    let repo = installed(&world);
    repo.ok(&["init", OBJECTIVE]);
    model.reports_quota(96);
    model.will(&[
        shell("true"),
        shell("true"),
        shell("git continuity check-threshold; echo exit=$?"),
    ]);
    let requests = run(Client::Codex, &repo, &model, &["go on"]);
    assert_eq!(
        requests[3]
            .matches("96% of the 5-hour limit is used")
            .count(),
        1
    );
    assert_has(&requests[3], &["exit=2"]);

    model.reports_tokens(120_000);
    model.will(&[shell(
        "git continuity capture --next \"Written $((6 * 7)) before compaction\"",
    )]);
    let requests = run(Client::Codex, &repo, &model, &["go on"]);
    assert_has(
        requests.last().unwrap(),
        &["Next       Written 42 before compaction"],
    );
}

fn claude_code_compacts() {
    let world = World::new();
    let model = Model::start();
    let repo = installed(&world);
    run(Client::Claude, &repo, &model, &["hello"]);
    repo.ok(&["init", OBJECTIVE]);
    run(Client::Claude, &repo, &model, &["--continue", "/compact"]);
    // Resuming briefs too, so the hook is taken out: what the model gets now was injected after the
    // compaction.
    repo.ok(&["uninstall", "claude-code"]);
    assert_has(
        &run(Client::Claude, &repo, &model, &["--continue", "go on"])[0],
        &[OBJECTIVE],
    );
}

fn user_level() {
    let world = World::new();
    let model = Model::start();
    let repo = clone(&world, "ada");
    // The clients' own settings first, so that `install` edits them.
    Client::ALL
        .into_iter()
        .for_each(|client| drop(command(client, &repo, &model)));
    repo.ok(&["install", "--user"]);
    repo.ok(&["init", OBJECTIVE]);
    for client in Client::ALL {
        model.will(&[Step::Tool("capture", json!({"summary": client.program()}))]);
        let requests = run(client, &repo, &model, &["go on"]);
        assert_has(
            &requests[0],
            &[OBJECTIVE, "git-continuity-handoff-and-pickup"],
        );
        assert_eq!(repo.json(&["status"])["summary"], client.program());
    }
}

/// The status line runs only at a terminal, which `script` provides.
fn claude_code_in_a_terminal() {
    let world = World::new();
    let model = Model::start();
    let repo = clone(&world, "ada");
    let own = json!({"statusLine": {"type": "command", "command": "grep -q session_id && echo My_own_line"}});
    let answers = json!({
        "hasCompletedOnboarding": true,
        "customApiKeyResponses": {"approved": [client::KEY]},
        "projects": {repo.path.to_str().unwrap(): {"hasTrustDialogAccepted": true, "enabledMcpjsonServers": ["continuity"]}},
    });
    repo.write("../home/.claude/settings.json", &own.to_string())
        .write("../home/.claude.json", &answers.to_string());
    repo.ok(&["install", "claude-code"]);
    model.reports_tokens(100_000);

    let mut terminal = repo.with_env("TERM", "xterm").command("script");
    terminal.envs(
        command(Client::Claude, &repo, &model)
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    terminal
        .args([
            "-qfc",
            "stty cols 120 rows 40; exec claude hello",
            "../screen",
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::null());
    let mut terminal = terminal.spawn().unwrap();
    eventually("usage is reported", || {
        repo.ok(&["auto", "status"])
            .stdout
            .contains("% of the claude-code context")
    });
    eventually("the user's line is shown", || {
        repo.sh("cat ../screen").contains("My_own_line")
    });
    terminal.kill().unwrap();
    terminal.wait().unwrap();
}

fn codex_app_server() {
    let world = World::new();
    let model = Model::start();
    let repo = installed(&world);
    repo.run(&["doctor", "--host", "codex"])
        .exits(1)
        .says("Codex lists none of our hooks");
    run(Client::Codex, &repo, &model, &["hello"]);
    repo.run(&["doctor", "--host", "codex"])
        .exits(1)
        .says("sessionStart (untrusted)")
        .says("Codex lists our skill once");

    // Approves each hook as Codex's terminal would.
    let listing = json!({"id": 1, "method": "hooks/list", "params": {"cwds": [repo.path]}});
    let hello = json!({"id": 0, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "0"}}});
    repo.write(
        "../requests",
        &format!("{hello}\n{}\n{listing}\n", json!({"method": "initialized"})),
    );
    let reply = repo.sh(
        "{ cat ../requests; until grep -qs trustStatus ../replies; do sleep 0.1; done; } | \
         codex app-server > ../replies; grep trustStatus ../replies",
    );
    let reply: serde_json::Value = serde_json::from_str(&reply).unwrap();
    let approve = |hook: &serde_json::Value| {
        format!(
            "[hooks.state.{}]\ntrusted_hash = {}\n",
            hook["key"], hook["currentHash"]
        )
    };
    let approvals: String = reply["result"]["data"][0]["hooks"]
        .as_array()
        .unwrap()
        .iter()
        .map(approve)
        .collect();
    repo.write(
        "../home/.codex/config.toml",
        &(repo.read("../home/.codex/config.toml") + &approvals),
    );
    repo.ok(&["install"]);
    repo.ok(&["doctor", "--host", "codex"])
        .says("Codex trusts all 6 hooks");
}
