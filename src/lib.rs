mod crash;
pub mod error;
pub mod files;
pub mod git;
pub mod model;
pub mod platform;
pub mod store;
