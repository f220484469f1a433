//! Merges the keyed lists, entry by entry.
//!
//! Entries are matched by id. An entry that one side removed is gone, unless the other side edited
//! it. An entry that both sides have is merged by the [`Merge`] rule of its type.

use super::fields::{Conflicts, Field, Merger, Sides, order};
use crate::model::entries::{
    Acceptance, Artifact, Blocker, Check, Confidence, Criterion, Decision, Entry, Evidence,
    Handoff, Item, Statement, SyncRecord,
};
use crate::model::lists::{self, Kind, handle_number};
use crate::model::{EntryId, ToolName};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// The two values of a conflict between an edit and a removal.
const EDITED_OR_REMOVED: [&str; 2] = ["edited", "removed"];

/// How an entry of one type is merged.
pub trait Merge: Entry + Clone + PartialEq {
    fn merge(entry: &mut EntryMerger<'_, '_, Self>) -> Self;

    /// Whether a person changed the entry, which outweighs a removal on the other side. `base` has
    /// been given this entry's handle and tool already.
    fn was_edited(&self, base: Self) -> bool {
        *self != base
    }
}

impl Merger<'_> {
    pub fn list<E: Merge>(&mut self, kind: Kind, sides: Sides<&Vec<E>>) -> Vec<E> {
        let Sides { base, ours, theirs } = sides.map(|list| {
            list.iter()
                .map(|entry| (entry.id(), entry))
                .collect::<BTreeMap<_, _>>()
        });
        let base = base.unwrap_or_default();
        let ids: BTreeSet<&EntryId> = ours.keys().chain(theirs.keys()).copied().collect();
        let mut merged = Vec::new();
        for id in ids {
            let path = format!("{}/{id}", kind.key());
            let base = base.get(id).copied();
            merged.extend(match (ours.get(id).copied(), theirs.get(id).copied()) {
                (Some(ours), Some(theirs)) => {
                    Some(self.on_both_sides(&path, Sides { base, ours, theirs }))
                }
                (Some(ours), None) => self.on_one_side(&path, base, ours, |stored| &stored.ours),
                (None, Some(theirs)) => {
                    self.on_one_side(&path, base, theirs, |stored| &stored.theirs)
                }
                (None, None) => None,
            });
        }
        merged.sort_by(|a, b| {
            lists::order(a.id(), a.handle()).cmp(&lists::order(b.id(), b.handle()))
        });
        merged
    }

    fn on_both_sides<E: Merge>(&mut self, path: &str, sides: Sides<&E>) -> E {
        let Sides { base, ours, theirs } = &self.stored;
        if sides.ours == sides.theirs && ours.is_empty() && theirs.is_empty() {
            return sides.ours.clone();
        }
        let removal_is_disputed = Sides {
            base: base.as_ref().map(|base| base.contains_key(path)),
            ours: ours.contains_key(path),
            theirs: theirs.contains_key(path),
        };
        if removal_is_disputed.derived() {
            self.record(path, &EDITED_OR_REMOVED);
        }
        E::merge(&mut EntryMerger {
            merger: self,
            path,
            sides,
        })
    }

    /// An entry that only one side has: either that side added it, or the other removed it.
    fn on_one_side<E: Merge>(
        &mut self,
        path: &str,
        base: Option<&E>,
        kept: &E,
        side: for<'s, 'c> fn(&'s Sides<Conflicts<'c>>) -> &'s Conflicts<'c>,
    ) -> Option<E> {
        if let Some(base) = base {
            // A merge can change an entry's handle and tool, so those are not edits.
            let mut base = base.clone();
            base.copy_origin(kept);
            if !kept.was_edited(base) {
                return None;
            }
        }
        let stored = side(&self.stored);
        let removal_is_disputed = base.is_some() || stored.contains_key(path);
        let inside = format!("{path}/");
        let of_its_fields: Vec<_> = stored
            .range(inside.as_str()..)
            .take_while(|(field, _)| field.starts_with(&inside))
            .map(|(field, values)| (field.to_string(), *values))
            .collect();
        for (field, values) in of_its_fields {
            self.record(&field, values);
        }
        if removal_is_disputed {
            self.record(path, &EDITED_OR_REMOVED);
        }
        Some(kept.clone())
    }
}

/// Merges the fields of one entry that both sides have.
pub struct EntryMerger<'a, 'stored, E> {
    merger: &'a mut Merger<'stored>,
    /// `LIST/ID`, which starts the name of each conflict about the entry.
    path: &'a str,
    sides: Sides<&'a E>,
}

impl<E: Entry> EntryMerger<'_, '_, E> {
    fn id(&self) -> EntryId {
        self.sides.ours.id().clone()
    }

    /// A side that removed the entry and added it again gave it a new handle, and that one wins.
    /// Of two new handles, the lower wins.
    fn handle(&self) -> String {
        let handles = self.sides.map(Entry::handle);
        handles
            .derived_by(|handle| handle_number(handle))
            .to_owned()
    }

    fn by(&self) -> ToolName {
        self.sides.map(Entry::by).derived().clone()
    }

