//! Three-way merge of checkpoints. The result is the same whichever side merges.
//!
//! How a field merges depends on who writes it:
//!
//! - What people type is never dropped. Two different edits both stay, as a [`Conflict`].
//! - What commands derive never conflicts, because nobody could settle it by typing. If both sides
//!   changed it, a rule picks one.
//! - Fields that only make sense together, such as a branch and its commit, are picked together.
//!
//! Every struct is built field by field, without `..`, so a new field does not compile until it
//! has a rule here.

mod entries;
mod fields;
mod groups;
#[cfg(test)]
mod tests;

use self::fields::{Merger, Sides};
use self::groups::{Location, Transfer};
use super::checkpoint::{Conflict, Status};
use super::lists::{Kind, handle_number};
use super::{Checkpoint, review, validate};
use crate::error::Result;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// Merges two descendants of `base`. With an empty base, everything of both sides is kept.
pub fn merge(base: &Checkpoint, ours: &Checkpoint, theirs: &Checkpoint) -> Result<Checkpoint> {
    let sides = Sides {
        base: Some(base),
        ours,
        theirs,
    };
    let mut merger = Merger::new(sides);
    let Location {
        branch,
        base_commit,
    } = Location::merge(sides);
    let transfer = Transfer::merge(sides);
    let audit = groups::audit(sides, &transfer);
    let Transfer {
        phase,
        source_tool,
        target_tool,
        prepared,
        review,
    } = transfer;

    let mut merged = Checkpoint {
        format_version: sides.map(|side| side.format_version).derived(),
        objective: merger.typed("objective", sides.map(|side| side.objective.clone())),
        scope: merger.optional("scope", sides.map(|side| &side.scope)),
        summary: merger.optional("summary", sides.map(|side| &side.summary)),
        next_action: merger.optional("next_action", sides.map(|side| &side.next_action)),
        status: merge_status(&mut merger, sides.map(|side| side.status)),
        mode: merger.typed("mode", sides.map(|side| side.mode)),
        owner: merger.optional("owner", sides.map(|side| &side.owner)),
        rollback_boundary: merger.optional(
            "rollback_boundary",
            sides.map(|side| &side.rollback_boundary),
        ),

        branch,
        base_commit,
        phase,
        source_tool,
        target_tool,
        audit,
        prepared,
        review,

        criteria: merger.list(Kind::Criteria, sides.map(|side| &side.criteria)),
        items: merger.list(Kind::Items, sides.map(|side| &side.items)),
        decisions: merger.list(Kind::Decisions, sides.map(|side| &side.decisions)),
        constraints: merger.list(Kind::Constraints, sides.map(|side| &side.constraints)),
        assumptions: merger.list(Kind::Assumptions, sides.map(|side| &side.assumptions)),
        questions: merger.list(Kind::Questions, sides.map(|side| &side.questions)),
        blockers: merger.list(Kind::Blockers, sides.map(|side| &side.blockers)),
        artifacts: merger.list(Kind::Artifacts, sides.map(|side| &side.artifacts)),
        checks: merger.list(Kind::Checks, sides.map(|side| &side.checks)),
        evidence: merger.list(Kind::Evidence, sides.map(|side| &side.evidence)),
        notes: merger.list(Kind::Notes, sides.map(|side| &side.notes)),
        unavailable: merger.list(Kind::Unavailable, sides.map(|side| &side.unavailable)),
        handoffs: merger.list(Kind::Handoffs, sides.map(|side| &side.handoffs)),
        syncs: merger.list(Kind::Syncs, sides.map(|side| &side.syncs)),
        acceptances: merger.list(Kind::Acceptances, sides.map(|side| &side.acceptances)),

        conflicts: merger.into_conflicts(),
        issued_handles: issued_handles(ours, theirs),
        ambiguous_handles: ambiguous_handles(base, ours, theirs),
    };
    reopen_for_unseen_work(&mut merged, base, ours, theirs);
    merged.conflicts.sort_by(|a, b| a.field.cmp(&b.field));
    validate::structure(&merged)?;
    Ok(merged)
}

/// A task whose status is in conflict stays open if either side has it open.
fn merge_status(merger: &mut Merger<'_>, sides: Sides<Status>) -> Status {
    let mut values = merger.surviving("status", &sides);
    values.sort_by_key(|status| *status != Status::Open);
    merger.record("status", &values);
    values.first().copied().unwrap_or_default()
}

/// Undoes one side's close if the other side has since handed off, or changed the objective, scope
/// or criteria. Whoever closed the task never saw that work. The close stays as a conflict.
fn reopen_for_unseen_work(
    merged: &mut Checkpoint,
    base: &Checkpoint,
    ours: &Checkpoint,
    theirs: &Checkpoint,
) {
    if !base.is_open() || ours.is_open() == theirs.is_open() {
        return;
    }
    let closed = if ours.is_open() { theirs } else { ours };
    let has_unseen_handoff = merged
        .latest_handoffs()
        .iter()
        .any(|handoff| handoff.taken_by.is_empty() && closed.handoff(&handoff.id).is_none());
    let has_other_terms =
        closed.status != Status::Abandoned && review::terms(merged) != review::terms(closed);
    if has_unseen_handoff || has_other_terms {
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

fn highest_handle(checkpoint: &Checkpoint, kind: Kind) -> u32 {
    let letter = kind.letter().to_string();
    checkpoint.issued_handles.get(&letter).copied().unwrap_or(0)
}

fn issued_handles(ours: &Checkpoint, theirs: &Checkpoint) -> BTreeMap<String, u32> {
    let mut issued = BTreeMap::new();
    for &kind in Kind::ALL {
        let highest = highest_handle(ours, kind).max(highest_handle(theirs, kind));
        if highest > 0 {
            issued.insert(kind.letter().to_string(), highest);
        }
    }
    issued
}

/// The handles that were ambiguous already, and those that both sides have given out since the
/// base, unless both gave one to the same entry.
fn ambiguous_handles(
    base: &Checkpoint,
    ours: &Checkpoint,
    theirs: &Checkpoint,
) -> BTreeSet<String> {
    let mut ambiguous = &ours.ambiguous_handles | &theirs.ambiguous_handles;
    for &kind in Kind::ALL {
        let in_base = highest_handle(base, kind);
        let on_both_sides = highest_handle(ours, kind).min(highest_handle(theirs, kind));
        let our_keys = BTreeSet::from_iter(ours.list(kind).keys());
        let their_keys = BTreeSet::from_iter(theirs.list(kind).keys());
        let mut seen = HashSet::new();
        for key @ (_, handle) in our_keys.union(&their_keys) {
            let has_two_entries = !seen.insert(handle);
            // The counters also reveal a handle whose entry one side has removed again.
            let was_issued_twice = handle_number(handle)
                .is_some_and(|number| in_base < number && number <= on_both_sides);
            let is_shared = our_keys.contains(key) && their_keys.contains(key);
            if has_two_entries || (was_issued_twice && !is_shared) {
                ambiguous.insert((*handle).to_owned());
            }
        }
    }
    ambiguous
}
