//! The operations of every day.

pub mod capture;
pub mod check;
pub mod close;
pub mod git_hook;
pub mod handoff;
pub mod init;
pub mod list;
pub mod pickup;
pub mod status;
pub mod switch;
pub mod sync;
