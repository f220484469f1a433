//! `review`: comparing what arrived with what was handed off. `close --run` does the same, so the
//! work is in `steps/reviewing.rs`.

pub use crate::steps::reviewing::{Review, Reviewed, review};
