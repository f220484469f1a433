//! Windows. `unix.rs` says what each of these is for.

use super::Stamp;
use std::fs::{Metadata, OpenOptions};
use std::io;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
const CREATE_NO_WINDOW: u32 = 0x800_0000;

pub const FSYNC_METHOD: &str = "batch";
pub const PATH_SEPARATOR: &str = ";";
pub const HAS_RESERVED_NAMES: bool = true;
pub const PROGRAM_ENDINGS: &[&str] = &[".exe", ".cmd"];
pub const REFS_PER_COMMAND: usize = 100;

pub fn stamp(metadata: &Metadata) -> Stamp {
    let age = metadata
        .modified()
        .ok()
        .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok())
        .unwrap_or_default();
    let modified = (age.as_secs().cast_signed(), age.subsec_nanos().into());
    Stamp {
        modified,
        changed: modified,
        inode: 0,
        size: metadata.len(),
    }
}

pub fn with_mode(_mode: u32) -> OpenOptions {
    OpenOptions::new()
}

/// The user's profile folder is private by its access control list.
pub fn is_open_to_others(_metadata: &Metadata) -> bool {
    false
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_file(target, link)
}

pub fn detach(command: &mut Command) -> &mut Command {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW)
}

pub fn shield(command: &mut Command) -> &mut Command {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP)
}

pub fn terminate(child: &mut Child) {
    let _ = Command::new("taskkill")
        .args(["/T", "/F", "/PID", &child.id().to_string()])
        .output();
    let _ = child.wait();
}

pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}

pub fn host_name() -> Option<String> {
    std::env::var("COMPUTERNAME").ok()
}

/// Not readable here, so the pre-push hook cannot rule out a dry run and sends nothing.
pub fn ancestor_command_lines() -> impl Iterator<Item = Vec<String>> {
    std::iter::empty()
}

pub fn private_folder(prefix: &str) -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix(prefix).tempdir()
}

pub fn private_folder_in_memory() -> Option<tempfile::TempDir> {
    None
}
