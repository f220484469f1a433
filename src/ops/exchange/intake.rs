//! Taking in packages: their checkpoints, the snapshots that are still wanted, and their replies.

use super::reply;
use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::model::{Checkpoint, TaskName, canonical, input};
use crate::ops::Workspace;
use crate::store::layout;
use crate::store::package::{Found, Manifest, REPLY};
use crate::store::tasks::foreign::{Home, Intake};

/// How tasks from outside are taken in.
pub(super) struct Arrivals<'a> {
    pub workspace: &'a Workspace,
    pub remote: Option<&'a str>,
    pub intake: Intake,
    /// The name for a task that is new here, instead of its own.
    pub name: Option<&'a TaskName>,
}

pub(super) struct Arrived {
    pub task: TaskName,
    pub changed: bool,
    /// So nothing was taken in.
    pub is_purged: bool,
}

/// Looks in the worktree and on the remote's fetched branches. No package can fail the pickup of another task.
pub fn take_in_packages(
    workspace: &Workspace,
    remote: Option<&str>,
    only_shows: bool,
) -> Result<()> {
    let intake = if only_shows {
        Intake::Preview
    } else {
        Intake::Keep
    };
    let packages = workspace.store.find_packages(remote, !only_shows)?;
    for (package, outcome) in (Arrivals {
        workspace,
        remote,
        intake,
        name: None,
    })
    .take_in(&packages)
    {
        match outcome {
            Ok(arrived) if arrived.changed => {
                workspace.notice(format!(
                    "{} {}.",
                    if only_shows { "Read" } else { "Took in" },
                    package.label
                ));
            }
            Ok(_) => {}
            Err(error) => workspace.notice(skipped(&package.label, &error)),
        }
    }
    Ok(())
}

pub(super) fn skipped(label: &str, error: &Error) -> String {
    format!("Could not take in {label}: {}.", error.in_one_line())
}

