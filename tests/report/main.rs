//! The HTML report. The tests in `browser` need Chromium, and run with `-- --ignored`.

#[path = "../support/mod.rs"]
mod support;

mod browser;
mod content;
mod output;
mod stories;
