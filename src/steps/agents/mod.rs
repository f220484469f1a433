//! Working inside coding agents: their settings, what their hooks remember, and what they are told.

pub mod activity;
pub mod auto;
pub mod briefing;
pub mod gauge;
pub mod hook;
mod recap;
pub mod receipts;
pub mod setup;
pub mod threshold;

pub use recap::{Recap, forget, recap};
