//! `git continuity claim`: its arguments and its text.

use crate::commands::claim::Claimed;
use crate::commands::claim::claim;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::steps::claiming::Standing;
use crate::views::text::Table;

#[derive(clap::Args)]
#[command(
    after_help = "A claim lapses after 2 hours without a checkpoint from its holder \
        (continuity.claimTimeout, in seconds).

Examples:
  git continuity claim i2
  git continuity claim        # the next free item"
)]
#[command(mut_arg("item", |item| item.help(
    "The item's handle or id [default: your own, or the next free one]"
)))]
#[command(mut_arg("force", |force| force.help(
    "Take it although someone else holds it, or it is blocked"
)))]
pub struct Args {
    #[command(flatten)]
    request: super::ItemArgs,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        context.report(&claim(context.workspace()?, &self.request.into())?)
    }
}

impl Report for Claimed {
    fn text(&self) -> String {
        let verb = if self.changed {
            "Claimed"
        } else {
            "You already hold"
        };
        let mut lines = vec![format!(
            "{verb} {} of {} as {}.",
            self.item.handle, self.task, self.claim
        )];
        lines.extend(
            self.replaced
                .iter()
                .map(|earlier| match self.claim.taken_from {
                    Some(_) => format!("Took it over from {earlier}."),
                    None => format!("The claim of {earlier} had lapsed."),
                }),
        );
        lines.extend(match &self.standing {
            Standing::Unsent { problem } if !self.provisional => {
                Some(format!("That is as last seen: {problem}"))
            }
            standing => super::caveat(standing),
        });
        let mut table = Table::default();
        self.item.add_to(&mut table);
        format!("{}\n\n{}", lines.join("\n"), table.finish())
    }

    fn exit(&self) -> Exit {
        super::exit(&self.standing)
    }
}
