//! Installing our git hooks so that the user's own keep working.
//!
//! A hook that was there moves to `hooks.before-continuity/`, and ours runs it first. There it
//! keeps its name, its depth and links to its neighbours, all of which hook scripts rely on. Where
//! a hook manager owns the files they are left alone, and git versions with configured hooks run
//! ours from the configuration.

use crate::error::{Context, Result};
use crate::files::{self, Durability};
use crate::git::Repo;
use crate::git::config::ConfigEdit;
use crate::{crash, platform};
use bstr::ByteSlice;
use std::fs;
use std::path::{Path, PathBuf};

pub const HOOKS: [(&str, &str); 3] = [
    ("pre-push", include_str!("../../hooks/pre-push")),
    ("post-checkout", include_str!("../../hooks/post-checkout")),
    ("post-merge", include_str!("../../hooks/post-merge")),
];
const MARK: &str = "# Installed by git continuity";
/// The first version of git that runs hooks named in its configuration.
const CONFIGURED_HOOKS_SINCE: (u32, u32) = (2, 54);

#[derive(Debug, Default, serde::Serialize)]
pub struct HookSetup {
    /// The hook files that were written.
    pub installed: Vec<&'static str>,
    /// Those of them that run an earlier hook first.
    pub chained: Vec<&'static str>,
}

/// How git comes to run one of our hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HookRoute {
    /// The hook file is ours, or calls us.
    File,
    Configuration,
    /// It does not.
    None,
}

/// The line that makes a hook manager's script call us.
pub fn manual_line(hook: &str) -> String {
    format!("git continuity hook git {hook} \"$@\" </dev/null || true")
}

fn is_ours(path: &Path) -> bool {
    !path.is_symlink() && fs::read(path).is_ok_and(|script| script.contains_str(MARK))
}

/// The folder that git takes hook files from.
fn hooks_dir(repo: &Repo) -> PathBuf {
    match repo.config.path("core.hooksPath") {
        Some(folder) => repo.workdir().join(folder),
        None => own_hooks_dir(repo),
    }
}

fn own_hooks_dir(repo: &Repo) -> PathBuf {
    repo.common_dir().join("hooks")
}

fn earlier_hooks_dir(repo: &Repo) -> PathBuf {
    repo.common_dir().join("hooks.before-continuity")
}

/// Whether git takes hooks from a folder that is tracked, shared with other clones, or generated.
pub fn are_files_managed(repo: &Repo) -> bool {
    let folder = hooks_dir(repo);
    folder.canonicalize().unwrap_or(folder) != own_hooks_dir(repo)
}

/// Whether the hook file that git runs calls us.
pub fn file_calls_us(repo: &Repo, hook: &str) -> bool {
    let folder = hooks_dir(repo);
    let calls = |path: PathBuf| {
        fs::read(path)
            .is_ok_and(|script| script.contains_str(format!("continuity hook git {hook}")))
    };
    // husky runs the file of the same name one folder up.
    calls(folder.join(hook)) || (folder.ends_with(".husky/_") && calls(folder.with_file_name(hook)))
}

pub fn route(repo: &Repo, hook: &str) -> HookRoute {
    if file_calls_us(repo, hook) {
        return HookRoute::File;
    }
    let is_configured = repo
        .config
        .text(&format!("hook.continuity-{hook}.command"))
        .is_some();
    if is_configured && has_configured_hooks(repo) {
        HookRoute::Configuration
    } else {
        HookRoute::None
    }
}

pub fn has_configured_hooks(repo: &Repo) -> bool {
    repo.git_version()
        .is_some_and(|version| version >= CONFIGURED_HOOKS_SINCE)
}

/// Set whatever the version of git, which ignores them if it is older: a manager may take the files
/// over later.
pub(super) fn settings() -> Vec<ConfigEdit> {
    let settings = |(hook, _): (&str, &str)| {
        let command = format!(
            "f() {{ command -v git-continuity >/dev/null && git-continuity hook git-config \
             {hook} \"$@\" </dev/null; true; }}; f"
        );
        [("event", hook.to_owned()), ("command", command)]
            .map(|(key, value)| ConfigEdit::Set(format!("hook.continuity-{hook}.{key}"), value))
    };
    HOOKS.into_iter().flat_map(settings).collect()
}

