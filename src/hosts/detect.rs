//! Which agent started this process, and which of its sessions, from the variables that it sets.

use crate::model::ToolName;
use crate::platform;
use crate::store::lineage::Session;

struct Markers {
    tool: &'static str,
    /// What its process is called.
    program: &'static str,
    /// Variables that say it is there without naming a session.
    flags: &'static [&'static str],
    session_variables: &'static [&'static str],
}

const HOSTS: [Markers; 7] = [
    Markers {
        tool: "claude-code",
        program: "claude",
        flags: &["CLAUDECODE"],
        session_variables: &["CLAUDE_CODE_SESSION_ID"],
    },
    Markers {
        tool: "codex",
        program: "codex",
        flags: &["CODEX_VERSION"],
        session_variables: &["CODEX_THREAD_ID", "CODEX_SESSION_ID"],
    },
    Markers { tool: "gemini", program: "gemini", flags: &["GEMINI_CLI"], session_variables: &["GEMINI_SESSION_ID"] },
    Markers { tool: "opencode", program: "opencode", flags: &["OPENCODE"], session_variables: &[] },
    Markers {
        tool: "copilot",
        program: "copilot",
        flags: &["COPILOT_CLI"],
        session_variables: &["COPILOT_AGENT_SESSION_ID"],
    },
    Markers {
        tool: "cursor",
        program: "cursor",
        flags: &["CURSOR_AGENT"],
        session_variables: &["CURSOR_CONVERSATION_ID"],
    },
    Markers { tool: "grok", program: "grok", flags: &[], session_variables: &["GROK_SESSION_ID"] },
];

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The host that this process runs in. One started inside another carries the markers of both, and then the
/// nearer process decides.
pub fn host() -> Option<ToolName> {
    let present: Vec<&Markers> = HOSTS
        .iter()
        .filter(|host| host.flags.iter().chain(host.session_variables).any(|name| variable(name).is_some()))
        .collect();
    let runs = |host: &Markers, words: &[String]| {
        words.iter().take(2).any(|word| {
            std::path::Path::new(word).file_name().is_some_and(|name| name.to_string_lossy().starts_with(host.program))
        })
    };
    let found = match present.as_slice() {
        [] => None,
        [only] => Some(*only),
        several => {
            platform::ancestor_command_lines().find_map(|words| several.iter().copied().find(|host| runs(host, &words)))
        }
    };
    found?.tool.parse().ok()
}

pub fn is_known(tool: &ToolName) -> bool {
    HOSTS.iter().any(|host| *host.tool == **tool)
}

/// The session that `provider` says this process belongs to.
pub fn session(provider: &ToolName) -> Option<Session> {
    let host = HOSTS.iter().find(|host| *host.tool == **provider)?;
    Session::new(provider.clone(), &host.session_variables.iter().find_map(|name| variable(name))?).ok()
}

/// Every session id in the environment, whichever host it is from, for screening.
pub fn session_ids() -> Vec<String> {
    HOSTS.iter().flat_map(|host| host.session_variables).filter_map(|name| variable(name)).collect()
}
