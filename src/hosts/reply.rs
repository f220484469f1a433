//! Writes a hook's output.
//!
//! Each host passes text on to its model only in one shape, and only at some events.

use super::event::Event;
use super::table::ReplyFormat;
use serde_json::json;

/// Past about 10,000 bytes, Claude Code and Codex replace the text by an excerpt.
pub const MAX_CONTEXT_BYTES: usize = 9_000;

impl Event {
    /// Whether the model would see a reply to this event.
    pub fn reaches_model(&self) -> bool {
        !self.is_from_subagent && self.host.profile().listens_at.contains(&self.moment)
    }

    pub fn reply_with(&self, context: &str) -> String {
        match self.host.profile().reply {
            ReplyFormat::HookSpecificOutput => {
                let output = json!({"hookEventName": self.name, "additionalContext": context});
                json!({"hookSpecificOutput": output}).to_string()
            }
            ReplyFormat::TopLevelKey(key) => json!({key: context}).to_string(),
            ReplyFormat::PlainText => context.to_owned(),
            ReplyFormat::Ignored => String::new(),
        }
    }
}
