//! Everything that depends on which coding agent we run in. Such an agent is called a host.
//!
//! Hosts differ mostly in names and paths, so most of this is data, in [`table`]. [`setup`] writes
//! our hooks into a host's settings, [`event`] reads what those hooks are sent, and [`reply`]
//! answers them.
//!
//! # Adding a host
//!
//! 1. In `table.rs`, add a variant to [`table::Host`] and write its [`table::Profile`]. List it in
//!    `Host::ALL` and `Host::profile`. For a host whose files and hooks are shaped like those of a
//!    known one, `install`, `uninstall`, `doctor` and `hook` now work.
//! 2. If it sets variables for the commands that it runs, add them to `MARKERS` in `detect.rs`.
//! 3. If a shell command can start it with a prompt, add that to `LAUNCHERS` in `launch.rs`.
//! 4. If a variable moves its folder out of the home directory, add that to `RELOCATIONS` in
//!    `setup/site.rs`.
//! 5. Only where it does something in a new way:
//!    - another layout of hook settings is a `HookFormat`, written in `setup/hooks.rs`;
//!    - another layout of MCP servers is a `ServerFormat`, written in `setup/server.rs`;
//!    - another shape of reply is a `ReplyFormat`, written in `reply.rs`;
//!    - other field names in a hook's input go into the lists in `event.rs`, and if it also runs
//!      another host's hooks, `caller` there has to tell the two apart;
//!    - usage figures are read in `usage.rs`, and in `transcript.rs` if only a transcript has them.
//! 6. Name it in the help of `front/cli/agents/install.rs`, and regenerate the manual.
//! 7. Test it in `tests/agents/`, and describe it in `docs/agents.md`.

pub mod app_server;
pub mod detect;
mod error;
pub mod event;
pub mod launch;
pub mod reply;
pub mod setup;
pub mod table;
mod transcript;
pub mod usage;

pub use error::HostError;
