//! Reading git's configuration, and editing the repository's own.

use super::Repo;
use crate::error::{Context, Result};
use crate::files;
use std::path::PathBuf;

/// One change to the repository's configuration file.
#[derive(Clone, Debug)]
pub enum ConfigEdit {
    /// Makes this the key's only value.
    Set(String, String),
    /// Adds a value to the key, unless it has it.
    Add(String, String),
    /// Removes this value of the key, or all of them.
    Remove(String, Option<String>),
}

impl Repo {
    // These read the configuration as it was when the repository was opened.

    pub fn setting(&self, key: &str) -> Option<String> {
        self.gix
            .config_snapshot()
            .string(key)
            .map(|value| value.to_string())
    }

    pub fn settings(&self, key: &str) -> Vec<String> {
        self.gix
            .config_snapshot()
            .plumbing()
            .strings(key)
            .into_iter()
            .flatten()
            .map(|value| value.to_string())
            .collect()
    }

    pub fn flag(&self, key: &str) -> bool {
        self.flag_or(key, false)
    }

    pub fn flag_or(&self, key: &str, default: bool) -> bool {
        self.gix.config_snapshot().boolean(key).unwrap_or(default)
    }

    /// A number that is not negative, with git's `k`, `m` and `g` suffixes.
    pub fn number(&self, key: &str) -> Result<Option<u64>> {
        let number = self
            .gix
            .config_snapshot()
            .try_integer(key)
            .context(format_args!("read the setting {key}"))?;
        number
            .map(u64::try_from)
            .transpose()
            .context(format_args!("read the setting {key}"))
    }

    pub fn remote_names(&self) -> Vec<String> {
        self.gix
            .remote_names()
            .into_iter()
            .map(|name| name.to_string())
            .collect()
    }

    pub fn is_partial(&self) -> bool {
        self.promisor_remote().is_some()
    }

    /// The remote that a partial clone gets omitted objects from.
    pub(super) fn promisor_remote(&self) -> Option<String> {
        let is_promisor = |name: &String| self.flag(&format!("remote.{name}.promisor"));
        self.setting("extensions.partialClone")
            .or_else(|| self.remote_names().into_iter().find(is_promisor))
    }

    /// The folder that git takes hook files from.
    pub fn hooks_dir(&self) -> PathBuf {
        let configured = self
            .gix
            .config_snapshot()
            .trusted_path("core.hooksPath")
            .ok()
            .flatten();
        configured.map_or_else(
            || self.common_dir.join("hooks"),
            |folder| self.workdir.join(folder),
        )
    }

    /// Applies all edits in one write that keeps comments and layout. Returns whether anything changed.
    pub fn edit_config(&self, edits: &[ConfigEdit]) -> Result<bool> {
        let _lock = self.lock()?;
        let path = gix::path::realpath(self.common_dir.join("config"))
            .context("find the git configuration")?;
        let before = files::read(&path)?;
        let source = gix::config::file::Metadata::from(gix::config::Source::Local);
        let mut file = gix::config::File::from_bytes_no_includes(
            before.as_deref().unwrap_or_default(),
            source,
            Default::default(),
        )
        .context("read the git configuration")?;
        let mut changed = false;
        for edit in edits {
            changed |= apply(&mut file, edit).context("edit the git configuration")?;
        }
        if changed {
            self.replace_file(path, before.as_deref(), &file.to_bstring(), [])?;
        }
        Ok(changed)
    }
}

fn apply(file: &mut gix::config::File, edit: &ConfigEdit) -> gix::Result<bool> {
    let (ConfigEdit::Set(key, _) | ConfigEdit::Add(key, _) | ConfigEdit::Remove(key, _)) = edit;
    let (section, rest) = key.split_once('.').unwrap_or_default();
    let (subsection, name) = rest
        .rsplit_once('.')
        .map_or((None, rest), |(subsection, name)| {
            (Some(bstr::BStr::new(subsection)), name)
        });
    let values = file.raw_values(key.as_str()).unwrap_or_default();
    match edit {
        ConfigEdit::Set(_, value) | ConfigEdit::Add(_, value)
            if values.iter().any(|known| known == value) =>
        {
            Ok(false)
        }
        ConfigEdit::Set(_, value) => file
            .section_mut_or_create_new(section, subsection)?
            .set(name, value.as_str())
            .map(|_| true),
        ConfigEdit::Add(_, value) => file
            .section_mut_or_create_new(section, subsection)?
            .push(name, Some(bstr::BStr::new(value)))
            .map(|_| true),
        ConfigEdit::Remove(_, only) => {
            let is_doomed = |value: &bstr::BString| only.as_ref().is_none_or(|only| only == value);
            if !values.iter().any(is_doomed) {
                return Ok(false);
            }
            let sections = file.sections_and_ids_by_name(section).into_iter().flatten();
            let ids: Vec<_> = sections
                .filter(|(found, _)| found.header().subsection_name() == subsection)
                .map(|(_, id)| id)
                .collect();
            for id in ids {
                let Some(mut found) = file.section_mut_by_id(id) else {
                    continue;
                };
                // Only a key's last value can be removed, so the later ones that stay are put back.
                let values = found.values(name);
                let later: Vec<_> = values
                    .iter()
                    .skip_while(|value| !is_doomed(value))
                    .collect();
                later.iter().for_each(|_| drop(found.remove(name)));
                for value in later.into_iter().filter(|value| !is_doomed(value)) {
                    found.push(name, Some(bstr::BStr::new(value)))?;
                }
                if found.num_values() == 0 {
                    file.remove_section_by_id(id);
                }
            }
            Ok(true)
        }
    }
}
