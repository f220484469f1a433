//! All that knows a vendor, mostly as data.

pub mod app_server;
pub mod detect;
pub mod event;
pub mod launch;
pub mod reply;
pub mod setup;
pub mod table;
mod transcript;
pub mod usage;
