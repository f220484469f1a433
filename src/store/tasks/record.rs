//! The commit around a checkpoint. Its trailers answer common questions without a walk through
//! history.

use crate::error::Result;
use crate::git::commits::{Author, Commit};
use crate::git::{ObjectId, Repo};
use crate::model::entries::Handoff;
use crate::model::tree::{Folder, Node};
use crate::model::{Checkpoint, EntryId, TaskName, ToolName, canonical, validate};
use crate::store::{StoreError, View, claims, layout};
use std::collections::BTreeSet;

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
    pub fn read(repo: &Repo, id: ObjectId) -> Result<Self> {
        check_size(repo, id)?;
        Ok(Self {
            commit: repo.commits.read(id)?,
        })
    }

    /// Its validated checkpoint, and that checkpoint's id.
    pub fn checkpoint(&self, repo: &Repo) -> Result<(Checkpoint, String)> {
        let file = repo
            .trees
            .read_folder(self.commit.tree)?
            .remove(layout::CHECKPOINT_FILE.as_bytes());
        let file = file
            .filter(Node::has_blob)
            .ok_or(StoreError::CheckpointMissing)?;
        check_size(repo, file.id)?;
        let bytes = repo.objects.read_blob(file.id)?;
        Ok((Checkpoint::from_bytes(&bytes)?, canonical::sha256(&bytes)))
    }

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

    pub(super) fn has_purged(&self, root: ObjectId) -> bool {
        self.purged().any(|purged| purged == root)
    }

    /// Whether it is all that a purge left of a task.
    pub(super) fn is_tombstone(&self) -> bool {
        self.commit.parents.is_empty() && self.purged().next().is_some()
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

/// Refuses an object that is too large for a document, before it is read.
pub(super) fn check_size(repo: &Repo, id: ObjectId) -> Result<()> {
    validate::within_size(repo.objects.size_of(id)?.try_into().unwrap_or(usize::MAX))
}

/// Makes the commit for a checkpoint, in memory, and returns it with the checkpoint's id.
pub(super) fn make(
    view: &View<'_>,
    name: &TaskName,
    checkpoint: &Checkpoint,
    change: &Change,
    lineup: Lineup<'_>,
    author: Author,
) -> Result<(Record, String)> {
    let repo = view.repo;
    validate::structure(checkpoint)?;
    let bytes = checkpoint.to_bytes();
    validate::within_size(bytes.len()).map_err(StoreError::CheckpointTooLarge)?;
    let id = canonical::sha256(&bytes);
    let tree = repo.trees.add_folder(Folder::from([
        (
            layout::CHECKPOINT_FILE.into(),
            Node::file(repo.objects.add_blob(bytes)?),
        ),
        (
            layout::HANDOFF_FILE.into(),
            Node::file(repo.objects.add_blob((view.store.render)(checkpoint))?),
        ),
    ]))?;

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
    let mut trailer =
        |key: &str, value: &dyn std::fmt::Display| message += &format!("{key}: {value}\n");
    if let Some(tool) = &change.by {
        trailer(TOOL, tool);
        if let Some(holder) = claims::holder(view) {
            trailer(claims::HOLDER_TRAILER, &holder);
        }
    }
    if let Some(parent) = lineup.parents.first() {
        trailer(ROOT, &parent.root());
    }
    if let Some(highest) = lineup.parents.iter().map(Record::generation).max() {
        trailer(GENERATION, &highest.saturating_add(1));
    }
    if let Some(fetched) = lineup.includes {
        trailer(INCLUDES, &fetched);
    }
    if let Some(handoff) = &change.handoff {
        trailer(HANDOFF, handoff);
    }
    for Handoff { id, .. } in checkpoint
        .latest_handoffs()
        .into_iter()
        .rev()
        .take(HANDOFFS_NAMED)
    {
        if change.handoff.as_ref() != Some(id)
            && let Some(maker) = lineup.parents.iter().find_map(|parent| parent.maker_of(id))
        {
            trailer(MADE, &format!("{id} {maker}"));
        }
    }
    if checkpoint
        .waiting_handoffs()
        .iter()
        .any(|handoff| !handoff.local)
    {
        trailer(WAITING, &"yes");
    }
    let mut purged = lineup.purged;
    purged.extend(lineup.parents.iter().flat_map(Record::purged));
    for root in purged {
        trailer(PURGED, &root);
    }

    let parents: Vec<ObjectId> = lineup
        .parents
        .iter()
        .map(|parent| parent.commit.id)
        .collect();
    Ok((
        Record::read(repo, repo.commits.add(tree, &parents, &message, author)?)?,
        id,
    ))
}
