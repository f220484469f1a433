//! Every host's hook input, read into one event.

use super::table::{Host, Moment, STATUS_LINE_EVENT};
use super::transcript;
use super::usage::{self, Reading};
use crate::error::{Error, Result};
use serde_json::Value;
use std::path::PathBuf;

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
    /// The size of the last model request, from a host that shows a compaction only by its shrinking.
    pub context_tokens: Option<u64>,
    pub usage: Vec<Reading>,
}

impl Event {
    /// `None` for an event that is of no interest to us.
    pub fn parse(installed_for: Host, name: Option<&str>, input: &[u8]) -> Result<Option<Self>> {
        let input = input.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(input);
        let payload = match serde_json::from_slice(input) {
            Ok(payload @ Value::Object(_)) => payload,
            Ok(_) => return Err(Error::refused("the hook's input is not a JSON object")),
            Err(cause) => {
                return Err(Error::refused(format!(
                    "the hook's input is not JSON: {cause}"
                )));
            }
        };
        let text = |pointers: &[&str]| {
            pointers.iter().find_map(|pointer| {
                payload
                    .pointer(pointer)?
                    .as_str()
                    .filter(|text| !text.is_empty())
            })
        };

        let host = caller(installed_for, &payload);
        let Some(name) = text(&["/hook_event_name", "/hookEventName"])
            .or(name)
            .or(text(&["/type"]))
        else {
            return Err(
                Error::refused("the hook's input does not name its event").hint(format!(
                    "pass the name after the host: git continuity hook {installed_for} EVENT"
                )),
            );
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

        Ok(Some(Self {
            host,
            moment,
            name: name.to_owned(),
            session_id: text(&[
                "/session_id",
                "/sessionId",
                "/conversation_id",
                "/properties/sessionID",
            ])
            .map(Into::into),
            directory: text(&["/cwd", "/workspace_roots/0"]).map(Into::into),
            prompt: text(&["/prompt"])
                .filter(|_| moment == Moment::Prompt)
                .map(|prompt| as_typed(host, prompt)),
            // After a failure these hold the error's text, not the model's.
            reply: text(&[
                "/last_assistant_message",
                "/lastAssistantMessage",
                "/prompt_response",
            ])
            .filter(|_| moment == Moment::TurnEnd)
            .map(Into::into),
            is_from_subagent: moment == Moment::ToolUsed && text(&["/agent_id"]).is_some(),
            rate_limited: transcript.rate_limited
                || (moment == Moment::TurnFailed && names_rate_limit(&payload)),
            // Gemini announces an automatic compression before every request, and then rarely makes one.
            compacts: moment == Moment::BeforeCompaction
                && (host != Host::Gemini || text(&["/trigger"]) != Some("auto")),
            context_tokens: transcript.context_tokens,
            usage,
        }))
    }
}

/// Several hosts also run each other's hook files. The payload decides, because a host started inside another
/// inherits its variables.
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

/// `opencode run` puts the prompt in quotes, and Gemini puts what hooks injected in front of it.
fn as_typed(host: Host, prompt: &str) -> String {
    if let Some(quoted) = serde_json::from_str(prompt)
        .ok()
        .filter(|_| host == Host::Opencode)
    {
        return quoted;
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
