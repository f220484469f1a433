//! `git continuity restore`: its arguments and its text.

use crate::commands::restore::Autosave;
use crate::commands::restore::Restored;
use crate::commands::restore::restore;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::model::canonical::abbreviate;
use crate::model::evidence::name_some;
use crate::views::words::{age, count};

#[derive(clap::Args)]
pub struct Args {
    /// The start of a checkpoint's or autosave's id, ~N for the checkpoint N back, or "autosave"
    /// for the latest. Without it, the autosaves are listed
    checkpoint: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        context.report(&restore(context.workspace()?, self.checkpoint.as_deref())?)
    }
}

impl Report for Restored {
    fn text(&self) -> String {
        match self {
            Self::Choices { autosaves } if autosaves.is_empty() => {
                "No autosaves here. `git continuity log` lists the checkpoints.".into()
            }
            Self::Choices { autosaves } => {
                let line = |save: &Autosave| {
                    format!(
                        "{}  {:12}  {}\n",
                        abbreviate(&save.id),
                        age(save.time),
                        name_some(&save.files)
                    )
                };
                format!(
                    "Autosaves, for `git continuity restore ID`:\n{}",
                    autosaves.iter().map(line).collect::<String>()
                )
            }
            Self::Checkpoint {
                task,
                from,
                changed: false,
                ..
            } => {
                format!("{task} is already as it was at {}.", abbreviate(from))
            }
            Self::Checkpoint {
                task,
                from,
                checkpoint_id,
                ..
            } => {
                format!(
                    "Restored {task} to {}, as checkpoint {}. No file changed.",
                    abbreviate(from),
                    abbreviate(checkpoint_id)
                )
            }
            Self::Files {
                autosave,
                files,
                previous,
            } => {
                let way_back = previous.as_ref().map(|id| {
                    format!(
                        "\nWhat was here before: git continuity restore {}",
                        abbreviate(id)
                    )
                });
                format!(
                    "Restored {} from autosave {}.{}",
                    count(*files, "file"),
                    abbreviate(autosave),
                    way_back.unwrap_or_default()
                )
            }
        }
    }
}
