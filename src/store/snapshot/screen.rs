//! Deciding what of the work may travel. Files are never rewritten: they go whole, or are withheld.

use crate::error::{Context, Result};
use crate::git::{ObjectId, Repo};
use crate::model::screen::{Screen, find_secrets, new_secret};
use crate::model::tree::{Edits, Node};
use crate::model::work::{LeftOut, Obstacle, Scan};
use crate::model::{limits, paths};
use crate::plan::carry::{self, PathSet};
use bstr::ByteSlice;
use std::collections::{BTreeMap, BTreeSet};

/// Deleted files that are read to see whether a secret only moved.
const MOVED_FROM: usize = 50;

const SESSION_ID: &str = "session id";

pub struct Screening<'s> {
    pub repo: &'s Repo,
    /// Paths and commits that the user lets through.
    pub allowed: &'s PathSet,
    /// Knows the native session ids, which count as secrets.
    pub screen: &'s Screen,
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
            let Some(tree) = trees.first() else { break };
            deleted.extend(
                repo.trees
                    .file_at(*tree, path)?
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
            .map(|tree| repo.trees.file_at(*tree, path))
            .collect::<Result<_>>()?;
        Ok(nodes
            .into_iter()
            .flatten()
            .filter(Node::has_blob)
            .map(|node| node.id)
            .collect())
    }
}

impl Screening<'_> {
    /// The uncommitted paths that must stay here, each with the reason.
    pub fn files(&self, scan: &Scan) -> Result<LeftOut> {
        let repo = self.repo;
        let mut trees = vec![scan.head_tree];
        for commit in scan
            .operation
            .iter()
            .flat_map(|operation| &operation.commits)
        {
            trees.push(repo.commits.tree_of(repo.objects.parse_id(commit))?);
        }
        let earlier = Earlier::new(repo, trees, &scan.working_edits())?;
        let changed = scan
            .staged
            .iter()
            .chain(&scan.unstaged)
            .chain(&scan.untracked)
            .filter_map(|(path, node)| Some((path, (*node)?)));
        let mut versions: Vec<_> = changed
            .chain(scan.unmerged.iter().map(|((path, _), node)| (path, *node)))
            .collect();
        versions.retain(|(path, node)| node.has_blob() && !scan.left_out.contains_key(*path));

        // The scan has measured the working files, but not what is only in the index.
        let mut sizes = BTreeMap::new();
        for (path, node) in &versions {
            let size = self.size_of(node.id)?;
            let is_only_moved = earlier.deleted.contains(&node.id) && size <= limits::FILE_BYTES;
            sizes.insert((*path, node.id), if is_only_moved { 0 } else { size });
        }
        let sizes = sizes.into_iter().map(|((path, _), size)| (path, size));
        let mut withheld =
            carry::past_size_limits(sizes, repo.worktree().file_size_limit()?, self.allowed);
        withheld.extend(scan.left_out.clone());
        for (path, node) in versions {
            if !withheld.contains_key(path)
                && let Some(kind) = self.secret_in(path, node, &earlier)?
            {
                withheld.insert(path.clone(), Obstacle::Secret(kind));
            }
        }
        Ok(withheld)
    }

    /// What a commit adds that must not travel, to complete "commit ID …".
    pub fn secret_in_commit(&self, id: ObjectId) -> Result<Option<String>> {
        let repo = self.repo;
        let commit = repo.commits.read(id)?;
        if let Some(secret) = find_secrets(&commit.message).first() {
            return Ok(Some(format!(
                "holds a secret ({}) in its message",
                secret.kind
            )));
        }
        // What a partial clone omits came from a remote, and is not fetched only to be screened.
        let is_partial = repo.config.is_partial();
        let is_omitted = |id: ObjectId| is_partial && !repo.objects.has(id);
        if is_omitted(commit.tree) {
            return Ok(None);
        }
        let parents = commit
            .parents
            .iter()
            .filter(|parent| repo.objects.has(**parent));
        let mut trees: Vec<_> = parents
            .map(|parent| repo.commits.tree_of(Some(*parent)))
            .collect::<Result<_>>()?;
        trees.retain(|tree| !is_omitted(*tree));
        let edits = repo.trees.edits_between(
            trees.first().copied().unwrap_or(repo.trees.empty()),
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
        let versions = earlier.versions_of(self.repo, path)?;
        if self.allowed.covers(path) || versions.contains(&node.id) {
            return Ok(None);
        }
        if versions.is_empty()
            && let Some(secret) = find_secrets(path).first()
        {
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
        match self.repo.lfs().content_of(blob)? {
            Some(file) => Ok(file.metadata().context("read an LFS object")?.len()),
            None => self.repo.objects.size_of(blob),
        }
    }

    /// A blob's bytes, or those of the LFS object that it points to.
    fn content_of(&self, blob: ObjectId) -> Result<Vec<u8>> {
        match self.repo.lfs().content_of(blob)? {
            Some(file) => std::fs::read(file).context("read an LFS object"),
            None => self.repo.objects.read_blob(blob),
        }
    }
}
