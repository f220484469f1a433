//! Adds and removes our entries in a host's hook settings.
//!
//! An entry is ours if its command starts with `COMMAND_PREFIX`. The user's own hooks in the same
//! file are left alone.

use super::json;
use super::site::Level;
use crate::error::Result;
use crate::hosts::table::{HookFormat, Host, Moment};
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject};
use jsonc_parser::json;

/// Settings get committed, and a teammate without the binary must not see an error on every turn.
const COMMAND_PREFIX: &str =
    "command -v git-continuity >/dev/null 2>&1 || exit 0; exec git-continuity hook ";
const TIMEOUT_SECONDS: u32 = 20;
/// The most that Codex allows. The save itself runs detached and outlives it.
const END_TIMEOUT_SECONDS: u32 = 3;

pub fn is_our_hook(command: &str) -> bool {
    command.starts_with(COMMAND_PREFIX)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Hooks {
    pub host: Host,
    pub format: HookFormat,
    pub level: Level,
}

impl Hooks {
    /// Existing entries stay where they are and new ones go last, because Codex ties its approval
    /// of a hook to its position.
    pub fn add(self, text: &str) -> Result<String> {
        json::add(text, |settings| {
            if self.is_versioned() {
                json::set_if_absent(settings, "version", json!(1));
            }
            let events = json::object(settings, "hooks")?;
            for &(event, moment) in self.host.profile().events {
                let entries = json::array(&events, event)?;
                let mut ours = self.our_handlers(&entries).into_iter();
                if let Some(handler) = ours.next() {
                    json::set_string(&handler, self.command_key(), &self.command(event));
                } else {
                    entries.append(self.entry(event, moment));
                }
                for duplicate in ours {
                    remove_handler(duplicate);
                }
            }
            Ok(())
        })
    }

    pub fn remove(self, text: &str) -> Result<String> {
        json::remove(text, |settings| {
            let Some(events) = settings.object_value("hooks") else {
                return false;
            };
            let mut removed = false;
            for event in events.properties() {
                let Some((name, entries)) = event.decoded_name().zip(event.array_value()) else {
                    continue;
                };
                for handler in self.our_handlers(&entries) {
                    remove_handler(handler);
                    json::prune(&events, &name);
                    removed = true;
                }
            }
            if !removed {
                return false;
            }
            let has_no_hooks = json::prune(settings, "hooks");
            // `add` wrote the version, which means nothing alone.
            if has_no_hooks && self.is_versioned() && settings.properties().len() == 1 {
                json::remove_key(settings, "version");
            }
            true
        })
    }

    fn is_versioned(self) -> bool {
        matches!(self.format, HookFormat::Copilot | HookFormat::Cursor)
    }

    fn command_key(self) -> &'static str {
        if self.format == HookFormat::Copilot {
            "bash"
        } else {
            "command"
        }
    }

    fn command(self, event: &str) -> String {
        let mut command = format!("{COMMAND_PREFIX}{}", self.host);
        // Copilot's input does not name the event.
        if self.format == HookFormat::Copilot {
            command.push(' ');
            command.push_str(event);
        }
        if self.level == Level::User {
            command.push_str(" --user");
        }
        command
    }

    fn entry(self, event: &str, moment: Moment) -> CstInputValue {
        let command = self.command(event);
        let seconds = if moment == Moment::SessionEnd {
            END_TIMEOUT_SECONDS
        } else {
            TIMEOUT_SECONDS
        };
        match self.format {
            HookFormat::Grouped { units_per_second } => {
                let timeout = seconds * units_per_second;
                json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]})
            }
            HookFormat::Copilot => {
                json!({"type": "command", "bash": command, "timeoutSec": seconds})
            }
            HookFormat::Cursor | HookFormat::Plugin => {
                json!({"command": command, "timeout": seconds})
            }
        }
    }

    fn our_handlers(self, entries: &CstArray) -> Vec<CstObject> {
        let handlers = objects(entries).flat_map(|entry| match entry.array_value("hooks") {
            Some(group) => objects(&group).collect(),
            None => vec![entry],
        });
        handlers
            .filter(|handler| {
                json::string(handler, self.command_key())
                    .as_deref()
                    .is_some_and(is_our_hook)
            })
            .collect()
    }
}

fn objects(array: &CstArray) -> impl Iterator<Item = CstObject> + use<> {
    array
        .elements()
        .into_iter()
        .filter_map(|element| element.as_object())
}

/// Removes a handler, and its group too if it was the only one there.
fn remove_handler(handler: CstObject) {
    let siblings = handler
        .parent()
        .and_then(|parent| parent.as_array())
        .map(|list| list.elements().len());
    let group = handler
        .ancestors()
        .find_map(|node| node.as_object())
        .filter(|owner| owner.get("hooks").is_some());
    match group {
        Some(group) if siblings == Some(1) => group.remove(),
        _ => handler.remove(),
    }
}
