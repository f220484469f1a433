//! Storing new objects for good. git does it, in the way that it takes in a fetch.
//!
//! That makes it safe beside git's upkeep. An object that is there already gets a new time, so that
//! `git prune` leaves it. A pack is marked `.keep` until a ref reaches it, so that `git repack`
//! leaves it. And we never delete anything from the repository.

use super::{Objects, with_object_dirs};
use crate::error::{Context, Result};
use crate::git::ObjectId;
use crate::git::lock::create_folder;
use crate::git::process::{Call, Runner, lines};
use crate::{crash, platform};
use bstr::ByteSlice;
use gix::objs::{Data, FindHeader, Kind, ObjectRef, Write};
use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

/// From this many objects on they stay in one pack, since each loose object costs a flush.
const PACKED_FROM: u32 = 16;

/// A repository with refs that we write to.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Destination {
    /// The user's.
    Repository,
    /// Ours, inside the git directory.
    Private,
}

/// Objects that no ref reaches yet. Drop this once one does.
#[must_use]
#[derive(Default)]
pub struct Stored {
    keep_file: Option<PathBuf>,
}

impl Drop for Stored {
    fn drop(&mut self) {
        if let Some(file) = &self.keep_file {
            let _ = std::fs::remove_file(file);
        }
    }
}

impl Objects {
    /// Stores and flushes all that `tips` reach. `known` are commits that the destination has
    /// whole.
    pub fn store(
        &self,
        destination: Destination,
        tips: &[ObjectId],
        known: &[ObjectId],
    ) -> Result<Stored> {
        let (runner, objects_dir, known) = match destination {
            Destination::Repository => (
                self.shared.runner.clone(),
                &self.places.objects_dir,
                self.boundary(tips, known)?,
            ),
            Destination::Private => (self.private_runner()?, &self.private.folder, known.to_vec()),
        };
        if tips.iter().all(|tip| known.contains(tip)) {
            return Ok(Stored::default());
        }
        let pack = self.scratch()?.join("new.pack");
        let packing = self.showing(tips.iter().copied(), self.pack_objects(tips, &known))?;
        packing
            .arg("--stdout")
            .output_to(File::create(&pack).context("write a temporary file")?)
            .run()?;
        crash::point("objects packed");

        let open = || File::open(&pack).context("read a temporary file");
        // A pack starts with its signature, its version and its number of objects.
        let mut header = [0; 12];
        open()?
            .read_exact(&mut header)
            .context("read a temporary file")?;
        let [.., a, b, c, d] = header;
        let mut stored = Stored::default();
        if u32::from_be_bytes([a, b, c, d]) < PACKED_FROM {
            let unpack = || {
                runner
                    .git(["unpack-objects", "-q"])
                    .flushed()
                    .input_from(open()?)
                    .run()
            };
            // `git repack` removes empty folders, perhaps one that was just made for an object.
            unpack().or_else(|_| unpack()).or_else(|_| unpack())?;
        } else {
            let index = runner.git(["index-pack", "--stdin", "--keep=git continuity"]);
            let index = index.with(["pack.writeReverseIndex=false", "pack.threads=1"]);
            let line = index.flushed().input_from(open()?).run()?;
            // It answers `pack` instead if the `.keep` file is someone else's.
            if let Some(name) = line.trim().strip_prefix(b"keep\t") {
                stored.keep_file =
                    Some(objects_dir.join(format!("pack/pack-{}.keep", name.as_bstr())));
            }
        }
        crash::point("objects stored");
        Ok(stored)
    }

    /// Writes what `tips` reach and `known` do not as one pack among the saves, whose name starts
    /// with `prefix`. Returns the pack's path inside the saves' folder.
    pub fn save(&self, prefix: &str, tips: &[ObjectId], known: &[ObjectId]) -> Result<String> {
        let folder = self.saves.folder.join("pack");
        create_folder(&self.shared, &folder).context("make the folder for saves")?;
        self.spill(tips.iter().copied())?;
        let others = self
            .side_folders()
            .chain([self.places.objects_dir.as_path()])
            .filter(|other| *other != self.saves.folder);
        let packing = with_object_dirs(self.pack_objects(tips, known), &self.saves.folder, others);
        let name = packing.arg(folder.join(prefix)).flushed().run()?;
        crash::point("save packed");
        Ok(format!("pack/{prefix}-{}.pack", name.trim().as_bstr()))
    }

    pub fn saves_dir(&self) -> &std::path::Path {
        &self.saves.folder
    }

