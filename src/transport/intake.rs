//! Taking in tasks and snapshots that did not come from the remote.
//!
//! They can be pushed from then on, so each is checked and screened first.

use super::{Arrived, Local, TransportError, ancestry};
use crate::error::Result;
use crate::git::ObjectId;
use crate::model::TaskName;
use crate::notice::Notice;
use crate::store::saves::{self, Purpose};
use crate::store::tasks::foreign::{self, Home};
use crate::store::{Transaction, View, connection, handoffs, snapshot, tasks};

pub struct Intake<'i> {
    pub local: &'i dyn Local,
    /// The name for a task that is new here, instead of its own.
    pub name: Option<&'i TaskName>,
}

impl Intake<'_> {
    /// Merges a history into its task here. `provide` is called for its commits only if some are
    /// new.
    pub fn history(
        &self,
        transaction: &mut Transaction<'_>,
        name: &TaskName,
        root: ObjectId,
        tip: ObjectId,
        provide: impl FnOnce() -> Result<()>,
    ) -> Result<Arrived> {
        let wanted = self.name.unwrap_or(name);
        let (task, is_new) = match foreign::home_of(transaction, wanted, root)? {
            Home::Purged(task) => {
                return Ok(Arrived {
                    task,
                    changed: false,
                    is_purged: true,
                });
            }
            Home::Known(task) => (task, false),
            Home::New(task) => (task, true),
        };
        let changed = !foreign::has_checkpoint(transaction, &task, tip)?;
        if changed {
            if !self.local.screen().is_harmless(&task) {
                return Err(TransportError::TellingTaskName.into());
            }
            provide()?;
            foreign::take_in(transaction, &task, root, tip)?;
        }
        if is_new && task != *wanted {
            transaction.notice(Notice::ArrivedRenamed {
                wanted: wanted.clone(),
                given: task.clone(),
            });
        }
        Ok(Arrived {
            task,
            changed,
            is_purged: false,
        })
    }
}

/// The snapshots of the task's live handoffs that nothing here keeps.
pub fn wanted_snapshots(view: &View<'_>, name: &TaskName) -> Result<Vec<ObjectId>> {
    let saves = saves::all(view)?;
    let mut wanted = Vec::new();
    for handoff in tasks::require(view, name)?.checkpoint.live_handoffs() {
        let Some(id) = handoff
            .snapshot
            .as_ref()
            .and_then(|id| view.repo.objects.parse_id(id))
        else {
            continue;
        };
        let held_as = handoffs::stand_in_for(view, id).unwrap_or(id);
        if !snapshot::is_screened(view, name, id)? && saves.iter().all(|save| save.id() != held_as)
        {
            wanted.push(id);
        }
    }
    Ok(wanted)
}

/// Keeps a snapshot from outside. Only one that passes screening here can travel on. With no remote
/// to send it to, it stays on this machine unread.
pub fn admit(
    transaction: &mut Transaction<'_>,
    task: &TaskName,
    id: ObjectId,
    may_travel: bool,
) -> Result<()> {
    if transaction.store.is_rehearsing() {
        return Ok(());
    }
    let repo = transaction.repo;
    let arrived = snapshot::read(repo, id)?;
    snapshot::check_size(repo, &arrived)?;
    if may_travel && let Ok(Some(remote)) = connection::choose_remote(repo, None) {
        match ancestry::secret_behind(repo, id, Some(&remote))? {
            None => return snapshot::publish(transaction, task, id),
            Some(found) => transaction.notice(Notice::ArrivedEditsStay {
                task: task.clone(),
                found,
            }),
        }
    }
    saves::add(transaction, Purpose::Handoff, Some(task), &arrived)
}
