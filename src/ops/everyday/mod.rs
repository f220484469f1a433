//! The operations of every day.

pub mod capture;
pub mod check;
pub mod close;
pub mod handoff;
pub mod init;
pub mod list;
pub mod pickup;
pub mod pre_push;
pub mod status;
pub mod switch;
pub mod sync;
pub mod waiting;
