//! Bringing a clone that version 0.1 wrote up to date. Nothing that travels has changed.
//!
//! That version kept private tasks on ordinary refs, and listed its saves in a reflog.

use super::saves::{self, Purpose, Save};
use super::{Transaction, privacy, snapshot};
use crate::error::{Context, Result};
use crate::files;
use crate::git::{Repo, pins};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// Version 0.1 made this folder with its first write. It has a twin of each `.lock` file that it
/// held.
fn held_dir(repo: &Repo) -> PathBuf {
    repo.clone_state_dir().join("held")
}

pub fn is_due(repo: &Repo) -> bool {
    held_dir(repo).exists()
}

/// Repeating this after a crash changes nothing.
pub fn run(transaction: &mut Transaction<'_>) -> Result<()> {
    let repo = transaction.repo;
    tracing::debug!("migrating from version 0.1");
    for twin in std::fs::read_dir(held_dir(repo))
        .into_iter()
        .flatten()
        .flatten()
    {
        let name = twin.file_name().to_string_lossy().replace('~', "/");
        let lock = repo.common_dir().join(name).with_added_extension("lock");
        if files::read(&lock)? == files::read(&twin.path())? {
            files::remove(&lock)?;
        }
    }

    let mut all = saves::all(transaction)?;
    let listed: Vec<Save> = pins::messages(repo)?
        .iter()
        .rev()
        .filter_map(|message| parse_save(repo, message))
        .collect();
    for (place, mut save) in listed.iter().cloned().enumerate() {
        if all
            .iter()
            .any(|known| known.commit == save.commit && known.purpose == save.purpose)
        {
            continue;
        }
        // Local handoffs and the latest autosaves come to outlive the reflog, as new ones do.
        let is_latest = !listed[place + 1..]
            .iter()
            .any(|later| later.is_in_series_with(&save));
        if (save.purpose == Purpose::Handoff || (save.purpose == Purpose::Autosave && is_latest))
            && let Ok(snapshot) = snapshot::read(repo, save.id())
        {
            save.files = saves::pack(transaction, save.purpose, &snapshot)?;
        }
        all.push(save);
    }
    saves::replace_all(transaction, &all)?;
    for task in privacy::private_tasks(repo) {
        privacy::make_private(transaction, &task)?;
    }
    transaction.write()?;
    files::remove(&repo.clone_state_dir().join("packs"))?;
    std::fs::remove_dir_all(held_dir(repo)).context("finish the migration")
}

/// Reads `COMMIT TIME PURPOSE WORKTREE TASK`.
fn parse_save(repo: &Repo, message: &str) -> Option<Save> {
    let [commit, time, purpose, worktree, task] =
        message.split(' ').collect::<Vec<_>>().try_into().ok()?;
    let commit = repo.objects.parse_id(commit)?;
    Some(Save {
        commit: commit.into(),
        time: time.parse().ok()?,
        purpose: serde_json::from_value(purpose.into()).ok()?,
        worktree: worktree.into(),
        task: task.parse().ok(),
        pins: BTreeSet::from([commit.into()]),
        files: BTreeMap::new(),
    })
}
