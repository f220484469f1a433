//! Finding what `.ci/install-tools` installed.

use crate::support::{BINARY, Repo};
use std::path::{Path, PathBuf};

fn folder(variable: &str) -> PathBuf {
    std::env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} is not set: eval what .ci/install-tools prints"))
        .into()
}

pub fn tools() -> PathBuf {
    folder("CONTINUITY_TEST_TOOLS")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Git {
    Debian,
    /// It runs hooks from its configuration.
    Newest,
}

impl Git {
    pub const BOTH: [Self; 2] = [Self::Debian, Self::Newest];

    /// The same folder, with this git and the installed tools on PATH.
    pub fn in_repo(self, repo: &Repo) -> Repo {
        let git = if self == Self::Newest {
            folder("CONTINUITY_TEST_NEWEST_GIT")
        } else {
            "/usr/bin".into()
        };
        let folders = [
            Path::new(BINARY).parent().unwrap(),
            &tools(),
            &git,
            Path::new("/usr/bin"),
            Path::new("/bin"),
        ];
        repo.with_env("PATH", std::env::join_paths(folders).unwrap())
    }
}
