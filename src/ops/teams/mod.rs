//! Many tasks and many people.

pub mod claim;
pub mod everywhere;
pub mod handoff_all;
mod index;
pub mod pickup_all;
mod pull_requests;
mod reader;
pub mod release;
mod settling;
mod survey;
mod task_line;
mod teamwork;

pub use index::forget_index;
pub use release::release_own_claims;
pub use settling::{Standing, settle_claims};
pub use teamwork::{Teamwork, teamwork};

use super::Workspace;
use crate::store::registry;

/// What `claim` and `release` are asked for.
pub struct ItemRequest {
    /// A handle or id. Without one, the command chooses.
    pub item: Option<String>,
    /// Goes ahead although someone else holds the item, or it is blocked.
    pub force: bool,
}

/// Notes that this user works in this repository. It only serves `list --everywhere`, so it fails nothing.
pub fn register(workspace: &Workspace) {
    let _ = registry::register(workspace.repo());
}