impl Arrivals<'_> {
    /// All checkpoints go first, since only together do they say which handoffs are still wanted.
    pub fn take_in(&self, packages: &[Found]) -> Vec<(Found, Result<Arrived>)> {
        let merged: Vec<_> = packages
            .iter()
            .map(|package| (package.clone(), self.checkpoints(package)))
            .collect();
        let rest = |(package, merged): (Found, Result<(Arrived, Manifest)>)| {
            let arrived =
                merged.and_then(|(arrived, manifest)| self.cargo(&package, &manifest, arrived));
            (package, arrived)
        };
        merged.into_iter().map(rest).collect()
    }

    /// Merges a history into its task here. `provide` is called for its commits only if some are new.
    pub fn history(
        &self,
        name: &TaskName,
        root: ObjectId,
        tip: ObjectId,
        provide: impl FnOnce() -> Result<()>,
    ) -> Result<Arrived> {
        let workspace = self.workspace;
        let store = &self.workspace.store;
        let wanted = self.name.unwrap_or(name);
        let (task, is_new) = match store.home_of(wanted, root)? {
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
        let changed = !store.has_checkpoint(&task, tip)?;
        if changed {
            workspace.require_harmless("task name", &task)?;
            provide()?;
            store.take_in(&task, root, tip, self.intake)?;
        }
        if is_new && task != *wanted {
            workspace.notice(format!(
                "A different task is called {wanted} here, so the one that came is {task}."
            ));
        }
        Ok(Arrived {
            task,
            changed,
            is_purged: false,
        })
    }

    fn checkpoints(&self, package: &Found) -> Result<(Arrived, Manifest)> {
        let store = &self.workspace.store;
        let manifest = store.manifest_of(package)?;
        let root = store.id_in_package(&manifest.root)?;
        let tip = store.id_in_package(&manifest.tip)?;
        let mut events = None;
        let arrived = self.history(&manifest.task, root, tip, || {
            let noted = events.insert(store.rebuild_history(package)?);
            if noted.contains_key(&tip) {
                return Ok(());
            }
            Err(Error::damaged("its history lacks the latest checkpoint")
                .hint("write it again with `git continuity export`"))
        })?;
        if let Some(events) = events.filter(|_| self.intake == Intake::Keep) {
            store.take_in_events(&arrived.task, events)?;
        }
        Ok((arrived, manifest))
    }

    fn cargo(&self, package: &Found, manifest: &Manifest, mut arrived: Arrived) -> Result<Arrived> {
        if arrived.is_purged {
            return Ok(arrived);
        }
        let store = &self.workspace.store;
        let name = &arrived.task;
        // An answer can make the snapshot needless, so that comes before any complaint about it.
        let mut unbuilt = Vec::new();
        let has_reply = store.package_document(package, REPLY)?.is_some();
        for id in self
            .wanted_snapshots(name)?
            .into_iter()
            .filter(|id| manifest.snapshots.contains(&(*id).into()))
        {
            match store.rebuild_snapshot(package, id) {
                // A stand-in is of no use to another clone.
                Ok(rebuilt) => {
                    arrived.changed |= self.admit(name, rebuilt, rebuilt == id).map(|()| true)?
                }
                Err(error) => unbuilt.push((id, error)),
            }
        }
        if has_reply {
            arrived.changed |= reply::take_in(self, package, manifest, name)
                .map_err(|error| error.about(REPLY))?;
            arrived.changed |= self.rebuild_clean_snapshots(name)?;
        }
        self.mention_edited_checkpoint(package, manifest, name)?;
        let wanted = if unbuilt.is_empty() {
            Vec::new()
        } else {
            self.wanted_snapshots(name)?
        };
        match unbuilt.into_iter().find(|(id, _)| wanted.contains(id)) {
            Some((_, error)) => Err(error.about("its checkpoints are here, but not its edits")),
            None => Ok(arrived),
        }
    }

    /// The snapshots of the task's live handoffs that this clone does not hold.
    pub fn wanted_snapshots(&self, name: &TaskName) -> Result<Vec<ObjectId>> {
        let store = &self.workspace.store;
        let mut wanted = Vec::new();
        for handoff in store.require(name)?.checkpoint.live_handoffs() {
            let Some(id) = handoff
                .snapshot
                .as_ref()
                .and_then(|id| store.repo.object_id(id))
            else {
                continue;
            };
            if !store.holds_snapshot(name, id)? {
                wanted.push(id);
            }
        }
        Ok(wanted)
    }

    pub fn admit(&self, name: &TaskName, snapshot: ObjectId, may_travel: bool) -> Result<()> {
        if self.intake == Intake::Preview {
            return Ok(());
        }
        self.workspace
            .store
            .admit_snapshot(name, snapshot, self.remote.filter(|_| may_travel))
    }

    /// A reply's handoff has no edits, so its snapshot follows from its commit in any clone.
    fn rebuild_clean_snapshots(&self, name: &TaskName) -> Result<bool> {
        let store = &self.workspace.store;
        let wanted = self.wanted_snapshots(name)?;
        let mut changed = false;
        for handoff in store.require(name)?.checkpoint.live_handoffs() {
            let base = handoff
                .base_commit
                .as_ref()
                .and_then(|id| store.repo.object_id(id));
            let clean = base
                .filter(|id| store.repo.has_object(*id))
                .map(|id| store.clean_snapshot(id))
                .transpose()?;
            if let Some(clean) = clean.filter(|id| wanted.contains(id)) {
                self.admit(name, clean, true)?;
                changed = true;
            }
        }
        Ok(changed)
    }

    /// That file is a copy to read, and someone who answered in it should hear that nobody will.
    fn mention_edited_checkpoint(
        &self,
        package: &Found,
        manifest: &Manifest,
        name: &TaskName,
    ) -> Result<()> {
        let store = &self.workspace.store;
        let Ok(Some(copy)) = store.package_document(package, layout::CHECKPOINT_FILE) else {
            return Ok(());
        };
        let parsed =
            input::json(&copy).and_then(|json| input::typed::<Checkpoint>(json, "a checkpoint"));
        let is_intact =
            parsed.is_ok_and(|checkpoint| canonical::digest(&checkpoint) == manifest.checkpoint_id);
        if !is_intact && store.require(name)?.checkpoint.is_open() {
            self.workspace.notice(format!(
                "{}/{} was edited, and such edits are not read. An answer belongs in {REPLY}.",
                package.label,
                layout::CHECKPOINT_FILE
            ));
        }
        Ok(())
    }
}
