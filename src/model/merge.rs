//! Three-way merge of checkpoints, entry by entry and field by field. The result is the same whichever side merges.
//!
//! Every field is treated as a set of values: one normally, several while in conflict. Sets merge without
//! ambiguity, so a conflict survives further merges until one side settles it.

use super::checkpoint::{Conflict, Status};
use super::lists::{Fields, Kind, fields_of, handle_number, order};
use super::{Checkpoint, EntryId, canonical, review, validate};
use crate::error::{Error, Result};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Fields that commands derive and nobody types. Either side's value is safe, so they never conflict.
const DERIVED: [&str; 11] = [
    "phase",
    "source_tool",
    "target_tool",
    "branch",
    "base_commit",
    "audit",
    "prepared",
    "review",
    "by",
    "digest",
    "run",
];
/// Fields of an entry whose members merge one by one.
const SETS: [&str; 7] = [
    "criteria",
    "files",
    "items",
    "paths",
    "covers",
    "supersedes",
    "taken_by",
];
const BOOKKEEPING: [&str; 3] = ["conflicts", "issued_handles", "ambiguous_handles"];
/// The two values of a conflict between an edit and a removal.
const EDITED: &str = "edited";
const REMOVED: &str = "removed";

/// Values by their canonical bytes, which order them the same way everywhere.
type Values = BTreeMap<Vec<u8>, Value>;

pub fn merge(base: &Checkpoint, ours: &Checkpoint, theirs: &Checkpoint) -> Result<Checkpoint> {
    let sides = [base, ours, theirs];
    let mut merger = Merger {
        known: sides.map(|side| {
            side.conflicts
                .iter()
                .map(|conflict| (&*conflict.field, &*conflict.values))
                .collect()
        }),
        conflicts: Vec::new(),
    };
    let fields = sides.map(fields_of);
    let mut merged = Fields::new();
    for key in fields[1].keys() {
        let value = match Kind::from_key(key) {
            Some(kind) => merger.list(
                kind,
                sides.map(|side| side.list(kind).all_fields().into_iter().collect()),
            ),
            None if BOOKKEEPING.contains(&key.as_str()) => {
                fields[1].get(key).cloned().unwrap_or_default()
            }
            None => merger.value(
                key,
                !DERIVED.contains(&key.as_str()),
                fields.each_ref().map(|side| side.get(key)),
            ),
        };
        merged.insert(key.clone(), value);
    }
    let mut merged: Checkpoint = serde_json::from_value(merged.into()).map_err(|cause| {
        Error::damaged(format!(
            "the checkpoints do not merge into a valid one: {cause}"
        ))
    })?;
    merged.conflicts = merger.conflicts;
    reopen_for_unseen_work(&mut merged, sides);
    merged.conflicts.sort_by(|a, b| a.field.cmp(&b.field));
    merge_handles(&mut merged, sides);
    validate::structure(&merged)?;
    Ok(merged)
}

struct Merger<'a> {
    /// The conflicts of the base and of each side, by field.
    known: [HashMap<&'a str, &'a [Value]>; 3],
    conflicts: Vec<Conflict>,
}

