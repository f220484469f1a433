//! Taking in checkpoints that came without their commits.
