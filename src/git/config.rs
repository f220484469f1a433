//! Git's configuration, as `git config` reads and writes it.
//!
//! Only git knows all the files that it reads: each build has its own place for the system's.

use super::GitError;
use super::process::{Runner, split_records};
use crate::error::Result;
use bstr::ByteSlice;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

/// One change to the repository's configuration file.
#[derive(Clone, Debug)]
pub enum ConfigEdit {
    /// Makes this the key's only value.
    Set(String, String),
    /// Adds a value to the key, unless it has it.
    Add(String, String),
    /// Removes this value of the key, or all of them.
    Remove(String, Option<String>),
}

/// Keys and values in the order in which git reads them. A key without a value means true.
type Entries = Arc<Vec<(String, Option<String>)>>;

/// It is read when first needed, and again after an edit. Clones share what was read.
#[derive(Clone)]
pub struct Config {
    runner: Runner,
    entries: Arc<Mutex<Option<Entries>>>,
}

impl Config {
    pub(super) fn new(runner: Runner) -> Self {
        Self {
            runner,
            entries: Arc::default(),
        }
    }

    fn entries(&self) -> Entries {
        let mut known = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(entries) = &*known {
            return entries.clone();
        }
        // `GIT_CONFIG` names a file for `git config` alone, which no other command reads.
        let list = self
            .runner
            .git(["config", "--list", "-z"])
            .without_env(&["GIT_CONFIG"]);
        // If git cannot read its configuration, every other call of it fails and says why.
        let listing = list.run().unwrap_or_default();
        let parse = |record: &[u8]| match record.to_str_lossy().split_once('\n') {
            Some((key, value)) => (key.to_owned(), Some(value.to_owned())),
            None => (record.as_bstr().to_string(), None),
        };
        known
            .insert(Arc::new(split_records(&listing).map(parse).collect()))
            .clone()
    }

    fn values(&self, key: &str) -> Vec<Option<String>> {
        let key = normalised(key);
        let entries = self.entries();
        let matching = entries.iter().filter(|(known, _)| *known == key);
        matching.map(|(_, value)| value.clone()).collect()
    }

    /// The last value of a key.
    pub fn text(&self, key: &str) -> Option<String> {
        self.values(key).pop().flatten()
    }

    /// Every value of a key.
    pub fn all(&self, key: &str) -> Vec<String> {
        self.values(key).into_iter().flatten().collect()
    }

    pub fn flag(&self, key: &str) -> bool {
        self.flag_or(key, false)
    }

    pub fn flag_or(&self, key: &str, default: bool) -> bool {
        match self.values(key).pop() {
            None => default,
            Some(None) => true,
            Some(Some(text)) => gix::config::Boolean::try_from(text.as_bytes().as_bstr())
                .map_or(default, bool::from),
        }
    }

    /// A number that is not negative, with git's `k`, `m` and `g` suffixes.
    pub fn number(&self, key: &str) -> Result<Option<u64>> {
        let Some(text) = self.text(key) else {
            return Ok(None);
        };
        let parsed = gix::config::Integer::try_from(text.as_bytes().as_bstr()).ok();
        match parsed.and_then(|number| number.to_decimal()?.try_into().ok()) {
            Some(number) => Ok(Some(number)),
            None => Err(GitError::BadNumber { key: key.into() }.into()),
        }
    }

    /// A path, with `~` and `%(prefix)` expanded.
    pub fn path(&self, key: &str) -> Option<PathBuf> {
        self.text(key)?;
        let get = self
            .runner
            .git(["config", "--type=path", "-z", "--get", key])
            .without_env(&["GIT_CONFIG"]);
        let value = get.run().ok()?;
        Some(split_records(&value).next()?.to_path().ok()?.to_owned())
    }

    /// The names in the headings `[SECTION "name"]`.
    pub fn subsections(&self, section: &str) -> BTreeSet<String> {
        let name_in = |key: &str| {
            Some(
                key.strip_prefix(section)?
                    .strip_prefix('.')?
                    .rsplit_once('.')?
                    .0
                    .to_owned(),
            )
        };
        self.entries()
            .iter()
            .filter_map(|(key, _)| name_in(key))
            .collect()
    }

    /// The keys and values under one heading, such as `remote.origin`.
    pub(super) fn section(&self, heading: &str) -> Vec<(String, String)> {
        let entry = |(key, value): &(String, Option<String>)| {
            let (found, name) = key.rsplit_once('.')?;
            (found == heading).then(|| {
                (
                    name.to_owned(),
                    value.clone().unwrap_or_else(|| "true".into()),
                )
            })
        };
        self.entries().iter().filter_map(entry).collect()
    }

    pub fn remote_names(&self) -> BTreeSet<String> {
        self.subsections("remote")
    }

    pub fn is_partial(&self) -> bool {
        self.promisor_remote().is_some()
    }

    /// The remote that a partial clone gets omitted objects from.
    pub(super) fn promisor_remote(&self) -> Option<String> {
        let is_promisor = |name: &String| self.flag(&format!("remote.{name}.promisor"));
        self.text("extensions.partialClone")
            .or_else(|| self.remote_names().into_iter().find(is_promisor))
    }

    /// Applies the edits in order to the repository's own file. Returns whether anything changed.
    pub fn edit(&self, edits: &[ConfigEdit]) -> Result<bool> {
        // git exits with this when there is no such value in the file to remove.
        const NOT_THERE: i32 = 5;
        let mut has_changed = false;
        for edit in edits.iter().filter(|edit| !self.reflects(edit)) {
            let config = self
                .runner
                .git(["config", "--local"])
                .without_env(&["GIT_CONFIG"])
                .shielded();
            let output = match edit {
                ConfigEdit::Set(key, value) => config.args(["--replace-all", "--", key, value]),
                ConfigEdit::Add(key, value) => config.args(["--add", "--", key, value]),
                ConfigEdit::Remove(key, None) => config.args(["--unset-all", "--", key]),
                ConfigEdit::Remove(key, Some(value)) => {
                    config.args(["--fixed-value", "--unset-all", "--", key, value])
                }
            }
            .finish()?;
            if !output.status.success() && output.status.code() != Some(NOT_THERE) {
                self.forget();
                return Err(super::process::failure("config", &output).into());
            }
            has_changed |= output.status.success();
            crate::crash::point("setting written");
        }
        if has_changed {
            self.forget();
        }
        Ok(has_changed)
    }

    /// Whether the edit would change nothing.
    pub fn reflects(&self, edit: &ConfigEdit) -> bool {
        match edit {
            ConfigEdit::Set(key, value) => self.text(key).as_ref() == Some(value),
            ConfigEdit::Add(key, value) => self.all(key).contains(value),
            ConfigEdit::Remove(key, Some(value)) => !self.all(key).contains(value),
            ConfigEdit::Remove(key, None) => self.values(key).is_empty(),
        }
    }

    /// To be called when another process may have edited it.
    pub fn forget(&self) {
        *self.entries.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

/// A key as git lists it: in lower case, except for the subsection.
fn normalised(key: &str) -> String {
    let (section, rest) = key.split_once('.').unwrap_or((key, ""));
    match rest.rsplit_once('.') {
        Some((subsection, name)) => format!(
            "{}.{subsection}.{}",
            section.to_lowercase(),
            name.to_lowercase()
        ),
        None => key.to_lowercase(),
    }
}
