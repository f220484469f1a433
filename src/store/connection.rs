//! Connecting a clone: the one remote that data goes to, its refspecs, and the git hooks.

use super::git_hooks::{self, HookSetup};
use super::tracking::{self, PLAIN};
use super::{Store, StoreError, Transaction, contact, snapshot, tasks};
use crate::error::Result;
use crate::files;
use crate::git::Repo;
use crate::git::config::ConfigEdit;
use crate::notice::Notice;
use std::path::PathBuf;

const REMOTE: &str = "continuity.remote";

/// What connecting changed.
#[derive(Debug, Default, serde::Serialize)]
pub struct Connection {
    pub remote: Option<String>,
    /// `continuity.remote` or a refspec was written.
    pub configured: bool,
    pub hooks: HookSetup,
}

/// The remote that this clone is connected to.
pub fn remote(repo: &Repo) -> Option<String> {
    repo.config.text(REMOTE).filter(|name| !name.is_empty())
}

/// Remembers the choice past `uninstall`, so that tasks meant for a private remote never fall back
/// to origin.
fn chosen_path(repo: &Repo) -> PathBuf {
    repo.clone_state_dir().join("remote.json")
}

/// The remote that connecting would use: the one asked for, the one chosen before, or origin if
/// there is one.
pub fn choose_remote(repo: &Repo, asked: Option<&str>) -> Result<Option<String>> {
    let names = repo.config.remote_names();
    let chosen = asked
        .map(str::to_owned)
        .or_else(|| remote(repo))
        .or_else(|| files::read_state(&chosen_path(repo)));
    match chosen {
        Some(name) if !names.contains(&name) => Err(StoreError::NoSuchRemote(name).into()),
        chosen => Ok(chosen.or_else(|| names.get("origin").cloned())),
    }
}

/// Whether the remote has a fetch refspec of the user's. A bare clone's has none, and `git pull`
/// then takes the remote's HEAD, which it would stop doing if we added ours.
pub fn takes_refspecs(repo: &Repo, remote: &str) -> bool {
    let ours = tracking::refspecs(PLAIN);
    repo.config
        .all(&format!("remote.{remote}.fetch"))
        .iter()
        .any(|refspec| !ours.contains(refspec))
}

/// Whether ordinary `git fetch` brings our refs from `remote`.
pub fn has_refspecs(repo: &Repo, remote: &str) -> bool {
    let configured = repo.config.all(&format!("remote.{remote}.fetch"));
    tracking::refspecs(PLAIN)
        .iter()
        .all(|refspec| configured.contains(refspec))
}

/// Connects the clone to `remote`, or only installs the hooks if it has none. A second call changes
/// nothing.
pub fn connect(store: &Store, remote: Option<&str>) -> Result<Connection> {
    let repo = &store.repo;
    let edits = || {
        let mut edits = remote
            .map(|remote| remote_settings(repo, remote))
            .unwrap_or_default();
        edits.retain(|edit| !repo.config.reflects(edit));
        edits
    };
    let configured = !edits().is_empty();
    if let Some(remote) = remote
        && configured
    {
        let mut transaction = store.transaction()?;
        leave_other_remote(&mut transaction, remote)?;
        transaction.set_state(&chosen_path(repo), &remote)?;
        transaction.commit()?;
        contact::note(repo, |contact| {
            contact.address = contact::address_of(repo, remote)
        });
    }
    // Settings and hooks are git's files, which are written one by one. The next call adds what a
    // kill has left out, and the lock keeps two commands from adding anything twice.
    let _lock = repo.lock()?;
    if configured {
        repo.config.forget();
    }
    repo.config.edit(&git_hooks::settings())?;
    let hooks = git_hooks::install(repo)?;
    repo.config.edit(&edits())?;
    Ok(Connection {
        remote: remote.map(str::to_owned),
        configured,
        hooks,
    })
}

/// `continuity.remote` is last, so that a clone which has it has the rest.
fn remote_settings(repo: &Repo, remote: &str) -> Vec<ConfigEdit> {
    let mut edits = Vec::new();
    for name in repo.config.remote_names() {
        let key = format!("remote.{name}.fetch");
        let is_wanted = name == remote && takes_refspecs(repo, remote);
        for refspec in tracking::refspecs(PLAIN) {
            edits.push(if is_wanted {
                ConfigEdit::Add(key.clone(), refspec)
            } else {
                ConfigEdit::Remove(key.clone(), Some(refspec))
            });
        }
    }
    edits.push(ConfigEdit::Set(REMOTE.into(), remote.into()));
    edits
}

/// What was fetched describes the earlier remote, and snapshots were screened against what that one
/// had.
fn leave_other_remote(transaction: &mut Transaction<'_>, new: &str) -> Result<()> {
    let repo = transaction.repo;
    let earlier: Option<String> = transaction.state(&chosen_path(repo));
    // A name that is gone was renamed, and is the same remote.
    if earlier
        .is_none_or(|earlier| earlier == new || !repo.config.remote_names().contains(&earlier))
    {
        return Ok(());
    }
    tasks::integrate_all(transaction)?;
    for task in tasks::all_refs(transaction)?.into_keys() {
        if snapshot::withdraw(transaction, &task)? {
            transaction.notice(Notice::EditsStayBehind { remote: new.into() });
        }
    }
    tracking::forget_all(transaction)
}

/// Takes out all that [`connect`] put in, and keeps the data. Returns whether there was anything.
pub fn disconnect(repo: &Repo) -> Result<bool> {
    let _lock = repo.lock()?;
    let mut edits = vec![ConfigEdit::Remove(REMOTE.into(), None)];
    for name in repo.config.remote_names() {
        let removal = |refspec| ConfigEdit::Remove(format!("remote.{name}.fetch"), Some(refspec));
        edits.extend(tracking::refspecs(PLAIN).into_iter().map(removal));
    }
    for edit in git_hooks::settings() {
        if let ConfigEdit::Set(key, _) = edit {
            edits.push(ConfigEdit::Remove(key, None));
        }
    }
    Ok(repo.config.edit(&edits)? | git_hooks::remove(repo)?)
}
