//! The shell command that starts each agent with a prompt.
//!
//! The prompt is written to a file, and the command reads it from there, so that the command stays
//! short enough to paste.

use super::table::Host;
use crate::model::ToolName;

pub struct Launcher {
    host: Host,
    /// The name of its prompt file.
    pub file: &'static str,
    new_session: &'static str,
    latest_session: &'static str,
}

const LAUNCHERS: [Launcher; 6] = [
    Launcher {
        host: Host::ClaudeCode,
        file: "claude.txt",
        new_session: "claude",
        latest_session: "claude --continue",
    },
    Launcher {
        host: Host::Codex,
        file: "codex.txt",
        new_session: "codex",
        latest_session: "codex resume --last",
    },
    Launcher {
        host: Host::Gemini,
        file: "gemini.txt",
        new_session: "gemini -i",
        latest_session: "gemini --resume latest -i",
    },
    Launcher {
        host: Host::Opencode,
        file: "opencode.txt",
        new_session: "opencode --prompt",
        latest_session: "opencode --continue --prompt",
    },
    Launcher {
        host: Host::Copilot,
        file: "copilot.txt",
        new_session: "copilot -i",
        latest_session: "copilot --continue -i",
    },
    Launcher {
        host: Host::Cursor,
        file: "cursor.txt",
        new_session: "agent",
        latest_session: "agent --continue",
    },
];

impl Launcher {
    pub fn of(tool: &ToolName) -> Option<&'static Self> {
        LAUNCHERS
            .iter()
            .find(|launcher| launcher.host.label() == &**tool)
    }

    /// The names of all prompt files.
    pub fn files() -> impl Iterator<Item = &'static str> {
        LAUNCHERS.iter().map(|launcher| launcher.file)
    }

    /// The command that gives the tool the prompt at `path`, which must need no quoting.
    pub fn command(&self, path: &str, continues: bool) -> String {
        let start = if continues {
            self.latest_session
        } else {
            self.new_session
        };
        format!("{start} \"$(cat {path})\"")
    }
}
