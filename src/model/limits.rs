//! Stated limits, well above real use. Past one, input is refused before it is worked on.

/// A checkpoint or an input file, in bytes.
pub const DOCUMENT_BYTES: usize = 4 << 20;
/// Entries in one list of a checkpoint.
pub const LIST_ENTRIES: usize = 10_000;
/// Levels of JSON nesting.
pub const NESTING: usize = 32;
/// The handoff context and the launch prompt, in bytes.
pub const CONTEXT_BYTES: usize = 32_768;
/// What a check keeps of its command's output, in bytes.
pub const OUTPUT_TAIL_BYTES: usize = 1_000;
/// Changed paths that evidence remembers, to name them when it goes stale.
pub const EVIDENCE_PATHS: usize = 200;
/// Handoffs that no longer wait and stay in the checkpoint. Older ones are in its history.
pub const PAST_HANDOFFS: usize = 32;
/// A file that travels without `--allow`, in bytes, unless `continuity.maxFileSize` is set.
pub const DEFAULT_FILE_BYTES: u64 = 10 << 20;
/// Any file in a snapshot, in bytes.
pub const FILE_BYTES: u64 = 100 << 20;
/// All changed content in one snapshot, in bytes.
pub const SNAPSHOT_BYTES: u64 = 500 << 20;
/// Changed files and folders in a snapshot that is read.
pub const SNAPSHOT_PATHS: usize = 100_000;
/// Changed files in a snapshot that is made. Their folders count too when it is read.
pub const SENT_FILES: usize = SNAPSHOT_PATHS / 2;
/// Untracked files that are saved without `--allow`. Past it, the largest folders are left out.
pub const UNTRACKED_FILES: usize = 5_000;
/// The same for their bytes, as a multiple of the limit on one file.
pub const UNTRACKED_BYTES_FACTOR: u64 = 10;
/// Withheld files and folders that a handoff names.
pub const WITHHELD_NAMED: usize = 200;
/// Paths that a pickup changes, the sender's commits included.
pub const CHANGED_PATHS: usize = 2_000_000;
/// Unpushed commits that a snapshot takes along, each of which has to be screened.
pub const UNPUSHED_COMMITS: usize = 10_000;
/// A path, in bytes.
pub const PATH_BYTES: usize = 4096;
/// Folders above a file.
pub const PATH_DEPTH: usize = 256;

/// A size limit as people read it.
pub fn in_units(bytes: u64) -> String {
    if bytes.is_multiple_of(1 << 20) {
        format!("{} MiB", bytes >> 20)
    } else {
        format!("{bytes} bytes")
    }
}
