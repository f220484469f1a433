//! What agent hooks keep in the git directory.
