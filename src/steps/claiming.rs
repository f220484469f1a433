//! What `claim`, `release` and `handoff` share: whose a claim is, and letting the remote decide.

use super::{Refusal, Workspace, connecting};
use crate::error::{Error, Result};
use crate::model::entries::Item;
use crate::model::lists::Kind;
use crate::model::{Checkpoint, EntryId, TaskName, ToolName};
use crate::notice::Notice;
use crate::store::claims::{self, Claim, Claims, Holder};
use crate::store::tasks::{self, Task};
use crate::store::{Transaction, View, connection, privacy};
use crate::transport::remote::ViaRemote;
use crate::transport::{Delivery, Transport};
use serde::Serialize;

/// What `claim` and `release` are asked for.
pub struct ItemRequest {
    /// A handle or id. Without one, the command chooses.
    pub item: Option<String>,
    /// Goes ahead although someone else holds the item, or it is blocked.
    pub force: bool,
}

/// The caller, as the owner of claims.
pub struct Reader {
    holder: Option<Holder>,
    tool: ToolName,
}

impl Reader {
    pub fn of(workspace: &Workspace, view: &View<'_>) -> Self {
        Self {
            holder: claims::holder(view),
            tool: workspace.tool.clone(),
        }
    }

    pub fn has_ever_claimed(&self) -> bool {
        self.holder.is_some()
    }

    pub fn owns(&self, claim: &Claim) -> bool {
        self.holder
            .as_ref()
            .is_some_and(|holder| claim.is_of(holder, &self.tool))
    }

    pub fn was_forced_out_by(&self, claim: &Claim) -> bool {
        self.holder.is_some() && claim.taken_from == self.holder
    }

    /// Its own item, even if that claim has lapsed; or else the next free one; or else its own
    /// blocked one.
    pub fn item<'c>(&self, checkpoint: &'c Checkpoint, claims: &Claims) -> Option<&'c Item> {
        let is_own = |item: &Item| {
            claims
                .held
                .get(&item.id)
                .is_some_and(|claim| self.owns(claim))
        };
        checkpoint
            .next_item(is_own)
            .or_else(|| checkpoint.next_item(|item| claims.live(&item.id).is_none()))
            .or_else(|| {
                checkpoint
                    .items
                    .iter()
                    .find(|item| is_own(item) && !item.is_finished())
            })
    }
}

/// How far a change of claims has got.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "standing", rename_all = "snake_case")]
pub enum Standing {
    /// The remote has it.
    Settled {
        remote: String,
    },
    /// It holds among this clone's worktrees, since the task goes nowhere.
    Private,
    NoRemote,
    /// The remote could not be asked, or would not take it.
    Unsent {
        problem: Error,
    },
}

impl Standing {
    pub fn is_provisional(&self) -> bool {
        !matches!(self, Self::Settled { .. })
    }

    /// Fetches the remote's claims, unless the task goes nowhere. Returns the best that a change to
    /// them can come to.
    pub fn fetch(workspace: &Workspace) -> Result<Self> {
        // In a sandbox this refuses at once, before anyone waits for the remote.
        let view = workspace.store.transaction()?.commit()?;
        if let Ok(Some(task)) = workspace.current_task(&view)
            && privacy::is_private(&view, &task.name)
        {
            return Ok(Self::Private);
        }
        let Some(remote) = connection::choose_remote(view.repo, None)? else {
            return Ok(Self::NoRemote);
        };
        Ok(
            match ViaRemote::new(view.repo, &remote)?.receive(workspace) {
                Ok(_) => Self::Settled { remote },
                Err(problem) => Self::Unsent { problem },
            },
        )
    }

    /// The current task, with what was just fetched merged in.
    pub fn task(&self, workspace: &Workspace, transaction: &mut Transaction<'_>) -> Result<Task> {
        let task = workspace.task(transaction)?;
        if self.is_provisional() {
            return Ok(task);
        }
        let name = tasks::integrate(transaction, &task.name)?
            .renamed
            .unwrap_or(task.name);
        tasks::require(transaction, &name)
    }

    /// Sends the claims with any checkpoints: those have the item, and show that its holder is
    /// active. Returns what the task is called afterwards.
    pub fn settle(&mut self, workspace: &Workspace, task: &TaskName) -> Result<TaskName> {
        let Self::Settled { remote } = self else {
            return Ok(task.clone());
        };
        connecting::connect_once(workspace)?;
        let delivery = ViaRemote::new(workspace.repo(), remote)?
            .send(workspace, std::slice::from_ref(task))?;
        let name = delivery.name_of(task);
        if let Some(problem) = delivery.problem.or(delivery.claims_problem) {
            *self = Self::Unsent { problem };
        }
        Ok(name)
    }
}

pub fn find_item<'c>(checkpoint: &'c Checkpoint, typed: &str) -> Result<&'c Item> {
    let (_, id) = checkpoint.resolve(typed, &[Kind::Items])?;
    checkpoint
        .item(&id)
        .ok_or_else(|| Refusal::NotAnItem(typed.into()).into())
}

/// The refusal of an item that someone else holds.
pub fn held_by_other(item: String, claim: &Claim, claims: &Claims, is_release: bool) -> Error {
    Refusal::ItemHeld {
        item,
        holder: claim.to_string(),
        last_active: claims.activity.last(claim),
        is_release,
    }
    .into()
}

pub fn own_items(claims: &Claims, reader: &Reader) -> Vec<EntryId> {
    claims
        .held
        .iter()
        .filter(|(_, claim)| reader.owns(claim))
        .map(|(item, _)| item.clone())
        .collect()
}

/// Returns the handles of those that were held.
pub fn remove(task: &Task, claims: &mut Claims, items: &[EntryId]) -> Vec<String> {
    let removed: Vec<&EntryId> = items
        .iter()
        .filter(|id| claims.held.remove(*id).is_some())
        .collect();
    let known = task
        .checkpoint
        .items
        .iter()
        .filter(|item| removed.contains(&&item.id));
    known.map(|item| task.checkpoint.label_of(item)).collect()
}

/// Releases the caller's claims, as a handoff does. Claims that cannot be read do not cost anyone
/// their handoff.
pub fn release_own(workspace: &Workspace, transaction: &mut Transaction<'_>, task: &Task) {
    let reader = Reader::of(workspace, transaction);
    if !reader.has_ever_claimed() {
        return;
    }
    let mut release = || -> Result<Vec<String>> {
        let mut claims = claims::read(transaction, task)?;
        let items = own_items(&claims, &reader);
        let released = remove(task, &mut claims, &items);
        claims::save(transaction, task, &claims)?;
        Ok(released)
    };
    match release() {
        Ok(items) if items.is_empty() => {}
        Ok(items) => workspace.notice(Notice::Released {
            task: task.name.clone(),
            items,
        }),
        Err(error) => workspace.notice(Notice::NothingReleased(error)),
    }
}

/// `names`, and the tasks on which this clone has claims that the remote has yet to accept.
pub fn with_claimed(view: &View<'_>, mut names: Vec<TaskName>) -> Result<Vec<TaskName>> {
    for name in claims::unsettled_tasks(view)? {
        if !names.contains(&name) && !privacy::is_private(view, &name) {
            names.push(name);
        }
    }
    Ok(names)
}

/// For a command to which the claims are beside the point.
pub fn mention_unsettled(workspace: &Workspace, delivery: &Delivery) {
    if let (None, Some(problem)) = (&delivery.problem, &delivery.claims_problem) {
        workspace.notice(Notice::ClaimsProvisional(problem.clone()));
    }
}