    fn name_of(&self, field: &str) -> String {
        format!("{}/{field}", self.path)
    }

    fn required<T: Field>(&mut self, field: &str, get: impl Fn(&E) -> &T) -> T {
        let sides = self.sides.map(|side| get(side).clone());
        self.merger.typed(&self.name_of(field), sides)
    }

    fn optional<T: Field>(&mut self, field: &str, get: impl Fn(&E) -> &Option<T>) -> Option<T> {
        self.merger
            .optional(&self.name_of(field), self.sides.map(get))
    }

    /// A field for which a new entry has a default value.
    fn defaulted<T: Field + Default>(&mut self, field: &str, get: impl Fn(&E) -> T) -> T {
        let sides = self.sides.map(get).or_default_base();
        self.merger.typed(&self.name_of(field), sides)
    }

    fn set<T: Clone + Ord>(&self, get: impl Fn(&E) -> &BTreeSet<T>) -> BTreeSet<T> {
        self.sides.map(get).members()
    }

    /// Records the conflict about a field whose value is already decided.
    fn report<T: Field>(&mut self, field: &str, decided: &E, get: impl Fn(&E) -> T) {
        let name = self.name_of(field);
        let held = get(decided);
        let mut values = self.merger.surviving(&name, &self.sides.map(get));
        values.retain(|value| order(value) != order(&held));
        values.insert(0, held);
        self.merger.record(&name, &values);
    }

    /// Merges what a command observed about the entry. An observation only holds for the entry as
    /// it was then, so it is taken only from a side that `matches` the merged entry.
    fn observation<T: Clone + PartialEq + Serialize>(
        &self,
        get: impl Fn(&E) -> &Option<T>,
        matches: impl Fn(&E) -> bool,
    ) -> Option<T> {
        let observed = self.sides.map(get);
        match (matches(self.sides.ours), matches(self.sides.theirs)) {
            (true, true) => observed.derived().clone(),
            (true, false) => observed.ours.clone(),
            (false, true) => observed.theirs.clone(),
            (false, false) => None,
        }
    }
}

/// An empty list or map is left out of a stored entry, so a conflict has null in its place.
fn unless_empty<T: Clone + Default + PartialEq>(value: &T) -> Option<T> {
    if *value == T::default() {
        None
    } else {
        Some(value.clone())
    }
}

impl Merge for Statement {
    fn merge(entry: &mut EntryMerger<'_, '_, Self>) -> Self {
        Self {
            id: entry.id(),
            handle: entry.handle(),
            by: entry.by(),
            text: entry.required("text", |side| &side.text),
        }
    }
}

impl Merge for Criterion {
    fn merge(entry: &mut EntryMerger<'_, '_, Self>) -> Self {
        Self {
            id: entry.id(),
            handle: entry.handle(),
            by: entry.by(),
            text: entry.required("text", |side| &side.text),
            command: entry.optional("command", |side| &side.command),
        }
    }
}

impl Merge for Item {
    fn merge(entry: &mut EntryMerger<'_, '_, Self>) -> Self {
        Self {
            id: entry.id(),
            handle: entry.handle(),
            by: entry.by(),
            text: entry.required("text", |side| &side.text),
            state: entry.defaulted("state", |side| side.state),
            criteria: entry.set(|side| &side.criteria),
            files: entry.set(|side| &side.files),
            test: entry.optional("test", |side| &side.test),
            next_action: entry.optional("next_action", |side| &side.next_action),
        }
    }
}

impl Merge for Decision {
    fn merge(entry: &mut EntryMerger<'_, '_, Self>) -> Self {
        Self {
            id: entry.id(),
            handle: entry.handle(),
            by: entry.by(),
            text: entry.required("text", |side| &side.text),
            rationale: entry.optional("rationale", |side| &side.rationale),
        }
    }
}

impl Merge for Blocker {
    fn merge(entry: &mut EntryMerger<'_, '_, Self>) -> Self {
        Self {
            id: entry.id(),
            handle: entry.handle(),
            by: entry.by(),
            text: entry.required("text", |side| &side.text),
            items: entry.set(|side| &side.items),
            waiting_on: entry.optional("waiting_on", |side| &side.waiting_on),
            resolved: entry.defaulted("resolved", |side| side.resolved),
        }
    }
}

impl Merge for Artifact {
    fn merge(entry: &mut EntryMerger<'_, '_, Self>) -> Self {
        let path = entry.required("path", |side| &side.path);
        Self {
            id: entry.id(),
            handle: entry.handle(),
            by: entry.by(),
            digest: entry.observation(|side| &side.digest, |side| side.path == path),
            path,
            role: entry.optional("role", |side| &side.role),
        }
    }

    fn was_edited(&self, mut base: Self) -> bool {
        base.digest.clone_from(&self.digest);
        *self != base
    }
}

