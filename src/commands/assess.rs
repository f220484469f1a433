//! `assess`: whether the open items fit into what is left of the window, going by the task's own
//! pace.

use crate::error::Result;
use crate::model::entries::ItemState;
use crate::model::{Checkpoint, TaskName};
use crate::steps::Workspace;
use crate::steps::agents::threshold::{self, Signal};
use crate::store::tasks::{self, Task};
use crate::store::{View, now};
use serde::Serialize;

/// The latest checkpoints, which say most about the present pace.
const REACH: usize = 200;
/// Of a longer gap between checkpoints, the rest was a break. In seconds.
const LONGEST_STRETCH: i64 = 3600;

#[derive(Serialize)]
pub struct Assessment {
    pub task: Option<TaskName>,
    /// The fullest first.
    pub signals: Vec<Signal>,
    pub percent_left: Option<f64>,
    pub minutes_left: Option<f64>,
    pub open_items: usize,
    pub pace: Option<Pace>,
    pub minutes_needed: Option<f64>,
    /// Absent when it cannot be told.
    pub fits: Option<bool>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Pace {
    pub items_done: usize,
    pub minutes_per_item: f64,
}

pub fn assess(workspace: &Workspace) -> Result<Assessment> {
    let view = &workspace.store.view();
    let signals = threshold::check(Some(workspace), threshold::DEFAULT_PERCENT)?.signals;
    let task = workspace.current_task(view)?;
    let open_items = task
        .iter()
        .flat_map(|task| &task.checkpoint.items)
        .filter(|item| !item.is_finished())
        .count();
    let pace = task
        .as_ref()
        .map(|task| pace(view, task))
        .transpose()?
        .flatten();
    let minutes_needed = pace.map(|pace| pace.minutes_per_item * open_items as f64);

    // A slower window with a known rate says nothing about a fuller one without.
    let is_known = signals
        .first()
        .is_some_and(|fullest| fullest.minutes_left.is_some());
    let known = if is_known { signals.as_slice() } else { &[] };
    let minutes_left = known
        .iter()
        .filter_map(|signal| signal.minutes_left)
        .min_by(f64::total_cmp);
    let lasts = |signal: &Signal, needed: f64| {
        let resets_first = |left: f64| {
            signal
                .resets_at
                .is_some_and(|reset| (reset.saturating_sub(now()) as f64) < 60.0 * left)
        };
        signal
            .minutes_left
            .is_none_or(|left| (left > 0.0 && left >= needed) || resets_first(left))
    };
    let fits = match minutes_needed {
        Some(needed) if is_known => {
            Some(open_items == 0 || signals.iter().all(|signal| lasts(signal, needed)))
        }
        _ => None,
    };
    Ok(Assessment {
        task: task.map(|task| task.name),
        percent_left: signals
            .first()
            .map(|fullest| (100.0 - fullest.used_percent).max(0.0)),
        signals,
        minutes_left,
        open_items,
        pace,
        minutes_needed,
        fits,
    })
}

/// Absent until an item has been finished.
fn pace(view: &View<'_>, task: &Task) -> Result<Option<Pace>> {
    let records: Vec<_> = tasks::history(view.repo, task).take(REACH).collect();
    let Some(oldest) = records.last() else {
        return Ok(None);
    };
    let done = |checkpoint: &Checkpoint| {
        checkpoint
            .items
            .iter()
            .filter(|item| item.state == ItemState::Done)
            .count()
    };
    let items_done = done(&task.checkpoint).saturating_sub(done(&oldest.checkpoint(view.repo)?.0));
    let stretches = records.array_windows().map(|[later, earlier]| {
        later
            .commit
            .time
            .saturating_sub(earlier.commit.time)
            .clamp(0, LONGEST_STRETCH)
    });
    let minutes = stretches.sum::<i64>() as f64 / 60.0;
    Ok((items_done > 0).then(|| Pace {
        items_done,
        minutes_per_item: minutes / items_done as f64,
    }))
}
