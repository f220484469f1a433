//! Uncommitted work as commits in the shape of `git stash`.
//!
//! The snapshot commit holds the tracked files. Its parents are the base commit, a commit of the index and, if
//! there are any, a commit of the untracked files. What a stash cannot hold is in a second parent of the index
//! commit, which `git stash apply` does not look at.

mod ancestry;
mod kept;
mod screen;

pub use ancestry::Ancestry;
pub use kept::{KeptSnapshot, Purpose};
pub use screen::Screening;

use super::Store;
use crate::error::{Context, Error, Result};
use crate::git::commits::{Author, FIXED_TIME};
use crate::git::operation::Operation;
use crate::git::scan::{Scan, Unmerged};
use crate::git::trees::{Edits, Node};
use crate::git::{BString, ByteSlice, ObjectId, Repo, paths};
use crate::model::screen::Screen;
use crate::model::{canonical, limits};
use std::collections::{BTreeMap, BTreeSet};

const INTENT_TO_ADD: &str = "intent-to-add";
const STAGE: &str = "stage-";
const OPERATION: &str = "operation.json";

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub id: ObjectId,
    /// Absent on an unborn branch.
    pub base: Option<ObjectId>,
    pub base_tree: ObjectId,
    pub index_tree: ObjectId,
    /// Tracked and untracked files together.
    pub working_tree: ObjectId,
    /// The index against the base.
    pub staged: Edits,
    /// The working files against the base.
    pub edits: Edits,
    pub intent_to_add: BTreeSet<BString>,
    pub unmerged: Unmerged,
    pub operation: Option<Operation>,
}

impl Snapshot {
    /// Every path with an uncommitted change.
    pub fn paths(&self) -> BTreeSet<&BString> {
        self.staged.keys().chain(self.edits.keys()).collect()
    }

    pub fn touches(&self, path: &BString) -> bool {
        self.staged.contains_key(path) || self.edits.contains_key(path)
    }

    /// The blobs that it has and its base does not.
    pub fn blobs(&self) -> BTreeSet<ObjectId> {
        let nodes = self
            .staged
            .values()
            .chain(self.edits.values())
            .flatten()
            .chain(self.unmerged.values());
        nodes
            .filter(|node| node.has_blob())
            .map(|node| node.id)
            .collect()
    }
}

/// Equal work gives an equal commit, since nothing else goes into it. `time` is in seconds since 1970.
pub(super) fn commit(
    repo: &Repo,
    tree: ObjectId,
    parents: &[ObjectId],
    what: &str,
    time: i64,
) -> Result<ObjectId> {
    // The empty tree is implied where it is read, and must still be stored for a push to find it.
    let tree = if tree == repo.empty_tree() {
        repo.add_folder(Default::default())?
    } else {
        tree
    };
    repo.add_commit(
        tree,
        parents,
        &format!("continuity: {what}"),
        Author::Neutral(time),
    )
}

/// A stash needs a base, so an unborn branch gets an empty one.
fn unborn_base(repo: &Repo) -> Result<ObjectId> {
    commit(repo, repo.empty_tree(), &[], "unborn branch", FIXED_TIME)
}

impl Store {
    /// Makes a snapshot, in memory, of a scan that kept content. Paths in `left_out` stay as they are in HEAD.
    pub fn snapshot(&self, scan: &Scan, left_out: &BTreeMap<BString, String>) -> Result<Snapshot> {
        let repo = &self.repo;
        let carried = |edits: &Edits| -> Edits {
            edits
                .iter()
                .filter(|(path, _)| !left_out.contains_key(*path))
                .map(|(path, node)| (path.clone(), *node))
                .collect()
        };
        let mut staged = carried(&scan.staged);
        // A staged submodule commit is only a pointer, and travels even if the submodule's own edits do not.
        staged.extend(
            scan.staged
                .iter()
                .filter(|(_, node)| node.is_some_and(|node| !node.has_blob()))
                .map(|(path, node)| (path.clone(), *node)),
        );
        let base = scan.head.commit.map_or_else(|| unborn_base(repo), Ok)?;
        // To push or fetch a commit, git walks all history that is newer, on both sides. The base's date is the
        // latest that equal work has in common.
        let time = repo.read_commit(base)?.committed.max(FIXED_TIME);
        let index_tree = repo.edit_tree(scan.head_tree, &staged)?;
        let index_parents: Vec<ObjectId> = [base]
            .into_iter()
            .chain(self.add_extras(scan, left_out, time)?)
            .collect();
        let mut parents = vec![
            base,
            commit(repo, index_tree, &index_parents, "index", time)?,
        ];
        let untracked = carried(&scan.untracked);
        if !untracked.is_empty() {
            parents.push(commit(
                repo,
                repo.edit_tree(repo.empty_tree(), &untracked)?,
                &[],
                "untracked files",
                time,
            )?);
        }
        let tracked = repo.edit_tree(index_tree, &carried(&scan.unstaged))?;
        self.read_snapshot(commit(repo, tracked, &parents, "uncommitted work", time)?)
    }

