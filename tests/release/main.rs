//! What ships beside the program. The ignored tests need man, bash-completion, zsh and fish.

#[path = "../support/mod.rs"]
mod support;

mod completions;
mod generated;
mod installing;
mod layers;
mod manual;
