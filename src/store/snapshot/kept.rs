//! Keeping snapshots: on refs that travel, or on this machine only.

use crate::error::Result;
use crate::git::ObjectId;
use crate::git::keep::Kept;
use crate::git::refs::RefMove;
use crate::model::{TaskName, canonical};
use crate::store::{Store, layout, now};

/// Why a commit is kept on this machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Autosave,
    /// The snapshot of a handoff that was `--local`, or that screening kept back.
    Handoff,
    /// A checkpoint or snapshot that must no longer travel, and may exist nowhere else.
    Aside,
}

#[derive(Clone, Debug)]
pub struct KeptSnapshot {
    pub entry: Kept,
    pub purpose: Purpose,
    pub task: Option<TaskName>,
    /// Whether this worktree made it.
    pub is_from_here: bool,
}

impl KeptSnapshot {
    pub fn is_own_autosave(&self) -> bool {
        self.purpose == Purpose::Autosave && self.is_from_here
    }
}

impl Store {
    fn worktree_label(&self) -> String {
        canonical::short_digest(
            &self
                .repo
                .worktree_state_dir()
                .strip_prefix(self.repo.common_dir())
                .ok()
                .map(|path| path.to_string_lossy()),
        )
    }

    /// Everything kept on this machine, oldest first.
    pub fn kept_snapshots(&self) -> Result<Vec<KeptSnapshot>> {
        let here = self.worktree_label();
        let parse = |entry: Kept| {
            let mut words = entry.label.split(' ');
            let purpose = serde_json::from_value(words.next()?.into()).ok()?;
            let is_from_here = words.next()? == here;
            let task = words.next().and_then(|name| name.parse().ok());
            Some(KeptSnapshot {
                entry,
                purpose,
                task,
                is_from_here,
            })
        };
        Ok(self.repo.kept()?.into_iter().filter_map(parse).collect())
    }

    /// This worktree's autosaves, oldest first.
    pub fn autosaves(&self) -> Result<Vec<KeptSnapshot>> {
        let mut kept = self.kept_snapshots()?;
        kept.retain(KeptSnapshot::is_own_autosave);
        Ok(kept)
    }

    /// Keeps `commit` on this machine, and lets go of `dropped` in the same write.
    pub fn keep_here(
        &self,
        purpose: Purpose,
        task: Option<&TaskName>,
        commit: ObjectId,
        dropped: &[Kept],
    ) -> Result<()> {
        let label = format!(
            "{} {} {}",
            canonical::variant_name(&purpose),
            self.worktree_label(),
            task.map_or("-", |name| name)
        );
        let is_kept =
            self.repo.kept()?.iter().any(|kept| {
                kept.commit == commit && kept.label == label && !dropped.contains(kept)
            });
        self.repo.keep(
            Some(Kept {
                commit,
                time: now(),
                label,
            })
            .filter(|_| !is_kept)
            .as_slice(),
            dropped,
        )
    }

    pub(in crate::store) fn keep_aside(
        &self,
        task: &TaskName,
        commits: impl IntoIterator<Item = ObjectId>,
    ) -> Result<()> {
        commits
            .into_iter()
            .try_for_each(|commit| self.keep_here(Purpose::Aside, Some(task), commit, &[]))
    }

    /// Gives a screened snapshot the ref that lets it travel.
    pub fn publish_snapshot(&self, task: &TaskName, id: ObjectId) -> Result<()> {
        let name = layout::snapshot(task, id);
        let _lock = self.lock()?;
        self.repo.move_refs(&[RefMove {
            from: self.repo.read_ref(&name)?,
            name,
            to: Some(id),
        }])
    }

    pub fn delete_refs_under(&self, prefix: &str) -> Result<()> {
        let doomed = self.repo.refs_under(prefix)?.into_iter();
        self.repo.move_refs(
            &doomed
                .map(|(rest, id)| RefMove {
                    name: format!("{prefix}{rest}"),
                    from: Some(id),
                    to: None,
                })
                .collect::<Vec<_>>(),
        )
    }

    pub(in crate::store) fn drop_snapshot_refs(&self, task: &TaskName) -> Result<()> {
        self.delete_refs_under(&layout::snapshots_of(task))
    }

    /// Lets go of everything that this clone keeps for a task beside its checkpoints.
    pub(in crate::store) fn drop_snapshots(&self, task: &TaskName) -> Result<()> {
        self.drop_snapshot_refs(task)?;
        let kept = self
            .kept_snapshots()?
            .into_iter()
            .filter(|kept| kept.task.as_ref() == Some(task));
        self.repo
            .keep(&[], &kept.map(|kept| kept.entry).collect::<Vec<_>>())
    }
}
