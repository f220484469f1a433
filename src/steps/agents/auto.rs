//! The settings for what happens by itself near a usage limit.

use super::threshold;
use crate::error::Result;
use crate::git::config::ConfigEdit;
use crate::model::canonical;
use crate::plan::hook::AutoMode;
use crate::steps::{Refusal, Workspace};
use serde::Serialize;

pub const MODE: &str = "continuity.auto";

pub const AT: &str = "continuity.autoAt";

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Settings {
    pub mode: AutoMode,
    /// A percentage.
    pub at: u8,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            mode: AutoMode::default(),
            at: threshold::DEFAULT_PERCENT,
        }
    }
}

pub fn settings(workspace: &Workspace) -> Result<Settings> {
    let mut settings = Settings::default();
    if let Some(mode) = workspace.repo().config.text(MODE) {
        settings.mode = serde_json::from_value(mode.into()).map_err(|_| Refusal::BadAutoMode)?;
    }
    if let Some(at) = workspace.repo().config.text(AT) {
        settings.at = at
            .parse()
            .ok()
            .filter(|at| (1..=100).contains(at))
            .ok_or(Refusal::BadAutoPercent)?;
    }
    Ok(settings)
}

/// What `install` does: a choice that was made stays.
pub(super) fn suggest_unless_chosen(workspace: &Workspace) -> Result<()> {
    if workspace.repo().config.text(MODE).is_none() {
        workspace
            .repo()
            .config
            .edit(&[set_mode(AutoMode::Suggest)])?;
    }
    Ok(())
}

pub(super) fn forget(workspace: &Workspace) -> Result<()> {
    workspace
        .repo()
        .config
        .edit(&[MODE, AT].map(|key| ConfigEdit::Remove(key.into(), None)))
        .map(drop)
}

pub fn set_mode(mode: AutoMode) -> ConfigEdit {
    ConfigEdit::Set(MODE.into(), canonical::variant_name(&mode))
}
