//! Real servers, started here on loopback, and real Git LFS and hook managers.
//!
//! ```sh
//! tools=$(.ci/install-tools) && eval "$tools" && cargo test --test servers -- --ignored
//! ```

#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;
#[path = "../hardening/trip.rs"]
mod trip;

mod daemon;
mod gitea;
mod hook_managers;
mod http;
mod lfs;
mod prompts;
mod ssh;
mod sshd;
mod tools;
