//! Uncommitted work as commits in the shape of `git stash`.
//!
//! The snapshot commit holds the tracked files. Its parents are the base commit, a commit of the
//! index and, if there are any, a commit of the untracked files. What a stash cannot hold is in a
//! second parent of the index commit, which `git stash apply` does not look at.

mod screen;
mod screened;

pub use screen::Screening;
pub use screened::{adopt, drop_all, is_screened, publish, screened, unsent, withdraw};

use super::StoreError;
use crate::error::{Context, Result};
use crate::git::commits::{Author, FIXED_TIME};
use crate::git::{ObjectId, Repo};
use crate::model::screen::Screen;
use crate::model::tree::{Edits, Node};
use crate::model::work::{LeftOut, Operation, Scan, Snapshot, Unmerged};
use crate::model::{canonical, limits, paths};
use bstr::ByteSlice;
use std::collections::BTreeSet;

const INTENT_TO_ADD: &str = "intent-to-add";
const STAGE: &str = "stage-";
const OPERATION: &str = "operation.json";
/// A stash needs a base, so an unborn branch gets an empty commit with this subject.
const UNBORN: &str = "continuity: unborn branch";

/// Makes a snapshot, in memory, of a scan that kept content. Paths in `left_out` stay as they are
/// in HEAD. The same person gets the same commit for the same work.
pub fn make(repo: &Repo, scan: &Scan, left_out: &LeftOut) -> Result<Snapshot> {
    let carried = |edits: &Edits| {
        let mut edits = edits.clone();
        edits.retain(|path, _| !left_out.contains_key(path));
        edits
    };
    let mut staged = carried(&scan.staged);
    // A staged submodule commit is only a pointer, and travels even if the submodule's edits do
    // not.
    staged.extend(
        scan.staged
            .clone()
            .into_iter()
            .filter(|(_, node)| node.is_some_and(|node| !node.has_blob())),
    );
    let base = match scan.head.commit {
        Some(commit) => commit,
        None => repo
            .commits
            .add(repo.trees.empty(), &[], UNBORN, Author::UserAt(FIXED_TIME))?,
    };
    // To push or fetch a commit, git walks all history that is newer, on both sides. The base's
    // date is the latest that equal work has in common.
    let author = Author::UserAt(repo.commits.read(base)?.committed.max(FIXED_TIME));
    let commit = |tree, parents: &[ObjectId], what: &str| {
        repo.commits
            .add(tree, parents, &format!("continuity: {what}"), author)
    };
    let tree_of = |files: &Edits| repo.trees.edit(repo.trees.empty(), files);

    let mut index_parents = vec![base];
    let extras = extras_of(repo, scan, left_out)?;
    if !extras.is_empty() {
        let merging = scan
            .operation
            .iter()
            .flat_map(|operation| &operation.commits);
        let merging: Vec<ObjectId> = merging.filter_map(|id| repo.objects.parse_id(id)).collect();
        index_parents.push(commit(
            tree_of(&extras)?,
            &merging,
            "what a stash cannot hold",
        )?);
    }
    let index_tree = repo.trees.edit(scan.head_tree, &staged)?;
    let mut parents = vec![base, commit(index_tree, &index_parents, "index")?];
    let untracked = carried(&scan.untracked);
    if !untracked.is_empty() {
        parents.push(commit(tree_of(&untracked)?, &[], "untracked files")?);
    }
    let tracked = repo.trees.edit(index_tree, &carried(&scan.unstaged))?;
    read(repo, commit(tracked, &parents, "uncommitted work")?)
}

