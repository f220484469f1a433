//! Reading objects from wherever they are, and holding new ones until they are stored.
//!
//! | Place | Has |
//! | --- | --- |
//! | memory | The trees, commits and small blobs that this command has made. |
//! | a temporary folder | The blobs that git made of the working files, and copies for it. |
//! | the repository | The user's objects, shared tasks and their snapshots. |
//! | the private repository | Private tasks. |
//! | the saves | Autosaves, and other snapshots that stay on this machine. |
//!
//! Only `storing.rs` moves anything from the first two to the others. So a command that reports
//! writes no object, and content that screening withholds never enters the repository.

mod storing;

pub use storing::{Destination, Stored};

use super::open::{PACK_SLOTS, Places};
use super::process::Call;
use super::remote::Remote;
use super::{GitError, ObjectId, Shared};
use crate::error::{Context, Result};
use gix::objs::{Data, Exists, Find, FindHeader, Kind, WriteTo};
use std::cell::{OnceCell, RefCell};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tempfile::TempDir;

pub struct Objects {
    pub(super) shared: Rc<Shared>,
    pub(super) gix: gix::Repository,
    pub(super) memory: RefCell<gix::odb::memory::Storage>,
    places: Places,
    scratch: OnceCell<(TempDir, Side)>,
    /// A second temporary folder, in memory if the system has such a place. Only git reads it.
    quick_scratch: OnceCell<Option<TempDir>>,
    /// The repository's objects, without a new look at its folder for each that is not there.
    known: gix::odb::Handle,
    private: Side,
    saves: Side,
}

/// An object directory beside the repository's. It may not exist yet.
struct Side {
    folder: PathBuf,
    hash: gix::hash::Kind,
    store: OnceCell<gix::odb::Handle>,
}

impl Side {
    fn at(folder: PathBuf, hash: gix::hash::Kind) -> Self {
        Self {
            folder,
            hash,
            store: OnceCell::new(),
        }
    }

    fn store(&self) -> Option<&gix::odb::Handle> {
        if self.store.get().is_none() && self.folder.is_dir() {
            let options = gix::odb::store::init::Options {
                slots: PACK_SLOTS,
                ..Default::default()
            };
            let _ = self
                .store
                .set(gix::odb::at_opts(&self.folder, self.hash, None, options).ok()?);
        }
        self.store.get()
    }

    fn has(&self, id: ObjectId) -> bool {
        self.store().is_some_and(|store| store.exists(&id))
    }
}

impl Objects {
    pub(super) fn new(gix: gix::Repository, shared: &Rc<Shared>, places: Places) -> Self {
        let hash = gix.object_hash();
        let mut known = gix.objects.store().to_cache();
        known.refresh_never();
        known.ignore_replacements = true;
        Self {
            shared: shared.clone(),
            memory: RefCell::default(),
            scratch: OnceCell::new(),
            quick_scratch: OnceCell::new(),
            known,
            private: Side::at(places.private_repo().join("objects"), hash),
            saves: Side::at(places.saves_dir(), hash),
            gix,
            places,
        }
    }

    pub(super) fn hash(&self) -> gix::hash::Kind {
        self.gix.object_hash()
    }

    /// An id that a checkpoint names, unless it is of the other hash function.
    pub fn parse_id(&self, id: &str) -> Option<ObjectId> {
        ObjectId::from_hex(id.as_bytes())
            .ok()
            .filter(|id| id.kind() == self.hash())
    }

    fn sides(&self) -> impl Iterator<Item = &Side> {
        let scratch = self.scratch.get().map(|(_, side)| side);
        scratch.into_iter().chain([&self.private, &self.saves])
    }

