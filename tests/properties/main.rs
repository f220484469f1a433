//! What holds for any input, however it was made and however large it is.

#[path = "../support/mod.rs"]
mod support;

mod large_input;
mod merging;
