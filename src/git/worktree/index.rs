//! The index that `git status` is run on. The user's own is only ever read.
//!
//! In a large repository it is a private copy, in which git keeps its untracked cache from one
//! command to the next. That saves a third of a scan. When the user's index changes, git is given
//! the differences, so that the cache survives.

use crate::error::{Context, Result};
use crate::files;
use crate::git::process::{Call, records};
use crate::git::{ObjectId, Repo};
use crate::model::canonical;
use crate::model::tree::Node;
use crate::platform::Stamp;
use bstr::{BStr, BString};
use gix::index::entry::Flags;
use gix::index::{Entry, State};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// An index of fewer bytes, some 2,000 files, is scanned before a copy would pay.
const COPIED_FROM: u64 = 200_000;
/// With more differences than this, a new copy is quicker.
const MOST_DIFFERENCES: usize = 1000;
/// The name of a kept copy that must be compared with the user's index each time.
const UNSTAMPED: &str = "unstamped";

pub struct StatusIndex {
    pub path: PathBuf,
    /// The entries marked assume-unchanged or skip-worktree. The copy has them without the mark,
    /// since their changes must not be overwritten, and evidence depends on them.
    pub hidden: BTreeSet<BString>,
    /// For a copy that is kept: its temporary folder, and the name to keep it under.
    kept: Option<(TempDir, String)>,
}

impl StatusIndex {
    /// `stamp` is that of the user's index.
    pub fn prepare(repo: &Repo, stamp: Option<Stamp>) -> Result<Self> {
        let own = &repo.places.index;
        let is_large = stamp.is_some_and(|stamp| stamp.size >= COPIED_FROM);
        let folder = if is_large {
            temporary_folder(repo)
        } else {
            None
        };
        let name = canonical::short_digest(&stamp);
        let Some(folder) = folder else {
            let hidden = hidden_entries(repo, &load(repo, own)?);
            if hidden.is_empty() {
                return Ok(Self {
                    path: own.clone(),
                    hidden,
                    kept: None,
                });
            }
            let path = repo.objects.scratch()?.join("status-index");
            copy_unmarked(repo, &path, &hidden)?;
            return Ok(Self {
                path,
                hidden,
                kept: None,
            });
        };

        // Each command works on a link of its own, so that another can replace the kept copy.
        let path = folder.path().join("index");
        if files::link_or_copy(&cache_dir(repo).join(&name), &path).is_ok() {
            return Ok(Self {
                path,
                hidden: BTreeSet::new(),
                kept: Some((folder, name)),
            });
        }
        let has_earlier = link_earlier_copy(repo, &path).is_some();
        let hash = repo.objects.hash();
        let (wanted, earlier) = std::thread::scope(|scope| {
            let earlier = scope.spawn(|| read(&path, hash).ok());
            (read(own, hash), earlier.join().ok().flatten())
        });
        let wanted = wanted?;
        let hidden = hidden_entries(repo, &wanted);
        let update = |earlier| update_copy(repo, &path, &earlier, &wanted).unwrap_or(false);
        if !(has_earlier && earlier.is_some_and(update)) {
            tracing::debug!("making a new copy of the index");
            copy_unmarked(repo, &path, &hidden)?;
        }
        let is_as_stamped = hidden.is_empty() && Stamp::at(own) == stamp;
        Ok(Self {
            path,
            hidden,
            kept: Some((
                folder,
                if is_as_stamped {
                    name
                } else {
                    UNSTAMPED.into()
                },
            )),
        })
    }

    /// Points a call of `git status` at this index.
    pub fn apply_to(&self, repo: &Repo, status: Call) -> Call {
        let status = status.on_index(&self.path);
        if self.kept.is_none() {
            return status.env("GIT_OPTIONAL_LOCKS", "0");
        }
        let wants_cache = repo.config.flag_or("core.untrackedCache", true);
        status
            .env("GIT_OPTIONAL_LOCKS", "1")
            .without_hooks()
            .with([format!("core.untrackedCache={wants_cache}")])
    }

    /// Keeps the copy for the next command. It is only a cache, so nothing here can fail.
    pub fn keep(&self, repo: &Repo) {
        let Some((_, name)) = &self.kept else { return };
        let kept = cache_dir(repo).join(name);
        let _ = std::fs::rename(&self.path, &kept);
        for item in std::fs::read_dir(cache_dir(repo))
            .into_iter()
            .flatten()
            .flatten()
        {
            let path = item.path();
            let age = item
                .metadata()
                .ok()
                .and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
            if path.is_file() && path != kept {
                let _ = std::fs::remove_file(path);
            } else if path.is_dir() && age.is_some_and(|age| age.as_secs() > 3600) {
                // A killed command left it.
                let _ = std::fs::remove_dir_all(path);
            }
        }
    }
}

fn cache_dir(repo: &Repo) -> PathBuf {
    repo.worktree_state_dir().join("index-cache")
}

/// There is none where the git directory is read-only.
fn temporary_folder(repo: &Repo) -> Option<TempDir> {
    crate::git::lock::create_folder(&repo.shared, &cache_dir(repo)).ok()?;
    tempfile::tempdir_in(cache_dir(repo)).ok()
}

