//! Writing a package's files.

use super::commits::{self, Compared};
use super::{
    ATTRIBUTES, FORMAT_VERSION, Files, HISTORY, LARGEST, MANIFEST, Manifest, PATCH, REPLY,
    SNAPSHOTS, folder_of, path_of,
};
use crate::error::{Context, Error, Result};
use crate::files::{self, Durability};
use crate::git::commits::Commit;
use crate::model::{TaskName, canonical};
use crate::store::snapshot::Snapshot;
use crate::store::tasks::Task;
use crate::store::{Store, layout};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Line endings or an LFS filter would change the files on their way, and a patch has spaces at the ends of lines.
const NO_CONVERSION: &str =
    "* -text -filter -ident !working-tree-encoding -whitespace\n*.jsonl linguist-generated\n";

/// A package's files by name. Those without content must not be there.
pub type Contents = BTreeMap<&'static str, Option<Vec<u8>>>;

impl Store {
    /// The package of a task that has one tip. `patched` is the one of `snapshots` that is given as a patch too.
    pub fn package_contents(
        &self,
        task: &Task,
        snapshots: &[Snapshot],
        patched: Option<&Snapshot>,
        document: String,
    ) -> Result<Contents> {
        let repo = &self.repo;
        let tip = task
            .tips
            .first()
            .ok_or_else(|| Error::refused(format!("{} has not been saved yet", task.name)))?;
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            task: task.name.clone(),
            root: tip.root().into(),
            tip: tip.commit.id.into(),
            checkpoint_id: task.id.clone(),
            snapshots: snapshots
                .iter()
                .map(|snapshot| snapshot.id.into())
                .collect(),
        };
        let mut history: Vec<Commit> = self.history(task).map(|record| record.commit).collect();
        history.reverse();
        let events = self.events(&task.name)?;
        let history =
            commits::to_lines(repo, &history, self.compared_before(&task.name), |commit| {
                events.on(commit)
            })?;
        let mut parts = Vec::new();
        for snapshot in snapshots {
            parts.extend(self.commits_of(snapshot)?);
        }
        let parts = commits::to_lines(repo, &parts, Compared::new(), |_| Vec::new())?;
        let patch = patched
            .map(|snapshot| repo.patch(snapshot.base_tree, snapshot.working_tree))
            .transpose()?;
        Ok(Contents::from([
            (ATTRIBUTES, Some(NO_CONVERSION.into())),
            (MANIFEST, Some(pretty(&manifest)?)),
            (layout::CHECKPOINT_FILE, Some(pretty(&task.checkpoint)?)),
            (layout::HANDOFF_FILE, Some(document.into())),
            (HISTORY, Some(history)),
            (SNAPSHOTS, Some(parts).filter(|lines| !lines.is_empty())),
            (PATCH, patch.map(Into::into)),
            // The caller has taken it in, and it would read as the answer to this package.
            (REPLY, None),
        ]))
    }

    /// Holds the SHA-256 of the history that was last written for the task in this worktree.
    fn history_digest_path(&self, name: &TaskName) -> PathBuf {
        self.repo
            .worktree_state_dir()
            .join("packaged")
            .join(&**name)
    }

    /// Comparing each checkpoint with the one before reads the whole history, so the last package is drawn on.
    /// Its file may have been edited or pulled since, and then it counts for nothing.
    fn compared_before(&self, name: &TaskName) -> Compared {
        let unchanged = || {
            let digest = files::read(&self.history_digest_path(name)).ok()??;
            let folder = Files::Folder(self.repo.workdir().join(path_of(name)));
            let lines = self.required_file(&folder, HISTORY, LARGEST).ok()?;
            (canonical::sha256(&lines).as_bytes() == digest).then(|| commits::compared_in(&lines))
        };
        unchanged().unwrap_or_default()
    }

    /// The commits that make up a snapshot and are not the user's, each after its parents.
    fn commits_of(&self, snapshot: &Snapshot) -> Result<Vec<Commit>> {
        let top = self.repo.read_commit(snapshot.id)?;
        let index = top
            .parents
            .get(1)
            .map(|index| self.repo.read_commit(*index))
            .transpose()?;
        let extras = index.iter().flat_map(|index| index.parents.get(1));
        let parents = top
            .parents
            .iter()
            .filter(|parent| Some(**parent) != snapshot.base);
        let (unborn, others): (Vec<_>, Vec<_>) =
            parents.partition(|parent| top.parents.first() == Some(parent));
        let ids = unborn
            .into_iter()
            .chain(extras)
            .chain(others)
            .chain([&snapshot.id]);
        ids.map(|id| self.repo.read_commit(*id)).collect()
    }

    /// Returns whether any file changed.
    pub fn write_package(&self, name: &TaskName, contents: &Contents) -> Result<bool> {
        let place =
            |file| layout::in_worktree_folder(&self.repo, &format!("{}/{file}", folder_of(name)));
        let places: Vec<_> = contents.keys().map(place).collect::<Result<_>>()?;
        let mut changed = false;
        for (path, content) in places.iter().zip(contents.values()) {
            if files::read(path)? != *content {
                changed = true;
                match content {
                    Some(content) => {
                        files::write(path, content, files::PLAIN, Durability::Flushed)?
                    }
                    None => files::remove(path)?,
                }
            }
        }
        if let Some(Some(history)) = contents.get(HISTORY).filter(|_| changed) {
            let digest = canonical::sha256(history);
            files::write(
                &self.history_digest_path(name),
                digest.as_bytes(),
                files::PLAIN,
                Durability::Cached,
            )?;
        }
        Ok(changed)
    }
}

fn pretty(value: &impl serde::Serialize) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(value).context("encode the package")?;
    bytes.push(b'\n');
    Ok(bytes)
}
