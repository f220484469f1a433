//! Named points at which tests kill the process. Without the `crash-points` feature they compile to
//! nothing.

/// Dies as if by `kill -9` when this is the point that `CONTINUITY_CRASH_AT` counts to.
#[cfg(feature = "crash-points")]
pub fn point(name: &str) {
    use std::sync::atomic::{AtomicUsize, Ordering};
    static PASSED: AtomicUsize = AtomicUsize::new(0);
    let number = PASSED.fetch_add(1, Ordering::Relaxed) + 1;
    if std::env::var("CONTINUITY_CRASH_AT").is_ok_and(|at| at == number.to_string()) {
        eprintln!("crashing at: {name}");
        // Unlike a panic, this runs no destructor, so nothing is tidied up.
        std::process::exit(137);
    }
}

#[cfg(not(feature = "crash-points"))]
pub fn point(_name: &str) {}
