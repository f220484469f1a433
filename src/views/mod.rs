//! Shows a checkpoint to people and agents.
//!
//! [`brief::Brief`] is the checkpoint with its evidence judged, and most views start from it:
//! [`text`] for a terminal, [`prompt`] for a new agent, [`markdown`] for a reader who has only git,
//! and [`report`] for a browser. [`overview`] shows many tasks at once.
//!
//! Stored text may come from anyone who can push. Every view therefore neutralises its control
//! characters, and keeps it from passing for a heading or for markup.

pub mod brief;
mod error;
mod fit;
pub mod markdown;
pub mod overview;
pub mod prompt;
pub mod report;
pub mod schemas;
pub mod text;
pub mod word_diff;
pub mod words;

pub use error::ViewError;
