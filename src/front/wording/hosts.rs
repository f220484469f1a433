//! The words for what goes wrong with a coding agent, its hooks' input or its settings.

use super::{failed, refused};
use crate::error::{Cause, Explanation};
use crate::hosts::HostError;
use crate::hosts::table::Host;

impl Cause for HostError {
    fn explain(&self) -> Explanation {
        match self {
            Self::UnknownHost { name } => {
                let known = Host::ALL.map(Host::label).join(", ");
                refused(format!("{name:?} is not one of {known}"))
            }

            Self::InputNotJson(reason) => {
                refused(format!("the hook's input is not JSON: {reason}"))
            }
            Self::InputNotObject => refused("the hook's input is not a JSON object"),
            Self::EventNotNamed { host } => refused("the hook's input does not name its event")
                .hint(format!(
                    "pass the name after the host: git continuity hook {host} EVENT"
                )),

            Self::AppServerTakesNoInput => failed("`codex app-server` takes no input"),
            Self::AppServerSilent { method } => {
                failed(format!("`codex app-server` did not answer {method}"))
            }
            Self::AppServerRefused { method, message } => {
                failed(format!("`codex app-server` refused {method}: {message}"))
            }

            Self::InvalidJson(reason) => bad_file(format!("not valid JSON: {reason}")),
            Self::InvalidToml { reason, line } => {
                bad_file(format!("not valid TOML: {reason} on line {line}"))
            }
            Self::SettingsNotObject => bad_file("the settings are not a JSON object"),
            Self::NotObject { key } => bad_file(format!("{key:?} is not an object")),
            Self::NotArray { key } => bad_file(format!("{key:?} is not an array")),
            Self::NotTable { key } => bad_file(format!("{key:?} is not a table")),
            Self::UnpairedMarkers { begin, end } => bad_file(format!(
                "expected one line {begin} followed by one line {end}"
            )),
            Self::ServerNameTaken { name } => {
                bad_file(format!("another MCP server is already named {name:?}"))
            }
            Self::UnquotableStatusLine(reason) => {
                bad_file(format!("the status line's command: {reason}"))
            }
            Self::NotOurFile => bad_file("this file was not written by git continuity"),

            Self::DanglingLink { shown } => {
                bad_file(format!("{shown} is a symbolic link to nothing"))
            }
            Self::UnsafeLink { shown, target } => bad_file(format!(
                "{shown} links to {}, another kind of file outside the worktree",
                target.display()
            )),
            Self::ReadOnlyFile { shown } => bad_file(format!("{shown} is read-only")),
            Self::NotAFile { path } => refused(format!("{} is not a file", path.display())),
            Self::NotUtf8 { path } => refused(format!("{} is not UTF-8 text", path.display()))
                .hint("save it as UTF-8, and run this again"),
        }
    }
}

fn bad_file(message: impl Into<String>) -> Explanation {
    refused(message).hint("correct or move that file, and run this again")
}