impl Merger<'_> {
    fn values(&self, side: usize, field: &str, held: Option<&Value>) -> Values {
        let others = self
            .known
            .get(side)
            .and_then(|known| known.get(field))
            .copied()
            .unwrap_or_default();
        values(others.iter().chain([held.unwrap_or(&Value::Null)]))
    }

    fn value(
        &mut self,
        field: &str,
        may_conflict: bool,
        [base, ours, theirs]: [Option<&Value>; 3],
    ) -> Value {
        let ours = self.values(1, field, ours);
        let theirs = self.values(2, field, theirs);
        let mut merged = merge_sets(&self.values(0, field, base), &ours, &theirs);
        if merged.is_empty() {
            // Each side settled a conflict in favour of the value that the other dropped.
            merged = ours.into_iter().chain(theirs).collect();
        }
        let mut merged: Vec<Value> = merged.into_values().collect();
        // A task whose status is in dispute stays open.
        merged.sort_by_key(|value| (value.is_null(), field == "status" && value != "open"));
        let held = merged.first().cloned().unwrap_or_default();
        if merged.len() > 1 && may_conflict {
            self.conflicts.push(Conflict {
                field: field.into(),
                values: merged,
            });
        }
        held
    }

    fn list(&mut self, kind: Kind, sides: [BTreeMap<EntryId, Fields>; 3]) -> Value {
        let ids: BTreeSet<&EntryId> = sides[1].keys().chain(sides[2].keys()).collect();
        let mut entries: Vec<(&EntryId, Fields)> = ids
            .into_iter()
            .filter_map(|id| {
                Some((
                    id,
                    self.entry(kind, id, sides.each_ref().map(|side| side.get(id)))?,
                ))
            })
            .collect();
        entries.sort_by_key(|(id, fields)| order(id, handle_of(fields)));
        entries
            .into_iter()
            .map(|(_, fields)| Value::from(fields))
            .collect()
    }

    fn entry(
        &mut self,
        kind: Kind,
        id: &EntryId,
        [base, ours, theirs]: [Option<&Fields>; 3],
    ) -> Option<Fields> {
        let path = format!("{}/{id}", kind.key());
        let disputed = self
            .known
            .each_ref()
            .map(|known| known.contains_key(path.as_str()));
        let (merged, is_disputed) = match (ours, theirs) {
            (Some(ours), Some(theirs)) => {
                let is_disputed = if disputed[1] == disputed[0] {
                    disputed[2]
                } else {
                    disputed[1]
                };
                (self.fields(kind, &path, base, ours, theirs), is_disputed)
            }
            (Some(kept), None) | (None, Some(kept)) => {
                let side = if ours.is_some() { 1 } else { 2 };
                if base.is_some_and(|base| kind == Kind::Handoffs || !was_edited(base, kept)) {
                    return None;
                }
                self.carry_conflicts(side, &path);
                (
                    kept.clone(),
                    base.is_some() || disputed.get(side) == Some(&true),
                )
            }
            (None, None) => return None,
        };
        if is_disputed {
            self.conflicts.push(Conflict {
                field: path,
                values: vec![EDITED.into(), REMOVED.into()],
            });
        }
        Some(merged)
    }

    fn carry_conflicts(&mut self, side: usize, path: &str) {
        let inside = format!("{path}/");
        let known = self
            .known
            .get(side)
            .into_iter()
            .flatten()
            .filter(|(field, _)| field.starts_with(&inside));
        self.conflicts.extend(known.map(|(field, values)| Conflict {
            field: (*field).into(),
            values: values.to_vec(),
        }));
    }

    fn fields(
        &mut self,
        kind: Kind,
        path: &str,
        base: Option<&Fields>,
        ours: &Fields,
        theirs: &Fields,
    ) -> Fields {
        if ours == theirs && self.known.iter().all(HashMap::is_empty) {
            return ours.clone();
        }
        let mut merged = Fields::new();
        for key in ours.keys().chain(theirs.keys()).collect::<BTreeSet<_>>() {
            let sides = [
                base.and_then(|base| base.get(key)),
                ours.get(key),
                theirs.get(key),
            ];
            let value = if key == "handle" {
                // One that a side gave anew, after removing the entry and adding it again, outweighs the base's.
                let rank =
                    |handle: &&str| (base.map(handle_of) == Some(handle), handle_number(handle));
                json!(
                    [handle_of(ours), handle_of(theirs)]
                        .into_iter()
                        .min_by_key(rank)
                )
            } else if SETS.contains(&key.as_str())
                && sides.iter().flatten().all(|value| value.is_array())
            {
                let [base, ours, theirs] =
                    sides.map(|side| values(side.and_then(Value::as_array).into_iter().flatten()));
                merge_sets(&base, &ours, &theirs).into_values().collect()
            } else {
                // An item that both sides added was pending on both before either changed it.
                let pending = json!("pending");
                let base = sides[0].or((key == "state").then_some(&pending));
                let may_conflict = kind != Kind::Handoffs && !DERIVED.contains(&key.as_str());
                self.value(
                    &format!("{path}/{key}"),
                    may_conflict,
                    [base, sides[1], sides[2]],
                )
            };
            if !value.is_null() {
                merged.insert(key.clone(), value);
            }
        }
        // A check needs a command or a text. Where each side cleared the one that the other kept, both are disputed.
        if kind == Kind::Checks && !merged.contains_key("command") && !merged.contains_key("text") {
            for (key, kept) in ours
                .iter()
                .chain(theirs)
                .filter(|(key, _)| ["command", "text"].contains(&key.as_str()))
            {
                merged.insert(key.clone(), kept.clone());
                self.conflicts.push(Conflict {
                    field: format!("{path}/{key}"),
                    values: vec![kept.clone(), Value::Null],
                });
            }
        }
        merged
    }
}

