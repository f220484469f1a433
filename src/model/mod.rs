//! The checkpoint and the rules about it.
//!
//! Everything here is pure: it reads no repository, clock or environment and knows no vendor. What
//! it needs to know about the working tree comes in as an [`evidence::Observed`]. Start with
//! [`checkpoint`] for the data, [`changes`] for how it is edited, [`merge`] for how two clones
//! agree, and [`lifecycle`] for the gates.

mod acceptance;
pub mod audit;
pub mod canonical;
pub mod changes;
pub mod checkpoint;
pub mod diff;
pub mod entries;
pub mod error;
pub mod event;
pub mod evidence;
mod handoffs;
pub mod input;
mod items;
pub mod lifecycle;
pub mod limits;
pub mod lists;
pub mod merge;
pub mod names;
pub mod paths;
pub mod review;
mod rewind;
mod runs;
pub mod screen;
pub mod screened;
#[cfg(test)]
pub(crate) mod testing;
pub mod tree;
pub mod validate;
pub mod work;

pub use checkpoint::Checkpoint;
pub use names::{EntryId, TaskName, ToolName};
