//! Finds out which agent started this process, and which of its sessions.
//!
//! Hosts set environment variables for the commands that they run. Those let a checkpoint name its
//! tool without anyone passing `--from`.

use super::table::Host;
use crate::model::ToolName;
use crate::platform;
use crate::store::lineage::Session;
use std::path::Path;

/// The environment variables that give one host away.
struct Markers {
    host: Host,
    /// Variables that show the host is there, but name no session.
    flags: &'static [&'static str],
    session_variables: &'static [&'static str],
}

const MARKERS: [Markers; 7] = [
    Markers {
        host: Host::ClaudeCode,
        flags: &["CLAUDECODE"],
        session_variables: &["CLAUDE_CODE_SESSION_ID"],
    },
    Markers {
        host: Host::Codex,
        flags: &["CODEX_VERSION"],
        session_variables: &["CODEX_THREAD_ID", "CODEX_SESSION_ID"],
    },
    Markers {
        host: Host::Gemini,
        flags: &["GEMINI_CLI"],
        session_variables: &["GEMINI_SESSION_ID"],
    },
    Markers {
        host: Host::Opencode,
        flags: &["OPENCODE"],
        session_variables: &[],
    },
    Markers {
        host: Host::Copilot,
        flags: &["COPILOT_CLI"],
        session_variables: &["COPILOT_AGENT_SESSION_ID"],
    },
    Markers {
        host: Host::Cursor,
        flags: &["CURSOR_AGENT"],
        session_variables: &["CURSOR_CONVERSATION_ID"],
    },
    Markers {
        host: Host::Grok,
        flags: &[],
        session_variables: &["GROK_SESSION_ID"],
    },
];

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The host that this process runs in. One started inside another carries the markers of both, and
/// then the nearer process decides.
impl Markers {
    fn are_present(&self) -> bool {
        let mut names = self.flags.iter().chain(self.session_variables);
        names.any(|name| variable(name).is_some())
    }
}

/// The host that this process runs in.
pub fn host() -> Option<ToolName> {
    let present: Vec<Host> = MARKERS
        .iter()
        .filter(|markers| markers.are_present())
        .map(|markers| markers.host)
        .collect();
    let host = match present.as_slice() {
        [] => return None,
        [only] => *only,
        // A host that was started inside another inherits its variables, so the nearest ancestor
        // process decides.
        several => platform::ancestor_command_lines()
            .find_map(|words| several.iter().copied().find(|host| runs(*host, &words)))?,
    };
    host.label().parse().ok()
}

/// Whether a command line runs `host`. The program is its first word, or its second after an
/// interpreter such as `node`.
fn runs(host: Host, words: &[String]) -> bool {
    let mut names = words
        .iter()
        .take(2)
        .filter_map(|word| Path::new(word).file_name()?.to_str());
    names.any(|name| {
        host.profile()
            .programs
            .iter()
            .any(|program| name.starts_with(program))
    })
}

fn markers_of(tool: &ToolName) -> Option<&'static Markers> {
    MARKERS
        .iter()
        .find(|markers| markers.host.label() == &**tool)
}

pub fn is_known(tool: &ToolName) -> bool {
    markers_of(tool).is_some()
}

/// The session that `provider` says this process belongs to.
pub fn session(provider: &ToolName) -> Option<Session> {
    let id = markers_of(provider)?
        .session_variables
        .iter()
        .find_map(|name| variable(name))?;
    Session::new(provider.clone(), &id).ok()
}

/// Every session id in the environment, whichever host it is from, for screening.
pub fn session_ids() -> Vec<String> {
    MARKERS
        .iter()
        .flat_map(|markers| markers.session_variables)
        .filter_map(|name| variable(name))
        .collect()
}