    fn pack_objects(&self, tips: &[ObjectId], known: &[ObjectId]) -> Call {
        let call = self.shared.runner.git([
            "pack-objects",
            "--revs",
            "--quiet",
            "--sparse",
            "--no-use-bitmap-index",
        ]);
        // Someone is waiting, and `git gc` looks for deltas later.
        let mut call = call
            .args(["--window=0", "--compression=1"])
            .with(["pack.packSizeLimit=0", "pack.writeReverseIndex=false"]);
        if self.shared.config.is_partial() {
            call = call.arg("--missing=allow-promisor");
        }
        // Taken as shallow, known commits spare git a walk through all their history that is newer
        // than a tip.
        let is_commit = |id: &&ObjectId| matches!(self.try_header(id), Ok(Some(header)) if header.kind == Kind::Commit);
        let shallow = lines(
            known
                .iter()
                .filter(is_commit)
                .map(|id| format!("--shallow {id}")),
        );
        call.input(shallow + &lines(tips) + &lines(known.iter().map(|id| format!("^{id}"))))
    }

    /// Where a walk back from `tips` first meets objects that the repository has whole.
    fn boundary(&self, tips: &[ObjectId], known: &[ObjectId]) -> Result<Vec<ObjectId>> {
        let mut boundary = Vec::new();
        let mut seen = HashSet::new();
        let mut queue = tips.to_vec();
        while let Some(id) = queue.pop() {
            if !seen.insert(id) {
                continue;
            }
            if known.contains(&id) || !self.is_ours(id) {
                // A shallow clone lacks the parents of its oldest commits.
                if self.gix.has_object(id) {
                    boundary.push(id);
                }
            } else if let Some((Kind::Commit, data)) =
                self.load(&id).context("read a new object")?
            {
                queue.extend(gix::objs::CommitRefIter::from_bytes(&data, id.kind()).parent_ids());
            }
        }
        Ok(boundary)
    }

    /// Writes the objects that `tips` reach in memory to the temporary folder, for git to read.
    pub(super) fn spill(&self, tips: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        let memory = self.memory.borrow();
        let mut seen = HashSet::new();
        let mut queue = Vec::from_iter(tips);
        while let Some(id) = queue.pop() {
            let Some((kind, data)) = memory.get(&id) else {
                continue;
            };
            if !seen.insert(id) {
                continue;
            }
            self.write_temporary(id, *kind, data)?;
            let object = Data {
                kind: *kind,
                object_hash: id.kind(),
                data,
            };
            match object.decode().context("decode a new object")? {
                ObjectRef::Tree(tree) => {
                    queue.extend(tree.entries.iter().map(|entry| entry.oid.to_owned()))
                }
                ObjectRef::Commit(commit) => queue.extend(commit.parents().chain([commit.tree()])),
                ObjectRef::Blob(_) | ObjectRef::Tag(_) => {}
            }
        }
        Ok(())
    }

    fn write_temporary(&self, id: ObjectId, kind: Kind, data: &[u8]) -> Result<()> {
        let write_in = |folder: PathBuf| {
            let options = gix::odb::loose::Options {
                compression: gix::zlib::Compression::NONE,
                ..Default::default()
            };
            let loose = gix::odb::loose::Store::at_opts(folder, self.hash(), options);
            if loose.contains(&id) {
                return Ok(());
            }
            loose
                .write_buf_with_known_id(kind, data, id)
                .map(drop)
                .context("write a temporary object")
        };
        // A snapshot has dozens of trees, and making and deleting their files on a disk would take
        // a tenth of an autosave. There may be little room in memory, so blobs do not go there.
        if kind != Kind::Blob
            && let Some(quick) = self
                .quick_scratch
                .get_or_init(platform::private_folder_in_memory)
            && write_in(quick.path().into()).is_ok()
        {
            return Ok(());
        }
        write_in(self.scratch()?.join("objects"))
    }

    /// Calls git in the private repository, which is made on first use.
    fn private_runner(&self) -> Result<Runner> {
        let folder = self.places.private_repo();
        if !folder.exists() {
            // Made aside, so that a kill cannot leave half a repository.
            let draft = Runner {
                git_dir: folder.with_extension("new"),
                workdir: None,
            };
            let _ = std::fs::remove_dir_all(&draft.git_dir);
            create_folder(&self.shared, &draft.git_dir).context("make the private repository")?;
            let init = draft
                .git(["init", "--quiet", "--bare", "--template="])
                .arg(format!("--object-format={}", self.hash()));
            let sharing = self
                .shared
                .config
                .text("core.sharedRepository")
                .map(|mode| format!("--shared={mode}"));
            init.args(sharing)
                .env("GIT_DEFAULT_REF_FORMAT", "files")
                .without_hooks()
                .run()?;
            std::fs::rename(&draft.git_dir, &folder).context("make the private repository")?;
        }
        Ok(Runner {
            git_dir: folder,
            workdir: None,
        })
    }

    /// Deletes what no ref of the private repository reaches. Only the holder of the lock writes
    /// there, so no grace period is needed.
    pub fn prune_private(&self) -> Result<()> {
        let gc = self.private_runner()?.git(["gc", "--quiet", "--prune=now"]);
        gc.with(["gc.writeCommitGraph=false"])
            .flushed()
            .without_hooks()
            .shielded()
            .run()?;
        Ok(())
    }
}
