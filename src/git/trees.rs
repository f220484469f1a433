//! Trees as maps from paths to files. Fetched trees may be hostile, so every walk is bounded.

use super::{ObjectId, Repo, paths};
use crate::error::{Context, Error, Result};
use crate::model::limits;
use bstr::{BString, ByteSlice};
pub use gix::objs::tree::EntryKind;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

/// A comparison that has met this many differences counts the rest first: a few trees can name billions of paths.
const COUNT_AHEAD_AT: usize = 2000;

/// The cache starts afresh once its folders have this many names.
const NAMES_CACHED: usize = 50_000;

/// What a tree has at one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub kind: EntryKind,
    pub id: ObjectId,
}

/// New values for paths; `None` deletes.
pub type Edits = BTreeMap<BString, Option<Node>>;
/// The old and the new value of each path that differs.
pub type Differences = BTreeMap<BString, (Option<Node>, Option<Node>)>;
pub type Folder = BTreeMap<BString, Node>;

/// The folders last read, since a command goes through the same few several times.
#[derive(Default)]
pub(super) struct Cache {
    folders: HashMap<ObjectId, Rc<Folder>>,
    names: usize,
}

impl Node {
    pub fn file(id: ObjectId) -> Self {
        Self {
            kind: EntryKind::Blob,
            id,
        }
    }

    pub fn folder(id: ObjectId) -> Self {
        Self {
            kind: EntryKind::Tree,
            id,
        }
    }

    pub fn is_folder(&self) -> bool {
        self.kind == EntryKind::Tree
    }

    /// Whether its id names a blob: a file or symlink, and not a submodule.
    pub fn has_blob(&self) -> bool {
        !matches!(self.kind, EntryKind::Tree | EntryKind::Commit)
    }
}

impl std::fmt::Display for Node {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.kind.as_octal_str(), self.id)
    }
}

impl Repo {
    /// The reverse of a node's `to_string`.
    pub fn parse_node(&self, text: &str) -> Option<Node> {
        let (mode, id) = text.split_once(' ')?;
        let mode = gix::objs::tree::EntryMode::from_bytes(mode.as_bytes())?;
        Some(Node {
            kind: mode.kind(),
            id: self.object_id(id)?,
        })
    }

    pub fn read_folder(&self, tree: ObjectId) -> Result<Folder> {
        let data = self.read(tree, gix::objs::Kind::Tree)?;
        let mut folder = Folder::new();
        for entry in gix::objs::TreeRefIter::from_bytes(&data, self.gix.object_hash()) {
            let entry = entry.context(format_args!("read tree {tree}"))?;
            let node = Node {
                kind: entry.mode.kind(),
                id: entry.oid.into(),
            };
            // A name that occurs twice could be a symlink and a folder at once.
            if [&b""[..], b"."].contains(&entry.filename.as_bytes())
                || entry.filename.contains(&b'/')
                || folder.insert(entry.filename.into(), node).is_some()
            {
                return Err(Error::damaged(format!(
                    "tree {tree} has the unsafe or repeated name {}",
                    paths::to_text(entry.filename)
                )));
            }
        }
        Ok(folder)
    }

    fn cached_folder(&self, tree: ObjectId) -> Result<Rc<Folder>> {
        if let Some(folder) = self.tree_cache.borrow().folders.get(&tree) {
            return Ok(Rc::clone(folder));
        }
        let folder = Rc::new(self.read_folder(tree)?);
        let mut cache = self.tree_cache.borrow_mut();
        if cache.names > NAMES_CACHED {
            *cache = Cache::default();
        }
        cache.names += folder.len();
        cache.folders.insert(tree, Rc::clone(&folder));
        Ok(folder)
    }

    /// The file or folder at `path`.
    pub fn node_at(&self, tree: ObjectId, path: &[u8]) -> Result<Option<Node>> {
        let mut node = Node::folder(tree);
        for name in path.split_str("/").filter(|name| *name != b".") {
            if !node.is_folder() {
                return Ok(None);
            }
            let Some(child) = self.cached_folder(node.id)?.get(name.as_bstr()).copied() else {
                return Ok(None);
            };
            node = child;
        }
        Ok(Some(node))
    }

    /// Like [`Self::node_at`], but a folder counts as nothing.
    pub fn file_at(&self, tree: ObjectId, path: &[u8]) -> Result<Option<Node>> {
        Ok(self.node_at(tree, path)?.filter(|node| !node.is_folder()))
    }

    pub fn add_folder(&self, folder: Folder) -> Result<ObjectId> {
        let entry = |(filename, node): (BString, Node)| gix::objs::tree::Entry {
            mode: node.kind.into(),
            filename,
            oid: node.id,
        };
        let mut entries: Vec<_> = folder.into_iter().map(entry).collect();
        entries.sort();
        self.add_object(&gix::objs::Tree { entries })
    }

    /// The tree that results from `edits`. A deletion removes a file only, never a folder of that name.
    pub fn edit_tree(&self, tree: ObjectId, edits: &Edits) -> Result<ObjectId> {
        if edits
            .keys()
            .any(|path| paths::folders_above(path).count() > limits::PATH_DEPTH)
        {
            return Err(too_deep());
        }
        self.edit_folder(
            tree,
            edits
                .iter()
                .map(|(path, node)| (path.as_slice(), *node))
                .collect(),
        )
    }

