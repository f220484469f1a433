//! Bringing a task's local ref up to what was fetched.

use super::record::{self, Change, Lineup};
use super::{Relation, Task, all_refs, read_stored};
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::commits::Author;
use crate::model::TaskName;
use crate::notice::Notice;
use crate::store::{
    StoreError, Transaction, View, events, layout, local, privacy, saves, snapshot, tracking,
};
use bstr::ByteSlice;

pub struct Integrated {
    /// The task that has the name now.
    pub task: Option<Task>,
    /// How things stood before.
    pub relation: Relation,
    /// The new name of the local task, if the remote's unrelated one took its name.
    pub renamed: Option<TaskName>,
}

pub fn integrate(transaction: &mut Transaction<'_>, name: &TaskName) -> Result<Integrated> {
    let Some(task) = read_stored(transaction, name)? else {
        return Ok(Integrated {
            task: None,
            relation: Relation::Current,
            renamed: None,
        });
    };
    let relation = task.relation;
    tracing::debug!(task = %name, ?relation, "against what was fetched");
    let tip = match relation {
        Relation::Current | Relation::PurgedHere | Relation::Unreadable => {
            return Ok(Integrated {
                task: Some(task),
                relation,
                renamed: None,
            });
        }
        Relation::Unrelated => {
            let renamed = Some(step_aside(transaction, &task)?);
            // The remote's task of this name may be damaged, which must not stop the renamed one.
            return Ok(Integrated {
                task: read_stored(transaction, name).ok().flatten(),
                relation,
                renamed,
            });
        }
        Relation::Behind => task.refs.fetched,
        Relation::Diverged => Some(commit_merge(transaction, &task)?),
        Relation::PurgedThere => {
            give_way_to_purge(transaction, &task)?;
            task.refs.fetched
        }
    };
    transaction.set_ref(&layout::task(name), tip)?;
    Ok(Integrated {
        task: read_stored(transaction, name)?,
        relation,
        renamed: None,
    })
}

/// Takes everything fetched into the local refs, so that it stays even if the remote loses it.
/// Returns the tasks that changed.
pub fn integrate_all(transaction: &mut Transaction<'_>) -> Result<Vec<TaskName>> {
    let mut changed = Vec::new();
    for (name, refs) in all_refs(transaction)? {
        if refs.fetched.is_none() || refs.fetched == refs.local {
            continue;
        }
        match integrate(transaction, &name) {
            Ok(Integrated {
                relation: Relation::Current | Relation::PurgedHere | Relation::Unreadable,
                ..
            }) => {}
            Ok(Integrated { task, .. }) => {
                if let Some(task) = task {
                    snapshot::adopt(transaction, &task)?;
                }
                changed.push(name);
            }
            Err(error) => transaction.notice(Notice::TaskSkipped(error)),
        }
    }
    events::integrate(transaction)?;
    Ok(changed)
}

/// A person's clones all make the same merge of two commits, unless they sign it.
pub(super) fn commit_merge(view: &View<'_>, task: &Task) -> Result<ObjectId> {
    let mut parents = task.tips.clone();
    parents.sort_by_key(|parent| parent.commit.id);
    let author = if view.repo.commits.are_signed() {
        Author::User
    } else {
        Author::UserAt(task.time().unwrap_or_default())
    };
    let change = Change {
        subject: "merge".into(),
        by: None,
        handoff: None,
    };
    let lineup = Lineup {
        parents: &parents,
        ..Lineup::default()
    };
    Ok(
        record::make(view, &task.name, &task.checkpoint, &change, lineup, author)?
            .0
            .commit
            .id,
    )
}

/// Moves the local task, with all that it has, to a name of its own.
fn step_aside(transaction: &mut Transaction<'_>, task: &Task) -> Result<TaskName> {
    let repo = transaction.repo;
    let root = task
        .tips
        .first()
        .map(|tip| tip.root().to_string())
        .unwrap_or_default();
    let old = &task.name;
    let new = task.name.suffixed(&root);
    if transaction
        .read_ref(&layout::task(&new))?
        .is_some_and(|taken| Some(taken) != task.refs.local)
    {
        return Err(StoreError::NameTaken(new).into());
    }
    let marker = transaction.file(&privacy::marker(repo, old))?;
    transaction.set_file(
        &privacy::marker(repo, &new),
        marker.map(|events| events.to_str_lossy().into_owned()),
    )?;
    transaction.set_file(&privacy::marker(repo, old), None)?;
    for name_for in [layout::task, layout::claims] {
        transaction.set_ref(&name_for(&new), transaction.read_ref(&name_for(old))?)?;
        transaction.set_ref(&name_for(old), None)?;
    }
    for id in transaction
        .refs_under(&layout::snapshots_of(old))?
        .into_values()
    {
        transaction.set_ref(&layout::snapshot(&new, id), Some(id))?;
        transaction.set_ref(&layout::snapshot(old, id), None)?;
    }
    let mut all = saves::all(transaction)?;
    for save in all
        .iter_mut()
        .filter(|save| save.task.as_ref() == Some(old))
    {
        save.task = Some(new.clone());
    }
    saves::replace_all(transaction, &all)?;
    local::follow_rename(transaction, old, &new)?;
    transaction.notice(Notice::Renamed {
        old: old.clone(),
        new: new.clone(),
    });
    Ok(new)
}

/// Anyone who can push can purge, so what exists only here is kept, where it cannot be pushed.
fn give_way_to_purge(transaction: &mut Transaction<'_>, task: &Task) -> Result<()> {
    let name = &task.name;
    snapshot::withdraw(transaction, name)?;
    tracking::drop_outdated(transaction, &layout::task(name))?;
    if let Some(last) = task.refs.local {
        saves::set_aside(transaction, name, &[last])?;
        transaction.notice(Notice::PurgedOnRemote {
            task: name.clone(),
            last,
        });
    }
    Ok(())
}
