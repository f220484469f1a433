//! The portable package.
