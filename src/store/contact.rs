//! The last dealings with the remote, for `status`. It is only a record, so it is written outside
//! any transaction, and failing to write it fails nothing.

use crate::files::{self, Durability};
use crate::git::Repo;
use crate::model::canonical;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Contact {
    /// When a command of ours last fetched, in seconds since 1970.
    pub fetched: Option<i64>,
    /// Why the last send failed.
    pub problem: Option<String>,
    /// A digest of the address that the remote-tracking refs describe.
    pub address: Option<String>,
    /// The remote has refused the notes, so only `sync` offers them again.
    #[serde(default)]
    pub refuses_notes: bool,
}

pub fn path(repo: &Repo) -> PathBuf {
    repo.clone_state_dir().join("contact.json")
}

pub fn read(repo: &Repo) -> Contact {
    let mut contact: Contact = files::read_state(&path(repo));
    contact.fetched = contact.fetched.max(repo.last_plain_fetch());
    contact
}

pub fn note(repo: &Repo, change: impl FnOnce(&mut Contact)) {
    let mut contact = files::read_state(&path(repo));
    change(&mut contact);
    let _ = files::write_state(&path(repo), &contact, Durability::Cached);
}

/// A digest of the remote's address, which may hold a password.
pub fn address_of(repo: &Repo, remote: &str) -> Option<String> {
    Some(canonical::short_digest(
        &repo.remote(remote).ok()?.push_url().ok()?,
    ))
}
