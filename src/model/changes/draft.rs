//! Turns an entry as it was typed into one that can be stored.
//!
//! Only the fields in [`typable`] can be set this way, and typed evidence is at most `claimed`.
//! That is what keeps a claim from passing as the result of a check.

use super::Applied;
use crate::error::Result;
use crate::model::error::BadInput;
use crate::model::input::{keep_large_integers, tidy};
use crate::model::lists::{Fields, Kind};
use crate::model::names::repository_path;
use crate::model::{Checkpoint, EntryId, ToolName, canonical, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::HashMap;

/// An entry as typed: its main text, or an object of its fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "an entry must be a string or an object")]
pub enum Draft {
    Text(String),
    Fields(Fields),
}

impl From<String> for Draft {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl Draft {
    /// A draft of the given fields, leaving out those that are null.
    pub fn of<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::Fields(
            fields
                .into_iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(key, value)| (key.into(), value))
                .collect(),
        )
    }
}

/// The fields that may be typed, the main one first. The others are written by commands that saw
/// for themselves.
fn typable(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Criteria => &["text", "command"],
        Kind::Items => &["text", "state", "criteria", "files", "test", "next_action"],
        Kind::Decisions => &["text", "rationale"],
        Kind::Blockers => &["text", "items", "waiting_on", "resolved"],
        Kind::Artifacts => &["path", "role"],
        Kind::Checks => &["command", "text", "paths", "covers"],
        Kind::Evidence => &[
            "text",
            "kind",
            "provenance",
            "confidence",
            "owner",
            "next_action",
        ],
        Kind::Handoffs | Kind::Acceptances => &["reason"],
        _ => &["text"],
    }
}

fn first_field(kind: Kind) -> &'static str {
    typable(kind).first().copied().unwrap_or("text")
}

/// The field that holds an existing entry's main text.
pub fn main_field(checkpoint: &Checkpoint, kind: Kind, id: &EntryId) -> &'static str {
    let is_manual = kind == Kind::Checks
        && checkpoint
            .checks
            .iter()
            .any(|check| check.id == *id && check.command.is_none());
    if is_manual { "text" } else { first_field(kind) }
}

/// What makes two entries the same one. Evidence is the same only if all of it is.
fn identity(kind: Kind, fields: &Fields) -> Value {
    match kind {
        Kind::Checks => {
            let paths = fields.get("paths").filter(|paths| **paths != json!([]));
            json!([fields.get("command").or(fields.get("text")), paths])
        }
        Kind::Evidence => ["text", "kind", "provenance", "confidence", "extra", "run"]
            .map(|key| json!(fields.get(key)))
            .into(),
        _ => json!(fields.get(first_field(kind))),
    }
}

pub fn add_all(
    checkpoint: &mut Checkpoint,
    kind: Kind,
    drafts: &[Draft],
    by: &ToolName,
    applied: &mut Applied,
) -> Result<()> {
    if drafts.is_empty() {
        return Ok(());
    }
    if drafts.len() > limits::LIST_ENTRIES {
        return Err(BadInput::TooManyEntries(kind).into());
    }
    let stored = checkpoint.list(kind).all_fields();
    let mut known: HashMap<Vec<u8>, EntryId> = stored
        .into_iter()
        .map(|(id, fields)| (canonical::to_bytes(&identity(kind, &fields)), id))
        .collect();
    for draft in drafts {
        let mut typed = match draft {
            Draft::Text(text) => {
                Fields::from_iter([(first_field(kind).into(), text.as_str().into())])
            }
            Draft::Fields(fields) => fields.clone(),
        };
        let chosen: Option<EntryId> = match typed.remove("id") {
            None | Some(Value::Null) => None,
            Some(Value::String(id)) => Some(id.trim().parse()?),
            Some(other) => Some(other.to_string().parse()?),
        };
        let changes = clean(checkpoint, kind, typed, applied)?;
        if let Some(id) = &chosen
            && checkpoint.list(kind).fields(id).is_some()
        {
            store(checkpoint, kind, id, changes)?;
            continue;
        }
        let mut fields = match kind {
            Kind::Items => Fields::from_iter([("state".into(), "pending".into())]),
            Kind::Evidence => Fields::from_iter([("confidence".into(), "claimed".into())]),
            _ => Fields::new(),
        };
        overlay(kind, &mut fields, changes.clone())?;
        let identity = identity(kind, &fields);
        let key = canonical::to_bytes(&identity);
        if chosen.is_none()
            && let Some(id) = known.get(&key)
        {
            store(checkpoint, kind, id, changes)?;
            continue;
        }
        let id = chosen.unwrap_or_else(|| checkpoint.unused_id(kind, &identity));
        checkpoint.add(kind, &id, by, fields.into())?;
        known.insert(key, id);
    }
    Ok(())
}

