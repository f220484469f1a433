//! Hooks of coding agents.

pub fn run(_arguments: &[String]) {}
