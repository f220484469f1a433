//! [`Foreign`], the result that every format's reader fills in.
//!
//! Its methods hold the rules that all formats share, such as which ids and paths can be taken
//! over.

use crate::error::Result;
use crate::model::changes::{Changes, Draft};
use crate::model::lists::Fields;
use crate::model::names::repository_path;
use crate::model::{EntryId, ToolName};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeSet;

/// What was read from another tool's state.
#[derive(Default, Serialize, Deserialize)]
pub struct Foreign {
    /// The format's name, which is also the tool that its entries are from.
    pub tool: ToolName,
    /// Tells it from other sources of the same format and objective, where a project can have
    /// several.
    pub part: Option<String>,
    pub changes: Changes,
    /// What fits no field of ours, by its place in the source.
    pub rest: Fields,
    /// What was dropped because it must not be stored, in words for the user.
    pub left_out: BTreeSet<String>,
    #[serde(skip)]
    pub(super) ids: BTreeSet<String>,
}

impl Foreign {
    pub(super) fn new(tool: &str) -> Result<Self> {
        Ok(Self {
            tool: tool.parse()?,
            ..Self::default()
        })
    }

    /// The source's id, if it is valid and not yet taken, or else null. Keeping the id lets a later
    /// import update the same entry.
    pub(super) fn id(&mut self, given: Option<String>) -> Value {
        let Some(id) = given else {
            return Value::Null;
        };
        if id.parse::<EntryId>().is_err() || self.ids.contains(&id) {
            return Value::Null;
        }
        self.ids.insert(id.clone());
        id.into()
    }

    pub(super) fn note(&mut self, text: impl Into<String>) {
        self.changes.notes.push(Draft::Text(text.into()));
    }

    /// Records a result that the other tool reports. It is only claimed, since we did not see it.
    pub(super) fn claim(&mut self, text: String) {
        let draft = Draft::of([
            ("text", text.into()),
            ("provenance", self.tool.to_string().into()),
        ]);
        self.changes.evidence.push(draft);
    }

    pub(super) fn artifact(&mut self, path: &str, role: Option<String>) {
        if let Some(path) = self.file(path) {
            self.changes
                .artifacts
                .push(Draft::of([("path", path.into()), ("role", role.into())]));
        }
    }

    /// A path inside the repository. Any other becomes a note.
    pub(super) fn file(&mut self, path: &str) -> Option<String> {
        let inside = repository_path(&path.replace('\\', "/")).ok();
        if inside.is_none() {
            self.note(format!("File: {path}"));
        }
        inside
    }

    /// Keeps what has not been taken out of `document`, under `place`.
    pub(super) fn keep_rest(&mut self, place: &str, mut document: Value) {
        if !prune(&mut document) {
            return;
        }
        match document {
            Value::Object(fields) if place.is_empty() => self.rest.extend(fields),
            other => {
                self.rest.insert(place.into(), other);
            }
        }
    }
}

/// Removes what is empty. Returns whether anything is left.
fn prune(value: &mut Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.trim().is_empty(),
        Value::Array(items) => {
            items.retain_mut(prune);
            !items.is_empty()
        }
        Value::Object(fields) => {
            fields.retain(|_, field| prune(field));
            !fields.is_empty()
        }
        _ => true,
    }
}
