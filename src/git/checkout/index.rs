//! Updating the index. git does it, on a copy that then replaces it.

use super::staging_dir;
use crate::error::{Context, Result};
use crate::git::lock::retry;
use crate::git::process::{Call, records, split_records};
use crate::git::{GitError, ObjectId, Repo};
use crate::model::paths;
use crate::plan::checkout::Checkout;
use crate::{crash, files};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

/// Paths are in their text form, so that this fits in the journal.
#[derive(Default, Serialize, Deserialize)]
pub struct IndexUpdate {
    removed: Vec<String>,
    /// `MODE ID STAGE`, and the path.
    entries: Vec<(String, String)>,
    /// Files just written with the content of their entries. git reads them once, to record their
    /// stamps.
    fresh: Vec<String>,
    intent_to_add: Vec<String>,
}

impl IndexUpdate {
    pub fn new(checkout: &Checkout) -> Self {
        let mut update = Self::default();
        for (path, node) in &checkout.index {
            let Some(node) = node else {
                update.removed.push(paths::to_text(path));
                continue;
            };
            update
                .entries
                .push((format!("{node} 0"), paths::to_text(path)));
            let is_in_conflict =
                (1..=3).any(|stage| checkout.unmerged.contains_key(&(path.clone(), stage)));
            if node.has_blob()
                && !is_in_conflict
                && checkout
                    .files
                    .get(path)
                    .is_some_and(|(_, new)| *new == Some(*node))
            {
                update.fresh.push(paths::to_text(path));
            }
        }
        let in_conflict: BTreeSet<String> = checkout
            .unmerged
            .keys()
            .map(|(path, _)| paths::to_text(path))
            .collect();
        update
            .entries
            .retain(|(_, path)| !in_conflict.contains(path));
        update.removed.extend(in_conflict);
        update.entries.extend(
            checkout
                .unmerged
                .iter()
                .map(|((path, stage), node)| (format!("{node} {stage}"), paths::to_text(path))),
        );
        update.intent_to_add = checkout
            .intent_to_add
            .iter()
            .map(|path| paths::to_text(path))
            .collect();
        update
    }

    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.entries.is_empty() && self.intent_to_add.is_empty()
    }
}

impl IndexUpdate {
    /// The caller holds the [`IndexLock`].
    pub fn apply(&self, repo: &Repo) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let index = &repo.places.index;
        let copy = repo.worktree_state_dir().join("index");
        files::remove(&copy)?;
        files::remove(&copy.with_added_extension("lock"))?;
        if index.exists() {
            files::copy_with_time(index, &copy).context("copy the index")?;
        }
        let git = |words: &[&str]| {
            repo.git(words)
                .env("GIT_INDEX_FILE", &copy)
                .env("GIT_LITERAL_PATHSPECS", "1")
                .shielded()
        };

        let null = ObjectId::null(repo.objects.hash());
        let removed = self.removed.iter().map(|path| (format!("0 {null}"), path));
        let entries = self
            .entries
            .iter()
            .map(|(entry, path)| (entry.clone(), path));
        let line = |(entry, path): (String, &String)| {
            [entry.as_bytes(), b"\t", &paths::from_text(path)].concat()
        };
        git(&["update-index", "-z", "--index-info"])
            .input(records(removed.chain(entries).map(line)))
            .run()?;

        // Only a speed-up for the next command, which cannot change what an entry holds.
        let everything = [".".to_owned()];
        let fresh = if self.fresh.len() > 100 {
            &everything[..]
        } else {
            &self.fresh
        };
        let _ = add(git(&["add", "--refresh"]), fresh);

        // git records an intent to add only for a file that exists, so a deleted one gets a
        // stand-in.
        let intend = || git(&["add", "--intent-to-add", "--force"]);
        let exists = |path: &String| {
            repo.worktree()
                .on_disk(&paths::from_text(path))
                .is_ok_and(|path| path.is_symlink() || path.is_file())
        };
        let (present, deleted): (Vec<_>, Vec<_>) =
            self.intent_to_add.iter().cloned().partition(exists);
        add(intend(), &present)?;
        let stand_ins = staging_dir(repo).join("deleted");
        for path in &deleted {
            let place = stand_ins.join(
                gix::path::from_byte_slice(&paths::from_text(path)).context("use a file name")?,
            );
            files::write(&place, b"", files::PLAIN, files::Durability::Cached)?;
        }
        add(
            intend()
                .in_worktree(&stand_ins)
                .with(["core.fsmonitor=false"]),
            &deleted,
        )?;

        crash::point("index prepared");
        if copy.exists() {
            File::options()
                .write(true)
                .open(&copy)
                .and_then(|file| file.sync_all())
                .context("flush the index")?;
            fs::rename(&copy, index).context("replace the index")?;
        }
        crash::point("index replaced");
        Ok(())
    }
}

/// Runs a `git add` on these paths, if there are any.
fn add(call: Call, names: &[String]) -> Result<()> {
    if !names.is_empty() {
        let call = call.args(["--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"]);
        call.input(records(names.iter().map(|name| paths::from_text(name))))
            .run()?;
    }
    Ok(())
}

/// Outside a sparse checkout's patterns, a deleted file would pass for one that is only not checked
/// out.
pub fn reveal_deletions(repo: &Repo, deleted: &BTreeSet<String>) -> Result<()> {
    if deleted.is_empty() {
        return Ok(());
    }
    let listing = repo.git(["ls-files", "-t", "-z"]).run()?;
    let skipped = split_records(&listing).filter_map(|line| line.strip_prefix(b"S "));
    let hidden = records(skipped.filter(|path| deleted.contains(&paths::to_text(path))));
    repo.git(["update-index", "--no-skip-worktree", "-z", "--stdin"])
        .shielded()
        .input(hidden)
        .run()?;
    Ok(())
}

/// git's `index.lock`, which keeps other git commands out. It outlives a kill, so its content says
/// that it is ours.
pub struct IndexLock {
    path: PathBuf,
}

impl IndexLock {
    const CONTENT: &[u8] = b"locked by git continuity\n";

    fn path_in(repo: &Repo) -> PathBuf {
        repo.places.index.with_added_extension("lock")
    }

    pub fn take(repo: &Repo) -> Result<Self> {
        let path = Self::path_in(repo);
        let taken = retry(Duration::from_secs(2), || {
            let mut draft = tempfile::NamedTempFile::new_in(repo.worktree_state_dir())?;
            draft.write_all(Self::CONTENT)?;
            draft.persist_noclobber(&path)?;
            Ok(())
        });
        if taken.is_err() && path.exists() {
            return Err(GitError::IndexLocked(path).into());
        }
        taken.context("lock the index")?;
        crash::point("index locked");
        Ok(Self { path })
    }

    /// For the one command that may change this worktree now.
    pub fn remove_stale(repo: &Repo) -> Result<()> {
        let path = Self::path_in(repo);
        if fs::read(&path).is_ok_and(|content| content == Self::CONTENT) {
            files::remove(&path)?;
        }
        Ok(())
    }
}

impl Drop for IndexLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
