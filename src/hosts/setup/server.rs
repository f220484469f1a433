//! Our entry in a host's list of MCP servers. One that exists is left as it is: it may hold the user's own approvals.

use super::json;
use crate::error::{Error, Result};
use crate::hosts::table::ServerFormat;
use jsonc_parser::json;
use toml_edit::{Array, DocumentMut, Item, Table, value};

const NAME: &str = "continuity";
const PROGRAM: &str = "git-continuity";
const TOML_KEY: &str = "mcp_servers";

pub(super) fn add(format: ServerFormat, text: &str) -> Result<String> {
    let entry = match format {
        ServerFormat::McpServers => json!({"command": PROGRAM, "args": ["mcp"]}),
        ServerFormat::Opencode => json!({"type": "local", "command": [PROGRAM, "mcp"]}),
        ServerFormat::Toml { forwarded } => return add_toml(text, forwarded),
    };
    json::add(text, |settings| {
        let servers = json::object(settings, json_key(format))?;
        json::set_if_absent(&servers, NAME, entry);
        ensure_ours(
            servers
                .get(NAME)
                .is_some_and(|entry| runs_us(&entry.to_string())),
        )
    })
}

pub(super) fn remove(format: ServerFormat, text: &str) -> Result<String> {
    if let ServerFormat::Toml { .. } = format {
        return remove_toml(text);
    }
    json::remove(text, |settings| {
        let entry = settings
            .object_value(json_key(format))
            .and_then(|servers| servers.get(NAME));
        let Some(entry) = entry.filter(|entry| runs_us(&entry.to_string())) else {
            return false;
        };
        entry.remove();
        json::prune(settings, json_key(format));
        true
    })
}

fn json_key(format: ServerFormat) -> &'static str {
    if format == ServerFormat::Opencode {
        "mcp"
    } else {
        "mcpServers"
    }
}

/// True also for an entry that was given the program's full path, or that goes through `git`.
fn runs_us(entry: &str) -> bool {
    entry.contains(PROGRAM)
        || entry
            .split_whitespace()
            .collect::<String>()
            .contains(r#""continuity","mcp""#)
}

fn ensure_ours(is_ours: bool) -> Result<()> {
    if is_ours {
        Ok(())
    } else {
        Err(Error::refused(format!(
            "another MCP server is already named {NAME:?}"
        )))
    }
}

fn parse_toml(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|cause: toml_edit::TomlError| {
        let before = cause
            .span()
            .and_then(|span| text.get(..span.start))
            .unwrap_or_default();
        Error::refused(format!(
            "not valid TOML: {} on line {}",
            cause.message(),
            before.matches('\n').count() + 1
        ))
    })
}

fn add_toml(text: &str, forwarded: &[&str]) -> Result<String> {
    let mut document = parse_toml(text)?;
    let mut headerless = Table::new();
    headerless.set_implicit(true);
    let servers = document.entry(TOML_KEY).or_insert(Item::Table(headerless));
    let servers = servers
        .as_table_like_mut()
        .ok_or_else(|| Error::refused(format!("{TOML_KEY:?} is not a table")))?;
    if let Some(entry) = servers.get(NAME) {
        return ensure_ours(runs_us(&entry.to_string())).map(|()| text.to_owned());
    }
    let mut entry = Table::new();
    entry.insert("command", value(PROGRAM));
    entry.insert("args", value(Array::from_iter(["mcp"])));
    if !forwarded.is_empty() {
        entry.insert(
            "env_vars",
            value(Array::from_iter(forwarded.iter().copied())),
        );
    }
    servers.insert(NAME, Item::Table(entry));
    Ok(document.to_string())
}

fn remove_toml(text: &str) -> Result<String> {
    let mut document = parse_toml(text)?;
    let servers = document.get_mut(TOML_KEY).and_then(Item::as_table_like_mut);
    let Some(entry) = servers
        .and_then(|servers| servers.remove(NAME))
        .filter(|entry| runs_us(&entry.to_string()))
    else {
        return Ok(text.to_owned());
    };
    // The parser gives comments above a header to that table, but they are the user's.
    let above = entry
        .as_table()
        .and_then(|table| table.decor().prefix()?.as_str())
        .unwrap_or_default();
    let comments = if above.contains('#') { above } else { "" };
    Ok(format!("{document}{comments}"))
}
