//! The parts that commands are made of, where a part knows too much for a lower layer: who is
//! asking, which host they use, or how something is shown.
//!
//! A step reads through the view that it is given, and writes into the transaction that it is
//! given. The command decides when to commit, and when to send.

pub mod agents;
pub mod autosave;
pub mod capturing;
pub mod checking;
pub mod choosing;
pub mod claiming;
pub mod connecting;
pub mod doctor;
mod error;
pub mod handing_off;
pub mod importing;
pub mod launch;
pub mod lineage;
pub mod listing;
pub mod report;
pub mod restoring;
pub mod reviewing;
pub mod standing;
pub mod survey;
pub mod teamwork;
pub mod waiting;
mod workspace;

pub use error::{Offer, Refusal};
pub use workspace::{Caller, Workspace, require_open};
