//! Linux, macOS and their relatives.

use super::Stamp;
use std::fs::{Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

/// git's `core.fsyncMethod`. Its manual vouches for `batch` only on macOS and Windows.
pub const FSYNC_METHOD: &str = if cfg!(target_os = "macos") {
    "batch"
} else {
    "fsync"
};

/// What separates the paths in one environment variable.
pub const PATH_SEPARATOR: &str = ":";

/// Whether names such as `CON` and `a:b` cannot be files.
pub const HAS_RESERVED_NAMES: bool = false;
/// What may follow a program's name in its file's.
pub const PROGRAM_ENDINGS: &[&str] = &[""];
/// As many refspecs as fit well within the limit on a command line.
pub const REFS_PER_COMMAND: usize = 2000;

pub fn stamp(metadata: &Metadata) -> Stamp {
    Stamp {
        modified: (metadata.mtime(), metadata.mtime_nsec()),
        changed: (metadata.ctime(), metadata.ctime_nsec()),
        inode: metadata.ino(),
        size: metadata.len(),
    }
}

/// Options that give a new file these permission bits, less the umask.
pub fn with_mode(mode: u32) -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(mode);
    options
}

/// Whether someone other than the owner may read or write it.
pub fn is_open_to_others(metadata: &Metadata) -> bool {
    metadata.mode() & 0o077 != 0
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Starts the command in a session of its own: it has no terminal to prompt at, and signals meant
/// for us miss it.
pub fn detach(command: &mut Command) -> &mut Command {
    // SAFETY: `setsid` is async-signal-safe and touches no memory.
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            Ok(())
        })
    }
}

/// Keeps Ctrl-C and kills of our process group from interrupting the command halfway.
pub fn shield(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Ends a detached child and everything it started, in the way that lets git remove its lock files.
pub fn terminate(child: &mut Child) {
    let Ok(group) = libc::pid_t::try_from(child.id()) else {
        return;
    };
    for signal in [libc::SIGTERM, libc::SIGKILL] {
        // SAFETY: a plain system call; the child is not yet reaped, so its id is still its own.
        unsafe { libc::kill(-group, signal) };
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    let _ = child.wait();
}

/// The exit code as a shell reports it.
pub fn exit_code(status: ExitStatus) -> i32 {
    status
        .code()
        .or(status.signal().map(|signal| 128 + signal))
        .unwrap_or(1)
}

pub fn host_name() -> Option<String> {
    let mut name = [0u8; 256];
    // SAFETY: the length is that of the buffer.
    let found = unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) } == 0;
    if !found {
        return None;
    }
    Some(
        std::ffi::CStr::from_bytes_until_nul(&name)
            .ok()?
            .to_str()
            .ok()?
            .to_owned(),
    )
}

/// The command lines of this process's parent, its parent, and so on, for as long as they can be
/// read.
pub fn ancestor_command_lines() -> impl Iterator<Item = Vec<String>> {
    std::iter::successors(
        describe(std::os::unix::process::parent_id()),
        |(parent, _)| describe(*parent),
    )
    .map(|(_, words)| words)
}

/// A process's parent and its command line.
#[cfg(target_os = "linux")]
fn describe(process: u32) -> Option<(u32, Vec<String>)> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let parent = status
        .lines()
        .find_map(|line| line.strip_prefix("PPid:"))?
        .trim()
        .parse()
        .ok()?;
    let line = std::fs::read(format!("/proc/{process}/cmdline")).ok()?;
    Some((
        parent,
        String::from_utf8_lossy(&line)
            .split_terminator('\0')
            .map(str::to_owned)
            .collect(),
    ))
}

#[cfg(not(target_os = "linux"))]
fn describe(process: u32) -> Option<(u32, Vec<String>)> {
    let output = Command::new("/bin/ps")
        .args([
            "-ww",
            "-o",
            "ppid=",
            "-o",
            "args=",
            "-p",
            &process.to_string(),
        ])
        .output()
        .ok()?;
    let line = String::from_utf8_lossy(&output.stdout).into_owned();
    let mut words = line.split_whitespace().map(str::to_owned);
    Some((
        words
            .next()?
            .parse()
            .ok()
            .filter(|parent| *parent != process)?,
        words.collect(),
    ))
}

/// A new temporary folder that only this user can enter.
pub fn private_folder(prefix: &str) -> io::Result<tempfile::TempDir> {
    private_folder_in(&tempfile::env::temp_dir(), prefix)
}

/// The same, on the file system that Linux keeps in memory.
pub fn private_folder_in_memory() -> Option<tempfile::TempDir> {
    private_folder_in(Path::new("/dev/shm"), "git-continuity-").ok()
}

fn private_folder_in(parent: &Path, prefix: &str) -> io::Result<tempfile::TempDir> {
    use std::os::unix::fs::PermissionsExt;
    tempfile::Builder::new()
        .prefix(prefix)
        .permissions(std::fs::Permissions::from_mode(0o700))
        .tempdir_in(parent)
}
