//! Handing off: a checkpoint, a snapshot and a sync event, sent in one connection. The user's files, index,
//! branches and stash stay as they are, and nothing is refused for being incomplete.

mod choosing;
mod packing;
mod record;

use super::{init, sync};
use crate::error::Result;
use crate::model::changes::Changes;
use crate::model::entries::{Handoff, Withheld};
use crate::model::event::{EventKind, SyncStatus};
use crate::model::evidence::Observed;
use crate::model::names::GitId;
use crate::model::{Checkpoint, TaskName, ToolName, canonical, lifecycle};
use crate::ops::transfer::launch::{self, Launch};
use crate::ops::transfer::lineage;
use crate::ops::{Workspace, exchange, teams};
use crate::store::events::NewEvent;
use crate::store::lineage::Relation;
use crate::store::local::Held;
use crate::store::snapshot::Purpose;
use crate::store::tasks::{Change, Task};
use crate::store::transport::Delivery;
use crate::views::brief::Brief;
use packing::Packed;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HandOff {
    pub reason: Option<String>,
    /// Captured in the same checkpoint.
    pub changes: Changes,
    pub to: Option<ToolName>,
    /// Sends the last exchange with the agent along, as a claim.
    #[serde(skip)]
    pub sends_recap: bool,
    #[serde(skip)]
    pub route: Route,
    /// Only says what would travel.
    #[serde(skip)]
    pub dry_run: bool,
    /// Paths and commits to send whatever screening finds, as typed.
    #[serde(skip)]
    pub allowed: Vec<String>,
    /// The launch command is for the tool's latest session, not a new one.
    #[serde(skip)]
    pub continues_session: bool,
    #[serde(skip)]
    pub keeps_claims: bool,
    /// The sender is not stopping, so its claims and lineage stay as they are.
    #[serde(skip)]
    pub is_incidental: bool,
    /// With [`Route::Package`]: the caller writes its own file, so no package is written and a private task stays so.
    #[serde(skip)]
    pub is_export: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    #[default]
    Now,
    /// Saved for the next `git push` or `sync`.
    NextPush,
    /// For another tool on this machine. The task becomes private.
    Local,
    /// As files to commit on the working branch.
    Package,
}

#[derive(Serialize)]
pub struct HandedOff {
    pub task: TaskName,
    pub checkpoint_id: String,
    pub handle: String,
    pub route: Route,
    pub dry_run: bool,
    pub remote: Option<String>,
    pub branch: Option<String>,
    /// Absent when screening kept it back as a whole.
    pub snapshot: Option<GitId>,
    /// The unpushed commits that travel with it, each as its id and subject.
    pub commits: Vec<String>,
    pub files: Vec<String>,
    pub staged: usize,
    pub withheld: Vec<Withheld>,
    pub left_behind: Option<String>,
    pub ready: bool,
    pub missing: Vec<String>,
    /// The bounded context that a receiver reads. Absent if its essentials are too large.
    pub context: Option<Brief>,
    /// Present if sending was tried.
    pub delivery: Option<Delivery>,
    pub package: Option<exchange::Package>,
    pub launch: Option<Launch>,
}

impl HandedOff {
    /// Whether everything is where the route was to take it.
    pub fn is_whole(&self) -> bool {
        self.dry_run
            || (self.withheld.is_empty()
                && self
                    .delivery
                    .as_ref()
                    .is_none_or(|delivery| delivery.problem.is_none()))
    }

    /// Makes this speak of `task`, into which another clone's changes were merged.
    fn follow(&mut self, task: &Task, observed: &Observed) {
        if self.ready && !lifecycle::is_ready(&task.checkpoint, observed) {
            self.missing =
                vec!["another handoff, since another clone changed the task meanwhile".into()];
            self.missing
                .extend(lifecycle::missing_to_prepare(&task.checkpoint, observed));
        }
        self.context = Brief::new(Some(&task.name), &task.id, &task.checkpoint, observed)
            .context()
            .ok();
        (self.ready, self.checkpoint_id) = (self.missing.is_empty(), task.id.clone());
    }
}