fn values<'a>(values: impl Iterator<Item = &'a Value>) -> Values {
    values
        .map(|value| (canonical::to_bytes(value), value.clone()))
        .collect()
}

/// What both sides kept, and what either added.
fn merge_sets(base: &Values, ours: &Values, theirs: &Values) -> Values {
    let stays = |key: &Vec<u8>| {
        !base.contains_key(key) || (ours.contains_key(key) && theirs.contains_key(key))
    };
    ours.iter()
        .chain(theirs)
        .filter(|(key, _)| stays(key))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

fn handle_of(fields: &Fields) -> &str {
    fields
        .get("handle")
        .and_then(Value::as_str)
        .unwrap_or_default()
}

/// Whether a person changed the entry. What commands and merges change does not outweigh a removal.
fn was_edited(base: &Fields, kept: &Fields) -> bool {
    let is_typed = |key: &&String| *key != "handle" && !DERIVED.contains(&key.as_str());
    base.keys()
        .chain(kept.keys())
        .filter(is_typed)
        .any(|key| base.get(key) != kept.get(key))
}

/// A close speaks only for what it saw. If the other side has handed off since, or changed what would make the
/// task complete, the task stays open, with the close as a conflict.
fn reopen_for_unseen_work(merged: &mut Checkpoint, [base, ours, theirs]: [&Checkpoint; 3]) {
    let Some(closed) = [ours, theirs]
        .into_iter()
        .find(|side| base.is_open() && !side.is_open())
    else {
        return;
    };
    let has_unseen_handoff = merged
        .latest_handoffs()
        .iter()
        .any(|handoff| handoff.taken_by.is_empty() && closed.handoff(&handoff.id).is_none());
    let has_other_terms =
        closed.status != Status::Abandoned && review::terms(merged) != review::terms(closed);
    if (ours.is_open() || theirs.is_open()) && (has_unseen_handoff || has_other_terms) {
        merged.status = Status::Open;
        merged
            .conflicts
            .retain(|conflict| conflict.field != "status");
        merged.conflicts.push(Conflict {
            field: "status".into(),
            values: vec![json!(Status::Open), json!(closed.status)],
        });
    }
}

/// Marks the handles that both sides gave out since the base, unless both gave one to the same entry.
fn merge_handles(merged: &mut Checkpoint, sides: [&Checkpoint; 3]) {
    let [_, ours, theirs] = sides;
    merged
        .ambiguous_handles
        .extend(theirs.ambiguous_handles.iter().cloned());
    merged.issued_handles.clear();
    for kind in Kind::ALL {
        let letter = kind.letter().to_string();
        let [shared, by_us, by_them] =
            sides.map(|side| side.issued_handles.get(&letter).copied().unwrap_or(0));
        if by_us.max(by_them) > 0 {
            merged.issued_handles.insert(letter, by_us.max(by_them));
        }
        let [our_keys, their_keys] =
            [ours, theirs].map(|side| side.list(*kind).keys().into_iter().collect::<BTreeSet<_>>());
        let mut holders = HashMap::new();
        for (id, handle) in our_keys.union(&their_keys) {
            let issued_twice = handle_number(handle)
                .is_some_and(|number| number > shared && number <= by_us.min(by_them));
            let is_on_both = our_keys.contains(&(id, handle)) && their_keys.contains(&(id, handle));
            if holders.insert(*handle, *id).is_some() || (issued_twice && !is_on_both) {
                merged.ambiguous_handles.insert((*handle).into());
            }
        }
    }
}
