//! Looking at the working files on behalf of evidence.

use crate::error::Result;
use crate::git::worktree::ScanOptions;
use crate::git::{ObjectId, Repo};
use crate::model::entries::Content;
use crate::model::evidence::Observed;
use crate::model::paths::{self, is_work};
use crate::model::screen::find_secrets;
use crate::model::tree::Edits;
use crate::model::work::Scan;
use crate::model::{Checkpoint, limits};
use crate::plan::checkout::Checkout;
use std::collections::BTreeSet;

/// The working files at one moment.
pub struct WorkingFiles<'r> {
    repo: &'r Repo,
    pub scan: Scan,
    /// Their tree, without `.continuity/`. It does not depend on what is staged or committed.
    pub tree: ObjectId,
    /// Changes that are counted in, and are not on disk yet.
    planned: Edits,
}

/// The one scan that a command may make.
pub fn look<'r>(repo: &'r Repo, options: &ScanOptions) -> Result<WorkingFiles<'r>> {
    let scan = repo.worktree().scan(options)?;
    let mut edits = scan.working_edits();
    edits.extend(scan.stand_ins.clone());
    let tree = work_only(repo, repo.trees.edit(scan.head_tree, &edits)?)?;
    Ok(WorkingFiles {
        repo,
        scan,
        tree,
        planned: Edits::new(),
    })
}

/// What the files say about a checkpoint. They are not scanned if nothing in it depends on them.
pub fn observe(repo: &Repo, checkpoint: &Checkpoint) -> Result<Observed> {
    if !depends_on_files(checkpoint) {
        return Ok(Observed::default());
    }
    look(repo, &options_for(checkpoint))?.observe(checkpoint)
}

pub fn depends_on_files(checkpoint: &Checkpoint) -> bool {
    checkpoint.runs().next().is_some()
        || checkpoint.audit.is_some()
        || checkpoint.prepared.is_some()
}

/// Large files are read only when a check's result depends on them.
pub fn options_for(checkpoint: &Checkpoint) -> ScanOptions {
    ScanOptions {
        judges_evidence: checkpoint.runs().next().is_some(),
        ..ScanOptions::default()
    }
}

/// A tree without our own folder.
pub fn work_only(repo: &Repo, tree: ObjectId) -> Result<ObjectId> {
    let mut top = repo.trees.read_folder(tree)?;
    if top.remove(paths::OUR_FOLDER.as_bytes()).is_some() {
        repo.trees.add_folder(top)
    } else {
        Ok(tree)
    }
}

/// Whether a check that depends on `scope` depends on `path`. An empty scope is everything.
pub fn is_in_scope(path: &[u8], scope: &BTreeSet<String>) -> bool {
    is_work(path)
        && (scope.is_empty()
            || scope
                .iter()
                .any(|part| paths::is_within(path, &paths::from_text(part))))
}

impl WorkingFiles<'_> {
    pub fn observe(&self, checkpoint: &Checkpoint) -> Result<Observed> {
        let mut observed = Observed {
            files: Some(self.tree.into()),
            ..Observed::default()
        };
        for (evidence, run) in checkpoint.runs() {
            let now = self.within(self.tree, &run.paths)?;
            if run.content.tree != now.into() {
                // Naming the paths is a courtesy: their base commit may be gone, or never have
                // arrived.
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

    /// These files once `checkout` is done, which spares a second scan. Only [`Self::tree`] is
    /// brought up to date.
    pub fn after(self, checkout: &Checkout) -> Result<Self> {
        let edits = checkout.new_files();
        Ok(Self {
            tree: work_only(self.repo, self.repo.trees.edit(self.tree, &edits)?)?,
            planned: edits,
            ..self
        })
    }

    pub fn differing(&self, one: ObjectId, other: ObjectId) -> Vec<String> {
        self.repo
            .trees
            .diff(one, other)
            .unwrap_or_default()
            .keys()
            .map(|path| paths::to_text(path))
            .collect()
    }

    /// The files in `scope`, in the form that evidence is bound to.
    pub fn content(&self, scope: &BTreeSet<String>) -> Result<Content> {
        let tree = self.within(self.tree, scope)?;
        let edits = self.repo.trees.edits_between(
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
            parts.insert(path.clone(), self.repo.trees.node_at(tree, &path)?);
        }
        self.repo.trees.edit(self.repo.trees.empty(), &parts)
    }

    fn rebuild(&self, content: &Content, scope: &BTreeSet<String>) -> Result<Option<ObjectId>> {
        if let Some(stored) = self
            .repo
            .objects
            .parse_id(&content.tree)
            .filter(|tree| self.repo.objects.has(*tree))
        {
            return Ok(Some(stored));
        }
        let base = content
            .base_commit
            .as_ref()
            .and_then(|commit| self.repo.objects.parse_id(commit));
        let Some(changed) = &content.changed else {
            return Ok(None);
        };
        if base.is_some_and(|base| !self.repo.objects.has(base)) {
            return Ok(None);
        }
        let edits = changed.iter().map(|(path, node)| {
            (
                paths::from_text(path),
                node.as_deref()
                    .and_then(|node| self.repo.trees.parse_node(node)),
            )
        });
        let base = self.within(
            work_only(self.repo, self.repo.commits.tree_of(base)?)?,
            scope,
        )?;
        self.repo.trees.edit(base, &edits.collect()).map(Some)
    }

    /// The object id of a file or folder. A file that git ignores is read from disk, never through
    /// a symlink.
    pub fn digest_of(&self, path: &str) -> Result<Option<ObjectId>> {
        let path = paths::from_text(path);
        match self.repo.trees.node_at(self.tree, &path)? {
            Some(node) => Ok(Some(node.id)),
            None if self.planned.contains_key(&path) => Ok(None),
            None => self.repo.worktree().hash_plain_file(&path),
        }
    }
}
