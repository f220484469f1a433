//! Who holds a claim: a worktree, under a name that says nothing about its machine.

use crate::error::{Error, Result};
use crate::git::Repo;
use crate::model::canonical;
use crate::store::{StoreError, Transaction, View, lineage};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::PathBuf;

/// Names the holder in the commit of each checkpoint that it writes, which is how others see that
/// it is active.
pub const HOLDER_TRAILER: &str = "Continuity-Holder";

/// Twelve hexadecimal digits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Holder(String);

impl TryFrom<String> for Holder {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let is_valid = text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_valid {
            Ok(Self(text))
        } else {
            Err(StoreError::BadHolder.into())
        }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

fn seed_path(repo: &Repo) -> PathBuf {
    repo.worktree_state_dir().join("holder")
}

/// The path goes in so that a copy of the worktree is another holder.
fn from_seed(repo: &Repo, seed: &[u8]) -> Holder {
    let digest = canonical::sha256(&[seed, repo.workdir().as_os_str().as_encoded_bytes()].concat());
    Holder(canonical::abbreviate(&digest).into())
}

/// This worktree as a holder, once it has claimed anything.
pub fn holder(view: &View<'_>) -> Option<Holder> {
    Some(from_seed(
        view.repo,
        &view.file(&seed_path(view.repo)).ok()??,
    ))
}

pub fn become_holder(transaction: &mut Transaction<'_>) -> Result<Holder> {
    if let Some(holder) = holder(transaction) {
        return Ok(holder);
    }
    let seed = lineage::random_hex()?;
    transaction.set_file(&seed_path(transaction.repo), Some(seed.clone()))?;
    Ok(from_seed(transaction.repo, seed.as_bytes()))
}
