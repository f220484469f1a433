//! What can go wrong in showing a checkpoint. `front/wording/views.rs` has the words.

#[derive(Debug)]
pub enum ViewError {
    /// The parts of a brief that are never cut exceed the limit by themselves. Their sizes tell the
    /// user what to trim.
    BriefTooLarge {
        limit: usize,
        excess: usize,
        objective_bytes: usize,
        next_action_bytes: usize,
        criteria: usize,
        criteria_bytes: usize,
        checks: usize,
        checks_bytes: usize,
    },
}
