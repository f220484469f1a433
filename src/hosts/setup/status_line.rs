//! Wraps the user's status line in Claude Code, and unwraps it again.
//!
//! Claude Code reports usage only to its status line, and has one slot for that. So we pipe the
//! input through our hook, and on into whatever command was there.

use super::json;
use crate::error::Result;
use crate::hosts::HostError;

const KEY: &str = "statusLine";
/// Our hook copies its input to its output, and `cat` does where the binary is missing.
const TAP: &str = "{ git-continuity hook claude-code StatusLine 2>/dev/null || cat; } | ";
const SHOW_NOTHING: &str = "cat >/dev/null";
/// Marks a command that we copied from broader settings. Unwrapping removes it, since it was never
/// in this file.
const INHERITED: &str = " # inherited";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct StatusLine {
    /// The command that broader settings would show if this file had none.
    pub inherited: Option<String>,
}

impl StatusLine {
    pub fn add(&self, text: &str) -> Result<String> {
        json::add(text, |settings| {
            let slot = json::object(settings, KEY)?;
            let own = json::string(&slot, "command").and_then(|command| own_command(&command));
            let shown = match (&own, &self.inherited) {
                (Some(own), _) => evaluate(own)?,
                (None, Some(inherited)) => evaluate(inherited)? + INHERITED,
                (None, None) => SHOW_NOTHING.to_owned(),
            };
            json::set_if_absent(&slot, "type", "command".into());
            json::set_string(&slot, "command", &format!("{TAP}{shown}"));
            Ok(())
        })
    }

    pub fn remove(text: &str) -> Result<String> {
        json::remove(text, |settings| {
            let Some(slot) = settings.object_value(KEY) else {
                return false;
            };
            let Some(command) =
                json::string(&slot, "command").filter(|command| command.starts_with(TAP))
            else {
                return false;
            };
            match own_command(&command) {
                Some(own) => json::set_string(&slot, "command", &own),
                None => json::remove_key(settings, KEY),
            }
            true
        })
    }

    /// The user's command in these settings, wrapped or not.
    pub fn command_in(text: &str) -> Option<String> {
        own_command(json::read(text).ok()?[KEY]["command"].as_str()?)
    }
}

fn evaluate(command: &str) -> Result<String> {
    let quoted = shlex::try_quote(command).map_err(HostError::UnquotableStatusLine)?;
    Ok(format!("eval {quoted}"))
}

/// The command that the user put into this file, with our wrapping taken off.
fn own_command(command: &str) -> Option<String> {
    let Some(shown) = command.strip_prefix(TAP) else {
        return Some(command.to_owned());
    };
    if shown == SHOW_NOTHING || shown.ends_with(INHERITED) {
        return None;
    }
    match shlex::split(shown).as_deref() {
        Some([eval, own]) if eval == "eval" => Some(own.clone()),
        // Edited by hand since we wrapped it.
        _ => Some(shown.to_owned()),
    }
}
