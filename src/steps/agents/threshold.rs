//! How close the session is to any limit, from what hosts reported and from the environment.

use super::activity::{Activity, SessionKey};
use crate::error::{Context, Error, Result};
use crate::hosts::detect;
use crate::hosts::table::Host;
use crate::hosts::usage::Window;
use crate::notice::Notice;
use crate::steps::Refusal;
use crate::steps::Workspace;
use crate::store::now;
use serde::Serialize;

pub const DEFAULT_PERCENT: u8 = 95;
const DEFAULT_MINUTES: f64 = 270.0;

#[derive(Clone, Debug, Serialize)]
pub struct Signal {
    pub name: String,
    pub used_percent: f64,
    /// In seconds since 1970.
    pub resets_at: Option<i64>,
    /// Until it is full at the rate seen so far. Absent when no rate is known.
    pub minutes_left: Option<f64>,
}

#[derive(Serialize)]
pub struct Threshold {
    pub at: u8,
    pub reached: bool,
    /// The fullest first.
    pub signals: Vec<Signal>,
    /// Variables that could not be read, beside a signal that has reached the threshold anyway.
    pub problems: Vec<Error>,
}

impl Signal {
    /// `origin` is an earlier time, and the percentage then.
    fn new(
        name: impl Into<String>,
        used_percent: f64,
        resets_at: Option<i64>,
        origin: Option<(i64, f64)>,
    ) -> Self {
        let rate = origin.map(|(time, percent)| (used_percent - percent) / minutes_since(time));
        let minutes_left = rate
            .filter(|rate| rate.is_finite() && *rate > 0.0)
            .map(|rate| (100.0 - used_percent).max(0.0) / rate);
        Self {
            name: name.into(),
            used_percent,
            resets_at,
            minutes_left,
        }
    }
}

/// Outside a repository only the environment speaks.
pub fn check(workspace: Option<&Workspace>, at: u8) -> Result<Threshold> {
    let mut signals = workspace.map(host_signals).unwrap_or_default();
    let mut problems = Vec::new();
    let started = started_at().unwrap_or_else(|problem| {
        problems.push(problem);
        None
    });
    for signal in [
        context(started),
        elapsed(started),
        transcript(workspace, started),
    ] {
        match signal {
            Ok(signal) => signals.extend(signal),
            Err(problem) => problems.push(problem),
        }
    }
    signals.sort_by(|one, other| other.used_percent.total_cmp(&one.used_percent));
    let reached = signals
        .first()
        .is_some_and(|signal| signal.used_percent >= at.into());
    // A mistyped variable must not pass for "all is well", nor hide that it is time to go.
    match problems.first() {
        Some(problem) if !reached => Err(problem.clone()),
        _ => Ok(Threshold {
            at,
            reached,
            signals,
            problems,
        }),
    }
}

/// For the caller's session, or from a terminal the latest one. A quota is the account's, and
/// outlives a session.
pub fn host_signals(workspace: &Workspace) -> Vec<Signal> {
    let mut sessions = Activity::read(workspace).sessions;
    let Some(host) = workspace
        .tool
        .parse::<Host>()
        .ok()
        .or(sessions.last().map(|session| session.key.host))
    else {
        return Vec::new();
    };
    sessions.retain(|session| session.key.host == host);
    let own = detect::session(&workspace.tool)
        .map(|session| SessionKey::new(host, Some(session.secret_id())));
    let own = own.or(sessions.last().map(|session| session.key.clone()));

    let mut gauges = Vec::new();
    for session in sessions.into_iter().rev() {
        let is_own = Some(&session.key) == own.as_ref();
        gauges.extend(
            session
                .gauges
                .into_iter()
                .filter(|gauge| is_own || gauge.reading.window != Window::Context),
        );
    }
    gauges.sort_by_key(|gauge| (gauge.reading.window, std::cmp::Reverse(gauge.time)));
    gauges.dedup_by_key(|gauge| gauge.reading.window);
    let current = gauges.iter().filter(|gauge| gauge.is_current());
    current
        .map(|gauge| {
            Signal::new(
                format!("{host} {}", gauge.reading.window),
                gauge.reading.used_percent,
                gauge.reading.resets_at,
                gauge.origin(),
            )
        })
        .collect()
}

fn minutes_since(time: i64) -> f64 {
    now().saturating_sub(time).max(0) as f64 / 60.0
}

fn variable(name: &str) -> Option<String> {
    std::env::var_os(name)
        .map(|value| value.to_string_lossy().trim().to_owned())
        .filter(|value| !value.is_empty())
}

/// A variable's number, or else its text if that is not a valid one.
fn number(name: &str, is_valid: fn(f64) -> bool) -> Result<Option<f64>, String> {
    let parse = |text: String| {
        let number = text.trim_end_matches('%').parse().ok();
        number
            .filter(|number: &f64| number.is_finite() && is_valid(*number))
            .ok_or(text)
    };
    variable(name).map(parse).transpose()
}

fn limit(name: &'static str) -> Result<Option<f64>> {
    number(name, |number| number > 0.0)
        .map_err(|value| Refusal::BadLimitVariable { name, value }.into())
}

fn started_at() -> Result<Option<i64>> {
    let parse = |text: String| {
        let time = text.parse().map_or_else(
            |_| text.parse::<jiff::Timestamp>(),
            jiff::Timestamp::from_second,
        );
        time.map(jiff::Timestamp::as_second)
            .map_err(|_| Refusal::BadStartVariable(text.clone()).into())
    };
    variable("HANDOFF_STARTED_AT").map(parse).transpose()
}

fn context(started: Option<i64>) -> Result<Option<Signal>> {
    let used = number("HANDOFF_CONTEXT_USED_PCT", |number| number >= 0.0).map_err(|value| {
        Refusal::BadPercentVariable {
            name: "HANDOFF_CONTEXT_USED_PCT",
            value,
        }
    })?;
    Ok(used.map(|used| {
        Signal::new(
            "context window",
            used,
            None,
            started.map(|time| (time, 0.0)),
        )
    }))
}

fn elapsed(started: Option<i64>) -> Result<Option<Signal>> {
    let Some(minutes) = started.map(minutes_since) else {
        return Ok(None);
    };
    let most = limit("HANDOFF_MAX_MINUTES")?.unwrap_or(DEFAULT_MINUTES);
    let minutes_left = Some((most - minutes).max(0.0));
    Ok(Some(Signal {
        name: "session time".into(),
        used_percent: 100.0 * minutes / most,
        resets_at: None,
        minutes_left,
    }))
}

fn transcript(workspace: Option<&Workspace>, started: Option<i64>) -> Result<Option<Signal>> {
    let Some(path) = variable("HANDOFF_TRANSCRIPT_PATH") else {
        return Ok(None);
    };
    let Some(most) = limit("HANDOFF_MAX_CHARS")? else {
        if let Some(workspace) = workspace {
            workspace.notice(Notice::TranscriptNotMeasured);
        }
        return Ok(None);
    };
    let size = match std::fs::metadata(&path) {
        // Hosts create it with the first message.
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        found => found.context("read HANDOFF_TRANSCRIPT_PATH")?.len(),
    };
    Ok(Some(Signal::new(
        "transcript size",
        100.0 * size as f64 / most,
        None,
        started.map(|time| (time, 0.0)),
    )))
}
