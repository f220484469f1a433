//! Requests that a front end cannot pass on, and the words for them.

use super::refused;
use crate::error::{Cause, Explanation};
use std::path::PathBuf;

#[derive(Debug)]
pub enum Usage {
    RationalesUnclear,
    DetailsUnclear,
    IdOfSeveral,
    /// Says what would be deleted.
    PurgeUnconfirmed(String),
    PurgeMistyped,
    NotInBin(PathBuf),
    NoSuchSchema,
    HookWithoutEvent,
}

impl Cause for Usage {
    fn explain(&self) -> Explanation {
        match self {
            Self::RationalesUnclear => {
                refused("it is unclear which decision each --rationale is for")
                    .hint("give one for every --decision")
            }
            Self::DetailsUnclear => {
                refused("it is unclear which of the new entries those details are for")
                    .hint("capture them one at a time")
            }
            Self::IdOfSeveral => refused("--id names exactly one new entry"),
            Self::PurgeUnconfirmed(warning) => {
                refused(format!("this would delete {warning}")).hint("confirm with --yes")
            }
            Self::PurgeMistyped => refused("that is not its name, so nothing was purged"),
            Self::NotInBin(program) => refused(format!(
                "{} is not in a folder called bin",
                program.display()
            ))
            .hint("move it into one that is on PATH, or give --prefix, such as ~/.local"),
            Self::NoSuchSchema => refused("there is no such schema"),
            Self::HookWithoutEvent => {
                refused("usage: git continuity hook HOST [EVENT] < EVENT.json")
            }
        }
    }
}
