//! What each coding agent reads, sends and needs, as data.
//!
//! Each [`Host`] has one [`Profile`]. A profile lists only where it differs from `GENERIC` or
//! `LISTENING`, and takes the rest from there.

use super::HostError;
use crate::error::Error;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Host {
    ClaudeCode,
    Codex,
    Gemini,
    Opencode,
    Copilot,
    Cursor,
    Grok,
    Openclaw,
    Generic,
}

/// The points in a session that matter to us, whatever a host calls them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    /// A new or resumed session, or one whose context was just compacted.
    SessionStart,
    Prompt,
    ToolUsed,
    BeforeCompaction,
    TurnEnd,
    TurnFailed,
    SessionEnd,
    StatusLine,
}

/// A file or folder of a host. `project` is relative to the worktree, and `user` to the home
/// directory. Each is `None` where the host has no such file.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub project: Option<&'static str>,
    pub user: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookFormat {
    /// Handlers inside matcher groups, as Claude Code introduced. Hosts differ in the unit of
    /// `timeout`.
    Grouped {
        units_per_second: u32,
    },
    Copilot,
    Cursor,
    /// A JavaScript plugin that calls us.
    Plugin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServerFormat {
    McpServers,
    Opencode,
    /// `forwarded` names the variables to keep, for a host that strips a server's environment.
    Toml {
        forwarded: &'static [&'static str],
    },
}

/// How a hook's output reaches the model. Some hosts reject any shape but their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplyFormat {
    HookSpecificOutput,
    TopLevelKey(&'static str),
    PlainText,
    Ignored,
}

/// An instruction file that a host reads in place of `AGENTS.md`, and that can include it.
#[derive(Clone, Copy, Debug)]
pub struct Import {
    pub file: &'static str,
    /// The host reads `AGENTS.md` by itself unless one of these exists. `None` if it never does.
    pub needed_beside: Option<&'static [&'static str]>,
}

#[derive(Debug)]
pub struct Profile {
    /// The name that users type, and that checkpoints record as their tool.
    pub label: &'static str,
    /// The name to show in a sentence.
    pub title: &'static str,
    /// The names of its executables.
    pub programs: &'static [&'static str],
    /// The host's own folder: a sign that it is in use, and the parent of another `skills` folder.
    pub folder: Place,
    pub hooks: Option<(Place, HookFormat)>,
    /// The events that we hook, under the host's names for them.
    pub events: &'static [(&'static str, Moment)],
    pub reply: ReplyFormat,
    /// When the host passes a reply on to the model.
    pub listens_at: &'static [Moment],
    /// Where and how it lists MCP servers.
    pub server: Option<(Place, ServerFormat)>,
    pub skills: Place,
    pub import: Option<Import>,
    pub reports_usage: bool,
    pub reports_rate_limit: bool,
    /// What the user still has to grant after `install`, since we must not do it for them.
    pub approvals: &'static [&'static str],
}

const fn both(project: &'static str, user: &'static str) -> Place {
    Place {
        project: Some(project),
        user: Some(user),
    }
}

const fn same(path: &'static str) -> Place {
    both(path, path)
}

const fn user_only(path: &'static str) -> Place {
    Place {
        project: None,
        user: Some(path),
    }
}

const SECONDS: HookFormat = HookFormat::Grouped {
    units_per_second: 1,
};

pub const STATUS_LINE_EVENT: &str = "StatusLine";
/// A status line is one person's choice, so in a project it goes into the personal settings.
pub const STATUS_LINE_SETTINGS: Place =
    both(".claude/settings.local.json", ".claude/settings.json");

const GENERIC: Profile = Profile {
    label: "generic",
    title: "Other agents",
    programs: &[],
    folder: Place {
        project: None,
        user: None,
    },
    hooks: None,
    events: &[],
    reply: ReplyFormat::Ignored,
    listens_at: &[],
    server: None,
    skills: same(".agents/skills"),
    import: None,
    reports_usage: false,
    reports_rate_limit: false,
    approvals: &[],
};

/// A host that passes our replies on to its model.
const LISTENING: Profile = Profile {
    reply: ReplyFormat::HookSpecificOutput,
    listens_at: &[Moment::SessionStart, Moment::Prompt, Moment::ToolUsed],
    ..GENERIC
};

