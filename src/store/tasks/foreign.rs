//! Taking in checkpoints that came by package or bundle, not from the remote.

use super::history::{history, history_of};
use super::integrate::{commit_merge, integrate};
use super::record::{self, Change, Lineup};
use super::{Record, Relation, TaskRefs, all_refs, combine, read, refs_of};
use crate::error::Result;
use crate::git::commits::Author;
use crate::git::notes::Lines;
use crate::git::{ObjectId, Repo};
use crate::model::checkpoint::Status;
use crate::model::event::SyncEvent;
use crate::model::screen::find_secrets;
use crate::model::tree::Node;
use crate::model::{Checkpoint, TaskName, canonical, lifecycle};
use crate::store::{StoreError, Transaction, View, events, layout, privacy};
use bstr::ByteSlice;
use serde_json::Value;
use std::collections::{BTreeMap, HashSet};

/// Sync events by the commit that they are on.
pub type Noted = BTreeMap<ObjectId, Vec<SyncEvent>>;

/// What a task from outside is in this clone.
pub enum Home {
    Known(TaskName),
    /// Under a name that is free.
    New(TaskName),
    Purged(TaskName),
}

/// Tasks are told apart by their first commit, since either side may have had to rename one.
pub fn home_of(view: &View<'_>, name: &TaskName, root: ObjectId) -> Result<Home> {
    let home = |(name, refs): (TaskName, TaskRefs)| {
        let records = readable_tips(view.repo, refs);
        if records
            .iter()
            .flat_map(Record::purged)
            .any(|purged| purged == root)
        {
            return Some(Home::Purged(name));
        }
        records
            .iter()
            .any(|record| record.root() == root)
            .then_some(Home::Known(name))
    };
    if let Some(home) = home((name.clone(), refs_of(view, name)?)) {
        return Ok(home);
    }
    let all = all_refs(view)?;
    let free = [name.clone(), name.suffixed(&root.to_string())]
        .into_iter()
        .find(|name| !all.contains_key(name));
    all.into_iter()
        .find_map(home)
        .or(free.map(Home::New))
        .ok_or_else(|| StoreError::NameTaken(name.clone()).into())
}

fn readable_tips(repo: &Repo, refs: TaskRefs) -> Vec<Record> {
    [refs.local, refs.fetched]
        .into_iter()
        .flatten()
        .filter_map(|id| Record::read(repo, id).ok())
        .collect()
}

pub fn has_checkpoint(view: &View<'_>, name: &TaskName, commit: ObjectId) -> Result<bool> {
    let is_in = |tip: &Record| {
        view.repo
            .commits
            .is_ancestor(commit, tip.commit.id)
            .unwrap_or(false)
    };
    Ok(view.repo.objects.has(commit)
        && readable_tips(view.repo, refs_of(view, name)?)
            .iter()
            .any(is_in))
}

/// Merges the history that ends in `tip` into the task whose home is `name`. It can be pushed from
/// then on, so every commit that is new here is checked first.
pub fn take_in(
    transaction: &mut Transaction<'_>,
    name: &TaskName,
    root: ObjectId,
    tip: ObjectId,
) -> Result<()> {
    let repo = transaction.repo;
    let mut own_tips = readable_tips(repo, refs_of(transaction, name)?);
    own_tips.retain(|record| record.root() == root);
    let mut own = history_of(repo, own_tips).peekable();
    let mut known = HashSet::new();
    let mut unchecked = vec![tip];
    while let Some(id) = unchecked.pop() {
        let record = Record::read(repo, id)?;
        // Our own history is read only as far back as could hold this commit.
        let newer =
            std::iter::from_fn(|| own.next_if(|ours| ours.generation() >= record.generation()));
        known.extend(newer.map(|ours| ours.commit.id));
        if known.insert(id) {
            check_record(transaction, &record, root, id == tip).map_err(|error| {
                error.about(format_args!("checkpoint commit {}", id.to_hex_with_len(12)))
            })?;
            unchecked.extend(record.commit.parents);
        }
    }
    join(transaction, name, tip)
}

