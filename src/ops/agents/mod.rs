//! Working inside coding agents.

mod activity;
pub mod assess;
pub mod auto;
mod briefing;
pub mod doctor;
mod gauge;
pub mod hook;
pub mod install;
mod recap;
mod receipts;
pub mod threshold;

pub use recap::{Recap, forget, recap};
