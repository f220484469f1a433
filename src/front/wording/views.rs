//! The words for what goes wrong in showing a checkpoint.

use super::refused;
use crate::error::{Cause, Explanation};
use crate::views::ViewError;

impl Cause for ViewError {
    fn explain(&self) -> Explanation {
        match self {
            Self::BriefTooLarge {
                limit,
                excess,
                objective_bytes,
                next_action_bytes,
                criteria,
                criteria_bytes,
                checks,
                checks_bytes,
            } => refused(format!(
                "what a receiver must read is {excess} bytes over the limit of {limit}"
            ))
            .hint(format!(
                "trim the objective ({objective_bytes} bytes), \
                 the next action ({next_action_bytes} bytes), \
                 the {criteria} criteria ({criteria_bytes} bytes) \
                 or the {checks} checks ({checks_bytes} bytes)"
            )),
        }
    }
}
