//! A checkpoint as people and agents read it.

pub mod brief;
mod fit;
pub mod markdown;
pub mod overview;
pub mod prompt;
pub mod report;
pub mod schemas;
pub mod text;
pub mod word_diff;
pub mod words;
