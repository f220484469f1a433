//! Looking back, going back, and letting go.

pub mod autosave;
pub mod diff;
pub mod gc;
pub mod log;
pub mod purge;
pub mod report;
pub mod restore;
pub mod show;