pub fn update(
    checkpoint: &mut Checkpoint,
    kind: Kind,
    id: &EntryId,
    typed: Fields,
    applied: &mut Applied,
) -> Result<()> {
    let mut changes = clean(checkpoint, kind, typed, applied)?;
    // Each extra key of evidence is a field of its own, so setting one leaves the others.
    if let Some(Value::Object(extra)) = changes.get_mut("extra")
        && let Some(evidence) = checkpoint
            .evidence
            .iter()
            .find(|evidence| evidence.id == *id)
    {
        *extra = evidence
            .extra
            .clone()
            .into_iter()
            .chain(std::mem::take(extra))
            .collect();
    }
    store(checkpoint, kind, id, changes)
}

/// Writes changes into an existing entry, which settles the conflicts about them.
fn store(checkpoint: &mut Checkpoint, kind: Kind, id: &EntryId, changes: Fields) -> Result<()> {
    let entry = format!("{}/{id}", kind.key());
    checkpoint.conflicts.retain(|conflict| {
        conflict.field != entry
            && !changes
                .keys()
                .any(|key| conflict.field == format!("{entry}/{key}"))
    });
    let before = checkpoint.list(kind).fields(id).unwrap_or_default();
    let mut fields = before.clone();
    overlay(kind, &mut fields, changes)?;
    // A run only backs the text that `check` wrote, so edited evidence becomes a claim.
    if fields != before {
        let had_run = fields.remove("run").is_some();
        if had_run && fields.get("confidence") == Some(&json!("verified")) {
            fields.insert("confidence".into(), "claimed".into());
        }
    }
    if fields.get("path") != before.get("path") {
        fields.remove("digest");
    }
    checkpoint.put(kind, fields)
}

fn overlay(kind: Kind, fields: &mut Fields, changes: Fields) -> Result<()> {
    fields.extend(changes);
    fields.retain(|_, value| !value.is_null());
    let main = first_field(kind);
    if fields.contains_key(main)
        || kind == Kind::Handoffs
        || (kind == Kind::Checks && fields.contains_key("text"))
    {
        return Ok(());
    }
    Err(BadInput::BlankField {
        list: kind,
        field: main,
    }
    .into())
}

/// Gives typed fields their stored names and shapes. A field to clear comes out as null.
fn clean(
    checkpoint: &Checkpoint,
    kind: Kind,
    typed: Fields,
    applied: &mut Applied,
) -> Result<Fields> {
    let mut fields = Fields::new();
    let mut extra = Fields::new();
    for (key, mut value) in typed {
        let field = match key.as_str() {
            "summary" | "criterion" | "check" => "text",
            "next" => "next_action",
            "waiting-on" => "waiting_on",
            other => other,
        };
        if typable(kind).contains(&field) && (kind != Kind::Evidence || value.is_string()) {
            let value = clean_value(checkpoint, field, value, applied)?;
            if fields.insert(field.into(), value).is_some() {
                let field = field.into();
                return Err(BadInput::RepeatedField { list: kind, field }.into());
            }
        } else if kind == Kind::Evidence {
            keep_large_integers(&mut value);
            extra.insert(key, value);
        } else {
            return Err(BadInput::UnknownField {
                list: kind,
                field: key,
                known: typable(kind),
            }
            .into());
        }
    }
    if !extra.is_empty() {
        fields.insert("extra".into(), extra.into());
    }
    Ok(fields)
}

fn clean_value(
    checkpoint: &Checkpoint,
    field: &str,
    value: Value,
    applied: &mut Applied,
) -> Result<Value> {
    let link = |kinds: &'static [Kind]| {
        move |typed: &str| Ok(checkpoint.resolve(typed, kinds)?.1.to_string())
    };
    match (field, value) {
        ("files" | "paths", value) => set_of(field, value, repository_path),
        ("criteria", value) => set_of(field, value, link(&[Kind::Criteria])),
        ("items", value) => set_of(field, value, link(&[Kind::Items])),
        ("covers", value) => set_of(field, value, link(&[Kind::Criteria, Kind::Items])),
        (_, Value::String(text)) if text.trim().is_empty() => Ok(Value::Null),
        ("path", Value::String(path)) => Ok(repository_path(&path)?.into()),
        ("state", Value::String(state)) => {
            Ok(tidy(&state).to_lowercase().replace([' ', '-'], "_").into())
        }
        ("resolved", Value::String(flag)) => {
            Ok(flag.parse::<bool>().map_or(flag.into(), Value::from))
        }
        ("confidence", Value::String(level)) => {
            let level = tidy(&level).to_lowercase();
            if level == "verified" {
                applied.downgraded += 1;
            }
            let stored = if level == "unknown" {
                "unknown"
            } else {
                "claimed"
            };
            Ok(stored.into())
        }
        (_, Value::String(text)) => Ok(tidy(&text).into()),
        (_, other) => Ok(other),
    }
}

/// A sorted set from one string or an array of them.
fn set_of(field: &str, value: Value, clean: impl Fn(&str) -> Result<String>) -> Result<Value> {
    let members = match value {
        Value::Array(members) => members,
        Value::Null => Vec::new(),
        one => vec![one],
    };
    let mut set = std::collections::BTreeSet::new();
    for member in &members {
        let Some(text) = member.as_str() else {
            let field = field.into();
            return Err(BadInput::NotStrings { field }.into());
        };
        if !text.is_empty() {
            set.insert(clean(text)?);
        }
    }
    Ok(json!(set))
}