    /// Asks one place after another. A miss makes gix list a place's packs anew, so the order is
    /// that of what is likeliest.
    fn look_up<T>(
        &self,
        mut ask: impl FnMut(&gix::odb::Handle) -> gix::Result<Option<T>>,
    ) -> gix::Result<Option<T>> {
        let scratch = self.scratch.get().and_then(|(_, side)| side.store());
        let others = [&self.private, &self.saves]
            .into_iter()
            .filter_map(Side::store);
        for store in [&self.known]
            .into_iter()
            .chain(scratch)
            .chain([&*self.gix.objects])
            .chain(others)
        {
            if let Some(found) = ask(store)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Whether the object is here, without fetching it.
    pub fn has(&self, id: ObjectId) -> bool {
        let found = || self.look_up(|store| Ok(store.exists(&id).then_some(())));
        id.is_empty_tree()
            || self.memory.borrow().contains_key(&id)
            || matches!(found(), Ok(Some(())))
    }

    /// Whether it is in one of our own places, and so perhaps not in the repository.
    pub fn is_ours(&self, id: ObjectId) -> bool {
        self.memory.borrow().contains_key(&id) || self.sides().any(|side| side.has(id))
    }

    pub(super) fn is_in_scratch(&self, id: ObjectId) -> bool {
        self.scratch.get().is_some_and(|(_, side)| side.has(id))
    }

    pub fn holds_commits(&self) -> bool {
        self.memory
            .borrow()
            .values()
            .any(|(kind, _)| *kind == Kind::Commit)
    }

    pub fn read_blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.read(id, Kind::Blob)
    }

    /// An object's size, without reading it.
    pub fn size_of(&self, id: ObjectId) -> Result<u64> {
        self.find_or_fetch(id, || {
            Ok(self
                .try_header(&id)
                .context("read an object")?
                .map(|header| header.size))
        })
    }

    pub(super) fn read(&self, id: ObjectId, expected: Kind) -> Result<Vec<u8>> {
        let (found, data) = self.find_or_fetch(id, || {
            self.load(&id).context(format_args!("read object {id}"))
        })?;
        if found != expected {
            return Err(GitError::WrongKind {
                id,
                found,
                expected,
            }
            .into());
        }
        Ok(data)
    }

    fn load(&self, id: &gix::oid) -> gix::Result<Option<(Kind, Vec<u8>)>> {
        if let Some(held) = self.memory.borrow().get(id) {
            return Ok(Some(held.clone()));
        }
        if id.is_empty_tree() {
            return Ok(Some((Kind::Tree, Vec::new())));
        }
        let mut buffer = Vec::new();
        self.look_up(|store| {
            let found = store.try_find(id, &mut buffer)?;
            Ok(found.map(|object| (object.kind, object.data.to_vec())))
        })
    }

    fn find_or_fetch<T>(&self, id: ObjectId, find: impl Fn() -> Result<Option<T>>) -> Result<T> {
        if let Some(found) = find()? {
            return Ok(found);
        }
        self.fetch_omitted([id])?;
        find()?.ok_or_else(|| GitError::MissingObject(id).into())
    }

    /// In a partial clone, gets those of `ids` that it lacks, in one connection.
    pub fn fetch_omitted(&self, ids: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        if self.shared.is_unattended() {
            return Ok(());
        }
        let Some(remote) = self.shared.config.promisor_remote() else {
            return Ok(());
        };
        let wanted: Vec<ObjectId> = ids.into_iter().filter(|id| !self.has(*id)).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        Remote::new(&self.shared, &remote)?.fetch_omitted(&wanted)
    }

    pub fn blob_id(&self, content: &[u8]) -> Result<ObjectId> {
        gix::objs::compute_hash(self.hash(), Kind::Blob, content).context("hash a file")
    }

    pub fn add_blob(&self, content: impl Into<Vec<u8>>) -> Result<ObjectId> {
        self.add(Kind::Blob, content.into())
    }

    pub(super) fn add_object(&self, object: &dyn WriteTo) -> Result<ObjectId> {
        let mut data = Vec::new();
        object.write_to(&mut data).context("encode a git object")?;
        self.add(object.kind(), data)
    }

    pub(super) fn add(&self, kind: Kind, data: Vec<u8>) -> Result<ObjectId> {
        let id = gix::objs::compute_hash(self.hash(), kind, &data).context("hash a git object")?;
        self.memory.borrow_mut().insert(id, (kind, data));
        Ok(id)
    }

    /// A folder for this command's temporary files, which only the user can read.
    pub(super) fn scratch(&self) -> Result<&Path> {
        if let Some((folder, _)) = self.scratch.get() {
            return Ok(folder.path());
        }
        let folder = crate::platform::private_folder("git-continuity-")
            .context("make a temporary folder")?;
        let objects = Side::at(folder.path().join("objects"), self.hash());
        std::fs::create_dir_all(objects.folder.join("pack")).context("make a temporary folder")?;
        Ok(self.scratch.get_or_init(|| (folder, objects)).0.path())
    }

    /// Has git read the repository's objects, and write new ones to the temporary folder.
    pub(super) fn writing_aside(&self, call: Call) -> Result<Call> {
        let call = with_object_dirs(
            call,
            &self.scratch()?.join("objects"),
            [self.places.objects_dir.as_path()],
        );
        Ok(call.with([
            "core.fsync=none",
            "core.looseCompression=0",
            "pack.compression=0",
        ]))
    }

    /// Lets git read all that `tips` reach, wherever it is. Never use this for a call that writes
    /// to the repository: git would take our objects for its own.
    pub(super) fn showing(
        &self,
        tips: impl IntoIterator<Item = ObjectId>,
        call: Call,
    ) -> Result<Call> {
        self.spill(tips)?;
        Ok(with_object_dirs(
            call,
            &self.places.objects_dir,
            self.side_folders(),
        ))
    }

    /// Like [`Self::showing`], for a call that makes an object. That goes to the temporary folder.
    pub(super) fn making_from(
        &self,
        tips: impl IntoIterator<Item = ObjectId>,
        call: Call,
    ) -> Result<Call> {
        self.spill(tips)?;
        let own = self.scratch()?.join("objects");
        let others = self
            .side_folders()
            .filter(|other| *other != own)
            .chain([self.places.objects_dir.as_path()]);
        Ok(with_object_dirs(call, &own, others))
    }

    fn side_folders(&self) -> impl Iterator<Item = &Path> {
        let quick = self
            .quick_scratch
            .get()
            .into_iter()
            .flatten()
            .map(TempDir::path);
        let sides = self.sides().map(|side| side.folder.as_path());
        quick.chain(sides).filter(|folder| folder.is_dir())
    }
}

fn with_object_dirs<'p>(
    call: Call,
    own: &Path,
    others: impl IntoIterator<Item = &'p Path>,
) -> Call {
    const ALTERNATES: &str = "GIT_ALTERNATE_OBJECT_DIRECTORIES";
    // In quotes, a path may have the separator in it.
    let quoted = |folder: &Path| {
        let escaped = folder
            .as_os_str()
            .as_encoded_bytes()
            .iter()
            .map(|byte| format!("\\{byte:03o}"));
        OsString::from(format!("\"{}\"", escaped.collect::<String>()))
    };
    let mut folders: Vec<OsString> = others.into_iter().map(quoted).collect();
    folders.extend(std::env::var_os(ALTERNATES));
    let separator = std::ffi::OsStr::new(crate::platform::PATH_SEPARATOR);
    call.env("GIT_OBJECT_DIRECTORY", own)
        .env(ALTERNATES, folders.join(separator))
}

/// For gix's walks through history.
impl Find for Objects {
    fn try_find<'a>(
        &self,
        id: &gix::oid,
        buffer: &'a mut Vec<u8>,
    ) -> gix::Result<Option<Data<'a>>> {
        let Some((kind, data)) = self.load(id)? else {
            return Ok(None);
        };
        *buffer = data;
        Ok(Some(Data {
            kind,
            object_hash: id.kind(),
            data: buffer,
        }))
    }
}

impl FindHeader for Objects {
    fn try_header(&self, id: &gix::oid) -> gix::Result<Option<gix::objs::Header>> {
        if let Some((kind, data)) = self.memory.borrow().get(id) {
            return Ok(Some(gix::objs::Header {
                kind: *kind,
                size: data.len() as u64,
            }));
        }
        self.look_up(|store| store.try_header(id))
    }
}