const CLAUDE_CODE: Profile = Profile {
    label: "claude-code",
    title: "Claude Code",
    programs: &["claude"],
    folder: same(".claude"),
    hooks: Some((same(".claude/settings.json"), SECONDS)),
    events: &[
        ("SessionStart", Moment::SessionStart),
        ("UserPromptSubmit", Moment::Prompt),
        ("PostToolUse", Moment::ToolUsed),
        ("PreCompact", Moment::BeforeCompaction),
        ("Stop", Moment::TurnEnd),
        ("StopFailure", Moment::TurnFailed),
        ("SessionEnd", Moment::SessionEnd),
    ],
    server: Some((both(".mcp.json", ".claude.json"), ServerFormat::McpServers)),
    skills: same(".claude/skills"),
    import: Some(Import {
        file: "CLAUDE.md",
        needed_beside: Some(&["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"]),
    }),
    reports_usage: true,
    reports_rate_limit: true,
    approvals: &["trust the folder and accept the `continuity` MCP server when asked"],
    ..LISTENING
};

const CODEX: Profile = Profile {
    label: "codex",
    title: "Codex",
    programs: &["codex"],
    folder: same(".codex"),
    hooks: Some((same(".codex/hooks.json"), SECONDS)),
    events: &[
        ("SessionStart", Moment::SessionStart),
        ("UserPromptSubmit", Moment::Prompt),
        ("PostToolUse", Moment::ToolUsed),
        ("PreCompact", Moment::BeforeCompaction),
        ("Stop", Moment::TurnEnd),
        ("SessionEnd", Moment::SessionEnd),
    ],
    server: Some((
        same(".codex/config.toml"),
        ServerFormat::Toml {
            forwarded: &["SSH_AUTH_SOCK", "GIT_SSH_COMMAND", "XDG_CONFIG_HOME"],
        },
    )),
    reports_usage: true,
    reports_rate_limit: true,
    approvals: &[
        "start `codex` here, trust the project and approve each hook; `codex exec` \
         skips unapproved hooks silently",
        "approve the handoff and pickup tools when asked; `codex exec` cannot ask, and needs \
         `default_tools_approval_mode = \"approve\"` under [mcp_servers.continuity]",
    ],
    ..LISTENING
};

const GEMINI: Profile = Profile {
    label: "gemini",
    title: "Gemini CLI",
    programs: &["gemini"],
    folder: same(".gemini"),
    hooks: Some((
        same(".gemini/settings.json"),
        HookFormat::Grouped {
            units_per_second: 1000,
        },
    )),
    events: &[
        ("SessionStart", Moment::SessionStart),
        ("BeforeAgent", Moment::Prompt),
        ("AfterTool", Moment::ToolUsed),
        ("PreCompress", Moment::BeforeCompaction),
        ("AfterAgent", Moment::TurnEnd),
        ("SessionEnd", Moment::SessionEnd),
    ],
    server: Some((same(".gemini/settings.json"), ServerFormat::McpServers)),
    import: Some(Import {
        file: "GEMINI.md",
        needed_beside: None,
    }),
    approvals: &["trust the folder when asked"],
    ..LISTENING
};

const OPENCODE: Profile = Profile {
    label: "opencode",
    title: "OpenCode",
    programs: &["opencode"],
    folder: both(".opencode", ".config/opencode"),
    hooks: Some((
        both(
            ".opencode/plugins/git-continuity.js",
            ".config/opencode/plugins/git-continuity.js",
        ),
        HookFormat::Plugin,
    )),
    events: &[
        ("session.created", Moment::SessionStart),
        ("session.compacted", Moment::SessionStart),
        ("chat.message", Moment::Prompt),
        ("session.compacting", Moment::BeforeCompaction),
        ("session.idle", Moment::TurnEnd),
        ("session.error", Moment::TurnFailed),
    ],
    reply: ReplyFormat::PlainText,
    server: Some((
        both("opencode.json", ".config/opencode/opencode.json"),
        ServerFormat::Opencode,
    )),
    reports_rate_limit: true,
    ..LISTENING
};

