//! Asks Codex itself which hooks it trusts and which skills it sees.
//!
//! Codex silently skips a hook that the user has not approved, so finding our hooks in its settings
//! does not show that they run. `doctor` asks `codex app-server`, which speaks JSON-RPC with one
//! message on each line.

use super::HostError;
use super::setup::{SKILL_NAME, is_our_hook};
use crate::error::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// The time allowed for all calls together.
const TIMEOUT: Duration = Duration::from_secs(15);

/// Our hooks and skills, as Codex lists them. It lists no project hook until the project is
/// trusted.
#[derive(Debug)]
pub struct CodexView {
    pub hooks: Vec<ListedHook>,
    pub skills: Vec<ListedSkill>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedHook {
    pub event_name: String,
    command: Option<String>,
    enabled: bool,
    trust_status: String,
}

#[derive(Debug, Deserialize)]
pub struct ListedSkill {
    name: String,
    pub path: PathBuf,
    enabled: bool,
}

impl ListedHook {
    /// Why Codex would skip this hook.
    pub fn obstacle(&self) -> Option<&str> {
        if !self.enabled {
            return Some("disabled");
        }
        match self.trust_status.as_str() {
            "trusted" | "managed" => None,
            status => Some(status),
        }
    }
}

pub fn ask_codex(program: &Path, worktree: &Path) -> Result<CodexView> {
    let mut server = AppServer::start(program, worktree)?;
    let client = json!({"name": "git-continuity", "version": env!("CARGO_PKG_VERSION")});
    server.call("initialize", json!({"clientInfo": client}))?;
    server.send(&json!({"method": "initialized"}))?;

    let mut hooks: Vec<ListedHook> = server.list("hooks", worktree)?;
    hooks.retain(|hook| hook.command.as_deref().is_some_and(is_our_hook));
    let mut skills: Vec<ListedSkill> = server.list("skills", worktree)?;
    skills.retain(|skill| skill.enabled && skill.name == SKILL_NAME);
    Ok(CodexView { hooks, skills })
}

struct AppServer {
    process: Child,
    messages: mpsc::Receiver<Value>,
    deadline: Instant,
    calls: u64,
}

impl AppServer {
    fn start(program: &Path, worktree: &Path) -> Result<Self> {
        let mut command = Command::new(program);
        command
            .arg("app-server")
            .current_dir(worktree)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut process = command.spawn().context("start `codex app-server`")?;
        let (sender, messages) = mpsc::channel();
        if let Some(output) = process.stdout.take() {
            // A pipe cannot be read with a timeout, but a channel can.
            std::thread::spawn(move || {
                for line in BufReader::new(output).lines().map_while(Result::ok) {
                    let Ok(message) = serde_json::from_str(&line) else {
                        continue;
                    };
                    if sender.send(message).is_err() {
                        break;
                    }
                }
            });
        }
        Ok(Self {
            process,
            messages,
            deadline: Instant::now() + TIMEOUT,
            calls: 0,
        })
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        let Some(input) = &mut self.process.stdin else {
            return Err(HostError::AppServerTakesNoInput.into());
        };
        writeln!(input, "{message}").context("write to `codex app-server`")
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.calls += 1;
        self.send(&json!({"id": self.calls, "method": method, "params": params}))?;
        loop {
            let time_left = self.deadline.saturating_duration_since(Instant::now());
            let Ok(mut message) = self.messages.recv_timeout(time_left) else {
                return Err(HostError::AppServerSilent {
                    method: method.into(),
                }
                .into());
            };
            // Notifications and the server's own requests come in between.
            let is_answer = message["id"] == self.calls && message.get("method").is_none();
            if !is_answer {
                continue;
            }
            if let Some(result) = message.get_mut("result") {
                return Ok(result.take());
            }
            return Err(HostError::AppServerRefused {
                method: method.into(),
                message: message["error"]["message"].clone(),
            }
            .into());
        }
    }

    fn list<T: DeserializeOwned>(&mut self, what: &str, worktree: &Path) -> Result<Vec<T>> {
        let result = self.call(
            &format!("{what}/list"),
            json!({"cwds": [worktree.to_string_lossy()]}),
        )?;
        Vec::deserialize(&result["data"][0][what])
            .context(format_args!("read Codex's list of {what}"))
    }
}

impl Drop for AppServer {
    fn drop(&mut self) {
        // npm's `codex` is a wrapper: the end of input is what stops the program behind it.
        drop(self.process.stdin.take());
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
