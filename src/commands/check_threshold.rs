//! `check-threshold`: whether it is time to hand off. `assess` asks the same, so the work is in
//! `steps/agents/threshold.rs`.

pub use crate::steps::agents::threshold::{Threshold, check};
