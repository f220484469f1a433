//! Adds and removes our entry in a host's list of MCP servers, in JSON or in TOML.
//!
//! An entry of ours that is already there is left as it is, since it may hold the user's approvals.

use super::json;
use crate::error::Result;
use crate::hosts::HostError;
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
        let entry = servers.get(NAME).map(|entry| entry.to_string());
        ensure_ours(&entry.unwrap_or_default())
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

/// Whether an entry starts our server, be it by name, by its full path or through `git`.
fn runs_us(entry: &str) -> bool {
    entry.contains(PROGRAM)
        || entry
            .split_whitespace()
            .collect::<String>()
            .contains(r#""continuity","mcp""#)
}

fn ensure_ours(entry: &str) -> Result<()> {
    if !runs_us(entry) {
        return Err(HostError::ServerNameTaken { name: NAME }.into());
    }
    Ok(())
}

fn parse_toml(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|cause: toml_edit::TomlError| {
        let before = cause
            .span()
            .and_then(|span| text.get(..span.start))
            .unwrap_or_default();
        HostError::InvalidToml {
            reason: cause.message().to_owned(),
            line: before.matches('\n').count() + 1,
        }
        .into()
    })
}

fn add_toml(text: &str, forwarded: &[&str]) -> Result<String> {
    let mut document = parse_toml(text)?;
    let mut headerless = Table::new();
    headerless.set_implicit(true);
    let servers = document.entry(TOML_KEY).or_insert(Item::Table(headerless));
    let servers = servers
        .as_table_like_mut()
        .ok_or(HostError::NotTable { key: TOML_KEY })?;
    if let Some(entry) = servers.get(NAME) {
        ensure_ours(&entry.to_string())?;
        return Ok(text.to_owned());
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
