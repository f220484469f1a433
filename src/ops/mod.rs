//! Operations, one a file: each takes typed input, returns a typed result, and prints nothing.

pub mod agents;
pub mod everyday;
pub mod exchange;
pub mod history;
pub mod teams;
pub mod transfer;
mod workspace;

pub use workspace::{Caller, Workspace};
