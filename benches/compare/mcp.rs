//! Just enough of an MCP client to time the server.

use crate::action::timed;
use crate::scene::Scene;
use crate::support::Repo;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

#[derive(Clone)]
pub enum Request {
    /// From starting the process to its first answer.
    Start,
    /// A tool and its arguments, sent to a server that is already running.
    Call(&'static str, Value),
}

impl Request {
    pub fn name(&self) -> String {
        match self {
            Self::Start => "mcp start".into(),
            Self::Call(tool, _) => format!("mcp {tool}"),
        }
    }

    pub fn time(&self, scene: &Scene, clone: &Repo) -> (Duration, String) {
        let mut command = scene.command(clone, "mcp");
        let (spawning, mut server) = timed(|| {
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap()
        });
        let mut requests = server.stdin.take().unwrap();
        let mut answers = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut send = |message: Value| {
            requests
                .write_all(scene.numbered(&format!("{message}\n")).as_bytes())
                .unwrap()
        };
        let mut receive = || {
            answers
                .next()
                .expect("an answer from the MCP server")
                .unwrap()
        };

        let client = json!({"name": "benchmark", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let (greeting, greeted) = timed(|| {
            send(json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}));
            receive()
        });
        send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        let (time, answer) = match self {
            Self::Start => (spawning + greeting, greeted),
            Self::Call(tool, arguments) => timed(|| {
                let call = json!({"name": tool, "arguments": arguments});
                send(json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}));
                receive()
            }),
        };
        drop(requests);
        server.wait().unwrap();
        let result = &serde_json::from_str::<Value>(&answer).unwrap()["result"];
        assert!(result.is_object() && result["isError"] != true, "{answer}");
        (time, answer)
    }
}
