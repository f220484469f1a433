//! Git bundles and patches.
