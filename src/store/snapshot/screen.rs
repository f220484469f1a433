//! Deciding what of the work may travel. Files are never rewritten: they go whole, or are withheld.

use crate::error::{Context, Result};
use crate::git::scan::Scan;
use crate::git::trees::{Edits, Node};
use crate::git::{BString, ObjectId, Repo, lfs, paths};
use crate::model::entries::Withheld;
use crate::model::screen::{Screen, find_secrets, new_secret};
use crate::model::{canonical, limits};
use crate::store::{Store, layout};
use std::collections::{BTreeMap, BTreeSet};

/// Deleted files that are read to see whether a secret only moved.
const MOVED_FROM: usize = 50;

pub struct Screening<'s> {
    store: &'s Store,
    /// Paths and commits that the user lets through.
    allowed: &'s [BString],
}

/// The versions of a set of changed files that are known already.
struct Earlier {
    trees: Vec<ObjectId>,
    deleted: BTreeSet<ObjectId>,
}

impl Earlier {
    fn new(repo: &Repo, trees: Vec<ObjectId>, edits: &Edits) -> Result<Self> {
        let mut deleted = BTreeSet::new();
        for (path, _) in edits.iter().filter(|(_, node)| node.is_none()) {
            deleted.extend(
                trees
                    .first()
                    .map(|tree| repo.file_at(*tree, path))
                    .transpose()?
                    .flatten()
                    .filter(Node::has_blob)
                    .map(|node| node.id),
            );
        }
        Ok(Self { trees, deleted })
    }

    fn versions_of(&self, repo: &Repo, path: &[u8]) -> Result<Vec<ObjectId>> {
        let nodes: Vec<_> = self.trees.iter().map(|tree| repo.file_at(*tree, path)).collect::<Result<_>>()?;
        Ok(nodes.into_iter().flatten().filter(Node::has_blob).map(|node| node.id).collect())
    }
}

impl Store {
    pub fn screening<'s>(&'s self, allowed: &'s [BString]) -> Screening<'s> {
        Screening { store: self, allowed }
    }

    /// The commits that `tips` would take to the remote: those on none of its branches.
    pub fn unpushed_commits(&self, remote: Option<&str>, tips: &[ObjectId]) -> Result<Vec<ObjectId>> {
        let branches = remote.map(|remote| self.repo.refs_under(&format!("refs/remotes/{remote}/"))).transpose()?;
        self.repo.commits_beyond(tips, &branches.unwrap_or_default().into_values().collect::<Vec<_>>())
    }

    /// The LFS objects that the remote needs to restore a snapshot.
    pub fn lfs_objects_of(&self, remote: &str, snapshot: ObjectId) -> Result<Vec<String>> {
        let mut pointed_to = BTreeSet::new();
        for id in self.unpushed_commits(Some(remote), &[snapshot])? {
            let commit = self.repo.read_commit(id)?;
            let edits = self.repo.edits_between(self.repo.tree_of(commit.parents.first().copied())?, commit.tree)?;
            for node in edits.into_values().flatten().filter(Node::has_blob) {
                if self.repo.size_of(node.id)? <= lfs::POINTER_BYTES {
                    pointed_to.extend(
                        lfs::pointed_to(&self.repo.read_blob(node.id)?).filter(|id| self.repo.lfs_object(id).is_some()),
                    );
                }
            }
        }
        Ok(pointed_to.into_iter().collect())
    }
}

