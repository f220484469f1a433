use super::Stamp;
use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

/// Whether [`Stamp::changed`] and [`Stamp::inode`] are what git records in its index.
pub const STAMP_MATCHES_INDEX: bool = true;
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

/// Hands a file's data to the disk. It is durable after the next `sync_all` of any file on that file system,
/// which is how git's `core.fsyncMethod=batch` pays for one flush instead of many.
pub fn write_out(file: &File) -> io::Result<()> {
    if sync_range(file, true) {
        Ok(())
    } else {
        file.sync_all()
    }
}

/// Starts what [`write_out`] waits for, so that the disk can work on several files at once.
pub fn begin_write_out(file: &File) {
    sync_range(file, false);
}

#[cfg(target_os = "linux")]
fn sync_range(file: &File, waits: bool) -> bool {
    use std::os::fd::AsRawFd;
    let waiting = if waits {
        libc::SYNC_FILE_RANGE_WAIT_BEFORE | libc::SYNC_FILE_RANGE_WAIT_AFTER
    } else {
        0
    };
    // SAFETY: the descriptor is open for as long as `file` is borrowed.
    unsafe {
        libc::sync_file_range(
            file.as_raw_fd(),
            0,
            0,
            libc::SYNC_FILE_RANGE_WRITE | waiting,
        ) == 0
    }
}

/// There, `fsync` only writes out, and `sync_all` asks for the far slower `F_FULLFSYNC`.
#[cfg(target_os = "macos")]
fn sync_range(file: &File, waits: bool) -> bool {
    use std::os::fd::AsRawFd;
    // SAFETY: the descriptor is open for as long as `file` is borrowed.
    waits && unsafe { libc::fsync(file.as_raw_fd()) == 0 }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn sync_range(_file: &File, _waits: bool) -> bool {
    false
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

/// Starts the command in a session of its own: it has no terminal to prompt at, and signals meant for us miss it.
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
    Some(
        std::ffi::CStr::from_bytes_until_nul(&name)
            .ok()
            .filter(|_| found)?
            .to_str()
            .ok()?
            .to_owned(),
    )
}

/// The command lines of this process's parent, its parent, and so on, for as long as they can be read.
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
