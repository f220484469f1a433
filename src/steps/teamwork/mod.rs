//! What the brief says about the reader's item, and about who holds the others.

mod rows;

use super::claiming::Reader;
use crate::error::Result;
use crate::model::entries::{Item, ItemState};
use crate::model::evidence::Observed;
use crate::model::{Checkpoint, EntryId};
use crate::notice::Notice;
use crate::steps::Workspace;
use crate::store::View;
use crate::store::claims::{self, Claim};
use crate::store::tasks::Task;
use crate::views::brief::CriterionRow;
use serde::Serialize;

/// What `status` adds about claims and the reader's item.
#[derive(Default, Serialize)]
pub struct Teamwork {
    /// The reader's claimed item, or the next free one.
    pub item: Option<ItemBrief>,
    /// The claims on unfinished items, in the items' order.
    pub claims: Vec<ClaimRow>,
    /// Items are unfinished, and the reader can take none.
    #[serde(skip)]
    is_all_taken: bool,
}

/// All that someone needs to work on one item.
#[derive(Serialize)]
pub struct ItemBrief {
    pub id: EntryId,
    pub handle: String,
    pub text: String,
    pub state: ItemState,
    /// The reader holds it.
    pub claimed: bool,
    pub blocked: bool,
    pub next_action: Option<String>,
    pub criteria: Vec<CriterionRow>,
    pub files: Vec<String>,
    pub test: Option<String>,
}

#[derive(Serialize)]
pub struct ClaimRow {
    /// The item's handle.
    pub item: String,
    #[serde(flatten)]
    pub claim: Claim,
    pub mine: bool,
    pub provisional: bool,
    pub lapsed: bool,
    /// In seconds since 1970.
    pub last_activity: Option<i64>,
    /// The reader had it: a provisional claim lost to this one, or this one was forced from the
    /// reader.
    pub displaced_mine: bool,
}

/// Reads nothing for a task without unfinished items.
pub fn teamwork(
    workspace: &Workspace,
    view: &View<'_>,
    task: &Task,
    observed: &Observed,
) -> Result<Teamwork> {
    let checkpoint = &task.checkpoint;
    if !checkpoint.is_open() || checkpoint.items.iter().all(Item::is_finished) {
        return Ok(Teamwork::default());
    }
    let claims = match claims::read(view, task) {
        Ok(claims) => claims,
        Err(error) => {
            workspace.notice(Notice::ClaimsUnknown(error));
            return Ok(Teamwork::default());
        }
    };
    let reader = Reader::of(workspace, view);
    let row = |item: &Item| {
        let claim = claims.held.get(&item.id)?;
        Some(ClaimRow {
            item: checkpoint.label_of(item),
            claim: claim.clone(),
            mine: reader.owns(claim),
            provisional: claims.is_provisional(&item.id),
            lapsed: claims.activity.has_lapsed(claim),
            last_activity: claims.activity.last(claim),
            displaced_mine: !reader.owns(claim)
                && (reader.was_forced_out_by(claim)
                    || claims
                        .lost
                        .get(&item.id)
                        .is_some_and(|lost| reader.owns(lost))),
        })
    };
    let item = reader.item(checkpoint, &claims).map(|item| {
        ItemBrief::new(
            checkpoint,
            item,
            claims
                .live(&item.id)
                .is_some_and(|claim| reader.owns(claim)),
            observed,
        )
    });
    Ok(Teamwork {
        is_all_taken: item.is_none(),
        item,
        claims: checkpoint
            .items
            .iter()
            .filter(|item| !item.is_finished())
            .filter_map(row)
            .collect(),
    })
}

impl ItemBrief {
    pub fn new(checkpoint: &Checkpoint, item: &Item, claimed: bool, observed: &Observed) -> Self {
        let criteria = checkpoint
            .criteria
            .iter()
            .filter(|criterion| item.criteria.contains(&criterion.id));
        Self {
            id: item.id.clone(),
            handle: checkpoint.label_of(item),
            text: item.text.clone(),
            state: item.state,
            claimed,
            blocked: !checkpoint.is_workable(item),
            next_action: item.next_action.clone(),
            criteria: criteria
                .map(|criterion| CriterionRow::new(checkpoint, criterion, observed))
                .collect(),
            files: item.files.iter().cloned().collect(),
            test: item.test.clone(),
        }
    }
}
