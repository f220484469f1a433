//! Content that Git LFS keeps outside of git's objects.

use super::Repo;
use bstr::ByteSlice;
use std::path::PathBuf;

/// Pointer files are never larger.
pub const POINTER_BYTES: u64 = 1024;

/// The id of the LFS object that a blob points to.
pub fn pointed_to(blob: &[u8]) -> Option<String> {
    let lines = blob
        .strip_prefix(b"version https://git-lfs.github.com/spec/")
        .filter(|_| blob.len() as u64 <= POINTER_BYTES)?;
    let id = lines.lines().find_map(|line| line.strip_prefix(b"oid sha256:"))?.to_str().ok()?;
    (id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| id.to_owned())
}

impl Repo {
    fn lfs_objects_dir(&self) -> PathBuf {
        self.common_dir.join(self.setting("lfs.storage").unwrap_or_else(|| "lfs".into())).join("objects")
    }

    pub fn uses_lfs(&self) -> bool {
        self.lfs_objects_dir().is_dir()
    }

    /// The file of an LFS object, if this clone has it.
    pub fn lfs_object(&self, id: &str) -> Option<PathBuf> {
        Some(self.lfs_objects_dir().join(id.get(..2)?).join(id.get(2..4)?).join(id)).filter(|path| path.is_file())
    }
}
