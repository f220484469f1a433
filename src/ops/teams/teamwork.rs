//! What the brief says about the reader's item, and about who holds the others.

use crate::error::Result;
use crate::model::entries::{Item, ItemState};
use crate::model::evidence::Observed;
use crate::model::{Checkpoint, EntryId, ToolName};
use crate::ops::Workspace;
use crate::store::claims::{Claim, Claims, Holder};
use crate::store::tasks::Task;
use crate::views::brief::CriterionRow;
use crate::views::text::Table;
use crate::views::words::{age, clip, count, one_line};
use serde::Serialize;

/// What the text shows of each list, in entries and in characters. Hooks have little room, and JSON has it all.
const ROWS: usize = 8;
const LENGTH: usize = 300;

/// The caller, as the owner of claims.
pub(super) struct Reader {
    holder: Option<Holder>,
    tool: ToolName,
}

impl Reader {
    pub fn of(workspace: &Workspace) -> Self {
        Self { holder: workspace.store.holder(), tool: workspace.tool.clone() }
    }

    pub fn has_ever_claimed(&self) -> bool {
        self.holder.is_some()
    }

    pub fn owns(&self, claim: &Claim) -> bool {
        self.holder.as_ref().is_some_and(|holder| claim.is_of(holder, &self.tool))
    }

    /// Its own item, even if that claim has lapsed; or else the next free one; or else its own blocked one.
    pub fn item<'c>(&self, checkpoint: &'c Checkpoint, claims: &Claims) -> Option<&'c Item> {
        let is_own = |item: &Item| claims.held.get(&item.id).is_some_and(|claim| self.owns(claim));
        checkpoint
            .next_item(is_own)
            .or_else(|| checkpoint.next_item(|item| claims.live(&item.id).is_none()))
            .or_else(|| checkpoint.items.iter().find(|item| is_own(item) && !item.is_finished()))
    }
}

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
    /// The reader had it: a provisional claim lost to this one, or this one was forced from the reader.
    pub displaced_mine: bool,
}

/// Reads nothing for a task without unfinished items.
pub fn teamwork(workspace: &Workspace, task: &Task, observed: &Observed) -> Result<Teamwork> {
    let checkpoint = &task.checkpoint;
    if !checkpoint.is_open() || checkpoint.items.iter().all(Item::is_finished) {
        return Ok(Teamwork::default());
    }
    let claims = match workspace.store.claims(task) {
        Ok(claims) => claims,
        Err(error) => {
            workspace.notice(format!("Who holds which item is unknown, since {error}"));
            return Ok(Teamwork::default());
        }
    };
    let reader = Reader::of(workspace);
    let row = |item: &Item| {
        let claim = claims.held.get(&item.id)?;
        let was_forced_from_here = claim.taken_from.is_some() && claim.taken_from == reader.holder;
        Some(ClaimRow {
            item: checkpoint.label_of(item),
            claim: claim.clone(),
            mine: reader.owns(claim),
            provisional: claims.is_provisional(&item.id),
            lapsed: claims.activity.has_lapsed(claim),
            last_activity: claims.activity.last(claim),
            displaced_mine: !reader.owns(claim)
                && (was_forced_from_here || claims.lost.get(&item.id).is_some_and(|lost| reader.owns(lost))),
        })
    };
    let item = reader.item(checkpoint, &claims).map(|item| {
        ItemBrief::new(checkpoint, item, claims.live(&item.id).is_some_and(|claim| reader.owns(claim)), observed)
    });
    Ok(Teamwork {
        is_all_taken: item.is_none(),
        item,
        claims: checkpoint.items.iter().filter(|item| !item.is_finished()).filter_map(row).collect(),
    })
}

impl Teamwork {
    pub fn rows(&self) -> String {
        let mut table = Table::default();
        if self.is_all_taken {
            table.row("Free item", "none: each unfinished item is claimed or blocked");
        }
        self.item.iter().for_each(|item| item.add_to(&mut table));
        let mut claims: Vec<&ClaimRow> = self.claims.iter().collect();
        claims.sort_by_key(|row| !(row.mine || row.displaced_mine));
        claims.iter().take(ROWS).for_each(|row| table.entry("Claims", &row.item, &row.describe(), None));
        if claims.len() > ROWS {
            table.row("Claims", format!("and {}: git continuity status --json", count(claims.len() - ROWS, "other")));
        }
        table.finish()
    }
}

impl ClaimRow {
    fn describe(&self) -> String {
        let facts = [
            Some(if self.mine { format!("you, as {}", self.claim.tool) } else { self.claim.to_string() }),
            self.last_activity.map(|time| format!("active {}", age(time))),
            self.lapsed.then(|| "lapsed".into()),
            self.provisional.then(|| "provisional".into()),
            self.displaced_mine.then(|| "your claim lost to this one".into()),
        ];
        facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

impl ItemBrief {
    pub(super) fn new(checkpoint: &Checkpoint, item: &Item, claimed: bool, observed: &Observed) -> Self {
        let criteria = checkpoint.criteria.iter().filter(|criterion| item.criteria.contains(&criterion.id));
        Self {
            id: item.id.clone(),
            handle: checkpoint.label_of(item),
            text: item.text.clone(),
            state: item.state,
            claimed,
            blocked: !checkpoint.is_workable(item),
            next_action: item.next_action.clone(),
            criteria: criteria.map(|criterion| CriterionRow::new(checkpoint, criterion, observed)).collect(),
            files: item.files.iter().cloned().collect(),
            test: item.test.clone(),
        }
    }

    pub fn add_to(&self, table: &mut Table) {
        let heading = if self.claimed { "Your item" } else { "Free item" };
        let detail = match self {
            Self { blocked: true, .. } => Some("blocked".into()),
            Self { claimed: false, .. } => Some(format!("take it: git continuity claim {}", self.handle)),
            _ => None,
        };
        table.entry(heading, &self.handle, &clip(&self.text, LENGTH), detail.as_deref());
        let mut line = |name: &str, text: &str, detail: Option<&str>| {
            table.entry(heading, &format!("    {name:5}"), &clip(text, LENGTH), detail);
        };
        self.next_action.iter().for_each(|action| line("next", action, None));
        for criterion in self.criteria.iter().take(ROWS) {
            line(&criterion.handle, &criterion.text, Some(&one_line(&criterion.standing(), LENGTH / 3)));
        }
        if let Some(others @ [_, ..]) = self.criteria.get(ROWS..) {
            line("also", &others.iter().map(|other| other.handle.as_str()).collect::<Vec<_>>().join(", "), None);
        }
        if !self.files.is_empty() {
            line("files", &self.files.join(", "), None);
        }
        self.test.iter().for_each(|test| line("test", test, None));
    }
}
