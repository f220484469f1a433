//! Nothing is lost or leaked under crashes, awkward remotes, unusual repositories and hostile data.
//!
//! These need only git and `sh`. The sweeps over crash points run with `--features crash-points`,
//! and the tests that need strace or the right to mount with `--ignored`.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod crashes;
mod hostile;
mod incomplete_clones;
mod operations;

mod remotes;
mod repositories;
mod signing;
mod trip;
