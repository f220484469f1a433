//! Writing checkpoints.

use super::record::{self, Change, Lineup};
use super::{Record, Relation, Task, TaskRefs, integrate, read, read_stored, refs_of, require};
use crate::error::Result;
use crate::git::commits::{Author, FIXED_TIME};
use crate::model::checkpoint::Status;
use crate::model::{Checkpoint, TaskName, lifecycle, validate};
use crate::notice::Notice;
use crate::store::outbox::Deferred;
use crate::store::{Transaction, layout, privacy, snapshot};
use std::collections::BTreeSet;

pub struct Saved {
    pub task: Task,
    /// False when the checkpoint was already like this, and nothing was written.
    pub changed: bool,
}

/// Changes the checkpoint of a task that exists.
pub fn update(
    transaction: &mut Transaction<'_>,
    name: &TaskName,
    edit: impl FnOnce(&mut Checkpoint) -> Result<Change>,
) -> Result<Saved> {
    let mut checkpoint = require(transaction, name)?.checkpoint;
    let change = edit(&mut checkpoint)?;
    save(transaction, name, checkpoint, &change)
}

/// Makes `checkpoint` the task's latest, unless it is already. That starts the task if there is
/// none.
pub fn save(
    transaction: &mut Transaction<'_>,
    name: &TaskName,
    mut checkpoint: Checkpoint,
    change: &Change,
) -> Result<Saved> {
    lifecycle::lapse(&mut checkpoint);
    let stored = match read(transaction, name)? {
        Some(task) if task.checkpoint.is_same_as(&checkpoint) => {
            return Ok(Saved {
                task,
                changed: false,
            });
        }
        _ if transaction.is_sandboxed() => return defer(transaction, name, checkpoint, change),
        Some(task) if task.relation == Relation::PurgedThere => integrate(transaction, name)?.task,
        stored => stored,
    };
    let (parents, refs, relation) = match stored {
        Some(task) => (task.tips, task.refs, task.relation),
        None => (Vec::new(), TaskRefs::default(), Relation::Current),
    };
    let (includes, relation) = if relation.is_one_history() {
        (refs.fetched, Relation::Current)
    } else {
        (None, relation)
    };
    let lineup = Lineup {
        parents: &parents,
        includes,
        ..Lineup::default()
    };
    let (record, id) = record::make(transaction, name, &checkpoint, change, lineup, Author::User)?;
    let local = Some(record.commit.id);
    transaction.set_ref(&layout::task(name), local)?;
    let task = Task {
        name: name.clone(),
        checkpoint,
        id,
        tips: vec![record],
        refs: TaskRefs { local, ..refs },
        relation,
    };
    Ok(Saved {
        task,
        changed: true,
    })
}

fn defer(
    transaction: &mut Transaction<'_>,
    name: &TaskName,
    checkpoint: Checkpoint,
    change: &Change,
) -> Result<Saved> {
    validate::structure(&checkpoint)?;
    validate::within_size(checkpoint.to_bytes().len())?;
    let deferred = Deferred {
        base: read_stored(transaction, name)?.map(|task| task.checkpoint),
        checkpoint,
        by: change.by.clone().unwrap_or_default(),
        private: privacy::is_private(transaction, name),
    };
    let mut outbox = (*transaction.outbox()).clone();
    outbox.tasks.insert(name.clone(), deferred);
    transaction.set_outbox(outbox);
    transaction.notice(Notice::WaitsInOutbox);
    Ok(Saved {
        task: require(transaction, name)?,
        changed: true,
    })
}

/// Replaces a task, readable or not, by a commit without parents that says only that it was purged.
pub fn entomb(transaction: &mut Transaction<'_>, name: &TaskName) -> Result<()> {
    let refs = refs_of(transaction, name)?;
    let tips = [refs.fetched, refs.local].into_iter().flatten();
    let records: Vec<Record> = tips
        .filter_map(|id| Record::read(transaction.repo, id).ok())
        .collect();
    let mut purged: BTreeSet<_> = records.iter().flat_map(Record::purged).collect();
    purged.extend(
        records
            .iter()
            .filter(|record| !record.is_tombstone())
            .map(Record::root),
    );
    if purged.is_empty() {
        purged.extend(refs.local.or(refs.fetched));
    }
    // The remote's comes first, so that two clones which purge one task agree.
    let is_enough = |record: &&Record| {
        record.is_tombstone() && purged.iter().all(|root| record.has_purged(*root))
    };
    let tombstone = match records.iter().find(is_enough) {
        Some(record) => record.commit.id,
        None => {
            let checkpoint = Checkpoint {
                status: Status::Purged,
                ..Checkpoint::new("This task was purged.")
            };
            let change = Change {
                subject: "purge".into(),
                by: None,
                handoff: None,
            };
            let lineup = Lineup {
                purged,
                ..Lineup::default()
            };
            record::make(
                transaction,
                name,
                &checkpoint,
                &change,
                lineup,
                Author::UserAt(FIXED_TIME),
            )?
            .0
            .commit
            .id
        }
    };
    transaction.set_ref(&layout::task(name), Some(tombstone))?;
    transaction.set_ref(&layout::claims(name), None)?;
    snapshot::drop_all(transaction, name)
}
