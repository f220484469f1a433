//! What `install` puts into hosts' files, and how `uninstall` takes it out again.
//!
//! A [`Site`] says which parts belong in which files. Each [`Part`] is a pair of pure functions on
//! a file's text, one to add it and one to remove it. A [`Plan`] applies them to every file before
//! it writes any, so one file that it cannot read leaves all of them as they were.

mod block;
mod hooks;
mod json;
mod part;
mod plan;
mod server;
mod site;
mod status_line;

pub use hooks::is_our_hook;
pub use part::{Part, PartKind, PartState};
pub use plan::{Change, FileAction, Plan};
pub use site::{INSTRUCTIONS_BYTES, INSTRUCTIONS_FILE, Level, SKILL_NAME, Site, find_program};
