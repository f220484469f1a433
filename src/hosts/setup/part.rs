//! A [`Part`] is one thing of ours in one of a host's files, such as our hooks or our skill.
//!
//! It turns the file's text into the text with or without that thing, and writes nothing itself.

use super::hooks::Hooks;
use super::plan::read_text;
use super::status_line::StatusLine;
use super::{block, server};
use crate::error::Result;
use crate::hosts::HostError;
use crate::hosts::table::ServerFormat;
use serde::Serialize;
use std::fmt;
use std::path::{Path, PathBuf};

/// Every file that is wholly ours contains this, so we never replace one that is not.
const OWNER_MARK: &str = "Written by `git continuity install`";
const EXCLUSION: &str =
    "# git continuity keeps its status line here\n/.claude/settings.local.json\n";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub kind: PartKind,
    pub path: PathBuf,
    pub(super) content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PartKind {
    Hooks,
    McpServer,
    Skill,
    Instructions,
    Import,
    StatusLine,
    Exclusion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartState {
    Missing,
    Outdated,
    Current,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Hooks(Hooks),
    Server(ServerFormat),
    StatusLine(StatusLine),
    Block(&'static str),
    Lines(&'static str),
    WholeFile(String),
}

impl Part {
    /// Keeps the personal settings that hold the status line from being committed, or handed off.
    pub fn exclusion(git_dir: &Path) -> Self {
        Self {
            kind: PartKind::Exclusion,
            path: git_dir.join("info/exclude"),
            content: Content::Lines(EXCLUSION),
        }
    }

    pub fn state(&self) -> Result<PartState> {
        let text = read_text(&self.path)?.unwrap_or_default();
        Ok(if self.add_to(&text)? == text {
            PartState::Current
        } else if self.remove_from(&text)? == text {
            PartState::Missing
        } else {
            PartState::Outdated
        })
    }

    pub(super) fn add_to(&self, text: &str) -> Result<String> {
        self.edit(text, |text| match &self.content {
            Content::Hooks(hooks) => hooks.add(text),
            Content::Server(format) => server::add(*format, text),
            Content::StatusLine(status_line) => status_line.add(text),
            Content::Block(body) => block::add(text, body),
            Content::Lines(lines) if text.contains(lines) => Ok(text.to_owned()),
            Content::Lines(lines) if text.is_empty() || text.ends_with('\n') => {
                Ok(format!("{text}{lines}"))
            }
            Content::Lines(lines) => Ok(format!("{text}\n{lines}")),
            Content::WholeFile(ours) if text.is_empty() || text.contains(OWNER_MARK) => {
                Ok(ours.clone())
            }
            Content::WholeFile(_) => Err(HostError::NotOurFile.into()),
        })
    }

    pub(super) fn remove_from(&self, text: &str) -> Result<String> {
        // A file that never held anything of ours need not even be valid.
        if !text.contains("continuity") {
            return Ok(text.to_owned());
        }
        self.edit(text, |text| match &self.content {
            Content::Hooks(hooks) => hooks.remove(text),
            Content::Server(format) => server::remove(*format, text),
            Content::StatusLine(_) => StatusLine::remove(text),
            Content::Block(_) => block::remove(text),
            Content::Lines(lines) => Ok(text.replace(lines, "")),
            Content::WholeFile(_) if text.contains(OWNER_MARK) => Ok(String::new()),
            Content::WholeFile(_) => Ok(text.to_owned()),
        })
    }

    /// Lets `edit` work on plain text, then restores the file's byte order mark and line endings.
    fn edit(&self, text: &str, edit: impl FnOnce(&str) -> Result<String>) -> Result<String> {
        let (mark, body) = match text.strip_prefix('\u{feff}') {
            Some(body) => ("\u{feff}", body),
            None => ("", text),
        };
        let uses_crlf =
            body.contains("\r\n") && body.matches("\r\n").count() == body.matches('\n').count();
        let plain = if uses_crlf {
            body.replace("\r\n", "\n")
        } else {
            body.to_owned()
        };
        let mut edited = edit(&plain).map_err(|error| error.about(self.path.display()))?;
        if edited == plain {
            return Ok(text.to_owned());
        }
        // A byte order mark alone would keep an emptied file from being deleted.
        if edited.is_empty() {
            return Ok(edited);
        }
        if uses_crlf {
            edited = edited.replace('\n', "\r\n");
        }
        Ok(format!("{mark}{edited}"))
    }
}

impl fmt::Display for PartKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Hooks => "hooks",
            Self::McpServer => "MCP server",
            Self::Skill => "skill",
            Self::Instructions => "instructions",
            Self::Import => "import of AGENTS.md",
            Self::StatusLine => "status line",
            Self::Exclusion => "ignore rule",
        })
    }
}
