//! One task as the overview shows it.

use super::Checkout;
use crate::error::Result;
use crate::model::entries::{Blocker, Item};
use crate::model::evidence::{Observed, State};
use crate::steps::Workspace;
use crate::steps::standing::{Sharing, sharing};
use crate::steps::teamwork::teamwork;
use crate::store::handoffs;
use crate::store::observe::{self, WorkingFiles, options_for};
use crate::store::tasks::{self, Task};
use crate::views::brief::CriterionRow;
use crate::views::overview::{Progress, TaskLine, Wait};
use crate::views::words::shell_word;
use std::collections::btree_map::{BTreeMap, Entry};

/// Adds the open tasks of one clone, each seen from the worktree that works on it, or else from
/// `first`.
pub fn add_all(
    first: &Checkout<'_>,
    checkouts: &[Checkout<'_>],
    lines: &mut Vec<TaskLine>,
) -> Result<()> {
    let mut scanned = BTreeMap::new();
    for task in tasks::read_all(&first.workspace.store.view())?
        .into_iter()
        .filter(|task| task.checkpoint.is_open())
    {
        let works_on_it = |checkout: &&Checkout<'_>| {
            checkout
                .task
                .as_ref()
                .is_some_and(|own| own.name == task.name)
        };
        let has_its_branch =
            |checkout: &&Checkout<'_>| checkout.work.branch == task.checkpoint.branch;
        let home = checkouts
            .iter()
            .find(works_on_it)
            .or_else(|| checkouts.iter().find(has_its_branch));
        let workspace = home.unwrap_or(first).workspace;
        let observed = match scanned.entry(workspace.repo().workdir()) {
            // Only the result of a run can go stale, so without one the files need no look.
            _ if task.checkpoint.runs().next().is_none() => Observed::default(),
            Entry::Occupied(worktree) => WorkingFiles::observe(worktree.get(), &task.checkpoint)?,
            Entry::Vacant(place) => place
                .insert(observe::look(
                    workspace.repo(),
                    &options_for(&task.checkpoint),
                )?)
                .observe(&task.checkpoint)?,
        };
        lines.push(line(workspace, &task, &observed)?);
    }
    Ok(())
}

fn line(workspace: &Workspace, task: &Task, observed: &Observed) -> Result<TaskLine> {
    let view = &workspace.store.view();
    let checkpoint = &task.checkpoint;
    let criteria = checkpoint
        .criteria
        .iter()
        .map(|criterion| CriterionRow::new(checkpoint, criterion, observed));
    let open_criteria: Vec<_> = criteria
        .filter(|row| row.accepted.is_none() && row.verdict.state != State::Verified)
        .collect();
    let wait = |blocker: &Blocker| Wait {
        blocker: checkpoint.label_of(blocker),
        text: blocker.text.clone(),
        person: blocker.waiting_on.clone(),
        items: (checkpoint.items.iter())
            .filter(|item| blocker.items.contains(&item.id))
            .map(|item| checkpoint.label_of(item))
            .collect(),
    };
    let waits_on: Vec<Wait> = checkpoint.standing_blockers().map(wait).collect();
    let item = teamwork(workspace, view, task, observed)?
        .item
        .filter(|item| !item.blocked);
    let actionable = if checkpoint.items.iter().all(Item::is_finished) {
        waits_on.iter().all(|wait| wait.person.is_none())
    } else {
        item.is_some()
    };
    let folder = workspace.repo().workdir().display().to_string();
    let resume_command = format!(
        "git -C {} continuity pickup {}",
        shell_word(&folder),
        task.name
    );
    let sharing = sharing(view, task)?;
    Ok(TaskLine {
        task: task.name.clone(),
        branch: checkpoint.branch.clone(),
        objective: checkpoint.objective.clone(),
        next_action: checkpoint.next_action.clone(),
        next_item: item.map(|item| format!("{}  {}", item.handle, item.text)),
        progress: Progress {
            items_finished: checkpoint
                .items
                .iter()
                .filter(|item| item.is_finished())
                .count(),
            items: checkpoint.items.len(),
            criteria_met: checkpoint.criteria.len() - open_criteria.len(),
            criteria: checkpoint.criteria.len(),
        },
        open_criteria,
        last_activity: task.time(),
        waits_on,
        actionable,
        handoff_waiting: !handoffs::waiting(view, task).is_empty(),
        private: sharing == Sharing::Private,
        unsent: sharing == Sharing::Unsent,
        resume_prompt: format!(
            "Continue the task {}: run `{resume_command}`, read the brief that it prints, and do \
             its next action in that folder.",
            task.name
        ),
        resume_command,
        folder,
    })
}
