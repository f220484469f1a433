//! Deciding what of the work may travel. Files are never rewritten: they go whole, or are withheld.

use crate::error::{Context, Result};
use crate::git::scan::Scan;
use crate::git::trees::{Edits, Node};
use crate::git::{BString, ByteSlice, ObjectId, Repo, lfs, paths};
use crate::model::limits;
use crate::model::screen::{Screen, find_secrets, new_secret};
use crate::store::Store;
use std::collections::{BTreeMap, BTreeSet};

/// Deleted files that are read to see whether a secret only moved.
const MOVED_FROM: usize = 50;

const SESSION_ID: &str = "session id";

pub struct Screening<'s> {
    pub(super) store: &'s Store,
    /// Paths and commits that the user lets through.
    pub(super) allowed: &'s [BString],
    /// Knows the native session ids, which count as secrets.
    screen: &'s Screen,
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
        let nodes: Vec<_> = self
            .trees
            .iter()
            .map(|tree| repo.file_at(*tree, path))
            .collect::<Result<_>>()?;
        Ok(nodes
            .into_iter()
            .flatten()
            .filter(Node::has_blob)
            .map(|node| node.id)
            .collect())
    }
}

impl Store {
    pub fn screening<'s>(&'s self, allowed: &'s [BString], screen: &'s Screen) -> Screening<'s> {
        Screening {
            store: self,
            allowed,
            screen,
        }
    }
}

impl Screening<'_> {
    fn allows(&self, path: &[u8]) -> bool {
        self.allowed
            .iter()
            .any(|allowed| paths::is_within(path, allowed))
    }

    /// The uncommitted paths that must stay here, each with the reason.
    pub fn files(&self, scan: &Scan) -> Result<BTreeMap<BString, String>> {
        let repo = &self.store.repo;
        let mut trees = vec![scan.head_tree];
        for commit in repo
            .operation()?
            .iter()
            .flat_map(|operation| &operation.commits)
        {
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
        let default_limit = repo.file_size_limit()?;
        let mut total = 0;
        for (path, node) in
            changed.chain(scan.unmerged.iter().map(|((path, _), node)| (path, *node)))
        {
            if withheld.contains_key(path) || !node.has_blob() {
                continue;
            }
            let limit = if self.allows(path) {
                limits::FILE_BYTES
            } else {
                default_limit
            };
            let size = self.size_of(node.id)?;
            total += size;
            let reason = if size > limit
                && (size > limits::FILE_BYTES || !earlier.deleted.contains(&node.id))
            {
                Some(format!(
                    "is larger than the limit of {}",
                    limits::in_units(limit)
                ))
            } else if total > limits::SNAPSHOT_BYTES {
                total -= size;
                Some(format!(
                    "would take the snapshot past the limit of {}",
                    limits::in_units(limits::SNAPSHOT_BYTES)
                ))
            } else {
                self.secret_in(path, node, &earlier)?
                    .map(|kind| format!("holds a secret ({kind})"))
            };
            withheld.extend(reason.map(|reason| (path.clone(), reason)));
        }
        Ok(withheld)
    }

    pub(super) fn secret_in_commit(&self, id: ObjectId) -> Result<Option<String>> {
        let repo = &self.store.repo;
        let commit = repo.read_commit(id)?;
        if let Some(secret) = find_secrets(&commit.message).first() {
            return Ok(Some(format!(
                "holds a secret ({}) in its message",
                secret.kind
            )));
        }
        // What a partial clone omits came from a remote, and is not fetched only to be screened.
        let is_partial = repo.is_partial();
        let is_omitted = |id: ObjectId| is_partial && !repo.has_object(id);
        if is_omitted(commit.tree) {
            return Ok(None);
        }
        let parents = commit
            .parents
            .iter()
            .filter(|parent| repo.has_object(**parent));
        let mut trees: Vec<_> = parents
            .map(|parent| repo.tree_of(Some(*parent)))
            .collect::<Result<_>>()?;
        trees.retain(|tree| !is_omitted(*tree));
        let edits = repo.edits_between(
            trees.first().copied().unwrap_or(repo.empty_tree()),
            commit.tree,
        )?;
        let earlier = Earlier::new(repo, trees, &edits)?;
        for (path, node) in edits
            .iter()
            .filter_map(|(path, node)| Some((path, node.filter(Node::has_blob)?)))
        {
            if !is_omitted(node.id)
                && let Some(kind) = self.secret_in(path, node, &earlier)?
            {
                return Ok(Some(format!(
                    "holds a secret ({kind}) in {}",
                    self.screen.file_name(paths::to_text(path))
                )));
            }
        }
        Ok(None)
    }

    /// The kind of a secret that this version of a file adds, in its name or its content.
    fn secret_in(
        &self,
        path: &[u8],
        node: Node,
        earlier: &Earlier,
    ) -> Result<Option<&'static str>> {
        let versions = earlier.versions_of(&self.store.repo, path)?;
        if self.allows(path) || versions.contains(&node.id) {
            return Ok(None);
        }
        if let Some(secret) = find_secrets(path).first().filter(|_| versions.is_empty()) {
            return Ok(Some(secret.kind));
        }
        if versions.is_empty() && self.screen.session_ids_in(path).next().is_some() {
            return Ok(Some(SESSION_ID));
        }
        if earlier.deleted.contains(&node.id) {
            return Ok(None);
        }
        let content = self.content_of(node.id)?;
        if find_secrets(&content).is_empty()
            && self.screen.session_ids_in(&content).next().is_none()
        {
            return Ok(None);
        }
        let known = versions
            .iter()
            .chain(earlier.deleted.iter().take(MOVED_FROM));
        let known: Vec<Vec<u8>> = known.filter_map(|id| self.content_of(*id).ok()).collect();
        let has_new_id = self
            .screen
            .session_ids_in(&content)
            .any(|id| !known.iter().any(|earlier| earlier.contains_str(id)));
        Ok(new_secret(
            &content,
            &known.iter().map(Vec::as_slice).collect::<Vec<_>>(),
        )
        .or(has_new_id.then_some(SESSION_ID)))
    }

    /// The size of what [`Self::content_of`] would read.
    fn size_of(&self, blob: ObjectId) -> Result<u64> {
        let repo = &self.store.repo;
        let size = self.store.repo.size_of(blob)?;
        if size > lfs::POINTER_BYTES {
            return Ok(size);
        }
        let object = lfs::pointed_to(&repo.read_blob(blob)?)
            .and_then(|id| repo.lfs_object(&id)?.metadata().ok());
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
