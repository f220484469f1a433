//! The verified transfer, step by step.

pub mod audit;
pub mod launch;
pub mod lineage;
pub mod prepare;
pub mod record_sync;
pub mod recover;
pub mod render;
pub mod resume;
pub mod review;
pub mod validate;

use crate::error::Result;
use crate::model::checkpoint::Finding;
use crate::model::{Checkpoint, ToolName};

/// Findings or criteria to accept, on the record.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Accept {
    pub ids: Vec<String>,
    pub reason: String,
}

impl Accept {
    pub fn apply(
        &self,
        checkpoint: &mut Checkpoint,
        findings: &[Finding],
        by: &ToolName,
    ) -> Result<()> {
        self.ids
            .iter()
            .try_for_each(|id| checkpoint.accept(id, &self.reason, findings, by))
    }
}