    fn add_extras(
        &self,
        scan: &Scan,
        left_out: &BTreeMap<BString, String>,
        time: i64,
    ) -> Result<Option<ObjectId>> {
        let mut extras = Edits::new();
        for path in scan
            .intent_to_add
            .iter()
            .filter(|path| !left_out.contains_key(*path))
        {
            extras.insert(
                paths::join(INTENT_TO_ADD.as_bytes(), path),
                Some(Node::file(self.repo.add_blob([])?)),
            );
        }
        for ((path, stage), node) in scan
            .unmerged
            .iter()
            .filter(|((path, _), _)| !left_out.contains_key(path))
        {
            extras.insert(
                paths::join(format!("{STAGE}{stage}").as_bytes(), path),
                Some(*node),
            );
        }
        let mut parents = Vec::new();
        if let Some(mut operation) = self.repo.operation()? {
            // git words a merge's message after the place that it pulled from.
            operation.message = Screen::default().text(&operation.message).text;
            extras.insert(
                OPERATION.into(),
                Some(Node::file(
                    self.repo.add_blob(canonical::to_bytes(&operation))?,
                )),
            );
            parents.extend(
                operation
                    .commits
                    .iter()
                    .filter_map(|id| self.repo.object_id(id)),
            );
        }
        if extras.is_empty() {
            return Ok(None);
        }
        let tree = self.repo.edit_tree(self.repo.empty_tree(), &extras)?;
        commit(&self.repo, tree, &parents, "what a stash cannot hold", time).map(Some)
    }

    /// The snapshot of a clean checkout of `base`, in memory. A reply's handoff names it without carrying it, so its
    /// bytes are part of the stored format.
    pub fn clean_snapshot(&self, base: ObjectId) -> Result<ObjectId> {
        let tree = self.repo.tree_of(Some(base))?;
        let index = commit(&self.repo, tree, &[base], "index", FIXED_TIME)?;
        commit(
            &self.repo,
            tree,
            &[base, index],
            "uncommitted work",
            FIXED_TIME,
        )
    }

    /// Reads a snapshot that may come from anywhere. Its paths are checked when they are written.
    pub fn read_snapshot(&self, id: ObjectId) -> Result<Snapshot> {
        let repo = &self.repo;
        let top = repo.read_commit(id)?;
        let (base, index, untracked) = match top.parents.as_slice() {
            [base, index] => (*base, repo.read_commit(*index)?, None),
            [base, index, untracked] => (*base, repo.read_commit(*index)?, Some(*untracked)),
            _ => return Err(Error::damaged(format!("commit {id} is not a snapshot"))),
        };
        let edits = |old, new| -> Result<Edits> {
            Ok(repo
                .diff_trees_within(old, new, limits::SNAPSHOT_PATHS)?
                .into_iter()
                .map(|(path, (_, new))| (path, new))
                .collect())
        };
        let base_tree = repo.tree_of(Some(base))?;
        let working_tree = repo.edit_tree(
            top.tree,
            &edits(repo.empty_tree(), repo.tree_of(untracked)?)?,
        )?;
        let mut snapshot = Snapshot {
            id,
            base: Some(base).filter(|base| unborn_base(repo).ok() != Some(*base)),
            base_tree,
            index_tree: index.tree,
            working_tree,
            staged: edits(base_tree, index.tree)?,
            edits: edits(base_tree, working_tree)?,
            intent_to_add: BTreeSet::new(),
            unmerged: Unmerged::new(),
            operation: None,
        };
        let extras = index
            .parents
            .get(1)
            .map(|extras| repo.read_commit(*extras))
            .transpose()?;
        for (path, node) in edits(
            repo.empty_tree(),
            extras
                .as_ref()
                .map_or(repo.empty_tree(), |extras| extras.tree),
        )? {
            let (folder, inside) = path.split_once_str("/").unwrap_or((&path, b""));
            let stage = folder
                .strip_prefix(STAGE.as_bytes())
                .and_then(|digit| digit.to_str().ok()?.parse().ok());
            match (node, stage) {
                (Some(node), Some(stage @ 1..=3)) => {
                    drop(snapshot.unmerged.insert((inside.into(), stage), node))
                }
                _ if folder == INTENT_TO_ADD.as_bytes() => {
                    drop(snapshot.intent_to_add.insert(inside.into()))
                }
                (Some(node), _)
                    if path == OPERATION
                        && repo.size_of(node.id)? <= limits::DOCUMENT_BYTES as u64 =>
                {
                    let operation: Operation = serde_json::from_slice(&repo.read_blob(node.id)?)
                        .context("read the snapshot's operation")?;
                    let parents = extras
                        .iter()
                        .flat_map(|extras| &extras.parents)
                        .map(|id| (*id).into());
                    snapshot.operation = Some(Operation {
                        commits: parents.collect(),
                        ..operation
                    });
                }
                _ => {
                    return Err(Error::damaged(format!(
                        "the snapshot has the unknown part {}",
                        paths::to_text(&path)
                    )));
                }
            }
        }
        Ok(snapshot)
    }

    /// Refuses a snapshot whose content is past the limits, before any of it is read.
    pub fn check_snapshot_size(&self, snapshot: &Snapshot) -> Result<()> {
        self.repo.fetch_omitted(snapshot.blobs())?;
        let past = |what: String, limit| {
            Err(Error::damaged(format!(
                "{what} is larger than the limit of {}",
                limits::in_units(limit)
            )))
        };
        let mut total = 0;
        for (path, node) in snapshot
            .edits
            .iter()
            .chain(&snapshot.staged)
            .filter_map(|(path, node)| Some((path, node.filter(Node::has_blob)?)))
        {
            let size = self.repo.size_of(node.id)?;
            total += size;
            if size > limits::FILE_BYTES {
                return past(
                    format!("the snapshot's file {}", paths::to_text(path)),
                    limits::FILE_BYTES,
                );
            }
            // Each file may be in the index too.
            if total > 2 * limits::SNAPSHOT_BYTES {
                return past("the snapshot".into(), limits::SNAPSHOT_BYTES);
            }
        }
        Ok(())
    }
}
