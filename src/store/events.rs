//! Sync events, as git notes on their checkpoints' commits.

use super::tasks::Task;
use super::{Transaction, View, layout, privacy, tracking};
use crate::error::{Context, Result};
use crate::git::commits::Author;
use crate::git::notes::{self, Lines};
use crate::git::{ObjectId, Repo};
use crate::model::checkpoint::FORMAT_VERSION;
use crate::model::event::{EventKind, SyncEvent, SyncStatus};
use crate::model::{TaskName, ToolName, canonical};
use crate::notice::Notice;
use bstr::ByteSlice;
use std::collections::BTreeMap;

/// The events of one task, ready to be looked up by commit.
pub struct Events<'r> {
    repo: &'r Repo,
    /// The local notes and the fetched ones.
    trees: Vec<ObjectId>,
    private: BTreeMap<ObjectId, Lines>,
}

impl Events<'_> {
    /// Lines that are not events of ours are passed over.
    pub fn on(&self, commit: ObjectId) -> Vec<SyncEvent> {
        let mut lines = self.private.get(&commit).cloned().unwrap_or_default();
        lines.extend(
            self.trees
                .iter()
                .flat_map(|tree| notes::read(self.repo, *tree, commit).unwrap_or_default()),
        );
        lines
            .iter()
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect()
    }
}

/// An event, short of the checkpoint that it is about.
pub struct NewEvent<'a> {
    pub kind: EventKind,
    pub source: &'a ToolName,
    pub target: Option<&'a ToolName>,
    pub status: SyncStatus,
    pub key: &'a str,
}

pub fn of_task<'s>(view: &View<'s>, name: &TaskName) -> Result<Events<'s>> {
    let mut tips = vec![
        view.read_ref(layout::NOTES)?,
        tracking::read(view, layout::NOTES)?,
    ];
    tips.dedup();
    let trees = tips
        .into_iter()
        .flatten()
        .filter_map(|tip| view.repo.commits.tree_of(Some(tip)).ok())
        .collect();
    Ok(Events {
        repo: view.repo,
        trees,
        private: private_events(view, name)?,
    })
}

/// Notes an event on the task's current commit. The notes ref is shared by all tasks, so a private
/// task's events wait in its marker.
pub fn add(transaction: &mut Transaction<'_>, task: &Task, event: &NewEvent<'_>) -> Result<()> {
    let Some(commit) = task.commit() else {
        return Ok(());
    };
    let line = canonical::to_bytes(&SyncEvent {
        format_version: FORMAT_VERSION,
        kind: event.kind,
        checkpoint_id: task.id.clone(),
        source_tool: event.source.clone(),
        target_tool: event.target.cloned(),
        status: event.status,
        idempotency_key: event.key.into(),
    });
    let marker = privacy::marker(transaction.repo, &task.name);
    let Some(waiting) = transaction.file(&marker)? else {
        return add_notes(transaction, [(commit, Lines::from([line.into()]))].into());
    };
    let entry = format!("{commit} {}\n", line.as_bstr());
    if !waiting.contains_str(&entry) {
        transaction.set_file(&marker, Some(format!("{}{entry}", waiting.as_bstr())))?;
    }
    Ok(())
}

fn private_events(view: &View<'_>, name: &TaskName) -> Result<BTreeMap<ObjectId, Lines>> {
    let marker = view
        .file(&privacy::marker(view.repo, name))?
        .unwrap_or_default();
    let mut events: BTreeMap<ObjectId, Lines> = BTreeMap::new();
    for (commit, line) in ByteSlice::lines(&*marker).filter_map(|line| line.split_once_str(" ")) {
        events
            .entry(ObjectId::from_hex(commit).context("read a private sync event")?)
            .or_default()
            .insert(line.into());
    }
    Ok(events)
}

pub(super) fn publish_private(transaction: &mut Transaction<'_>, name: &TaskName) -> Result<()> {
    add_notes(transaction, private_events(transaction, name)?)
}

/// Merges the fetched notes into the local ones.
pub fn integrate(transaction: &mut Transaction<'_>) -> Result<()> {
    add_notes(transaction, BTreeMap::new())
}

/// Adds lines to the local notes, and merges the fetched ones in by union on the way.
pub(super) fn add_notes(
    transaction: &mut Transaction<'_>,
    additions: BTreeMap<ObjectId, Lines>,
) -> Result<()> {
    let repo = transaction.repo;
    let local = transaction.read_ref(layout::NOTES)?;
    let own = (Vec::from_iter(local), repo.commits.tree_of(local)?);
    let (parents, tree) = match with_fetched(transaction, local, own.1) {
        Ok(joined) => joined.unwrap_or(own),
        Err(error) => {
            transaction.notice(Notice::EventsIgnored(error));
            own
        }
    };
    let noted = notes::add(repo, tree, additions)?;
    let tip = if noted == tree && parents.len() < 2 {
        parents.first().copied()
    } else {
        Some(
            repo.commits
                .add(noted, &parents, "continuity: sync events", Author::User)?,
        )
    };
    transaction.set_ref(layout::NOTES, tip)
}

/// The parents and tree that take in the fetched notes, unless the local ones have them all.
fn with_fetched(
    view: &View<'_>,
    local: Option<ObjectId>,
    tree: ObjectId,
) -> Result<Option<(Vec<ObjectId>, ObjectId)>> {
    let repo = view.repo;
    let Some(fetched) = tracking::read(view, layout::NOTES)?.filter(|id| Some(*id) != local) else {
        return Ok(None);
    };
    let fetched_tree = repo.commits.tree_of(Some(fetched))?;
    let Some(local) = local else {
        return Ok(Some((vec![fetched], fetched_tree)));
    };
    if repo.commits.read(local)?.parents.contains(&fetched) {
        return Ok(None);
    }
    Ok(
        match repo.commits.merge_bases(local, &[fetched])?.as_slice() {
            [base] if *base == fetched => None,
            [base] if *base == local => Some((vec![fetched], fetched_tree)),
            _ => Some((
                vec![local, fetched],
                notes::unite(repo, tree, fetched_tree)?,
            )),
        },
    )
}
