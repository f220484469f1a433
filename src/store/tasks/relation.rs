//! How a task's local commit relates to the fetched one, and merging the two.

use super::{Record, TaskRefs};
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::{Checkpoint, merge};
use crate::store::StoreError;
use std::collections::HashMap;

/// Rounds of criss-cross merges that are followed to find a common ancestor.
const CRISS_CROSS_DEPTH: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// The local commit has all that was fetched.
    Current,
    /// The fetched commit has all that is here.
    Behind,
    Diverged,
    /// The remote's task only shares the name.
    Unrelated,
    /// The remote has a tombstone for this task.
    PurgedThere,
    /// The task is purged here, and not yet on the remote.
    PurgedHere,
    /// What was fetched is damaged, or from a newer version.
    Unreadable,
}

impl Relation {
    /// Whether the local and the fetched commit are of one task, and can be merged.
    pub fn is_one_history(self) -> bool {
        matches!(self, Self::Current | Self::Behind | Self::Diverged)
    }
}

/// The relation, and the commits that make up the task under it.
pub(super) fn relate(repo: &Repo, refs: TaskRefs) -> Result<(Relation, Vec<Record>)> {
    let (local, fetched) = match (refs.local, refs.fetched) {
        (None, None) => return Ok((Relation::Current, Vec::new())),
        (None, Some(fetched)) => return Ok((Relation::Behind, vec![Record::read(repo, fetched)?])),
        (Some(local), fetched) => (
            Record::read(repo, local)?,
            fetched.filter(|fetched| *fetched != local),
        ),
    };
    let Some(fetched) = fetched.filter(|fetched| !local.includes(*fetched)) else {
        return Ok((Relation::Current, vec![local]));
    };
    let fetched = Record::read(repo, fetched)?;
    if local.root() != fetched.root() {
        // Two clones that purge one task make tombstones of their own, and the remote's stands.
        let is_same_purge =
            local.is_tombstone() && local.purged().all(|root| fetched.has_purged(root));
        return Ok(if fetched.has_purged(local.root()) {
            (Relation::PurgedThere, vec![fetched])
        } else if is_same_purge {
            (Relation::Behind, vec![fetched])
        } else if local.has_purged(fetched.root())
            || (fetched.is_tombstone() && local.is_tombstone())
        {
            (Relation::PurgedHere, vec![local])
        } else {
            (Relation::Unrelated, vec![local])
        });
    }
    // Unlike the local commit, a fetched one is not believed about its ancestors.
    if fetched.commit.parents.contains(&local.commit.id) {
        return Ok((Relation::Behind, vec![fetched]));
    }
    Ok(
        match repo
            .commits
            .merge_bases(local.commit.id, &[fetched.commit.id])?
            .as_slice()
        {
            [base] if *base == fetched.commit.id => (Relation::Current, vec![local]),
            [base] if *base == local.commit.id => (Relation::Behind, vec![fetched]),
            _ => (Relation::Diverged, vec![local, fetched]),
        },
    )
}

pub(super) fn merge_records(repo: &Repo, one: &Record, other: &Record) -> Result<Checkpoint> {
    let bases = repo
        .commits
        .merge_bases(one.commit.id, &[other.commit.id])?;
    let base = merge_ancestors(repo, &bases, &mut HashMap::new(), 0)?;
    merge::merge(&base, &one.checkpoint(repo)?.0, &other.checkpoint(repo)?.0)
}

/// The state that several common ancestors amount to. With none, as in a shallow clone, it is
/// empty, and a merge keeps everything of both sides.
fn merge_ancestors(
    repo: &Repo,
    ancestors: &[ObjectId],
    known: &mut HashMap<Vec<ObjectId>, Checkpoint>,
    depth: usize,
) -> Result<Checkpoint> {
    let Some((last, others)) = ancestors.split_last() else {
        return Ok(Checkpoint::default());
    };
    if let Some(merged) = known.get(ancestors) {
        return Ok(merged.clone());
    }
    if depth > CRISS_CROSS_DEPTH {
        return Err(StoreError::HistoryTooTangled {
            limit: CRISS_CROSS_DEPTH,
        }
        .into());
    }
    let mut merged = Record::read(repo, *last)?.checkpoint(repo)?.0;
    if !others.is_empty() {
        let base = merge_ancestors(
            repo,
            &repo.commits.merge_bases(*last, others)?,
            known,
            depth + 1,
        )?;
        merged = merge::merge(
            &base,
            &merge_ancestors(repo, others, known, depth + 1)?,
            &merged,
        )?;
    }
    known.insert(ancestors.into(), merged.clone());
    Ok(merged)
}
