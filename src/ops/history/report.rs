//! Gathering what the report shows.
