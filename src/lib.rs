//! Keeps a small, provider-neutral, verifiable record of unfinished work in git, so that it can be picked up anywhere.
//!
//! Imports point one way, down this list: [`front`], [`ops`], [`hosts`], [`formats`] and [`views`], [`store`], [`git`], [`model`].
//! The remaining modules are plumbing that any layer may use.

pub mod formats;
pub mod front;
pub mod git;
pub mod hosts;
pub mod model;
pub mod ops;
pub mod store;
pub mod views;

pub mod child;
mod crash;
pub mod error;
pub mod files;
pub mod platform;
