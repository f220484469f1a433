//! Making a handoff, in three steps: [`pack`] looks at the worktree, [`draft`] writes the handoff
//! into its checkpoint, and [`save`] puts both into a transaction.
//!
//! The user's files, index, branches and stash stay as they are, and nothing is refused for being
//! incomplete.

mod choosing;
mod packing;

pub use packing::{Packed, pack};

use super::{Workspace, agents, connecting, launch, lineage};
use crate::error::Result;
use crate::model::changes::Changes;
use crate::model::entries::Handoff;
use crate::model::event::{EventKind, SyncStatus};
use crate::model::evidence::Observed;
use crate::model::{Checkpoint, TaskName, ToolName};
use crate::notice::Notice;
use crate::plan::handoff::{self, Facts};
use crate::store::events::{self, NewEvent};
use crate::store::lineage::Relation;
use crate::store::local::{self, Held};
use crate::store::saves::{self, Purpose};
use crate::store::tasks::{self, Change, Task};
use crate::store::{Transaction, View, privacy, snapshot};
use crate::views::brief::Brief;

/// Its text is screened already.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub reason: Option<String>,
    /// Captured in the same checkpoint.
    pub changes: Changes,
    pub to: Option<ToolName>,
    /// Sends the last exchange with the agent along, as a claim.
    pub sends_recap: bool,
    /// Paths and commits to send whatever screening finds, as typed.
    pub allowed: Vec<String>,
    pub audience: Audience,
    /// The sender stops here, so its session is linked to the task as the source.
    pub is_stopping: bool,
}

/// Who the handoff is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Audience {
    /// Other clones. The task becomes shared.
    #[default]
    Clones,
    /// Another tool on this machine. Nothing is screened, and the task becomes private.
    ThisMachine,
    /// Whoever is given one file. The task stays as private or as shared as it was.
    File,
}

/// A handoff that is not saved yet.
pub struct Draft {
    pub name: TaskName,
    /// The task as it was, unless the handoff starts it.
    pub before: Option<Task>,
    pub checkpoint: Checkpoint,
    pub handoff: Handoff,
    pub observed: Observed,
}

pub fn draft(
    workspace: &Workspace,
    view: &View<'_>,
    request: &Request,
    packed: &Packed<'_>,
) -> Result<Draft> {
    let by = &workspace.tool;
    let (name, before) = choosing::task(workspace, view)?;
    let mut checkpoint = match &before {
        Some(task) => task.checkpoint.clone(),
        None => choosing::first_checkpoint(workspace)?,
    };
    request.changes.apply(&mut checkpoint, by)?;
    workspace.stamp_at(&mut checkpoint, packed.files.scan.head.clone());
    let exists = |path: &str| {
        packed
            .files
            .digest_of(path)
            .is_ok_and(|digest| digest.is_some())
    };
    handoff::list_artifacts(
        &mut checkpoint,
        &packed.changed_files(workspace),
        exists,
        by,
    )?;
    let observed = packed.files.observe(&checkpoint)?;

    let local = request.audience == Audience::ThisMachine;
    let facts = Facts {
        by: by.clone(),
        to: request.to.clone(),
        reason: request.reason.clone(),
        files: packed.files.tree.into(),
        snapshot: packed.travels.then(|| packed.snapshot.id.into()),
        local,
        unpushed_commits: packed.unpushed.len(),
        withheld: packed.withheld.clone(),
        left_behind: if local {
            None
        } else {
            view.repo.worktree().unportable_operation().map(Into::into)
        },
        has_lineage: request.is_stopping
            && lineage::link_caller(workspace, &name, Relation::Source),
        recap: if request.sends_recap {
            recap_of(workspace, &name)?
        } else {
            None
        },
        held: local::read(view).held_handoffs(&name).to_vec(),
        too_long: Brief::new(Some(&name), &"0".repeat(64), &checkpoint, &observed)
            .context()
            .err(),
    };
    let handoff = handoff::record(&mut checkpoint, &observed, facts)?;
    Ok(Draft {
        name,
        before,
        checkpoint,
        handoff,
        observed,
    })
}

fn recap_of(workspace: &Workspace, task: &TaskName) -> Result<Option<String>> {
    let recap = agents::recap(workspace, task)
        .map(|recap| recap.to_text())
        .filter(|text| !text.is_empty());
    if recap.is_none() {
        workspace.notice(Notice::NoRecap);
    }
    workspace.screened(&recap)
}

/// Adds the snapshot, the checkpoint and the sync event to the transaction that the draft was read
/// in.
pub fn save(
    workspace: &Workspace,
    transaction: &mut Transaction<'_>,
    request: &Request,
    packed: &Packed<'_>,
    draft: &Draft,
) -> Result<Task> {
    let Draft {
        name,
        before,
        handoff,
        ..
    } = draft;
    match request.audience {
        Audience::ThisMachine => privacy::make_private(transaction, name)?,
        // A purged task of this name may have left its marker.
        _ if before.is_none() => privacy::forget(transaction, name)?,
        Audience::Clones if privacy::share(transaction, name)? => {
            transaction.notice(Notice::SharedByHandoff(name.clone()))
        }
        Audience::Clones | Audience::File => {}
    }
    if packed.travels && !handoff.local {
        snapshot::publish(transaction, name, packed.snapshot.id)?;
    } else {
        saves::add(transaction, Purpose::Handoff, Some(name), &packed.snapshot)?;
    }

    let subject = request
        .reason
        .as_ref()
        .map_or_else(|| "handoff".into(), |reason| format!("handoff: {reason}"));
    let is_new = before
        .as_ref()
        .is_none_or(|task| task.checkpoint.handoff(&handoff.id).is_none());
    let change = Change {
        handoff: is_new.then(|| handoff.id.clone()),
        ..Change::new(subject, &workspace.tool)
    };
    let saved = tasks::save(transaction, name, draft.checkpoint.clone(), &change)?;
    if saved.changed {
        let event = NewEvent {
            kind: EventKind::Handoff,
            source: &handoff.by,
            target: handoff.to.as_ref(),
            status: SyncStatus::Recorded,
            key: &handoff.id,
        };
        events::add(transaction, &saved.task, &event)?;
    }
    local::update(transaction, |state| {
        if before.is_none() || workspace.caller.task.is_none() {
            state.current = Some(name.clone());
        }
        state.held.insert(
            name.clone(),
            Held {
                handoffs: vec![handoff.id.clone()],
                head: handoff.base_commit.clone(),
                was_picked_up: false,
            },
        );
    })?;
    connecting::register(workspace);
    launch::void(workspace, name)?;
    Ok(saved.task)
}

/// Drafts and saves in one transaction, for a command that has nothing else to put into it.
pub fn commit(workspace: &Workspace, request: &Request, packed: &Packed<'_>) -> Result<Draft> {
    let mut transaction = workspace.store.transaction()?;
    let draft = draft(workspace, &transaction, request, packed)?;
    save(workspace, &mut transaction, request, packed, &draft)?;
    transaction.commit()?;
    Ok(draft)
}
