//! Reads the JSON that a host sends to a hook into one [`Event`].
//!
//! Hosts send much the same facts under different names. The lists of JSON pointers below hold
//! every known spelling, so that no code above this has to know them.

use super::HostError;
use super::table::{Host, Moment, STATUS_LINE_EVENT};
use super::transcript;
use super::usage::{self, Reading};
use crate::error::Result;
use serde_json::Value;
use std::path::PathBuf;

const EVENT_NAME: &[&str] = &["/hook_event_name", "/hookEventName"];
const SESSION_ID: &[&str] = &[
    "/session_id",
    "/sessionId",
    "/conversation_id",
    "/properties/sessionID",
];
const DIRECTORY: &[&str] = &["/cwd", "/workspace_roots/0"];
const REPLY: &[&str] = &[
    "/last_assistant_message",
    "/lastAssistantMessage",
    "/prompt_response",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Who is calling, which need not be the host that the hook was installed for.
    pub host: Host,
    pub moment: Moment,
    /// The host's own name for the event.
    pub name: String,
    pub session_id: Option<String>,
    pub directory: Option<PathBuf>,
    pub prompt: Option<String>,
    pub reply: Option<String>,
    /// A reply would go to a subagent, and the agent itself would never hear it.
    pub is_from_subagent: bool,
    pub rate_limited: bool,
    /// Whether the context is certain to be compacted next.
    pub compacts: bool,
    /// The size of the last model request. For some hosts, a drop in it is the only sign that the
    /// context was compacted.
    pub context_tokens: Option<u64>,
    pub usage: Vec<Reading>,
}

impl Event {
    /// `None` for an event that is of no interest to us.
    pub fn parse(installed_for: Host, name: Option<&str>, input: &[u8]) -> Result<Option<Self>> {
        let input = input.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(input);
        let payload = match serde_json::from_slice(input) {
            Ok(payload @ Value::Object(_)) => payload,
            Ok(_) => return Err(HostError::InputNotObject.into()),
            Err(reason) => return Err(HostError::InputNotJson(reason).into()),
        };
        let text = |pointers: &[&str]| first_text(&payload, pointers);

        let host = caller(installed_for, &payload);
        let Some(name) = text(EVENT_NAME).or(name).or(text(&["/type"])) else {
            return Err(HostError::EventNotNamed {
                host: installed_for,
            }
            .into());
        };
        let Some(mut moment) = moment_named(name, [host, installed_for]) else {
            return Ok(None);
        };
        if moment == Moment::TurnEnd && text(&["/status"]) == Some("error") {
            moment = Moment::TurnFailed;
        }

        let transcript = match text(&["/transcript_path"]) {
            Some(path) => transcript::read(host, moment, path.as_ref()),
            None => transcript::Facts::default(),
        };
        let mut usage = transcript.usage;
        usage.extend(usage::in_hook_input(&payload));

        let prompt = if moment == Moment::Prompt {
            text(&["/prompt"]).map(|prompt| as_typed(host, prompt))
        } else {
            None
        };
        // After a failed turn, the same fields hold the error's text and not the model's.
        let reply = if moment == Moment::TurnEnd {
            text(REPLY).map(str::to_owned)
        } else {
            None
        };
        // Gemini announces an automatic compression before every request, and rarely makes one.
        let is_false_alarm = host == Host::Gemini && text(&["/trigger"]) == Some("auto");

        Ok(Some(Self {
            host,
            moment,
            name: name.to_owned(),
            session_id: text(SESSION_ID).map(str::to_owned),
            directory: text(DIRECTORY).map(PathBuf::from),
            prompt,
            reply,
            is_from_subagent: moment == Moment::ToolUsed && text(&["/agent_id"]).is_some(),
            rate_limited: transcript.rate_limited
                || (moment == Moment::TurnFailed && names_rate_limit(&payload)),
            compacts: moment == Moment::BeforeCompaction && !is_false_alarm,
            context_tokens: transcript.context_tokens,
            usage,
        }))
    }
}

/// The first text that is not empty at any of the JSON `pointers`.
fn first_text<'p>(payload: &'p Value, pointers: &[&str]) -> Option<&'p str> {
    pointers
        .iter()
        .filter_map(|pointer| payload.pointer(pointer)?.as_str())
        .find(|text| !text.is_empty())
}

/// The host that really sent this payload, since several also run each other's hook files. The
/// environment cannot tell, because a host that was started inside another inherits its variables.
fn caller(installed_for: Host, payload: &Value) -> Host {
    let has = |key| payload.get(key).is_some();
    if has("cursor_version") {
        Host::Cursor
    } else if has("hookEventName") && matches!(installed_for, Host::ClaudeCode | Host::Cursor) {
        Host::Grok
    } else if installed_for == Host::ClaudeCode
        && has("timestamp")
        && !names_claude_transcript(payload)
    {
        Host::Copilot
    } else {
        installed_for
    }
}

/// Claude Code names a transcript after its session.
fn names_claude_transcript(payload: &Value) -> bool {
    let path = payload["transcript_path"].as_str();
    let session = payload["session_id"].as_str();
    path.zip(session)
        .is_some_and(|(path, session)| path.ends_with(&format!("{session}.jsonl")))
}

fn moment_named(name: &str, hosts: [Host; 2]) -> Option<Moment> {
    // Grok spells `StopFailure` as `stop_failure` in its input.
    let name = name.replace('_', "");
    let events = hosts
        .into_iter()
        .flat_map(|host| host.profile().events.iter().copied());
    let mut events = events.chain([(STATUS_LINE_EVENT, Moment::StatusLine)]);
    events
        .find(|(known, _)| known.eq_ignore_ascii_case(&name))
        .map(|(_, moment)| moment)
}

fn names_rate_limit(payload: &Value) -> bool {
    let error = &payload["error"];
    let description = error
        .as_str()
        .or(error["message"].as_str())
        .unwrap_or_default()
        .to_ascii_lowercase();
    ["rate_limit", "rate limit", "usage limit", "quota"]
        .iter()
        .any(|sign| description.contains(sign))
        || payload["properties"]["error"]["data"]["statusCode"] == 429
}

/// The prompt as the user typed it. `opencode run` puts it in quotes, and Gemini puts what hooks
/// injected in front of it.
fn as_typed(host: Host, prompt: &str) -> String {
    if host == Host::Opencode
        && let Ok(unquoted) = serde_json::from_str(prompt)
    {
        return unquoted;
    }
    let mut rest = prompt.trim();
    while let Some((_, after)) = rest
        .strip_prefix("<hook_context>")
        .and_then(|text| text.split_once("</hook_context>"))
    {
        rest = after.trim_start();
    }
    rest.to_owned()
}