fn extras_of(repo: &Repo, scan: &Scan, left_out: &LeftOut) -> Result<Edits> {
    let file = |content: Vec<u8>| {
        repo.objects
            .add_blob(content)
            .map(|id| Some(Node::file(id)))
    };
    let mut extras = Edits::new();
    for path in scan
        .intent_to_add
        .iter()
        .filter(|path| !left_out.contains_key(*path))
    {
        extras.insert(
            paths::join(INTENT_TO_ADD.as_bytes(), path),
            file(Vec::new())?,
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
    if let Some(mut operation) = scan.operation.clone() {
        // git words a merge's message after the place that it pulled from.
        operation.message = Screen::default().text(&operation.message).text;
        extras.insert(OPERATION.into(), file(canonical::to_bytes(&operation))?);
    }
    Ok(extras)
}

/// The snapshot of a clean checkout of `base`, in memory. A reply's handoff names it without
/// carrying it, so its bytes are part of the stored format.
pub fn clean(repo: &Repo, base: ObjectId) -> Result<ObjectId> {
    let tree = repo.commits.tree_of(Some(base))?;
    let author = Author::Neutral(FIXED_TIME);
    let index = repo
        .commits
        .add(tree, &[base], "continuity: index", author)?;
    repo.commits
        .add(tree, &[base, index], "continuity: uncommitted work", author)
}

/// Reads a snapshot that may come from anywhere. Its paths are checked when they are written.
pub fn read(repo: &Repo, id: ObjectId) -> Result<Snapshot> {
    let top = repo.commits.read(id)?;
    let (base, index, untracked) = match top.parents.as_slice() {
        [base, index] => (*base, repo.commits.read(*index)?, None),
        [base, index, untracked] => (*base, repo.commits.read(*index)?, Some(*untracked)),
        _ => return Err(StoreError::NotASnapshot(id).into()),
    };
    let edits = |old, new| -> Result<Edits> {
        Ok(repo
            .trees
            .diff_within(old, new, limits::SNAPSHOT_PATHS)?
            .into_iter()
            .map(|(path, (_, new))| (path, new))
            .collect())
    };
    let base = repo.commits.read(base)?;
    let is_unborn =
        base.parents.is_empty() && base.tree.is_empty_tree() && base.subject() == UNBORN;
    let base_tree = base.tree;
    let working_tree = repo.trees.edit(
        top.tree,
        &edits(repo.trees.empty(), repo.commits.tree_of(untracked)?)?,
    )?;
    let mut snapshot = Snapshot {
        id,
        base: if is_unborn { None } else { Some(base.id) },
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
        .map(|extras| repo.commits.read(*extras))
        .transpose()?;
    for (path, node) in edits(
        repo.trees.empty(),
        extras
            .as_ref()
            .map_or(repo.trees.empty(), |extras| extras.tree),
    )? {
        let (folder, inside) = path.split_once_str("/").unwrap_or((&path, b""));
        let stage = folder
            .strip_prefix(STAGE.as_bytes())
            .and_then(|digit| digit.to_str().ok()?.parse().ok());
        match (node, stage) {
            (Some(node), Some(stage @ 1..=3)) => {
                snapshot.unmerged.insert((inside.into(), stage), node);
            }
            _ if folder == INTENT_TO_ADD.as_bytes() => {
                snapshot.intent_to_add.insert(inside.into());
            }
            (Some(node), _)
                if path == OPERATION
                    && repo.objects.size_of(node.id)? <= limits::DOCUMENT_BYTES as u64 =>
            {
                let operation: Operation =
                    serde_json::from_slice(&repo.objects.read_blob(node.id)?)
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
                return Err(StoreError::UnknownSnapshotPart(paths::to_text(&path)).into());
            }
        }
    }
    Ok(snapshot)
}

/// Refuses a snapshot whose content is past the limits, before any of it is read.
pub fn check_size(repo: &Repo, snapshot: &Snapshot) -> Result<()> {
    repo.objects.fetch_omitted(snapshot.blobs())?;

    let mut total = 0;
    for (path, node) in snapshot
        .edits
        .iter()
        .chain(&snapshot.staged)
        .filter_map(|(path, node)| Some((path, node.filter(Node::has_blob)?)))
    {
        let size = repo.objects.size_of(node.id)?;
        total += size;
        if size > limits::FILE_BYTES {
            return Err(StoreError::SnapshotFileTooLarge(paths::to_text(path)).into());
        }
        // Each file may be in the index too.
        if total > 2 * limits::SNAPSHOT_BYTES {
            return Err(StoreError::SnapshotTooLarge.into());
        }
    }
    Ok(())
}