pub(super) fn install(repo: &Repo) -> Result<HookSetup> {
    let mut setup = HookSetup::default();
    if are_files_managed(repo) {
        return Ok(setup);
    }
    // For git clients that start hooks with a bare PATH.
    let program = std::env::current_exe().ok();
    let folder = program
        .as_deref()
        .and_then(Path::parent)
        .and_then(Path::to_str)
        .and_then(|folder| shlex::try_quote(folder).ok());
    for (hook, template) in HOOKS {
        let path = own_hooks_dir(repo).join(hook);
        if is_ours(&path) {
            continue;
        }
        if path.symlink_metadata().is_ok() {
            move_aside(repo, hook)?;
            setup.chained.push(hook);
        }
        let script = template.replace("@BIN@", folder.as_deref().unwrap_or("/usr/local/bin"));
        files::write(
            &path,
            script.as_bytes(),
            files::EXECUTABLE,
            Durability::Cached,
        )?;
        crash::point("hook installed");
        setup.installed.push(hook);
    }
    Ok(setup)
}

/// The hook stays in place until ours replaces it, so there is no moment without it.
fn move_aside(repo: &Repo, hook: &str) -> Result<()> {
    let own = own_hooks_dir(repo);
    let earlier = earlier_hooks_dir(repo);
    let from = own.join(hook);
    let to = earlier.join(hook);
    let copy = || {
        fs::create_dir_all(&earlier)?;
        // A manager has replaced our hook since the last time. The one from before that is not
        // thrown away.
        if to.symlink_metadata().is_ok() {
            let spare = (1..)
                .map(|number| earlier.join(format!("{hook}.{number}")))
                .find(|spare| spare.symlink_metadata().is_err());
            let is_same = fs::read(&to).ok() == fs::read(&from).ok();
            match spare {
                Some(spare) if !is_same => fs::rename(&to, spare)?,
                _ => fs::remove_file(&to)?,
            }
        }
        match from.read_link() {
            Ok(target) => platform::symlink(&target, &to),
            Err(_) => fs::copy(&from, &to).map(drop),
        }?;
        let is_neighbour =
            |name: &str| !name.ends_with(".sample") && HOOKS.iter().all(|(hook, _)| *hook != name);
        for name in fs::read_dir(&own)?
            .flatten()
            .map(|item| item.file_name())
            .filter(|name| is_neighbour(&name.to_string_lossy()))
        {
            let _ = platform::symlink(&Path::new("../hooks").join(&name), &earlier.join(&name));
        }
        std::io::Result::Ok(())
    };
    copy().context(format_args!("keep the existing {hook} hook"))
}

/// Puts back what was there before. Returns whether any hook was ours.
pub(super) fn remove(repo: &Repo) -> Result<bool> {
    let own = own_hooks_dir(repo);
    let earlier = earlier_hooks_dir(repo);
    let mut removed = false;
    for (hook, _) in HOOKS {
        // lefthook and pre-commit rename the hook that they find.
        for path in ["", ".old", ".legacy"]
            .map(|suffix| own.join(format!("{hook}{suffix}")))
            .iter()
            .filter(|path| is_ours(path))
        {
            let saved = earlier.join(hook);
            if saved.symlink_metadata().is_ok() {
                fs::rename(saved, path)
            } else {
                fs::remove_file(path)
            }
            .context(format_args!("restore the {hook} hook"))?;
            removed = true;
        }
    }
    for item in fs::read_dir(&earlier).into_iter().flatten().flatten() {
        if item
            .path()
            .read_link()
            .is_ok_and(|target| target == Path::new("../hooks").join(item.file_name()))
        {
            files::remove(&item.path())?;
        }
    }
    let _ = fs::remove_dir(earlier);
    Ok(removed)
}
