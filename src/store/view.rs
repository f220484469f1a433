//! What a command has read of the store.
//!
//! Each ref and file is read when it is first asked for, and never again. So a command's facts do
//! not change under it, and one task costs the same among a thousand as alone.

use super::outbox::{self, Outbox};
use super::{Store, layout};
use crate::error::Result;
use crate::files;
use crate::git::{ObjectId, Repo};
use crate::notice::Notice;
use serde::de::DeserializeOwned;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct View<'s> {
    pub store: &'s Store,
    pub repo: &'s Repo,
    pub(super) known: RefCell<Known>,
}

/// A transaction puts what it is to write here too, so that it reads its own writes.
#[derive(Clone, Default)]
pub(super) struct Known {
    pub refs: BTreeMap<String, Option<ObjectId>>,
    /// Prefixes under which `refs` is complete.
    listed: BTreeSet<String>,
    pub files: BTreeMap<PathBuf, Option<Arc<[u8]>>>,
    pub outbox: Option<Arc<Outbox>>,
}

impl Known {
    fn has_listed(&self, name: &str) -> bool {
        self.listed.iter().any(|prefix| name.starts_with(prefix))
    }
}

impl<'s> View<'s> {
    pub(super) fn new(store: &'s Store) -> Self {
        store.repo.refs.forget();
        Self::knowing(store, store.rehearsed.borrow().clone().unwrap_or_default())
    }

    pub(super) fn knowing(store: &'s Store, known: Known) -> Self {
        Self {
            store,
            repo: &store.repo,
            known: RefCell::new(known),
        }
    }

    pub fn notice(&self, notice: Notice) {
        self.store.notice(notice);
    }

    /// A private task's refs are in the private repository, under the same names.
    pub fn read_ref(&self, name: &str) -> Result<Option<ObjectId>> {
        let mut known = self.known.borrow_mut();
        if let Some(value) = known.refs.get(name) {
            return Ok(*value);
        }
        if known.has_listed(name) {
            return Ok(None);
        }
        let private = if name.starts_with(layout::OURS) {
            self.store.private_refs.read(name)?
        } else {
            None
        };
        let value = if private.is_some() {
            private
        } else {
            self.repo.refs.read(name)?
        };
        known.refs.insert(name.into(), value);
        Ok(value)
    }

    /// The refs whose names start with `prefix`, which ends in `/`, by the rest of their names.
    pub fn refs_under(&self, prefix: &str) -> Result<BTreeMap<String, ObjectId>> {
        let mut known = self.known.borrow_mut();
        if !known.has_listed(prefix) {
            let mut found = self.repo.refs.under(prefix)?;
            if prefix.starts_with(layout::OURS) {
                found.extend(self.store.private_refs.under(prefix)?);
            }
            for (rest, id) in found {
                known
                    .refs
                    .entry(format!("{prefix}{rest}"))
                    .or_insert(Some(id));
            }
            known.listed.insert(prefix.into());
        }
        let under = known
            .refs
            .range(prefix.to_owned()..)
            .map_while(|(name, id)| Some((name.strip_prefix(prefix)?, id)));
        Ok(under
            .filter_map(|(rest, id)| Some((rest.to_owned(), (*id)?)))
            .collect())
    }

    /// A file of our own in the git directory.
    pub fn file(&self, path: &Path) -> Result<Option<Arc<[u8]>>> {
        let mut known = self.known.borrow_mut();
        if let Some(content) = known.files.get(path) {
            return Ok(content.clone());
        }
        let content = files::read(path)?.map(Arc::from);
        known.files.insert(path.into(), content.clone());
        Ok(content)
    }

    /// State that can be rebuilt: a missing or unreadable file reads as the default.
    pub fn state<T: DeserializeOwned + Default>(&self, path: &Path) -> T {
        let content = self.file(path).ok().flatten();
        content
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    pub(super) fn outbox(&self) -> Arc<Outbox> {
        let read = || {
            outbox::read(self.repo).unwrap_or_else(|error| {
                self.notice(Notice::OutboxUnreadable(error));
                Outbox::default()
            })
        };
        self.known
            .borrow_mut()
            .outbox
            .get_or_insert_with(|| Arc::new(read()))
            .clone()
    }
}
