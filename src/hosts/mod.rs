//! All that knows a vendor, mostly as data.

pub mod detect;
pub mod launch;
