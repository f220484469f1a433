//! Everything that differs between operating systems.

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use unix::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;

/// What changes about a file whenever it is written, short of reading it. Times are seconds and
/// nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Stamp {
    pub modified: (i64, i64),
    /// The time of the last change of any kind, which cannot be set back.
    pub changed: (i64, i64),
    pub inode: u64,
    pub size: u64,
}

impl Stamp {
    /// The stamp of what is at `path`, not following a symlink.
    pub fn at(path: &std::path::Path) -> Option<Self> {
        path.symlink_metadata()
            .ok()
            .map(|metadata| stamp(&metadata))
    }
}