fn check_record(view: &View<'_>, record: &Record, root: ObjectId, is_tip: bool) -> Result<()> {
    let commit = &record.commit;
    let (checkpoint, _) = record.checkpoint(view.repo)?;
    if record.root() != root || (commit.parents.is_empty() && commit.id != root) {
        return Err(StoreError::OfAnotherTask.into());
    }
    if is_tip && checkpoint.status == Status::Purged {
        return Err(StoreError::OfPurgedTask.into());
    }
    let mut folder = view.repo.trees.read_folder(commit.tree)?;
    folder.remove(layout::CHECKPOINT_FILE.as_bytes());
    let document = folder
        .remove(layout::HANDOFF_FILE.as_bytes())
        .filter(Node::has_blob);
    let Some(document) = document else {
        return Err(StoreError::UnknownFiles.into());
    };
    if !folder.is_empty() {
        return Err(StoreError::UnknownFiles.into());
    }
    record::check_size(view.repo, document.id)?;
    let document = view.repo.objects.read_blob(document.id)?;
    // A subject is cut short, perhaps inside the label that took a secret's place.
    let header = view.repo.commits.read_raw(commit.id)?;
    let header = header.lines().map(|line| match line.rfind_byte(b'[') {
        Some(open)
            if !line.split_at(open).1.contains(&b']') && line.starts_with(b"continuity(") =>
        {
            line.split_at(open).0
        }
        _ => line,
    });
    let mut secret = secret_in(&canonical::to_value(&checkpoint))
        .or_else(|| first_secret(&header.collect::<Vec<_>>().join(&b'\n')));
    if secret.is_none() && document != (view.store.render)(&checkpoint).as_bytes() {
        secret = first_secret(&document);
    }
    match secret {
        Some(kind) => Err(StoreError::HoldsSecret(kind).into()),
        None => Ok(()),
    }
}

/// Records a change that someone made to the checkpoint of `parent`, and merges it with all that
/// came since.
pub fn take_in_change(
    transaction: &mut Transaction<'_>,
    name: &TaskName,
    parent: Record,
    mut checkpoint: Checkpoint,
    change: &Change,
) -> Result<()> {
    lifecycle::lapse(&mut checkpoint);
    let lineup = Lineup {
        parents: &[parent],
        ..Lineup::default()
    };
    let (record, _) = record::make(transaction, name, &checkpoint, change, lineup, Author::User)?;
    join(transaction, name, record.commit.id)
}

fn join(transaction: &mut Transaction<'_>, name: &TaskName, tip: ObjectId) -> Result<()> {
    let repo = transaction.repo;
    let root = Record::read(repo, tip)?.root();
    let is_other = |id: ObjectId| Record::read(repo, id).is_ok_and(|record| record.root() != root);
    // This is the remote's task of that name, so an unrelated one here has to give the name up.
    if refs_of(transaction, name)?.local.is_some_and(is_other) {
        integrate(transaction, name)?;
    }
    let refs = refs_of(transaction, name)?;
    let ours = [refs.local, refs.fetched]
        .into_iter()
        .flatten()
        .find(|id| !is_other(*id));
    let joined = match combine(
        repo,
        name,
        TaskRefs {
            local: ours,
            fetched: Some(tip),
        },
    )? {
        Some(task) if task.relation == Relation::Diverged => commit_merge(transaction, &task)?,
        task => task.and_then(|task| task.commit()).unwrap_or(tip),
    };
    transaction.set_ref(&layout::task(name), Some(joined))
}

/// Notes the sync events that came with a task's commits. A private task's stay off the shared
/// notes.
pub fn take_in_events(
    transaction: &mut Transaction<'_>,
    name: &TaskName,
    noted: &Noted,
) -> Result<()> {
    let Some(task) = read(transaction, name)? else {
        return Ok(());
    };
    if privacy::is_private(transaction, name) {
        return Ok(());
    }
    let mut lines: BTreeMap<ObjectId, Lines> = BTreeMap::new();
    for record in history(transaction.repo, &task) {
        let events = noted.get(&record.commit.id).into_iter().flatten();
        for event in events.filter(|event| secret_in(&canonical::to_value(event)).is_none()) {
            lines
                .entry(record.commit.id)
                .or_default()
                .insert(canonical::to_bytes(event).into());
        }
    }
    events::add_notes(transaction, lines)
}

fn first_secret(bytes: &[u8]) -> Option<&'static str> {
    find_secrets(bytes).first().map(|secret| secret.kind)
}

fn secret_in(value: &Value) -> Option<&'static str> {
    match value {
        Value::String(text) => first_secret(text.as_bytes()),
        Value::Array(items) => items.iter().find_map(secret_in),
        Value::Object(fields) => fields
            .iter()
            .find_map(|(key, field)| first_secret(key.as_bytes()).or_else(|| secret_in(field))),
        _ => None,
    }
}
