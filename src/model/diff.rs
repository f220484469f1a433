//! What changed between two checkpoints, by field and by entry.
//!
//! This is for showing to people, so it works on the JSON form and leaves out digests and counters.

use super::lists::{Fields, Kind, fields_of};
use super::{Checkpoint, EntryId};
use serde::Serialize;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// Fields that hold digests and counters, which say nothing to a reader.
const OPAQUE: [&str; 12] = [
    "format_version",
    "issued_handles",
    "ambiguous_handles",
    "audit",
    "prepared",
    "id",
    "handle",
    "by",
    "run",
    "terms",
    "digest",
    "review",
];

#[derive(Debug, Serialize)]
pub struct Difference {
    pub change: Change,
    /// The list that the entry is in. Absent for a field of the task itself.
    pub list: Option<&'static str>,
    pub id: Option<EntryId>,
    pub handle: Option<String>,
    /// Absent for an entry that was added or removed as a whole.
    pub field: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Added,
    Removed,
    Changed,
    Same,
}

impl Change {
    pub fn sign(self) -> char {
        match self {
            Self::Added => '+',
            Self::Removed => '-',
            Self::Changed => '~',
            Self::Same => ' ',
        }
    }
}

pub fn between(before: &Checkpoint, after: &Checkpoint) -> Vec<Difference> {
    let mut differences = fields(&fields_of(before), &fields_of(after), |key| {
        Kind::from_key(key).is_none()
    });
    for kind in Kind::ALL {
        let mut earlier: BTreeMap<EntryId, Fields> =
            before.list(*kind).all_fields().into_iter().collect();
        let mut entries: Vec<_> = after
            .list(*kind)
            .all_fields()
            .into_iter()
            .map(|(id, new)| (earlier.remove(&id), Some(new), id))
            .collect();
        entries.extend(earlier.into_iter().map(|(id, old)| (Some(old), None, id)));
        for (old, new, id) in entries {
            let handle = new
                .as_ref()
                .or(old.as_ref())
                .and_then(|entry| shown(entry.get("handle")));
            let found = match (&old, &new) {
                (Some(old), Some(new)) => fields(old, new, |_| true),
                _ => vec![Difference::new(
                    None,
                    old.as_ref().map(main_text),
                    new.as_ref().map(main_text),
                )],
            };
            differences.extend(found.into_iter().map(|difference| Difference {
                list: Some(kind.key()),
                handle: handle.as_ref().map(|handle| after.label(&id, handle)),
                id: Some(id.clone()),
                ..difference
            }));
        }
    }
    differences
}

fn fields(before: &Fields, after: &Fields, include: impl Fn(&str) -> bool) -> Vec<Difference> {
    let keys: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    keys.into_iter()
        .filter(|key| include(key) && !OPAQUE.contains(&key.as_str()))
        .map(|key| {
            Difference::new(
                Some(key.clone()),
                shown(before.get(key)),
                shown(after.get(key)),
            )
        })
        .filter(|difference| difference.before != difference.after)
        .collect()
}

fn shown(value: Option<&Value>) -> Option<String> {
    match value? {
        Value::Null => None,
        Value::Array(items) if items.is_empty() => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

/// The one field that stands for an entry.
pub fn main_text(entry: &Fields) -> String {
    ["text", "path", "command", "reason", "by"]
        .into_iter()
        .find_map(|key| shown(entry.get(key)))
        .unwrap_or_default()
}

impl Difference {
    fn new(field: Option<String>, before: Option<String>, after: Option<String>) -> Self {
        let change = match (&before, &after) {
            (None, _) => Change::Added,
            (_, None) => Change::Removed,
            _ => Change::Changed,
        };
        Self {
            change,
            list: None,
            id: None,
            handle: None,
            field,
            before,
            after,
        }
    }

    /// What changed, in a word or two: `next_action`, `c1`, `i2 state`.
    pub fn name(&self) -> String {
        match (&self.handle, self.field.as_deref()) {
            (Some(handle), None | Some("text")) => handle.clone(),
            (Some(handle), Some(field)) => format!("{handle} {field}"),
            (None, field) => field.unwrap_or_default().to_owned(),
        }
    }
}
