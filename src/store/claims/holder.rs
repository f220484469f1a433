//! Who holds a claim: a worktree, under a name that says nothing about its machine.

use crate::error::{Error, Result};
use crate::files::{self, Durability};
use crate::model::canonical;
use crate::store::{Store, lineage};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::PathBuf;

/// Names the holder in the commit of each checkpoint that it writes, which is how others see that it is active.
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
            Err(Error::damaged("a holder is 12 hexadecimal digits"))
        }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Store {
    fn holder_seed_path(&self) -> PathBuf {
        self.repo.worktree_state_dir().join("holder")
    }

    /// This worktree as a holder, once it has claimed anything. The path goes in so that a copy is another holder.
    pub fn holder(&self) -> Option<Holder> {
        let seed = files::read(&self.holder_seed_path()).ok()??;
        let digest = canonical::sha256(
            &[&seed, self.repo.workdir().as_os_str().as_encoded_bytes()].concat(),
        );
        Some(Holder(canonical::abbreviate(&digest).into()))
    }

    pub fn become_holder(&self) -> Result<Holder> {
        let _lock = self.lock()?;
        if self.holder().is_none() {
            files::write(
                &self.holder_seed_path(),
                lineage::random_hex()?.as_bytes(),
                files::PLAIN,
                Durability::Flushed,
            )?;
        }
        self.holder().ok_or_else(|| {
            Error::failed(format!(
                "could not read {}",
                self.holder_seed_path().display()
            ))
        })
    }
}
