//! How a task's local commit relates to the fetched one, and merging the two.

use super::{Record, TaskRefs};
use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::model::{Checkpoint, merge};
use crate::store::Store;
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

impl Store {
    /// The relation, and the commits that make up the task under it.
    pub(super) fn relate(&self, refs: TaskRefs) -> Result<(Relation, Vec<Record>)> {
        let (local, fetched) = match (refs.local, refs.fetched) {
            (None, None) => return Ok((Relation::Current, Vec::new())),
            (None, Some(fetched)) => return Ok((Relation::Behind, vec![self.record(fetched)?])),
            (Some(local), fetched) => (
                self.record(local)?,
                fetched.filter(|fetched| *fetched != local),
            ),
        };
        let Some(fetched) = fetched.filter(|fetched| !local.includes(*fetched)) else {
            return Ok((Relation::Current, vec![local]));
        };
        let fetched = self.record(fetched)?;
        if local.root() != fetched.root() {
            return Ok(match () {
                () if fetched.purged().any(|root| root == local.root()) => {
                    (Relation::PurgedThere, vec![fetched])
                }
                () if local.purged().any(|root| root == fetched.root()) => {
                    (Relation::PurgedHere, vec![local])
                }
                () => (Relation::Unrelated, vec![local]),
            });
        }
        // Unlike the local commit, a fetched one is not believed about its ancestors.
        if fetched.commit.parents.contains(&local.commit.id) {
            return Ok((Relation::Behind, vec![fetched]));
        }
        Ok(
            match self
                .repo
                .merge_bases(local.commit.id, &[fetched.commit.id])?
                .as_slice()
            {
                [base] if *base == fetched.commit.id => (Relation::Current, vec![local]),
                [base] if *base == local.commit.id => (Relation::Behind, vec![fetched]),
                _ => (Relation::Diverged, vec![local, fetched]),
            },
        )
    }

    pub(super) fn merge_records(&self, one: &Record, other: &Record) -> Result<Checkpoint> {
        let bases = self.repo.merge_bases(one.commit.id, &[other.commit.id])?;
        let base = self.merge_ancestors(&bases, &mut HashMap::new(), 0)?;
        merge::merge(
            &base,
            &self.checkpoint_in(one)?.0,
            &self.checkpoint_in(other)?.0,
        )
    }

    /// The state that several common ancestors amount to. With none, as in a shallow clone, it is empty, and a
    /// merge keeps everything of both sides.
    fn merge_ancestors(
        &self,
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
            return Err(Error::damaged(format!(
                "its history crosses more than the limit of {CRISS_CROSS_DEPTH} times"
            )));
        }
        let mut merged = self.checkpoint_in(&self.record(*last)?)?.0;
        if !others.is_empty() {
            let base =
                self.merge_ancestors(&self.repo.merge_bases(*last, others)?, known, depth + 1)?;
            merged = merge::merge(
                &base,
                &self.merge_ancestors(others, known, depth + 1)?,
                &merged,
            )?;
        }
        known.insert(ancestors.into(), merged.clone());
        Ok(merged)
    }
}
