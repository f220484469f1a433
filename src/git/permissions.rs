//! Giving what we create in the git directory the permissions that `core.sharedRepository` asks for.

use super::Repo;
use std::path::Path;
use std::{fs, io};

impl Repo {
    /// Creates a folder and those above it.
    pub(super) fn create_folder(&self, folder: &Path) -> io::Result<()> {
        let missing: Vec<&Path> = folder
            .ancestors()
            .take_while(|folder| !folder.is_dir())
            .collect();
        missing
            .into_iter()
            .rev()
            .try_for_each(|folder| fs::create_dir_all(folder).and_then(|()| self.share(folder)))
    }

    pub(super) fn share(&self, path: &Path) -> io::Result<()> {
        let Some(setting) = self.setting("core.sharedRepository") else {
            return Ok(());
        };
        let policy = gix::config::tree::Core::SHARED_REPOSITORY
            .try_into_shared_repository(Some(setting.as_str()));
        gix_fs::set_shared_repository_permissions(path, policy.map_err(io::Error::other)?)
    }
}
