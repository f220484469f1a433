//! Finding and opening a repository as git would.

use super::{Repo, process};
use crate::error::{Context, Error, Result};
use std::path::Path;

impl Repo {
    /// The repository that git would use in `folder`, its environment variables included.
    pub fn discover(folder: &Path) -> Result<Self> {
        let discover = |adjust: fn(gix::open::Options) -> gix::open::Options| {
            gix::ThreadSafeRepository::discover_with_environment_overrides_opts(
                folder,
                gix::discover::upwards::Options {
                    match_ceiling_dir_or_error: false,
                    ..Default::default()
                },
                |options, _| adjust(as_git_would(options)),
            )
        };
        // gix takes `safe.directory` from files alone. Where it may come from `git -c` or the environment, git decides.
        let vouched_for = || {
            let accepted = process::git_dir_accepted_in(folder)?;
            let found =
                discover(|options| options.with_enforced_trust(gix::sec::Trust::Full)).ok()?;
            (gix::path::realpath(found.git_dir()).ok()? == accepted).then_some(found)
        };
        let has_overrides =
            || ["GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"].map(std::env::var_os) != [None, None];
        let found = discover(|options| options)
            .or_else(|error| has_overrides().then(vouched_for).flatten().ok_or(error));
        let found = found.context("open a git repository here").map_err(|error| {
            Error::refused(error.explain().message)
                .hint("run this inside a git repository that you own or that safe.directory names, or start one with `git init`")
        })?;
        Self::new(found.into())
    }

    /// The repository whose worktree is exactly `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        let options = as_git_would(gix::open::Options::default());
        Self::new(
            gix::open_opts(folder, options)
                .context(format_args!("open the repository {}", folder.display()))?,
        )
    }
}

/// Refuses another user's repository, and honours `git -c KEY=VALUE continuity`, which gix does not look for.
fn as_git_would(options: gix::open::Options) -> gix::open::Options {
    // git quotes each as `'KEY'='VALUE'`, and as `'KEY'=` if it has no value, which means true.
    let quoted = (std::env::var("GIT_CONFIG_PARAMETERS").unwrap_or_default() + " ")
        .replace("'= ", "'=true ");
    // gix sets the number of packs that it can know when it opens a repository, and we may go on to add some.
    let room = gix::odb::store::init::Slots::AsNeededByDiskState {
        multiplier: 2.0,
        minimum: 64,
    };
    options
        .object_store_slots(room)
        .bail_if_untrusted(true)
        .cli_overrides(shlex::split(&quoted).unwrap_or_default())
}
