//! The commit around a checkpoint. Its trailers answer common questions without a walk through history.

use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::git::commits::{Author, Commit};
use crate::git::trees::{Folder, Node};
use crate::model::entries::Handoff;
use crate::model::{Checkpoint, EntryId, TaskName, ToolName, canonical, validate};
use crate::store::{Store, claims, layout};
use std::collections::BTreeSet;
use std::fmt::Write;

const CHECKPOINT: &str = "Continuity-Checkpoint";
const TOOL: &str = "Continuity-Tool";
/// The task's first commit, which tells it from an unrelated task of the same name.
const ROOT: &str = "Continuity-Root";
/// One more than the highest of its parents', which orders history whatever the clocks said.
const GENERATION: &str = "Continuity-Generation";
/// The fetched commit that this one is known to descend from.
const INCLUDES: &str = "Continuity-Includes";
/// The root of a purged task that had this name.
const PURGED: &str = "Continuity-Purged";
/// The handoff that this commit made.
const HANDOFF: &str = "Continuity-Handoff";
/// A handoff that no other supersedes, and the earlier commit that made it.
const MADE: &str = "Continuity-Made";
/// Present while a handoff waits.
const WAITING: &str = "Continuity-Waiting";

/// A task has one latest handoff, and a few if clones handed it off at once.
const HANDOFFS_NAMED: usize = 8;

#[derive(Clone, Debug)]
pub struct Record {
    pub commit: Commit,
}

/// Why a checkpoint is being written.
#[derive(Clone, Debug)]
pub struct Change {
    pub subject: String,
    pub by: Option<ToolName>,
    pub handoff: Option<EntryId>,
}

impl Change {
    pub fn new(subject: impl Into<String>, by: &ToolName) -> Self {
        Self {
            subject: subject.into(),
            by: Some(by.clone()),
            handoff: None,
        }
    }
}

/// Where a new commit goes in history.
#[derive(Default)]
pub(super) struct Lineup<'a> {
    pub parents: &'a [Record],
    pub includes: Option<ObjectId>,
    pub purged: BTreeSet<ObjectId>,
}

impl Record {
    fn ids(&self, key: &'static str) -> impl Iterator<Item = ObjectId> {
        self.commit
            .trailers(key)
            .filter_map(|id| ObjectId::from_hex(id.as_bytes()).ok())
    }

    pub fn root(&self) -> ObjectId {
        self.ids(ROOT).next().unwrap_or(self.commit.id)
    }

    pub fn generation(&self) -> u64 {
        self.commit
            .trailers(GENERATION)
            .next()
            .and_then(|number| number.parse().ok())
            .unwrap_or(0)
    }

    pub(super) fn includes(&self, fetched: ObjectId) -> bool {
        self.commit.parents.contains(&fetched) || self.ids(INCLUDES).any(|id| id == fetched)
    }

    pub(super) fn purged(&self) -> impl Iterator<Item = ObjectId> {
        self.ids(PURGED)
    }

    /// The checkpoint's id as the commit states it. Only the blob proves it.
    pub fn stated_id(&self) -> &str {
        self.commit.trailers(CHECKPOINT).next().unwrap_or_default()
    }

    pub fn tool(&self) -> Option<ToolName> {
        self.commit.trailers(TOOL).next()?.parse().ok()
    }

    /// The handoff that this commit made.
    pub fn handoff(&self) -> Option<EntryId> {
        self.commit.trailers(HANDOFF).next()?.parse().ok()
    }

    /// The commit that made a handoff, if it is this one or this one names it.
    pub(super) fn maker_of(&self, handoff: &EntryId) -> Option<ObjectId> {
        if self.handoff().as_ref() == Some(handoff) {
            return Some(self.commit.id);
        }
        let named = self
            .commit
            .trailers(MADE)
            .find_map(|value| value.strip_prefix(&**handoff)?.strip_prefix(' '))?;
        ObjectId::from_hex(named.as_bytes()).ok()
    }

    pub fn has_waiting_handoff(&self) -> bool {
        self.commit.trailers(WAITING).next().is_some()
    }

    /// The subject, without the task's name in front.
    pub fn subject(&self) -> String {
        let subject = self.commit.subject();
        subject
            .split_once("): ")
            .map_or(subject.as_str(), |(_, rest)| rest)
            .to_owned()
    }
}

impl Store {
    /// Refuses an object that is too large for a document, before it is read.
    pub(super) fn check_size(&self, id: ObjectId) -> Result<()> {
        validate::within_size(self.repo.size_of(id)?.try_into().unwrap_or(usize::MAX))
    }

