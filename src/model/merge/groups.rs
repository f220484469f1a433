//! The fields of a checkpoint that only make sense together.
//!
//! Merged one by one, they could describe a state that neither side was ever in. Each group is
//! therefore taken whole from one side.

use super::fields::{Sides, order};
use crate::model::checkpoint::{Phase, Review, Seal};
use crate::model::names::GitId;
use crate::model::{Checkpoint, ToolName};
use serde::Serialize;
use std::collections::HashSet;

/// Where the work is. A commit of one branch says nothing about another branch.
#[derive(Debug, PartialEq, Serialize)]
pub struct Location {
    pub branch: Option<String>,
    pub base_commit: Option<GitId>,
}

impl Location {
    pub fn of(checkpoint: &Checkpoint) -> Self {
        Self {
            branch: checkpoint.branch.clone(),
            base_commit: checkpoint.base_commit.clone(),
        }
    }

    /// A move to another branch outweighs a new commit on the branch that was left.
    pub fn merge(sides: Sides<&Checkpoint>) -> Self {
        sides.map(Self::of).derived_by(|location| {
            let stayed = sides
                .base
                .is_some_and(|base| base.branch == location.branch);
            (
                stayed,
                order(&location.branch),
                order(&location.base_commit),
            )
        })
    }
}

/// How far the transfer has come. A seal is made for one target, and a review is of one transfer.
#[derive(Debug, PartialEq, Serialize)]
pub struct Transfer {
    pub phase: Phase,
    pub source_tool: Option<ToolName>,
    pub target_tool: Option<ToolName>,
    pub prepared: Option<Seal>,
    pub review: Option<Review>,
}

impl Transfer {
    pub fn of(checkpoint: &Checkpoint) -> Self {
        Self {
            phase: checkpoint.phase,
            source_tool: checkpoint.source_tool.clone(),
            target_tool: checkpoint.target_tool.clone(),
            prepared: checkpoint.prepared.clone(),
            review: checkpoint.review.clone(),
        }
    }

    /// If both sides changed it, the first of these that tells them apart decides:
    ///
    /// 1. A new handoff wins, because it starts a new transfer.
    /// 2. A side that took a step wins over one that stayed in its phase.
    /// 3. The earlier phase wins, and then a failed review, so that no gate is skipped.
    pub fn merge(sides: Sides<&Checkpoint>) -> Self {
        let Sides { base, ours, theirs } = sides;
        sides.map(Self::of).derived_by(|transfer| {
            let has_handed_off = if *transfer == Self::of(ours) {
                has_new_handoff(ours, theirs, base)
            } else {
                has_new_handoff(theirs, ours, base)
            };
            let stayed = base.is_some_and(|base| base.phase == transfer.phase);
            let review = transfer.review.as_ref();
            let has_failed = review.is_some_and(|review| !review.discrepancies.is_empty());
            (!has_handed_off, stayed, transfer.phase, !has_failed)
        })
    }
}

fn has_new_handoff(side: &Checkpoint, other: &Checkpoint, base: Option<&Checkpoint>) -> bool {
    let mut known: HashSet<_> = other.handoffs.iter().map(|handoff| &handoff.id).collect();
    if let Some(base) = base {
        known.extend(base.handoffs.iter().map(|handoff| &handoff.id));
    }
    side.handoffs
        .iter()
        .any(|handoff| !known.contains(&handoff.id))
}

/// The audit is not part of [`Transfer`]: anyone may audit at any time, and that must not undo the
/// other side's handoff. Of two new audits, the one that the merged transfer rests on wins.
pub fn audit(sides: Sides<&Checkpoint>, transfer: &Transfer) -> Option<Seal> {
    sides.map(|side| side.audit.clone()).derived_by(|audit| {
        let backs_transfer =
            |side: &Checkpoint| side.audit == *audit && Transfer::of(side) == *transfer;
        !backs_transfer(sides.ours) && !backs_transfer(sides.theirs)
    })
}
