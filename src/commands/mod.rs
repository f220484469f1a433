//! The commands, one a file. Each takes typed input, returns a typed result, and prints nothing.
//!
//! A command reads through one view, lets `plan/` decide, writes one transaction, and then sends.
//! None imports another: what two of them need is in `steps/`, or further down.
//!
//! A new command is a file here, and a file under `front/cli/` with its arguments and its text.

pub mod assess;
pub mod audit;
pub mod auto;
pub mod auto_handoff;
pub mod capture;
pub mod check;
pub mod check_threshold;
pub mod claim;
pub mod close;
pub mod diff;
pub mod doctor;
pub mod export;
pub mod gc;
pub mod handoff;
pub mod handoff_all;
pub mod hook_agent;
pub mod hook_git;
pub mod import;
pub mod init;
pub mod install;
pub mod lineage;
pub mod list;
pub mod log;
pub mod pickup;
pub mod pickup_all;
pub mod prepare_switch;
pub mod purge;
pub mod record_sync;
pub mod recover;
pub mod release;
pub mod render;
pub mod report;
pub mod restore;
pub mod resume;
pub mod review;
pub mod show;
pub mod status;
pub mod switch;
pub mod sync;
pub mod uninstall;
pub mod validate;
