//! Snapshots that arrive in a package or bundle, and where on the branch they are restored.

use super::{Found, LARGEST, SNAPSHOTS, commits::Replay};
use crate::error::{Error, Result};
use crate::files::{self, Durability};
use crate::git::ObjectId;
use crate::git::refs::{Head, is_branch_name};
use crate::model::TaskName;
use crate::model::entries::Withheld;
use crate::store::observe::work_only;
use crate::store::restore::Incoming;
use crate::store::snapshot::Purpose;
use crate::store::{Store, layout};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// By the id of a snapshot whose base this clone lacks, as a shallow one does: the same edits on a commit that it has.
type StandIns = BTreeMap<String, String>;

impl Store {
    fn stand_ins_path(&self) -> PathBuf {
        self.repo.clone_state_dir().join("stand-ins.json")
    }

    pub(in crate::store) fn stand_in_for(&self, snapshot: ObjectId) -> Option<ObjectId> {
        let stand_in =
            files::read_state::<StandIns>(&self.stand_ins_path()).remove(&snapshot.to_string())?;
        self.repo
            .object_id(&stand_in)
            .filter(|id| self.repo.has_object(*id))
    }

    /// Whether something keeps this snapshot, or its stand-in, from `git gc`.
    pub fn holds_snapshot(&self, task: &TaskName, id: ObjectId) -> Result<bool> {
        if self.has_ref_for(task, id)? {
            return Ok(true);
        }
        let id = self.stand_in_for(id).unwrap_or(id);
        Ok(self.repo.kept()?.iter().any(|kept| kept.commit == id))
    }

    /// A snapshot with a ref has been screened, here or by whoever pushed it.
    pub fn has_ref_for(&self, task: &TaskName, id: ObjectId) -> Result<bool> {
        let name = layout::snapshot(task, id);
        Ok(self
            .repo
            .read_ref(&name)?
            .or(self.repo.read_ref(&layout::fetched(&name))?)
            == Some(id))
    }

    /// Rebuilds one of a package's snapshots in memory, and returns it or its stand-in.
    pub fn rebuild_snapshot(&self, package: &Found, id: ObjectId) -> Result<ObjectId> {
        let rebuild = || {
            let lines = self.required_file(&package.files, SNAPSHOTS, LARGEST)?;
            let rebuilt = Replay::new(&self.repo)
                .snapshots(&lines, package.carrier)?
                .remove(&id);
            rebuilt.ok_or_else(|| Error::damaged("the handoff's snapshot is not in it"))
        };
        let rebuilt = rebuild().map_err(|error| error.about(SNAPSHOTS))?;
        if rebuilt != id {
            self.notice(format!(
                "This clone lacks the commit that the edits in {} were made on, so they are put on {}. A package carries no commits.",
                package.label,
                package.branch.as_deref().unwrap_or("HEAD")
            ));
            let mut stand_ins: StandIns = files::read_state(&self.stand_ins_path());
            stand_ins.insert(id.to_string(), rebuilt.to_string());
            files::write_state(&self.stand_ins_path(), &stand_ins, Durability::Cached)?;
        }
        Ok(rebuilt)
    }

    /// The first commit with a secret among those that `tip` would take to the remote.
    pub fn secret_behind(&self, tip: ObjectId, remote: Option<&str>) -> Result<Option<Withheld>> {
        self.repo.store_objects([tip])?;
        Ok(self
            .screening(&[], &Default::default())
            .ancestry(remote, &[tip])?
            .objection)
    }

    /// Keeps a snapshot from outside. Only one that passes screening here gets a ref, and so can be pushed.
    /// With no remote to send it to, it stays on this machine unread.
    pub fn admit_snapshot(
        &self,
        task: &TaskName,
        id: ObjectId,
        remote: Option<&str>,
    ) -> Result<()> {
        self.check_snapshot_size(&self.read_snapshot(id)?)?;
        if remote.is_some() {
            match self.secret_behind(id, remote)? {
                None => return self.publish_snapshot(task, id),
                Some(found) => self.notice(format!(
                    "The edits that came for {task} stay on this machine, since {} {}.",
                    found.path, found.reason
                )),
            }
        }
        self.keep_here(Purpose::Handoff, Some(task), id, &[])
    }

    /// A package is committed after its snapshot was made. Work that went on from before that commit could not be
    /// pushed, and its own package would conflict.
    pub(in crate::store) fn past_package_commit(
        &self,
        start: Head,
        incoming: &Incoming,
        remote: Option<&str>,
    ) -> Result<Head> {
        let repo = &self.repo;
        let snapshot = &incoming.snapshot;
        let branch = incoming
            .branch
            .as_deref()
            .filter(|name| is_branch_name(name) && snapshot.operation.is_none());
        let (Some(remote), Some(branch), Some(base), Some(here)) =
            (remote, branch, snapshot.base, start.commit)
        else {
            return Ok(start);
        };
        let Some(pushed) = repo
            .read_ref(&format!("refs/remotes/{remote}/{branch}"))?
            .filter(|tip| *tip != base)
        else {
            return Ok(start);
        };
        let tree = repo.tree_of(Some(pushed))?;
        let only_adds_package = tree != snapshot.base_tree
            && work_only(repo, tree)? == work_only(repo, snapshot.base_tree)?
            && repo.is_ancestor(base, pushed)?
            && repo.is_ancestor(here, pushed)?;
        Ok(if only_adds_package {
            Head {
                commit: Some(pushed),
                ..start
            }
        } else {
            start
        })
    }
}
