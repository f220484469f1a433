//! The index of many tasks.
