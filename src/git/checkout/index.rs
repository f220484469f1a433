//! Updating the index. git does it, since gix writes neither a split nor a sparse one and drops git's caches.

use super::Checkout;
use crate::error::{Context, Result};
use crate::git::{ObjectId, Repo, paths, process};
use crate::{crash, files};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs::{self, File};

/// Paths are in their text form, so that this fits in the journal.
#[derive(Default, Serialize, Deserialize)]
pub struct IndexUpdate {
    removed: Vec<String>,
    /// `MODE ID STAGE`, and the path.
    entries: Vec<(String, String)>,
    /// Files just written with the content of their entries. git reads them once, to record their stamps.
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

impl Repo {
    /// Outside a sparse checkout's patterns, a deleted file would pass for one that is only not checked out.
    pub(super) fn reveal_deletions(&self, deleted: &BTreeSet<String>) -> Result<()> {
        if deleted.is_empty() {
            return Ok(());
        }
        let listing = process::output(&mut self.git(["ls-files", "-t", "-z"]))?;
        let skipped = listing
            .split(|byte| *byte == 0)
            .filter_map(|line| line.strip_prefix(b"S "));
        let hidden: Vec<u8> = skipped
            .filter(|path| deleted.contains(&paths::to_text(path)))
            .flat_map(|path| [path, b"\0"].concat())
            .collect();
        process::output_with(
            &mut self.git(["update-index", "--no-skip-worktree", "-z", "--stdin"]),
            &hidden,
        )
        .map(drop)
    }

    /// git works on a copy, which then replaces the index. The caller holds `index.lock`.
    pub(super) fn update_index(&self, update: &IndexUpdate) -> Result<()> {
        if update.is_empty() {
            return Ok(());
        }
        let (index, copy) = (
            self.gix.index_path(),
            self.worktree_state_dir().join("index"),
        );
        files::remove(&copy)?;
        files::remove(&copy.with_added_extension("lock"))?;
        if let Ok(modified) = index.metadata().and_then(|metadata| metadata.modified()) {
            // The index's own time tells git which entries to doubt.
            let copied = fs::copy(&index, &copy).and_then(|_| {
                File::options()
                    .append(true)
                    .open(&copy)?
                    .set_modified(modified)
            });
            copied.context("copy the index")?;
        }
        let run = |arguments: &[&str], records: &mut dyn Iterator<Item = (String, &String)>| {
            let input: Vec<u8> = records
                .flat_map(|(lead, path)| [lead.as_bytes(), &paths::from_text(path), b"\0"].concat())
                .collect();
            if input.is_empty() {
                return Ok(());
            }
            let mut git = self.git(arguments);
            process::output_with(
                git.env("GIT_INDEX_FILE", &copy)
                    .env("GIT_LITERAL_PATHSPECS", "1"),
                &input,
            )
            .map(drop)
        };
        let null = ObjectId::null(self.gix.object_hash());
        let removed = update
            .removed
            .iter()
            .map(|path| (format!("0 {null}\t"), path));
        let entries = update
            .entries
            .iter()
            .map(|(entry, path)| (format!("{entry}\t"), path));
        run(
            &["update-index", "-z", "--index-info"],
            &mut removed.chain(entries),
        )?;
        if !update.fresh.is_empty() {
            // Only a speed-up for the next command, and it cannot change what an entry holds.
            let refresh = [
                "add",
                "--refresh",
                "--sparse",
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
            ];
            let everything = [".".to_owned()];
            let paths = if update.fresh.len() > 100 {
                &everything[..]
            } else {
                &update.fresh
            };
            let _ = run(
                &refresh,
                &mut paths.iter().map(|path| (String::new(), path)),
            );
        }
        let is_there = |path: &&String| {
            self.on_disk(&paths::from_text(path))
                .is_ok_and(|path| path.symlink_metadata().is_ok())
        };
        let intend = [
            "add",
            "--intent-to-add",
            "--force",
            "--sparse",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
        ];
        run(
            &intend,
            &mut update
                .intent_to_add
                .iter()
                .filter(is_there)
                .map(|path| (String::new(), path)),
        )?;
        crash::point("index prepared");
        if copy.exists() {
            File::options()
                .append(true)
                .open(&copy)
                .and_then(|file| file.sync_all())
                .context("flush the index")?;
            fs::rename(&copy, &index).context("replace the index")?;
        }
        crash::point("index replaced");
        Ok(())
    }
}
