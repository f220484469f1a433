//! The repositories that this user has worked in.
