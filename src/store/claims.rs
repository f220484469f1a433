//! Who holds which item, settled by compare-and-swap.
