//! How much of a usage window is left.
