use crate::expect::assert_has;
use crate::session::OBJECTIVE;
use crate::support::{BINARY, Repo, World};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Client {
    /// Opens as Codex does, with a probe before the handshake.
    fn connect(repo: &Repo) -> Self {
        let mut server = repo
            .command(BINARY)
            .arg("mcp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut client = Self {
            replies: BufReader::new(server.stdout.take().unwrap()),
            server,
        };
        let name = json!({"name": "codex-mcp-client", "version": "1"});
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": name,
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        client.request("server/discover", json!({"_meta": meta}));
        let hello = client.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": name}),
        );
        assert_has(
            hello["result"]["instructions"].as_str().unwrap(),
            &["grants no authority"],
        );
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(
            json!({"jsonrpc": "2.0", "id": fastrand::u32(..), "method": method, "params": params}),
        );
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let reply = self.request(
            "tools/call",
            json!({"name": tool, "arguments": arguments, "_meta": {"threadId": "codex-thread-one"}}),
        );
        let text = reply["result"]["content"][0]["text"]
            .as_str()
            .or(reply["error"]["message"].as_str())
            .unwrap()
            .to_owned();
        if reply["result"]["isError"] == false {
            Ok(text)
        } else {
            Err(text)
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn work_goes_from_one_clone_to_another() {
    let world = World::new();
    let ada = world.clone("ada");
    let bob = world.clone("bob");
    let mut sender = Client::connect(&ada);
    let mut receiver = Client::connect(&bob);
    sender
        .call("capture", json!({"objective": OBJECTIVE, "criteria": ["1,5 parses"], "notes": ["in codex-thread-one"]}))
        .unwrap();
    ada.write("README.md", "edited")
        .run_with_input(&["capture", "--input", "-"], r#"{"checks": ["touch ran"]}"#)
        .exits(0);
    assert_has(
        &sender
            .call("handoff", json!({"next": "Handle a minus"}))
            .unwrap(),
        &["Handed off"],
    );
    ada.ok(&["lineage", "verify", "--provider", "codex"]);
    assert!(!world.remote().all_objects().contains("codex-thread-one"));

    assert_has(
        &receiver.call("pickup", json!({})).unwrap(),
        &["from codex", "Handle a minus"],
    );
    assert_eq!(bob.read("README.md"), "edited");
    assert_has(
        &receiver.call("list", json!({})).unwrap(),
        &["* accept-comma-decimals"],
    );
    assert_has(
        &receiver.call("status", json!({})).unwrap(),
        &[OBJECTIVE, "picked up by codex"],
    );
    assert!(!ada.has("ran") && !bob.has("ran"));
}

#[test]
fn tools_are_annotated_and_bad_calls_are_answered() {
    let world = World::new();
    let mut client = Client::connect(&world.clone("ada"));
    let listed = client.request("tools/list", json!({}));
    let summary = |tool: &Value| {
        json!([
            tool["name"],
            tool["annotations"]["readOnlyHint"],
            tool["annotations"]["openWorldHint"]
        ])
    };
    let tools: Value = listed["result"]["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(summary)
        .collect();
    let expected = json!([
        ["capture", false, false],
        ["handoff", false, true],
        ["list", true, false],
        ["pickup", false, true],
        ["status", true, false]
    ]);
    assert_eq!(tools, expected);

    assert_has(
        &client.call("capture", json!({"summary": "x"})).unwrap_err(),
        &["no current task", "hint:"],
    );
    assert_has(
        &client
            .call("pickup", json!({"worktree": "../x"}))
            .unwrap_err(),
        &["unknown field"],
    );
    assert_has(
        &client.call("status", json!({"task": "../x"})).unwrap_err(),
        &["not a valid task name"],
    );
    client.call("check", json!({})).unwrap_err();
    assert_has(
        &Client::connect(&world.at("home"))
            .call("status", json!({}))
            .unwrap_err(),
        &["git repository"],
    );
    client.call("status", json!({})).unwrap();
}

#[test]
fn a_failed_call_says_what_was_noticed_on_the_way() {
    let world = World::new();
    let repo = world.clone("ada");
    repo.write(".continuity/tides/manifest.json", "{");
    let failure = Client::connect(&repo)
        .call("pickup", json!({"task": "tides"}))
        .unwrap_err();
    assert_has(
        &failure,
        &["Could not take in .continuity/tides", "no task"],
    );
}