impl Screening<'_> {
    fn allows(&self, path: &[u8]) -> bool {
        self.allowed.iter().any(|allowed| paths::is_within(path, allowed))
    }

    /// The uncommitted paths that must stay here, each with the reason.
    pub fn files(&self, scan: &Scan) -> Result<BTreeMap<BString, String>> {
        let repo = &self.store.repo;
        let mut trees = vec![scan.head_tree];
        for commit in repo.operation()?.iter().flat_map(|operation| &operation.commits) {
            trees.push(repo.tree_of(repo.object_id(commit))?);
        }
        let earlier = Earlier::new(repo, trees, &scan.working_edits())?;
        let changed = scan
            .staged
            .iter()
            .chain(&scan.unstaged)
            .chain(&scan.untracked)
            .filter_map(|(path, node)| Some((path, (*node)?)));
        let mut withheld = scan.uncarried.clone();
        let (default_limit, mut total) = (repo.file_size_limit()?, 0);
        for (path, node) in changed.chain(scan.unmerged.iter().map(|((path, _), node)| (path, *node))) {
            if withheld.contains_key(path) || !node.has_blob() {
                continue;
            }
            let limit = if self.allows(path) { limits::FILE_BYTES } else { default_limit };
            let size = self.size_of(node.id)?;
            total += size;
            let reason = if size > limit && (size > limits::FILE_BYTES || !earlier.deleted.contains(&node.id)) {
                Some(format!("is larger than the limit of {}", limits::in_units(limit)))
            } else if total > limits::SNAPSHOT_BYTES {
                total -= size;
                Some(format!("would take the snapshot past the limit of {}", limits::in_units(limits::SNAPSHOT_BYTES)))
            } else {
                self.secret_in(path, node, &earlier)?.map(|kind| format!("holds a secret ({kind})"))
            };
            withheld.extend(reason.map(|reason| (path.clone(), reason)));
        }
        Ok(withheld)
    }

    /// The first of the commits that holds a secret. A snapshot takes all its ancestors along, even one whose
    /// secret a later commit deleted.
    pub fn commits(&self, unpushed: &[ObjectId]) -> Result<Option<Withheld>> {
        let repo = &self.store.repo;
        if let Some(secret) =
            repo.operation()?.and_then(|operation| find_secrets(operation.message.as_bytes()).into_iter().next())
        {
            return Ok(Some(Withheld {
                path: "the prepared commit message".into(),
                reason: format!("holds a secret ({})", secret.kind),
            }));
        }
        if unpushed.is_empty() {
            return Ok(None);
        }
        if unpushed.len() > limits::UNPUSHED_COMMITS {
            let reason = format!(
                "has more than the limit of {} commits that the remote is not known to have; fetch or push it",
                limits::UNPUSHED_COMMITS
            );
            return Ok(Some(Withheld { path: "the branch".into(), reason }));
        }
        // What an earlier snapshot took to the remote is there already.
        let delivered: Vec<_> = repo.refs_under(&layout::fetched(layout::SNAPSHOTS))?.into_values().collect();
        let undelivered: BTreeSet<_> = repo
            .commits_beyond(unpushed, &delivered)
            .map_or_else(|_| unpushed.iter().copied().collect(), BTreeSet::from_iter);
        for id in unpushed.iter().rev().filter(|id| undelivered.contains(*id)) {
            let name = id.to_string();
            if self.allowed.iter().any(|allowed| allowed.len() >= 7 && name.as_bytes().starts_with(allowed)) {
                continue;
            }
            if let Some(reason) = self.secret_in_commit(*id)? {
                return Ok(Some(Withheld { path: format!("commit {}", canonical::abbreviate(&name)), reason }));
            }
        }
        Ok(None)
    }

    fn secret_in_commit(&self, id: ObjectId) -> Result<Option<String>> {
        let repo = &self.store.repo;
        let commit = repo.read_commit(id)?;
        if let Some(secret) = find_secrets(&commit.message).first() {
            return Ok(Some(format!("holds a secret ({}) in its message", secret.kind)));
        }
        let parents = commit.parents.iter().filter(|parent| repo.has_object(**parent));
        let trees: Vec<_> = parents.map(|parent| repo.tree_of(Some(*parent))).collect::<Result<_>>()?;
        let edits = repo.edits_between(trees.first().copied().unwrap_or(repo.empty_tree()), commit.tree)?;
        let earlier = Earlier::new(repo, trees, &edits)?;
        for (path, node) in edits.iter().filter_map(|(path, node)| Some((path, node.filter(Node::has_blob)?))) {
            if let Some(kind) = self.secret_in(path, node, &earlier)? {
                return Ok(Some(format!("holds a secret ({kind}) in {}", shown(path))));
            }
        }
        Ok(None)
    }

    /// The kind of a secret that this version of a file adds, in its name or its content.
    fn secret_in(&self, path: &[u8], node: Node, earlier: &Earlier) -> Result<Option<&'static str>> {
        let versions = earlier.versions_of(&self.store.repo, path)?;
        if self.allows(path) || versions.contains(&node.id) {
            return Ok(None);
        }
        if let Some(secret) = find_secrets(path).first().filter(|_| versions.is_empty()) {
            return Ok(Some(secret.kind));
        }
        if earlier.deleted.contains(&node.id) {
            return Ok(None);
        }
        let content = self.content_of(node.id)?;
        if find_secrets(&content).is_empty() {
            return Ok(None);
        }
        let known = versions.iter().chain(earlier.deleted.iter().take(MOVED_FROM));
        let known: Vec<Vec<u8>> = known.filter_map(|id| self.content_of(*id).ok()).collect();
        Ok(new_secret(&content, &known.iter().map(Vec::as_slice).collect::<Vec<_>>()))
    }

    /// The size of what [`Self::content_of`] would read.
    fn size_of(&self, blob: ObjectId) -> Result<u64> {
        let (repo, size) = (&self.store.repo, self.store.repo.size_of(blob)?);
        if size > lfs::POINTER_BYTES {
            return Ok(size);
        }
        let object = lfs::pointed_to(&repo.read_blob(blob)?).and_then(|id| repo.lfs_object(&id)?.metadata().ok());
        Ok(object.map_or(size, |metadata| metadata.len()))
    }

    /// A blob's bytes, or those of the LFS object that it points to.
    fn content_of(&self, blob: ObjectId) -> Result<Vec<u8>> {
        let content = self.store.repo.read_blob(blob)?;
        match lfs::pointed_to(&content).and_then(|id| self.store.repo.lfs_object(&id)) {
            Some(file) => std::fs::read(file).context("read an LFS object"),
            None => Ok(content),
        }
    }
}

/// A path for the record, which must not repeat a secret that is in the name itself.
pub fn shown(path: &[u8]) -> String {
    let text = paths::to_text(path);
    if find_secrets(path).is_empty() { text } else { Screen::default().text(&text).text }
}