impl Merge for Check {
    fn merge(entry: &mut EntryMerger<'_, '_, Self>) -> Self {
        let mut command = entry.optional("command", |side| &side.command);
        let mut text = entry.optional("text", |side| &side.text);
        // A check needs a command or a text. If each side cleared the one that the other kept,
        // both come back, each in conflict with its removal.
        if command.is_none() && text.is_none() {
            command = restore(entry, "command", |side| &side.command);
            text = restore(entry, "text", |side| &side.text);
        }
        Self {
            id: entry.id(),
            handle: entry.handle(),
            by: entry.by(),
            command,
            text,
            paths: entry.set(|side| &side.paths),
            covers: entry.set(|side| &side.covers),
        }
    }
}

fn restore(
    entry: &mut EntryMerger<'_, '_, Check>,
    field: &str,
    get: impl Fn(&Check) -> &Option<String>,
) -> Option<String> {
    let mut values = vec![get(entry.sides.ours), get(entry.sides.theirs), &None];
    values.sort_by_key(order);
    values.dedup();
    entry.merger.record(&entry.name_of(field), &values);
    values.first().copied()?.clone()
}

impl Merge for Evidence {
    fn merge(entry: &mut EntryMerger<'_, '_, Self>) -> Self {
        let mut merged = Self {
            id: entry.id(),
            handle: entry.handle(),
            by: entry.by(),
            text: entry.required("text", |side| &side.text),
            confidence: entry.required("confidence", |side| &side.confidence),
            kind: entry.optional("kind", |side| &side.kind),
            provenance: entry.optional("provenance", |side| &side.provenance),
            owner: entry.optional("owner", |side| &side.owner),
            next_action: entry.optional("next_action", |side| &side.next_action),
            extra: entry
                .defaulted("extra", |side| unless_empty(&side.extra))
                .unwrap_or_default(),
            run: None,
        };
        // Editing evidence turns it into a claim. An edit that arrives by merge must do the same,
        // or one side's run would back the other side's words.
        let is_unedited = |side: &Self| {
            let mut side = side.clone();
            side.copy_origin(&merged);
            !merged.was_edited(side)
        };
        merged.run = entry.observation(|side| &side.run, is_unedited);
        if merged.run.is_none() && merged.confidence == Confidence::Verified {
            merged.confidence = Confidence::Claimed;
        }
        merged
    }

    fn was_edited(&self, mut base: Self) -> bool {
        base.run.clone_from(&self.run);
        *self != base
    }
}

impl Merge for Handoff {
    fn merge(entry: &mut EntryMerger<'_, '_, Self>) -> Self {
        // A snapshot belongs to its base commit, its files and what was withheld from it, so all
        // that describes what was sent comes from one side.
        let sent = entry.sides.map(|side| Self {
            handle: String::new(),
            reason: None,
            expired: false,
            supersedes: BTreeSet::new(),
            taken_by: BTreeSet::new(),
            ..side.clone()
        });
        let sent = sent.derived();
        Self {
            id: sent.id,
            handle: entry.handle(),
            by: sent.by,
            files: sent.files,
            terms: sent.terms,
            to: sent.to,
            branch: sent.branch,
            base_commit: sent.base_commit,
            snapshot: sent.snapshot,
            local: sent.local,
            unpushed_commits: sent.unpushed_commits,
            withheld: sent.withheld,
            left_behind: sent.left_behind,
            missing: sent.missing,
            has_lineage: sent.has_lineage,
            recap: sent.recap,
            reason: entry.sides.map(|side| &side.reason).derived().clone(),
            expired: entry
                .sides
                .map(|side| side.expired)
                .or_default_base()
                .derived(),
            supersedes: entry.set(|side| &side.supersedes),
            taken_by: entry.set(|side| &side.taken_by),
        }
    }

    /// Old handoffs are dropped to keep the checkpoint small, and a late receipt must not bring
    /// one back.
    fn was_edited(&self, _base: Self) -> bool {
        false
    }
}

impl Merge for SyncRecord {
    fn merge(entry: &mut EntryMerger<'_, '_, Self>) -> Self {
        // Two clones can report different events under one key. A status is only backed by the
        // evidence and target that came with it, so the entry holds one side's whole event, and
        // the other side's values stay as conflicts.
        let events = entry.sides.map(|side| Self {
            handle: String::new(),
            by: ToolName::default(),
            ..side.clone()
        });
        let event = events.derived_by(|event| order(&event.text));
        entry.report("text", &event, |side| side.text.clone());
        entry.report("status", &event, |side| side.status);
        entry.report("provenance", &event, |side| side.provenance.clone());
        entry.report("evidence", &event, |side| unless_empty(&side.evidence));
        Self {
            id: event.id,
            handle: entry.handle(),
            by: entry.by(),
            text: event.text,
            idempotency_key: event.idempotency_key,
            source_tool: event.source_tool,
            target_tool: event.target_tool,
            status: event.status,
            provenance: event.provenance,
            evidence: event.evidence,
        }
    }
}

impl Merge for Acceptance {
    fn merge(entry: &mut EntryMerger<'_, '_, Self>) -> Self {
        // The id is derived from the subject and the text, so only the reason can really differ.
        Self {
            id: entry.id(),
            handle: entry.handle(),
            by: entry.by(),
            subject: entry.required("subject", |side| &side.subject),
            text: entry.required("text", |side| &side.text),
            reason: entry.required("reason", |side| &side.reason),
        }
    }
}
