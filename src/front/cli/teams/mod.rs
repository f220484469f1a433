//! The commands for teams, and the text of `handoff --all`, `pickup --all` and `list --everywhere`.

mod claim;
pub mod date;
mod overview;
mod release;

use super::Context;
use crate::error::Result;
use crate::front::ui::Exit;
use crate::steps::claiming::ItemRequest;
use crate::steps::claiming::Standing;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Take an item, so that nobody else starts on it
    Claim(claim::Args),
    /// Give a claimed item back
    Release(release::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Claim(args) => args.run(context),
            Self::Release(args) => args.run(context),
        }
    }
}

// Each command words the help in its own way.
#[derive(clap::Args)]
struct ItemArgs {
    item: Option<String>,
    #[arg(long, requires = "item")]
    force: bool,
}

impl From<ItemArgs> for ItemRequest {
    fn from(ItemArgs { item, force }: ItemArgs) -> Self {
        Self { item, force }
    }
}

/// Why a claim or release holds only in this clone, and what changes that.
fn caveat(standing: &Standing) -> Option<String> {
    let reason = match standing {
        Standing::Settled { .. } => return None,
        Standing::Private => "the task is private, so it holds in this clone only.".into(),
        Standing::NoRemote => "this clone has no remote, so it holds here only.".into(),
        Standing::Unsent { problem } => {
            format!("{problem}\nOthers cannot see it until `git continuity sync` settles it.")
        }
    };
    Some(format!("This is provisional: {reason}"))
}

fn exit(standing: &Standing) -> Exit {
    if matches!(standing, Standing::Unsent { .. }) {
        Exit::Undelivered
    } else {
        Exit::Done
    }
}