    fn edit_folder(&self, tree: ObjectId, edits: Vec<(&[u8], Option<Node>)>) -> Result<ObjectId> {
        if edits.is_empty() {
            return Ok(tree);
        }
        let mut folder = Folder::clone(&*self.cached_folder(tree)?);
        let mut deeper: BTreeMap<&[u8], Vec<_>> = BTreeMap::new();
        for (path, node) in edits {
            match (path.split_once_str("/"), node) {
                (Some((name, rest)), _) => deeper.entry(name).or_default().push((rest, node)),
                (None, Some(node)) => drop(folder.insert(path.into(), node)),
                (None, None) if folder.get(path.as_bstr()).is_some_and(Node::is_folder) => {}
                (None, None) => drop(folder.remove(path.as_bstr())),
            }
        }
        for (name, edits) in deeper {
            let before = folder
                .get(name.as_bstr())
                .filter(|node| node.is_folder())
                .map(|node| node.id);
            let after = self.edit_folder(before.unwrap_or(self.empty_tree()), edits)?;
            if after != self.empty_tree() {
                folder.insert(name.into(), Node::folder(after));
            } else if before.is_some() {
                folder.remove(name.as_bstr());
            }
        }
        self.add_folder(folder)
    }

    /// The files that differ between two trees.
    pub fn diff_trees(&self, old: ObjectId, new: ObjectId) -> Result<Differences> {
        self.diff_trees_within(old, new, limits::CHANGED_PATHS)
    }

    /// Like [`Self::diff_trees`], refusing once more than `limit` files and folders differ.
    pub fn diff_trees_within(
        &self,
        old: ObjectId,
        new: ObjectId,
        limit: usize,
    ) -> Result<Differences> {
        let mut differences = Differences::new();
        let mut queue = vec![(BString::default(), 0, old, new)];
        let roots = (old, new);
        let mut visited = 0;
        while let Some((prefix, depth, old, new)) =
            queue.pop().filter(|(_, _, old, new)| old != new)
        {
            let old = self.cached_folder(old)?;
            let new = self.cached_folder(new)?;
            for name in differing_names(&old, &new) {
                visited += 1;
                if visited > limit
                    || (visited == COUNT_AHEAD_AT
                        && self.count_differences(roots, 0, &mut HashMap::new())? > limit)
                {
                    return Err(Error::damaged(format!(
                        "more than the limit of {limit} paths changed"
                    )));
                }
                let path = paths::join(&prefix, name);
                if path.len() > limits::PATH_BYTES {
                    return Err(Error::damaged(format!(
                        "a path is longer than the limit of {} bytes",
                        limits::PATH_BYTES
                    )));
                }
                let sides = [old.get(name).copied(), new.get(name).copied()];
                let [old_folder, new_folder] = sides.map(|node| self.as_tree(node));
                if old_folder != new_folder {
                    if depth >= limits::PATH_DEPTH {
                        return Err(too_deep());
                    }
                    queue.push((path.clone(), depth + 1, old_folder, new_folder));
                }
                let [old_file, new_file] = sides.map(|node| node.filter(|node| !node.is_folder()));
                if old_file != new_file {
                    differences.insert(path, (old_file, new_file));
                }
            }
        }
        Ok(differences)
    }

    /// Anything but a folder counts as an empty one.
    fn as_tree(&self, node: Option<Node>) -> ObjectId {
        node.filter(Node::is_folder)
            .map_or(self.empty_tree(), |node| node.id)
    }

    /// How many files and folders differ. Each pair of trees is read once, however many paths lead to it.
    fn count_differences(
        &self,
        trees: (ObjectId, ObjectId),
        depth: usize,
        known: &mut HashMap<(ObjectId, ObjectId), usize>,
    ) -> Result<usize> {
        if let Some(count) = known
            .get(&trees)
            .copied()
            .or((trees.0 == trees.1).then_some(0))
        {
            return Ok(count);
        }
        if depth > limits::PATH_DEPTH {
            return Err(too_deep());
        }
        let old = self.read_folder(trees.0)?;
        let new = self.read_folder(trees.1)?;
        let mut count = 0usize;
        for name in differing_names(&old, &new) {
            let inner = (
                self.as_tree(old.get(name).copied()),
                self.as_tree(new.get(name).copied()),
            );
            count = count
                .saturating_add(1)
                .saturating_add(self.count_differences(inner, depth + 1, known)?);
        }
        known.insert(trees, count);
        Ok(count)
    }

    /// The edits that turn one tree into another.
    pub fn edits_between(&self, old: ObjectId, new: ObjectId) -> Result<Edits> {
        Ok(self
            .diff_trees(old, new)?
            .into_iter()
            .map(|(path, (_, new))| (path, new))
            .collect())
    }
}

fn differing_names<'f>(old: &'f Folder, new: &'f Folder) -> BTreeSet<&'f BString> {
    old.keys()
        .chain(new.keys())
        .filter(|name| old.get(*name) != new.get(*name))
        .collect()
}

fn too_deep() -> Error {
    Error::damaged(format!(
        "a path is more than the limit of {} folders deep",
        limits::PATH_DEPTH
    ))
}
