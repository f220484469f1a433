//! Agent integration through the real binary, with hosts' events written out by hand.

#[path = "../support/mod.rs"]
mod support;

mod doctor;
mod expect;
mod hooks;
mod install;
mod limits;
mod mcp;
mod session;
mod status_line;
