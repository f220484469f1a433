//! Keeps a small, provider-neutral, verifiable record of unfinished work in git, so that it can be
//! picked up anywhere.
//!
//! Imports point one way, down this list: [`front`], [`commands`], [`steps`], then [`hosts`],
//! [`formats`] and [`views`], then [`transport`], [`store`], [`git`], [`plan`] and [`model`]. The
//! remaining modules are plumbing. `docs/architecture.md` follows one handoff through them.

pub mod commands;
pub mod formats;
pub mod front;
pub mod git;
pub mod hosts;
pub mod model;
pub mod plan;
pub mod steps;
pub mod store;
pub mod transport;
pub mod views;

pub mod child;
mod crash;
pub mod error;
pub mod files;
pub mod notice;
pub mod platform;
