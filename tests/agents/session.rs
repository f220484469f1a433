//! An agent's session, as its hooks see it.

use crate::support::{Output, Repo, World};
use serde_json::{Value, json};
use std::time::SystemTime;

pub const OBJECTIVE: &str = "Accept comma decimals in tide heights";

pub struct Session {
    repo: Repo,
    host: &'static str,
    pub id: String,
}

/// A clone with Claude Code's and Codex's settings installed and committed.
pub fn installed(world: &World) -> Repo {
    let repo = world.clone("ada");
    repo.ok(&["install", "claude-code", "codex"]);
    repo.commit("Set up agents");
    repo.git(&["push", "-q"]);
    repo
}

pub fn with_task(world: &World) -> Repo {
    let repo = installed(world);
    repo.ok(&["init", OBJECTIVE]);
    repo
}

pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()
}

impl Session {
    pub fn new(repo: &Repo, host: &'static str) -> Self {
        Self {
            repo: repo.clone(),
            host,
            id: format!("5e551011-{:016x}", fastrand::u64(..)),
        }
    }

    pub fn payload(&self, event: &str, mut fields: Value) -> String {
        fields["hook_event_name"] = event.into();
        fields["session_id"] = self.id.clone().into();
        fields["cwd"] = self.repo.path.to_str().into();
        fields.to_string()
    }

    #[track_caller]
    pub fn send(&self, event: &str, fields: Value) -> Output {
        self.repo
            .run_with_input(&["hook", self.host], self.payload(event, fields))
            .exits(0)
    }

    /// What the model is told.
    #[track_caller]
    pub fn context(&self, event: &str, fields: Value) -> String {
        let output = self.send(event, fields);
        if output.stdout.is_empty() {
            return String::new();
        }
        let reply = output.json();
        let context = reply["hookSpecificOutput"]["additionalContext"]
            .as_str()
            .unwrap();
        assert_eq!(
            reply,
            json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}})
        );
        context.into()
    }

    pub fn start(&self) -> String {
        self.context("SessionStart", json!({"source": "startup"}))
    }

    pub fn prompt(&self, text: &str) -> String {
        self.context("UserPromptSubmit", json!({"prompt": text}))
    }

    pub fn tool(&self) -> String {
        self.context("PostToolUse", json!({"tool_name": "Bash"}))
    }

    pub fn stop(&self, reply: &str) {
        assert_eq!(
            self.send("Stop", json!({"last_assistant_message": reply}))
                .both(),
            ""
        );
    }

    pub fn hit_rate_limit(&self) {
        self.send(
            "StopFailure",
            json!({"error": "rate_limit", "last_assistant_message": "API Error: 429"}),
        );
    }

    /// Claude Code's status line, with this much of the five-hour limit used.
    pub fn report_usage(&self, percent: u32, resets_at: u64) {
        let limit = json!({"used_percentage": percent, "resets_at": resets_at});
        let input = json!({"session_id": self.id, "rate_limits": {"five_hour": limit}}).to_string();
        assert_eq!(
            self.repo
                .run_with_input(&["hook", self.host, "StatusLine"], &input)
                .exits(0)
                .stdout,
            input
        );
    }
}
