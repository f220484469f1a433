//! What is kept on this machine only: autosaves, and snapshots that do not travel.
//!
//! Their objects are packs in a folder of our own, and not in the repository. So git's upkeep
//! cannot take them, and letting one go frees its room at once. The user's commits that they build
//! on stay in the repository, and are pinned.

use super::{Transaction, View, connection, now};
use crate::error::{Context, Result};
use crate::files;
use crate::git::objects::Destination;
use crate::git::{ObjectId, Repo, pins};
use crate::model::names::GitId;
use crate::model::work::Snapshot;
use crate::model::{TaskName, canonical};
use crate::plan::retention::{self, Budget};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// A blob of this size gets a pack of its own, which the saves that have it share.
const SHARED_FROM: u64 = 256 << 10;
/// The most commits that a handoff's save holds a copy of.
const COPIED_COMMITS: usize = 50;
const DEFAULT_BUDGET: Budget = Budget {
    count: 20,
    bytes: 20 << 20,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Autosave,
    /// The snapshot of a handoff that was `--local`, or that screening kept back.
    Handoff,
    /// A snapshot that may travel, and that a ref does not keep whole: its task is private, or it
    /// has LFS content.
    Screened,
    /// A checkpoint or snapshot that must no longer travel, and may exist nowhere else.
    Aside,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Save {
    pub commit: GitId,
    /// In seconds since 1970.
    pub time: i64,
    pub purpose: Purpose,
    /// Stands for the worktree that made it.
    pub worktree: String,
    pub task: Option<TaskName>,
    /// The commits in the repository that it needs.
    pub(super) pins: BTreeSet<GitId>,
    /// Its packs and LFS objects in the saves' folder, with their sizes.
    pub(super) files: BTreeMap<String, u64>,
}

impl Save {
    fn new(repo: &Repo, purpose: Purpose, task: Option<&TaskName>, commit: ObjectId) -> Self {
        Self {
            commit: commit.into(),
            time: now(),
            purpose,
            worktree: worktree_label(repo),
            task: task.cloned(),
            pins: BTreeSet::new(),
            files: BTreeMap::new(),
        }
    }

    pub fn id(&self) -> ObjectId {
        ObjectId::from_hex(self.commit.as_bytes()).unwrap_or(ObjectId::null(Default::default()))
    }

    /// Whether both were made by one worktree, for one task and purpose.
    pub fn is_in_series_with(&self, other: &Self) -> bool {
        self.purpose == other.purpose && self.worktree == other.worktree && self.task == other.task
    }
}

fn worktree_label(repo: &Repo) -> String {
    let state_dir = repo.worktree_state_dir();
    canonical::short_digest(
        &state_dir
            .strip_prefix(repo.common_dir())
            .ok()
            .map(Path::to_string_lossy),
    )
}

fn list_path(repo: &Repo) -> PathBuf {
    repo.clone_state_dir().join("saves.json")
}

/// Oldest first. A damaged list is an error: read as empty, it would have every save swept away.
pub fn all(view: &View<'_>) -> Result<Vec<Save>> {
    let path = list_path(view.repo);
    let Some(bytes) = view.file(&path)? else {
        return Ok(Vec::new());
    };
    serde_json::from_slice(&bytes).context(format_args!("read {}", path.display()))
}

/// This worktree's autosaves, oldest first.
pub fn autosaves(view: &View<'_>) -> Result<Vec<Save>> {
    let here = worktree_label(view.repo);
    let mut saves = all(view)?;
    saves.retain(|save| save.purpose == Purpose::Autosave && save.worktree == here);
    Ok(saves)
}

/// Keeps a snapshot, as the newest of its kind.
pub fn add(
    transaction: &mut Transaction<'_>,
    purpose: Purpose,
    task: Option<&TaskName>,
    snapshot: &Snapshot,
) -> Result<()> {
    let mut save = Save::new(transaction.repo, purpose, task, snapshot.id);
    let mut saves = all(transaction)?;
    let is_same = |known: &Save| known.commit == save.commit && known.is_in_series_with(&save);
    if purpose != Purpose::Autosave && saves.iter().any(is_same) {
        return Ok(());
    }
    saves.retain(|known| !is_same(known));
    save.files = pack(transaction, purpose, snapshot)?;
    save.pins = snapshot.foundations().into_iter().map(Into::into).collect();
    saves.push(save);
    replace_all(transaction, &saves)
}

/// Keeps an autosave, and lets go of this worktree's older ones that no longer fit.
pub fn add_autosave(
    transaction: &mut Transaction<'_>,
    task: Option<&TaskName>,
    snapshot: &Snapshot,
) -> Result<()> {
    let config = &transaction.repo.config;
    let budget = Budget {
        count: config
            .number("continuity.autosaves")?
            .map_or(DEFAULT_BUDGET.count, |count| {
                count.try_into().unwrap_or(usize::MAX)
            }),
        bytes: config
            .number("continuity.autosaveSize")?
            .unwrap_or(DEFAULT_BUDGET.bytes),
    };
    add(transaction, Purpose::Autosave, task, snapshot)?;
    let own = autosaves(transaction)?;
    let fitting = retention::saves_that_fit(own.iter().rev().map(|save| &save.files), budget);
    tracing::debug!(kept = fitting, dropped = own.len() - fitting, "autosaves");
    remove(transaction, |save| {
        own.iter()
            .rev()
            .skip(fitting)
            .any(|dropped| dropped == save)
    })
}

/// Keeps commits from `git gc` although their refs go.
pub(super) fn set_aside(
    transaction: &mut Transaction<'_>,
    task: &TaskName,
    commits: &[ObjectId],
) -> Result<()> {
    let mut saves = all(transaction)?;
    for commit in commits {
        saves.push(Save {
            pins: [(*commit).into()].into(),
            ..Save::new(transaction.repo, Purpose::Aside, Some(task), *commit)
        });
    }
    replace_all(transaction, &saves)
}

pub fn remove(transaction: &mut Transaction<'_>, is_dropped: impl Fn(&Save) -> bool) -> Result<()> {
    let mut saves = all(transaction)?;
    saves.retain(|save| !is_dropped(save));
    replace_all(transaction, &saves)
}

pub(super) fn replace_all(transaction: &mut Transaction<'_>, saves: &[Save]) -> Result<()> {
    let repo = transaction.repo;
    let before = all(transaction)?;
    if before == saves {
        return Ok(());
    }
    let pinned = pins_of(repo, &before);
    let needed = pins_of(repo, saves);
    if !transaction.store.is_rehearsing() {
        // A pin that nothing comes to need does no harm, so this need not wait for the commit.
        // The reflog itself is asked, since the user may have expired it.
        let added = saves
            .iter()
            .filter(|save| !before.contains(save))
            .cloned()
            .collect::<Vec<_>>();
        let new = pins::missing(repo, pins_of(repo, &added))?;
        let _stored = repo.objects.store(
            Destination::Repository,
            &Vec::from_iter(new.iter().copied()),
            &[],
        )?;
        pins::add(repo, &new)?;
    }
    transaction.sweep.files = true;
    transaction.sweep.pins |= !pinned.is_subset(&needed);
    transaction.set_state(&list_path(repo), &saves)
}

fn pins_of(repo: &Repo, saves: &[Save]) -> BTreeSet<ObjectId> {
    saves
        .iter()
        .flat_map(|save| &save.pins)
        .filter_map(|id| repo.objects.parse_id(id))
        .collect()
}

/// Writes a snapshot's files into the saves' folder. Until the list names them, a sweep takes them.
pub(super) fn pack(
    transaction: &Transaction<'_>,
    purpose: Purpose,
    snapshot: &Snapshot,
) -> Result<BTreeMap<String, u64>> {
    let repo = transaction.repo;
    if transaction.store.is_rehearsing() {
        return Ok(BTreeMap::new());
    }
    let folder = repo.objects.saves_dir();
    let existing: BTreeSet<String> = all(transaction)?
        .into_iter()
        .flat_map(|save| save.files.into_keys())
        .collect();
    let shared_pack = |prefix: &str, tips: &[ObjectId], known: &[ObjectId]| match existing
        .iter()
        .find(|name| name.contains(prefix))
    {
        Some(name) => Ok(name.clone()),
        None => repo.objects.save(prefix, tips, known),
    };
    let mut names = Vec::new();
    let mut elsewhere = snapshot.foundations();
    // A handoff is part of its task, and has to outlive a reset together with the reflogs.
    if purpose != Purpose::Autosave
        && let Some(beneath) = beneath_own_commits(repo, &elsewhere)?
    {
        let prefix = format!(
            "commits-{}",
            canonical::short_digest(&format!("{elsewhere:?}"))
        );
        names.push(shared_pack(&prefix, &elsewhere, &beneath)?);
    }
    // What a partial clone omits is safe on its remote.
    for blob in snapshot
        .blobs()
        .into_iter()
        .filter(|blob| repo.objects.has(*blob))
    {
        if repo.objects.size_of(blob)? >= SHARED_FROM {
            names.push(shared_pack(&format!("blob-{blob}"), &[blob], &[])?);
            elsewhere.push(blob);
        } else if let Some(content) = repo.lfs().content_of(blob)? {
            let name = format!("lfs/{}", content.file_name().unwrap_or_default().display());
            files::link_or_copy(&content, &folder.join(&name)).context("keep an LFS object")?;
            names.push(name);
        }
    }
    names.push(repo.objects.save("pack", &[snapshot.id], &elsewhere)?);
    let sized = |name: String| {
        Ok((
            name.clone(),
            folder
                .join(name)
                .metadata()
                .context("measure a save")?
                .len(),
        ))
    };
    names.into_iter().map(sized).collect()
}

/// The commits just beneath the latest of `tips`' own, which the remote's default branch lacks and
/// a reset or a deleted branch could take away. There is no answer if there are none of those.
fn beneath_own_commits(repo: &Repo, tips: &[ObjectId]) -> Result<Option<Vec<ObjectId>>> {
    let remote = connection::remote(repo).unwrap_or_else(|| "origin".into());
    let mut lasting = Vec::new();
    for branch in repo.default_branches(Some(&remote))? {
        lasting.extend(repo.refs.read(&format!("refs/remotes/{remote}/{branch}"))?);
    }
    let mut own = BTreeSet::new();
    let mut beneath = BTreeSet::from_iter(tips.iter().copied());
    for commit in repo.commits.latest_beyond(tips, &lasting, COPIED_COMMITS)? {
        let parents = repo.commits.read(commit)?.parents;
        // A copy of the first commit would be one of every file.
        if !parents.is_empty() && parents.iter().all(|parent| repo.objects.has(*parent)) {
            own.insert(commit);
            beneath.extend(parents);
        }
    }
    Ok((!own.is_empty()).then(|| Vec::from_iter(&beneath - &own)))
}

/// Gives LFS back the content of a snapshot that `git lfs prune` has taken.
pub fn reinstate_lfs_content(view: &View<'_>, snapshot: ObjectId) -> Result<()> {
    for save in all(view)?.iter().filter(|save| save.id() == snapshot) {
        for name in save.files.keys() {
            if let Some(id) = name.strip_prefix("lfs/") {
                view.repo
                    .lfs()
                    .reinstate(id, &view.repo.objects.saves_dir().join(name))?;
            }
        }
    }
    Ok(())
}

/// What a transaction may have left unneeded.
#[derive(Default)]
pub(super) struct Sweep {
    files: bool,
    pins: bool,
}

impl Sweep {
    /// To be run under the lock, once the list is written.
    pub fn run(self, view: &View<'_>) -> Result<()> {
        if !self.files {
            return Ok(());
        }
        let saves = all(view)?;
        let folder = view.repo.objects.saves_dir();
        // A pack's index has the same name, with another ending.
        let needed: BTreeSet<PathBuf> = saves
            .iter()
            .flat_map(|save| save.files.keys())
            .map(|name| folder.join(name).with_extension(""))
            .collect();
        for item in ["pack", "lfs"]
            .iter()
            .flat_map(|part| std::fs::read_dir(folder.join(part)))
            .flatten()
            .flatten()
        {
            if !needed.contains(&item.path().with_extension("")) {
                files::remove(&item.path())?;
            }
        }
        if self.pins {
            pins::retain(view.repo, &pins_of(view.repo, &saves))?;
        }
        Ok(())
    }
}
