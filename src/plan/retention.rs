//! Which autosaves stay.

use std::collections::BTreeMap;

/// What one worktree's autosaves may take.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub count: usize,
    pub bytes: u64,
}

/// How many of these saves, newest first, fit the budget. The newest always does.
///
/// Each is given as its files with their sizes. A file that several share counts once.
pub fn saves_that_fit<'s>(
    saves: impl IntoIterator<Item = &'s BTreeMap<String, u64>>,
    budget: Budget,
) -> usize {
    let mut files = BTreeMap::new();
    let mut fitting = 0;
    for save in saves {
        files.extend(save);
        let bytes: u64 = files.values().copied().sum();
        if fitting > 0 && (fitting >= budget.count || bytes > budget.bytes) {
            break;
        }
        fitting += 1;
    }
    fitting
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::testing::seeded;
    use proptest::prelude::*;

    #[test]
    fn a_large_file_that_does_not_change_counts_once() {
        let save =
            |turn: u32| BTreeMap::from([("large".to_owned(), 90), (format!("turn {turn}"), 2)]);
        let saves: Vec<_> = (0..10).map(save).collect();
        assert_eq!(
            saves_that_fit(
                &saves,
                Budget {
                    count: 20,
                    bytes: 100
                }
            ),
            5
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn as_many_stay_as_fit_and_always_the_newest(
            sizes in prop::collection::vec(0..50u64, 1..30),
            count in 0..25usize,
            bytes in 0..400u64,
        ) {
            let save = |(turn, size): (usize, &u64)| BTreeMap::from([(turn.to_string(), *size)]);
            let saves: Vec<_> = sizes.iter().enumerate().map(save).collect();
            let kept = saves_that_fit(&saves, Budget { count, bytes });
            let size_of = |number: usize| sizes[..number].iter().sum::<u64>();
            let fits = |number: usize| number <= count && size_of(number) <= bytes;
            prop_assert!(kept == 1 || (kept > 1 && fits(kept)));
            prop_assert!(kept == sizes.len() || !fits(kept + 1));
        }
    }
}