const COPILOT: Profile = Profile {
    label: "copilot",
    title: "Copilot CLI",
    programs: &["copilot"],
    folder: user_only(".copilot"),
    hooks: Some((
        both(
            ".github/hooks/git-continuity.json",
            ".copilot/hooks/git-continuity.json",
        ),
        HookFormat::Copilot,
    )),
    events: &[
        ("sessionStart", Moment::SessionStart),
        ("userPromptSubmitted", Moment::Prompt),
        ("postToolUse", Moment::ToolUsed),
        ("preCompact", Moment::BeforeCompaction),
        ("agentStop", Moment::TurnEnd),
        ("errorOccurred", Moment::TurnFailed),
        ("sessionEnd", Moment::SessionEnd),
    ],
    reply: ReplyFormat::TopLevelKey("additionalContext"),
    server: Some((
        both(".mcp.json", ".copilot/mcp-config.json"),
        ServerFormat::McpServers,
    )),
    reports_rate_limit: true,
    approvals: &[
        "trust the folder when asked; until then `copilot -p` skips project hooks silently",
    ],
    ..LISTENING
};

const CURSOR: Profile = Profile {
    label: "cursor",
    title: "Cursor",
    programs: &["cursor", "cursor-agent"],
    folder: same(".cursor"),
    hooks: Some((same(".cursor/hooks.json"), HookFormat::Cursor)),
    events: &[
        ("sessionStart", Moment::SessionStart),
        ("beforeSubmitPrompt", Moment::Prompt),
        ("postToolUse", Moment::ToolUsed),
        ("preCompact", Moment::BeforeCompaction),
        ("stop", Moment::TurnEnd),
        ("sessionEnd", Moment::SessionEnd),
    ],
    reply: ReplyFormat::TopLevelKey("additional_context"),
    listens_at: &[Moment::SessionStart, Moment::ToolUsed],
    server: Some((same(".cursor/mcp.json"), ServerFormat::McpServers)),
    approvals: &["trust the workspace and enable the `continuity` MCP server"],
    ..LISTENING
};

const GROK: Profile = Profile {
    label: "grok",
    title: "Grok Build",
    programs: &["grok"],
    folder: same(".grok"),
    hooks: Some((same(".grok/hooks/git-continuity.json"), SECONDS)),
    events: &[
        ("SessionStart", Moment::SessionStart),
        ("UserPromptSubmit", Moment::Prompt),
        ("Stop", Moment::TurnEnd),
        ("StopFailure", Moment::TurnFailed),
        ("SessionEnd", Moment::SessionEnd),
    ],
    server: Some((
        user_only(".grok/config.toml"),
        ServerFormat::Toml { forwarded: &[] },
    )),
    reports_rate_limit: true,
    approvals: &["trust the project's hooks"],
    ..GENERIC
};

const OPENCLAW: Profile = Profile {
    label: "openclaw",
    title: "OpenClaw",
    programs: &["openclaw"],
    folder: user_only(".openclaw"),
    skills: both(".agents/skills", ".openclaw/skills"),
    ..GENERIC
};

impl Host {
    pub const ALL: [Self; 9] = [
        Self::ClaudeCode,
        Self::Codex,
        Self::Gemini,
        Self::Opencode,
        Self::Copilot,
        Self::Cursor,
        Self::Grok,
        Self::Openclaw,
        Self::Generic,
    ];

    pub fn profile(self) -> &'static Profile {
        match self {
            Self::ClaudeCode => &CLAUDE_CODE,
            Self::Codex => &CODEX,
            Self::Gemini => &GEMINI,
            Self::Opencode => &OPENCODE,
            Self::Copilot => &COPILOT,
            Self::Cursor => &CURSOR,
            Self::Grok => &GROK,
            Self::Openclaw => &OPENCLAW,
            Self::Generic => &GENERIC,
        }
    }

    pub fn label(self) -> &'static str {
        self.profile().label
    }

    /// Each host's MCP client has the host's label in its name.
    pub fn of_mcp_client(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        Self::ALL
            .into_iter()
            .find(|host| host.profile().server.is_some() && name.contains(host.label()))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.label())
    }
}

impl FromStr for Host {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let named = |host: &Self| host.label() == name || host.profile().programs.contains(&name);
        match Self::ALL.into_iter().find(named) {
            Some(host) => Ok(host),
            None => Err(HostError::UnknownHost { name: name.into() }.into()),
        }
    }
}
