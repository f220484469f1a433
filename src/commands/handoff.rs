//! `handoff`: a checkpoint, a snapshot and a sync event, saved in one transaction and sent in one
//! connection.

use crate::error::Result;
use crate::model::changes::Changes;
use crate::model::entries::Withheld;
use crate::model::evidence::Observed;
use crate::model::names::GitId;
use crate::model::{TaskName, ToolName, canonical, lifecycle};
use crate::steps::handing_off::{self, Audience, Draft, Packed, Request};
use crate::steps::launch::{self, Launch};
use crate::steps::{Workspace, claiming, connecting};
use crate::store::connection;
use crate::store::tasks::{self, Task};
use crate::transport::package::{Package, ViaPackage};
use crate::transport::remote::ViaRemote;
use crate::transport::{Delivery, Transport};
use crate::views::brief::Brief;
use serde::Serialize;

#[derive(Clone, Debug, Default)]
pub struct HandOff {
    pub reason: Option<String>,
    /// Captured in the same checkpoint.
    pub changes: Changes,
    pub to: Option<ToolName>,
    /// Sends the last exchange with the agent along, as a claim.
    pub sends_recap: bool,
    pub route: Route,
    /// Only says what would travel.
    pub dry_run: bool,
    /// Paths and commits to send whatever screening finds, as typed.
    pub allowed: Vec<String>,
    /// The launch command is for the tool's latest session, not a new one.
    pub continues_session: bool,
    pub keeps_claims: bool,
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
    pub package: Option<Package>,
    pub launch: Option<Launch>,
}

pub fn handoff(workspace: &Workspace, asked: &HandOff) -> Result<HandedOff> {
    let store = &workspace.store;
    let request = asked.screened(workspace)?;

    // Read.
    let view = store.view();
    let packed = handing_off::pack(workspace, &view, &request)?;
    if asked.dry_run {
        let draft = handing_off::draft(workspace, &view, &request, &packed)?;
        return Ok(HandedOff::new(workspace, asked, &packed, &draft));
    }

    // Decide and write, on the task as it is once we have the lock.
    let mut transaction = store.transaction()?;
    let draft = handing_off::draft(workspace, &transaction, &request, &packed)?;
    let saved = handing_off::save(workspace, &mut transaction, &request, &packed, &draft)?;
    if !asked.keeps_claims {
        claiming::release_own(workspace, &mut transaction, &saved);
    }
    transaction.commit()?;

    // Send.
    let mut result = HandedOff::new(workspace, asked, &packed, &draft);
    let names = [draft.name.clone()];
    match asked.route {
        Route::Now => {
            connecting::connect_once(workspace)?;
            let sent =
                ViaRemote::chosen(&store.repo).and_then(|remote| remote.send(workspace, &names));
            let delivery = sent.unwrap_or_else(Delivery::failed);
            claiming::mention_unsettled(workspace, &delivery);
            result.task = delivery.name_of(&draft.name);
            result.delivery = Some(delivery);
        }
        Route::Package => {
            result.package = ViaPackage::default()
                .send(workspace, &names)?
                .written
                .pop()
                .map(Package::from)
        }
        Route::NextPush => connecting::connect_once(workspace)?,
        Route::Local => {}
    }

    // Sending may have merged in what another clone wrote, and the result has to speak of what was
    // sent.
    let task = tasks::read_live(&store.view(), &result.task)?.unwrap_or(saved);
    let mut observed = draft.observed;
    if task.id != result.checkpoint_id {
        observed = packed.files.observe(&task.checkpoint)?;
        result.follow(&task, &observed);
    }
    result.launch = launch::offer(
        workspace,
        &task,
        &draft.handoff,
        &observed,
        asked.continues_session,
    );
    Ok(result)
}

impl HandOff {
    fn screened(&self, workspace: &Workspace) -> Result<Request> {
        #[derive(Serialize, serde::Deserialize)]
        struct Typed {
            reason: Option<String>,
            changes: Changes,
            to: Option<ToolName>,
        }
        let Typed {
            reason,
            changes,
            to,
        } = workspace.screened(&Typed {
            reason: self.reason.clone(),
            changes: self.changes.clone(),
            to: self.to.clone(),
        })?;
        Ok(Request {
            reason,
            changes,
            to,
            sends_recap: self.sends_recap,
            allowed: self.allowed.clone(),
            audience: if self.route == Route::Local {
                Audience::ThisMachine
            } else {
                Audience::Clones
            },
            is_stopping: !self.dry_run,
        })
    }
}

impl HandedOff {
    fn new(workspace: &Workspace, asked: &HandOff, packed: &Packed<'_>, draft: &Draft) -> Self {
        let Draft {
            name,
            checkpoint,
            handoff,
            observed,
            ..
        } = draft;
        let checkpoint_id = canonical::digest(checkpoint);
        Self {
            context: Brief::new(Some(name), &checkpoint_id, checkpoint, observed)
                .context()
                .ok(),
            task: name.clone(),
            checkpoint_id,
            handle: checkpoint.label_of(handoff),
            route: asked.route,
            dry_run: asked.dry_run,
            remote: if handoff.local {
                None
            } else {
                connection::choose_remote(workspace.repo(), None)
                    .ok()
                    .flatten()
            },
            branch: handoff.branch.clone(),
            snapshot: handoff.snapshot.clone(),
            commits: packed.commit_lines(workspace),
            files: packed.carried_files(),
            staged: packed.staged_count(),
            withheld: handoff.withheld.clone(),
            left_behind: handoff.left_behind.clone(),
            ready: handoff.missing.is_empty(),
            missing: handoff.missing.clone(),
            delivery: None,
            package: None,
            launch: None,
        }
    }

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
        self.ready = self.missing.is_empty();
        self.checkpoint_id.clone_from(&task.id);
    }
}