    pub fn record(&self, id: ObjectId) -> Result<Record> {
        self.check_size(id)?;
        Ok(Record {
            commit: self.repo.read_commit(id)?,
        })
    }

    /// The validated checkpoint of a commit, and its id.
    pub fn checkpoint_in(&self, record: &Record) -> Result<(Checkpoint, String)> {
        if let Some((_, checkpoint, id)) = self
            .at_hand
            .borrow()
            .as_ref()
            .filter(|(tree, ..)| *tree == record.commit.tree)
        {
            return Ok((checkpoint.clone(), id.clone()));
        }
        let file = self
            .repo
            .read_folder(record.commit.tree)?
            .remove(layout::CHECKPOINT_FILE.as_bytes())
            .filter(Node::has_blob);
        let file = file.ok_or_else(|| {
            Error::damaged(format!("its commit has no {}", layout::CHECKPOINT_FILE))
        })?;
        self.check_size(file.id)?;
        let bytes = self.repo.read_blob(file.id)?;
        let checkpoint = Checkpoint::from_bytes(&bytes)?;
        let id = canonical::sha256(&bytes);
        if self.repo.holds_lock() {
            self.at_hand
                .replace(Some((record.commit.tree, checkpoint.clone(), id.clone())));
        }
        Ok((checkpoint, id))
    }

    /// Makes the commit for a checkpoint, in memory, and returns it with the checkpoint's id.
    pub(super) fn add_record(
        &self,
        name: &TaskName,
        checkpoint: &Checkpoint,
        change: &Change,
        lineup: Lineup<'_>,
        author: Author,
    ) -> Result<(Record, String)> {
        validate::structure(checkpoint)?;
        let bytes = checkpoint.to_bytes();
        validate::within_size(bytes.len()).map_err(|error| {
            error
                .about("the checkpoint")
                .hint("remove entries with `git continuity capture --remove`")
        })?;
        let id = canonical::sha256(&bytes);
        let tree = self.repo.add_folder(Folder::from([
            (
                layout::CHECKPOINT_FILE.into(),
                Node::file(self.repo.add_blob(bytes)?),
            ),
            (
                layout::HANDOFF_FILE.into(),
                Node::file(self.repo.add_blob((self.render)(checkpoint))?),
            ),
        ]))?;
        self.at_hand
            .replace(Some((tree, checkpoint.clone(), id.clone())));

        let subject: String = change
            .subject
            .chars()
            .map(|letter| if letter.is_control() { ' ' } else { letter })
            .take(72)
            .collect();
        let mut message = format!(
            "continuity({name}): {}\n\n{CHECKPOINT}: {id}\n",
            subject.trim_end()
        );
        let mut trailer = |key: &str, value: Option<String>| {
            value.map(|value| writeln!(message, "{key}: {value}"))
        };
        trailer(TOOL, change.by.as_ref().map(ToString::to_string));
        trailer(
            claims::HOLDER_TRAILER,
            change
                .by
                .as_ref()
                .and_then(|_| self.holder())
                .map(|holder| holder.to_string()),
        );
        trailer(
            ROOT,
            lineup
                .parents
                .first()
                .map(|parent| parent.root().to_string()),
        );
        trailer(
            GENERATION,
            lineup
                .parents
                .iter()
                .map(Record::generation)
                .max()
                .map(|highest| highest.saturating_add(1).to_string()),
        );
        trailer(INCLUDES, lineup.includes.map(|id| id.to_string()));
        trailer(HANDOFF, change.handoff.as_ref().map(ToString::to_string));
        for Handoff { id, .. } in checkpoint
            .latest_handoffs()
            .into_iter()
            .rev()
            .take(HANDOFFS_NAMED)
        {
            let maker = lineup.parents.iter().find_map(|parent| parent.maker_of(id));
            trailer(
                MADE,
                maker
                    .filter(|_| change.handoff.as_ref() != Some(id))
                    .map(|commit| format!("{id} {commit}")),
            );
        }
        trailer(
            WAITING,
            checkpoint
                .waiting_handoffs()
                .iter()
                .any(|handoff| !handoff.local)
                .then(|| "yes".into()),
        );
        let mut purged = lineup.purged;
        purged.extend(lineup.parents.iter().flat_map(Record::purged));
        for root in purged {
            trailer(PURGED, Some(root.to_string()));
        }
        let parents: Vec<ObjectId> = lineup
            .parents
            .iter()
            .map(|parent| parent.commit.id)
            .collect();
        Ok((
            self.record(self.repo.add_commit(tree, &parents, &message, author)?)?,
            id,
        ))
    }
}
