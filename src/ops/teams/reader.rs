//! The caller, as the owner of claims.

use crate::model::entries::Item;
use crate::model::{Checkpoint, ToolName};
use crate::ops::Workspace;
use crate::store::claims::{Claim, Claims, Holder};

pub struct Reader {
    holder: Option<Holder>,
    tool: ToolName,
}

impl Reader {
    pub fn of(workspace: &Workspace) -> Self {
        Self {
            holder: workspace.store.holder(),
            tool: workspace.tool.clone(),
        }
    }

    pub fn has_ever_claimed(&self) -> bool {
        self.holder.is_some()
    }

    pub fn owns(&self, claim: &Claim) -> bool {
        self.holder
            .as_ref()
            .is_some_and(|holder| claim.is_of(holder, &self.tool))
    }

    pub fn was_forced_out_by(&self, claim: &Claim) -> bool {
        self.holder.is_some() && claim.taken_from == self.holder
    }

    /// Its own item, even if that claim has lapsed; or else the next free one; or else its own blocked one.
    pub fn item<'c>(&self, checkpoint: &'c Checkpoint, claims: &Claims) -> Option<&'c Item> {
        let is_own = |item: &Item| {
            claims
                .held
                .get(&item.id)
                .is_some_and(|claim| self.owns(claim))
        };
        checkpoint
            .next_item(is_own)
            .or_else(|| checkpoint.next_item(|item| claims.live(&item.id).is_none()))
            .or_else(|| {
                checkpoint
                    .items
                    .iter()
                    .find(|item| is_own(item) && !item.is_finished())
            })
    }
}
