//! Finds secrets and values local to one machine, before anything is stored or sent.
//!
//! Every command pays for this module, so it builds nothing at run time: its tables are made by the
//! compiler and its rules are plain code. A rule that does not match reads a bounded number of
//! bytes, which keeps a scan linear.

mod assignments;
mod bytes;
mod commands;
mod display;
mod environment;
mod formats;
mod hosts;
mod identifiers;
mod key_blocks;
mod letters;
mod names;
mod paths;
mod references;
mod rewrite;
mod secrets;
mod text;
mod urls;
mod utf16;
mod values;

pub use display::neutralise;
pub use secrets::{Secret, find_secrets, new_secret};
pub use text::{Screen, Screened};
