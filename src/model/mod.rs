//! The checkpoint and the rules about it. Pure: no git, clock or vendor in here.

mod acceptance;
pub mod audit;
pub mod canonical;
pub mod changes;
pub mod checkpoint;
pub mod diff;
pub mod entries;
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
pub mod review;
mod rewind;
mod runs;
pub mod screen;
pub mod screened;
pub mod validate;

pub use checkpoint::Checkpoint;
pub use names::{EntryId, TaskName, ToolName};