pub fn load(repo: &Repo, path: &Path) -> Result<State> {
    read(path, repo.objects.hash())
}

fn read(path: &Path, hash: gix::hash::Kind) -> Result<State> {
    // Like git, skip the checksum: it costs more than the rest of the read.
    let file = gix::index::File::at_or_default(path, hash, true, Default::default());
    Ok(file.context("read the index")?.into())
}

pub fn node_of(entry: &Entry) -> Option<Node> {
    Some(Node {
        kind: entry.mode.to_tree_entry_mode()?.kind(),
        id: entry.id,
    })
}

/// Writes an index of a few files, for git to convert them by.
pub fn write_index(repo: &Repo, entries: &BTreeMap<BString, Node>, path: &Path) -> Result<()> {
    let mut index = State::new(repo.objects.hash());
    for (name, node) in entries {
        index.dangerously_push_entry(
            Default::default(),
            node.id,
            Flags::empty(),
            node.kind.into(),
            name.as_ref(),
        );
    }
    let mut bytes = Vec::new();
    gix::index::File::from_state(index, path)
        .write_to(&mut bytes, Default::default())
        .context("encode an index")?;
    std::fs::write(path, bytes).context("write a temporary index")
}

/// In a sparse checkout, skip-worktree is git's own mark, and git looks at such a file if it
/// exists.
fn hiding_flags(repo: &Repo) -> Flags {
    if repo.config.flag("core.sparseCheckout") {
        Flags::ASSUME_VALID
    } else {
        Flags::ASSUME_VALID | Flags::SKIP_WORKTREE
    }
}

fn hidden_entries(repo: &Repo, index: &State) -> BTreeSet<BString> {
    let flags = hiding_flags(repo);
    let hidden = index
        .entries()
        .iter()
        .filter(|entry| entry.flags.intersects(flags) && entry.stage_raw() == 0);
    hidden.map(|entry| entry.path(index).into()).collect()
}

fn copy_unmarked(repo: &Repo, copy: &Path, hidden: &BTreeSet<BString>) -> Result<()> {
    files::copy_with_time(&repo.places.index, copy).context("copy the index")?;
    if hidden.is_empty() {
        return Ok(());
    }
    for (flag, option) in [
        (Flags::ASSUME_VALID, "--no-assume-unchanged"),
        (Flags::SKIP_WORKTREE, "--no-skip-worktree"),
    ] {
        if hiding_flags(repo).contains(flag) {
            update(repo, copy, &[option, "--stdin"], records(hidden))?;
        }
    }
    Ok(())
}

fn update(repo: &Repo, copy: &Path, words: &[&str], input: Vec<u8>) -> Result<()> {
    repo.git(["update-index", "-z"])
        .args(words)
        .on_index(copy)
        .without_hooks()
        .input(input)
        .run()?;
    Ok(())
}

/// Puts the copy that was kept last at `copy`, if there is one.
fn link_earlier_copy(repo: &Repo, copy: &Path) -> Option<()> {
    let items = std::fs::read_dir(cache_dir(repo)).ok()?.flatten();
    let kept = items.map(|item| item.path()).find(|path| path.is_file())?;
    files::link_or_copy(&kept, copy).ok()
}

/// Gives `copy`, which has the entries of `earlier`, those of `wanted`. Returns false if they
/// differ in more than a few ordinary entries.
fn update_copy(repo: &Repo, copy: &Path, earlier: &State, wanted: &State) -> Result<bool> {
    let telling =
        (Flags::STAGE_MASK | Flags::INTENT_TO_ADD | Flags::SKIP_WORKTREE) - hiding_flags(repo);
    let facts = |entry: &Entry| (entry.mode, entry.id, entry.flags & telling);
    let is_ordinary = |entry: &Entry| !entry.flags.intersects(telling);
    let null = ObjectId::null(repo.objects.hash());
    let mut removals = Vec::new();
    let mut additions = Vec::new();
    let mut old = earlier.entries().iter().peekable();
    let mut new = wanted.entries().iter().peekable();
    // Both lists are sorted by path.
    loop {
        let paths: [Option<&BStr>; 2] = [
            old.peek().map(|entry| entry.path(earlier)),
            new.peek().map(|entry| entry.path(wanted)),
        ];
        let Some(path) = paths.into_iter().flatten().min() else {
            break;
        };
        let before = old.next_if(|entry| entry.path(earlier) == path);
        let after = new.next_if(|entry| entry.path(wanted) == path);
        if before.map(facts) == after.map(facts) {
            continue;
        }
        if !before.into_iter().chain(after).all(is_ordinary)
            || removals.len() + additions.len() > MOST_DIFFERENCES
        {
            return Ok(false);
        }
        match after.and_then(node_of) {
            Some(node) => additions.push([format!("{node}\t").as_bytes(), path].concat()),
            None => removals.push([format!("0 {null}\t").as_bytes(), path].concat()),
        }
    }
    tracing::debug!(
        added = additions.len(),
        removed = removals.len(),
        "updating the copy of the index"
    );
    if !removals.is_empty() || !additions.is_empty() {
        update(
            repo,
            copy,
            &["--index-info"],
            records(removals.iter().chain(&additions)),
        )?;
    }
    Ok(true)
}
