//! How much of a limit is used, as hosts report it.
//!
//! These readings let a hook hand off before the agent runs out of context or of quota.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Window {
    /// The model's context, which belongs to one session.
    Context,
    /// The account's allowance for a period.
    Quota { minutes: Option<u32> },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub window: Window,
    pub used_percent: f64,
    /// Seconds since the epoch.
    pub resets_at: Option<i64>,
}

impl Reading {
    fn new(window: Window, used_percent: Option<f64>, resets_at: &Value) -> Option<Self> {
        let used_percent = used_percent.filter(|percent| percent.is_finite() && *percent >= 0.0)?;
        Some(Self {
            window,
            used_percent,
            resets_at: resets_at.as_i64(),
        })
    }
}

/// The readings that Claude Code's status line, Cursor's `preCompact` and our OpenCode plugin send.
pub(super) fn in_hook_input(payload: &Value) -> Vec<Reading> {
    let quota = |(key, minutes): (&str, u32)| {
        let limit = &payload["rate_limits"][key];
        Reading::new(
            Window::Quota {
                minutes: Some(minutes),
            },
            limit["used_percentage"].as_f64(),
            &limit["resets_at"],
        )
    };
    let context = payload["context_window"]["used_percentage"]
        .as_f64()
        .or(payload["context_usage_percent"].as_f64());
    let quotas = [("five_hour", 5 * 60), ("seven_day", 7 * 24 * 60)]
        .into_iter()
        .filter_map(quota);
    quotas
        .chain(Reading::new(Window::Context, context, &Value::Null))
        .collect()
}

/// The readings in a `token_count` record of a Codex transcript.
pub(super) fn in_token_count(record: &Value) -> Vec<Reading> {
    let quota = |key: &str| {
        let limit = &record["rate_limits"][key];
        let minutes = limit["window_minutes"]
            .as_u64()
            .and_then(|minutes| minutes.try_into().ok());
        Reading::new(
            Window::Quota { minutes },
            limit["used_percent"].as_f64(),
            &limit["resets_at"],
        )
    };
    let info = &record["info"];
    let tokens = info["last_token_usage"]["total_tokens"]
        .as_f64()
        .zip(info["model_context_window"].as_f64());
    let context = Reading::new(
        Window::Context,
        tokens.map(|(used, size)| 100.0 * used / size),
        &Value::Null,
    );
    ["primary", "secondary"]
        .into_iter()
        .filter_map(quota)
        .chain(context)
        .collect()
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let minutes = match *self {
            Self::Context => return write!(f, "context window"),
            Self::Quota { minutes: None } => return write!(f, "usage limit"),
            Self::Quota {
                minutes: Some(minutes),
            } => minutes,
        };
        if minutes % 1440 == 0 {
            write!(f, "{}-day limit", minutes / 1440)
        } else if minutes % 60 == 0 {
            write!(f, "{}-hour limit", minutes / 60)
        } else {
            write!(f, "{minutes}-minute limit")
        }
    }
}
