//! When a push is tried again, and in which parts.

use std::collections::BTreeSet;

/// Rounds of fetch, merge and push against other clones that push at the same time.
const ROUNDS: u32 = 40;
/// Rounds in a row in which the remote says that it has moved on, and a fetch shows nothing new.
const IDLE_ROUNDS: u32 = 4;

/// The kinds of ref that a push holds, the most needed first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cargo {
    Checkpoint,
    Snapshot,
    Claims,
    Events,
}

/// A server that objects to one ref may decline the whole push. Returns the kinds to push again,
/// each by itself, which is none if the answer was about each ref on its own.
pub fn parts_to_push_alone(refused: &BTreeSet<Cargo>, was_any_accepted: bool) -> Vec<Cargo> {
    if was_any_accepted || refused.len() < 2 {
        Vec::new()
    } else {
        refused.iter().copied().collect()
    }
}

/// Counts the rounds of one send.
#[derive(Default)]
pub struct Retries {
    round: u32,
    idle_rounds: u32,
}

impl Retries {
    /// The longest pause before the next fetch, in milliseconds. Clones that have collided each
    /// wait a random part of it.
    pub fn longest_pause(&self) -> u64 {
        40 * u64::from(self.round.min(10))
    }

    /// Whether to push again after a non-fast-forward, now that a fetch has or has not brought
    /// news.
    pub fn go_on(&mut self, has_news: bool) -> bool {
        self.round += 1;
        self.idle_rounds = if has_news { 0 } else { self.idle_rounds + 1 };
        self.round < ROUNDS && self.idle_rounds < IDLE_ROUNDS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checkpoint_goes_first_when_a_whole_push_is_declined() {
        let all = BTreeSet::from([Cargo::Events, Cargo::Snapshot, Cargo::Checkpoint]);
        assert_eq!(
            parts_to_push_alone(&all, false),
            [Cargo::Checkpoint, Cargo::Snapshot, Cargo::Events]
        );
        assert_eq!(parts_to_push_alone(&all, true), []);
        assert_eq!(parts_to_push_alone(&[Cargo::Checkpoint].into(), false), []);
    }

    #[test]
    fn a_busy_remote_gets_many_rounds_and_a_stuck_one_few() {
        let rounds = |has_news| {
            let mut retries = Retries::default();
            1 + (0..).take_while(|_| retries.go_on(has_news)).count()
        };
        assert_eq!((rounds(true), rounds(false)), (40, 4));
    }
}
