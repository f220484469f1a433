//! Connecting a clone: the one remote that data goes to, its refspecs, and the git hooks.

use super::git_hooks::HookSetup;
use super::{Store, layout};
use crate::error::{Error, Result};
use crate::files::{self, Durability};
use crate::git::config::ConfigEdit;
use crate::model::TaskName;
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

impl Store {
    /// The remote that this clone is connected to.
    pub fn remote(&self) -> Option<String> {
        self.repo.setting(REMOTE).filter(|name| !name.is_empty())
    }

    /// Remembers the choice past `uninstall`, so that tasks meant for a private remote never fall back to origin.
    fn chosen_remote_path(&self) -> PathBuf {
        self.repo.clone_state_dir().join("remote.json")
    }

    /// The remote that connecting would use: the one asked for, the one chosen before, or origin if there is one.
    pub fn choose_remote(&self, asked: Option<&str>) -> Result<Option<String>> {
        let names = self.repo.remote_names();
        let chosen = asked
            .map(str::to_owned)
            .or_else(|| self.remote())
            .or_else(|| files::read_state(&self.chosen_remote_path()));
        match chosen {
            Some(name) if !names.contains(&name) => Err(Error::refused(format!("there is no remote called {name}"))
                .hint("add it with `git remote add`, or choose another with `git continuity init --remote NAME`")),
            chosen => Ok(chosen.or_else(|| names.into_iter().find(|name| name == "origin"))),
        }
    }

    /// Whether ordinary `git fetch` brings our refs from `remote`.
    pub fn has_refspecs(&self, remote: &str) -> bool {
        let configured = self.repo.settings(&format!("remote.{remote}.fetch"));
        layout::refspecs()
            .iter()
            .all(|refspec| configured.contains(refspec))
    }

    /// Connects the clone to `remote`, or only installs the hooks if it has none. A second call changes nothing.
    pub fn connect(&self, remote: Option<&str>) -> Result<Connection> {
        let _lock = self.lock()?;
        let mut connection = Connection {
            remote: remote.map(str::to_owned),
            ..Connection::default()
        };
        let mut edits = self.hook_settings();
        if let Some(remote) = remote
            .filter(|remote| self.remote().as_deref() != Some(remote) || !self.has_refspecs(remote))
        {
            self.leave_other_remote(remote)?;
            edits.extend(self.refspec_removals(Some(remote)));
            edits.push(ConfigEdit::Set(REMOTE.into(), remote.into()));
            edits.extend(
                layout::refspecs()
                    .into_iter()
                    .map(|refspec| ConfigEdit::Add(format!("remote.{remote}.fetch"), refspec)),
            );
            files::write_state(&self.chosen_remote_path(), &remote, Durability::Cached)?;
            self.note_contact(|contact| contact.address = self.address_of(remote));
            connection.configured = true;
        }
        self.repo.edit_config(&edits)?;
        connection.hooks = self.install_hooks()?;
        Ok(connection)
    }

    /// What was fetched describes the earlier remote, and snapshots were screened against what that one had.
    pub fn leave_other_remote(&self, new: &str) -> Result<()> {
        let earlier: Option<String> = files::read_state(&self.chosen_remote_path());
        // A name that is gone was renamed, and is the same remote.
        if earlier
            .is_none_or(|earlier| earlier == new || !self.repo.remote_names().contains(&earlier))
        {
            return Ok(());
        }
        self.integrate_all()?;
        for (name, id) in self.repo.refs_under(layout::SNAPSHOTS)? {
            if let Some(task) = name
                .split_once('/')
                .and_then(|(task, _)| task.parse::<TaskName>().ok())
            {
                self.keep_aside(&task, [id])?;
                self.notice(format!(
                    "Edits handed off earlier stay on this machine; hand off again to send them to {new}."
                ));
            }
        }
        self.delete_refs_under(layout::SNAPSHOTS)?;
        self.delete_refs_under(layout::FETCHED)?;
        files::write_state(&self.chosen_remote_path(), &new, Durability::Cached)
    }

    fn refspec_removals(&self, except: Option<&str>) -> Vec<ConfigEdit> {
        let remotes = self
            .repo
            .remote_names()
            .into_iter()
            .filter(|name| Some(name.as_str()) != except);
        let removals = |name: String| {
            layout::refspecs().into_iter().map(move |refspec| {
                ConfigEdit::Remove(format!("remote.{name}.fetch"), Some(refspec))
            })
        };
        remotes.flat_map(removals).collect()
    }

    /// Takes out all that [`Self::connect`] put in, and keeps the data. Returns whether there was anything.
    pub fn disconnect(&self) -> Result<bool> {
        let _lock = self.lock()?;
        let mut edits = self.refspec_removals(None);
        edits.push(ConfigEdit::Remove(REMOTE.into(), None));
        edits.extend(
            self.hook_settings()
                .into_iter()
                .filter_map(|edit| match edit {
                    ConfigEdit::Set(key, _) => Some(ConfigEdit::Remove(key, None)),
                    _ => None,
                }),
        );
        Ok(self.repo.edit_config(&edits)? | self.remove_hooks()?)
    }
}