pub fn handoff(workspace: &Workspace, request: &HandOff) -> Result<HandedOff> {
    let store = &workspace.store;
    let HandOff {
        reason,
        changes,
        to,
        ..
    } = workspace.screened(request)?;
    let request = &HandOff {
        reason,
        changes,
        to,
        ..request.clone()
    };

    // A remote that is gone must not cost someone their last command.
    let chosen = store.choose_remote(None);
    let remote = chosen.clone().ok().flatten();
    let lock = if request.dry_run {
        None
    } else {
        Some(store.lock()?)
    };
    let (name, stored) = choosing::task(workspace)?;
    let mut checkpoint = stored.as_ref().map_or_else(
        || choosing::first_checkpoint(workspace),
        |task| Ok(task.checkpoint.clone()),
    )?;
    request.changes.apply(&mut checkpoint, &workspace.tool)?;
    let packed = packing::pack(workspace, &checkpoint, request, remote.as_deref())?;
    let has_lineage = !request.dry_run
        && !request.is_incidental
        && lineage::link_caller(workspace, &name, Relation::Source);
    let (handoff, mut observed) = record::record(
        workspace,
        &name,
        &mut checkpoint,
        request,
        &packed,
        has_lineage,
    )?;
    let describe = |checkpoint: &Checkpoint, checkpoint_id: String| HandedOff {
        context: Brief::new(Some(&name), &checkpoint_id, checkpoint, &observed)
            .context()
            .ok(),
        task: name.clone(),
        checkpoint_id,
        handle: checkpoint.label_of(&handoff),
        route: request.route,
        dry_run: request.dry_run,
        remote: remote.clone().filter(|_| request.route != Route::Local),
        branch: handoff.branch.clone(),
        snapshot: handoff.snapshot.clone(),
        commits: packed.commit_lines(workspace),
        files: packed
            .snapshot
            .paths()
            .into_iter()
            .filter(|_| packed.travels)
            .map(|path| crate::git::paths::to_text(path))
            .collect(),
        staged: if packed.travels {
            packed.snapshot.staged.len()
        } else {
            0
        },
        withheld: handoff.withheld.clone(),
        left_behind: handoff.left_behind.clone(),
        ready: handoff.missing.is_empty(),
        missing: handoff.missing.clone(),
        delivery: None,
        package: None,
        launch: None,
    };
    // A push with everything committed has nothing to add, unless an earlier one left edits waiting.
    let is_needless = request.is_incidental
        && packed.snapshot.paths().is_empty()
        && stored
            .as_ref()
            .is_none_or(|task| store.waiting_handoffs(task).is_empty());
    if request.dry_run || is_needless {
        return Ok(describe(&checkpoint, canonical::digest(&checkpoint)));
    }

    let saved = save(
        workspace,
        request,
        &name,
        stored.as_ref(),
        checkpoint,
        &handoff,
        &packed,
    )?;
    let mut result = describe(&saved.checkpoint, saved.id.clone());
    let keeps_claims = request.keeps_claims || request.is_incidental;
    let released = if keeps_claims {
        Vec::new()
    } else {
        teams::release_own_claims(workspace, &name)?
    };
    teams::register(workspace);
    if matches!(request.route, Route::Now | Route::NextPush)
        && remote.is_some()
        && store.remote().is_none()
    {
        init::connect(workspace, remote.as_deref())?;
    }
    drop(lock);

    match (request.route, &remote) {
        (Route::Now, Some(remote)) => {
            let delivery = store.send_with(
                remote,
                std::slice::from_ref(&name),
                &released,
                store.repo.patience()?,
            );
            if delivery.problem.is_none() {
                teams::settle_claims(workspace, remote, &name);
            }
            result.task = delivery.renamed.get(&name).unwrap_or(&name).clone();
            result.delivery = Some(delivery);
        }
        (Route::Now, None) => {
            result.delivery = Some(Delivery {
                problem: Some(chosen.err().unwrap_or_else(sync::no_remote)),
                ..Delivery::default()
            })
        }
        (Route::Package, _) if request.is_export => {}
        (Route::Package, _) => result.package = Some(exchange::write_package(workspace, &saved)?),
        (Route::NextPush | Route::Local, _) => {}
    }
    // Sending may have merged in what another clone wrote, and the result has to speak of what was sent.
    let task = store
        .read(&result.task)?
        .filter(|task| !task.is_purged())
        .unwrap_or(saved);
    if task.id != result.checkpoint_id {
        observed = packed.worktree.observe(&task.checkpoint)?;
        result.follow(&task, &observed);
    }
    result.launch = launch::offer(
        workspace,
        &task,
        &handoff,
        &observed,
        request.continues_session,
    )?;
    Ok(result)
}

/// Stores the snapshot, the checkpoint and the sync event, in the order in which each names the one before.
fn save(
    workspace: &Workspace,
    request: &HandOff,
    name: &TaskName,
    stored: Option<&Task>,
    checkpoint: Checkpoint,
    handoff: &Handoff,
    packed: &Packed<'_>,
) -> Result<Task> {
    let store = &workspace.store;
    if packed.travels && request.route != Route::Local {
        store.publish_snapshot(name, packed.snapshot.id)?;
    } else {
        store.keep_here(Purpose::Handoff, Some(name), packed.snapshot.id, &[])?;
    }
    if request.route == Route::Local {
        store.make_private(name)?;
    }
    let subject = request
        .reason
        .as_ref()
        .map_or_else(|| "handoff".into(), |reason| format!("handoff: {reason}"));
    let is_new = stored.is_none_or(|task| task.checkpoint.handoff(&handoff.id).is_none());
    let change = Change {
        handoff: is_new.then(|| handoff.id.clone()),
        ..Change::new(subject, &workspace.tool)
    };
    let saved = store.upsert(name, request.route == Route::Local, |_| {
        Ok((checkpoint, change))
    })?;
    store.update_worktree_state(|state| {
        if stored.is_none() || workspace.caller.task.is_none() {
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
    if request.route != Route::Local && !request.is_export && store.share(name)? {
        workspace.notice(format!(
            "{name} was private and is shared now, history included."
        ));
    }
    // A repeat adds the event that an interrupted run did not get to, and otherwise changes nothing.
    if saved.changed
        || saved
            .task
            .tips
            .first()
            .is_some_and(|tip| tip.handoff().as_ref() == Some(&handoff.id))
    {
        let event = NewEvent {
            kind: EventKind::Handoff,
            source: &handoff.by,
            target: handoff.to.as_ref(),
            status: SyncStatus::Recorded,
            key: &handoff.id,
        };
        store.add_event(&saved.task, &event)?;
    }
    Ok(saved.task)
}
