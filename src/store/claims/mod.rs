//! Who holds which item, settled by compare-and-swap.

mod holder;

pub use holder::{HOLDER_TRAILER, Holder};
