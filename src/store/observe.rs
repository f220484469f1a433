//! Looking at the working files on behalf of evidence.

use super::{Store, layout};
use crate::error::Result;
use crate::git::checkout::Checkout;
use crate::git::scan::{Scan, ScanOptions};
use crate::git::trees::Edits;
use crate::git::{ObjectId, Repo, paths};
use crate::model::entries::Content;
use crate::model::evidence::Observed;
use crate::model::screen::find_secrets;
use crate::model::{Checkpoint, limits};
use std::collections::BTreeSet;

/// The working files at one moment.
pub struct Worktree<'r> {
    repo: &'r Repo,
    pub scan: Scan,
    /// Their tree, without `.continuity/`. It does not depend on what is staged or committed.
    pub tree: ObjectId,
}

impl Store {
    /// The one scan that a command may make.
    pub fn look(&self, options: &ScanOptions) -> Result<Worktree<'_>> {
        let scan = self.repo.scan(options)?;
        let tree = work_only(
            &self.repo,
            self.repo.edit_tree(scan.head_tree, &scan.working_edits())?,
        )?;
        Ok(Worktree {
            repo: &self.repo,
            scan,
            tree,
        })
    }

    /// What the files say about a checkpoint. They are not scanned if nothing in it depends on them.
    pub fn observe(&self, checkpoint: &Checkpoint) -> Result<Observed> {
        if depends_on_files(checkpoint) {
            self.look(&options_for(checkpoint))?.observe(checkpoint)
        } else {
            Ok(Observed::default())
        }
    }
}

pub fn depends_on_files(checkpoint: &Checkpoint) -> bool {
    checkpoint.runs().next().is_some()
        || checkpoint.audit.is_some()
        || checkpoint.prepared.is_some()
}

/// Large files are read only when a check's result depends on them.
pub fn options_for(checkpoint: &Checkpoint) -> ScanOptions {
    ScanOptions {
        hash_large_files: checkpoint.runs().next().is_some(),
        ..ScanOptions::default()
    }
}

/// A tree without our own folder.
pub fn work_only(repo: &Repo, tree: ObjectId) -> Result<ObjectId> {
    let mut top = repo.read_folder(tree)?;
    if top.remove(layout::WORKTREE_FOLDER.as_bytes()).is_some() {
        repo.add_folder(top)
    } else {
        Ok(tree)
    }
}

/// Whether a path is outside our own folder.
pub fn is_work(path: &[u8]) -> bool {
    !paths::is_within(path, layout::WORKTREE_FOLDER.as_bytes())
}

/// Whether a check that depends on `scope` depends on `path`. An empty scope is everything.
pub fn is_in_scope(path: &[u8], scope: &BTreeSet<String>) -> bool {
    is_work(path)
        && (scope.is_empty()
            || scope
                .iter()
                .any(|part| paths::is_within(path, &paths::from_text(part))))
}

impl Worktree<'_> {
    pub fn observe(&self, checkpoint: &Checkpoint) -> Result<Observed> {
        let mut observed = Observed {
            files: Some(self.tree.into()),
            ..Observed::default()
        };
        for (evidence, run) in checkpoint.runs() {
            let now = self.within(self.tree, &run.paths)?;
            if run.content.tree != now.into() {
                // Naming the paths is a courtesy: their base commit may be gone, or never have arrived.
                let then = self.rebuild(&run.content, &run.paths).ok().flatten();
                observed.drift.insert(
                    evidence.id.clone(),
                    then.map(|then| self.differing(then, now))
                        .unwrap_or_default(),
                );
            }
        }
        for artifact in &checkpoint.artifacts {
            observed.artifacts.extend(
                self.digest_of(&artifact.path)?
                    .map(|id| (artifact.path.clone(), id.into())),
            );
        }
        Ok(observed)
    }

    /// These files once `checkout` is done, which spares a second scan. Only [`Self::tree`] is brought up to date.
    pub fn after(self, checkout: &Checkout) -> Result<Self> {
        let edits = checkout
            .files
            .iter()
            .map(|(path, (_, new))| (path.clone(), *new))
            .collect();
        Ok(Self {
            tree: work_only(self.repo, self.repo.edit_tree(self.tree, &edits)?)?,
            ..self
        })
    }

    pub fn differing(&self, one: ObjectId, other: ObjectId) -> Vec<String> {
        self.repo
            .diff_trees(one, other)
            .unwrap_or_default()
            .keys()
            .map(|path| paths::to_text(path))
            .collect()
    }

    /// The files in `scope`, in the form that evidence is bound to.
    pub fn content(&self, scope: &BTreeSet<String>) -> Result<Content> {
        let tree = self.within(self.tree, scope)?;
        let edits = self.repo.edits_between(
            self.within(work_only(self.repo, self.scan.head_tree)?, scope)?,
            tree,
        )?;
        let is_listable = edits.len() <= limits::EVIDENCE_PATHS
            && edits.keys().all(|path| find_secrets(path).is_empty());
        let changed = edits
            .iter()
            .map(|(path, node)| (paths::to_text(path), node.map(|node| node.to_string())));
        Ok(Content {
            tree: tree.into(),
            base_commit: self.scan.head.commit.map(Into::into),
            changed: is_listable.then(|| changed.collect()),
        })
    }

    fn within(&self, tree: ObjectId, scope: &BTreeSet<String>) -> Result<ObjectId> {
        if scope.is_empty() || scope.contains(".") {
            return Ok(tree);
        }
        let mut parts = Edits::new();
        for path in scope.iter().map(|part| paths::from_text(part)) {
            parts.insert(path.clone(), self.repo.node_at(tree, &path)?);
        }
        self.repo.edit_tree(self.repo.empty_tree(), &parts)
    }

    fn rebuild(&self, content: &Content, scope: &BTreeSet<String>) -> Result<Option<ObjectId>> {
        if let Some(stored) = self
            .repo
            .object_id(&content.tree)
            .filter(|tree| self.repo.has_object(*tree))
        {
            return Ok(Some(stored));
        }
        let base = content
            .base_commit
            .as_ref()
            .and_then(|commit| self.repo.object_id(commit));
        let Some(changed) = content
            .changed
            .as_ref()
            .filter(|_| base.is_none_or(|base| self.repo.has_object(base)))
        else {
            return Ok(None);
        };
        let edits = changed.iter().map(|(path, node)| {
            (
                paths::from_text(path),
                node.as_deref().and_then(|node| self.repo.parse_node(node)),
            )
        });
        let base = self.within(work_only(self.repo, self.repo.tree_of(base)?)?, scope)?;
        self.repo.edit_tree(base, &edits.collect()).map(Some)
    }

    /// The object id of a file or folder. A file that git ignores is read from disk, never through a symlink.
    pub fn digest_of(&self, path: &str) -> Result<Option<ObjectId>> {
        let path = paths::from_text(path);
        match self.repo.node_at(self.tree, &path)? {
            Some(node) => Ok(Some(node.id)),
            None => self.repo.hash_plain_file(&path),
        }
    }
}
