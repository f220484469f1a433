//! Trees as maps from paths to files. Fetched trees may be hostile, so every walk is bounded.

use super::objects::Objects;
use super::{GitError, ObjectId};
use crate::error::{Context, Result};
use crate::model::tree::{Differences, Edits, Folder, Node};
use crate::model::{limits, paths};
use bstr::{BString, ByteSlice};
use gix::merge::tree::TreatAsUnresolved;
use gix::objs::Kind;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

/// A comparison that has met this many differences counts the rest first: a few trees can name
/// billions of paths.
const COUNT_AHEAD_AT: usize = 2000;

/// The cache starts afresh once its folders have this many names.
const NAMES_CACHED: usize = 50_000;

/// The folders last read, since a command goes through the same few several times.
#[derive(Default)]
struct Cache {
    folders: HashMap<ObjectId, Rc<Folder>>,
    names: usize,
}

/// Reads, edits, compares and merges trees.
pub struct Trees {
    objects: Rc<Objects>,
    cache: RefCell<Cache>,
}

impl Trees {
    pub(super) fn new(objects: &Rc<Objects>) -> Self {
        Self {
            objects: objects.clone(),
            cache: RefCell::default(),
        }
    }

    pub fn empty(&self) -> ObjectId {
        ObjectId::empty_tree(self.objects.hash())
    }

    /// The reverse of a node's `to_string`.
    pub fn parse_node(&self, text: &str) -> Option<Node> {
        let (mode, id) = text.split_once(' ')?;
        let mode = gix::objs::tree::EntryMode::from_bytes(mode.as_bytes())?;
        Some(Node {
            kind: mode.kind(),
            id: self.objects.parse_id(id)?,
        })
    }

    pub fn read_folder(&self, tree: ObjectId) -> Result<Folder> {
        let data = self.objects.read(tree, Kind::Tree)?;
        let mut folder = Folder::new();
        for entry in gix::objs::TreeRefIter::from_bytes(&data, self.objects.hash()) {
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
                return Err(GitError::BadTreeEntry {
                    tree,
                    name: paths::to_text(entry.filename),
                }
                .into());
            }
        }
        Ok(folder)
    }

    fn cached_folder(&self, tree: ObjectId) -> Result<Rc<Folder>> {
        if let Some(folder) = self.cache.borrow().folders.get(&tree) {
            return Ok(Rc::clone(folder));
        }
        let folder = Rc::new(self.read_folder(tree)?);
        let mut cache = self.cache.borrow_mut();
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
        self.objects.add_object(&gix::objs::Tree { entries })
    }

    /// The tree that results from `edits`. A deletion removes a file only, never a folder of that
    /// name.
    pub fn edit(&self, tree: ObjectId, edits: &Edits) -> Result<ObjectId> {
        if edits
            .keys()
            .any(|path| paths::folders_above(path).count() > limits::PATH_DEPTH)
        {
            return Err(GitError::PathTooDeep.into());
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
                (None, Some(node)) => {
                    folder.insert(path.into(), node);
                }
                (None, None) if folder.get(path.as_bstr()).is_some_and(Node::is_folder) => {}
                (None, None) => {
                    folder.remove(path.as_bstr());
                }
            }
        }
        for (name, edits) in deeper {
            let before = folder
                .get(name.as_bstr())
                .filter(|node| node.is_folder())
                .map(|node| node.id);
            let after = self.edit_folder(before.unwrap_or(self.empty()), edits)?;
            if after != self.empty() {
                folder.insert(name.into(), Node::folder(after));
            } else if before.is_some() {
                folder.remove(name.as_bstr());
            }
        }
        self.add_folder(folder)
    }

    /// The files that differ between two trees.
    pub fn diff(&self, old: ObjectId, new: ObjectId) -> Result<Differences> {
        self.diff_within(old, new, limits::CHANGED_PATHS)
    }

    /// Like [`Self::diff`], refusing once more than `limit` files and folders differ.
    pub fn diff_within(&self, old: ObjectId, new: ObjectId, limit: usize) -> Result<Differences> {
        let mut differences = Differences::new();
        let mut queue = vec![(BString::default(), 0, old, new)];
        let roots = (old, new);
        let mut visited = 0;
        while let Some((prefix, depth, old, new)) = queue.pop() {
            if old == new {
                continue;
            }
            let old = self.cached_folder(old)?;
            let new = self.cached_folder(new)?;
            for name in differing_names(&old, &new) {
                visited += 1;
                if visited > limit
                    || (visited == COUNT_AHEAD_AT
                        && self.count_differences(roots, 0, &mut HashMap::new())? > limit)
                {
                    return Err(GitError::TooManyChanges { limit }.into());
                }
                let path = paths::join(&prefix, name);
                if path.len() > limits::PATH_BYTES {
                    return Err(GitError::PathTooLong.into());
                }
                let sides = [old.get(name).copied(), new.get(name).copied()];
                let [old_folder, new_folder] = sides.map(|node| self.as_tree(node));
                if old_folder != new_folder {
                    if depth >= limits::PATH_DEPTH {
                        return Err(GitError::PathTooDeep.into());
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
            .map_or(self.empty(), |node| node.id)
    }

    /// How many files and folders differ. Each pair of trees is read once, however many paths lead
    /// to it.
    fn count_differences(
        &self,
        trees: (ObjectId, ObjectId),
        depth: usize,
        known: &mut HashMap<(ObjectId, ObjectId), usize>,
    ) -> Result<usize> {
        if trees.0 == trees.1 {
            return Ok(0);
        }
        if let Some(count) = known.get(&trees) {
            return Ok(*count);
        }
        if depth > limits::PATH_DEPTH {
            return Err(GitError::PathTooDeep.into());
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
            .diff(old, new)?
            .into_iter()
            .map(|(path, (_, new))| (path, new))
            .collect())
    }

    /// What `git apply` needs to turn one tree into another.
    pub fn patch(&self, old: ObjectId, new: ObjectId) -> Result<BString> {
        let diff = self.objects.shared.runner.git([
            "diff-tree",
            "--patch",
            "--binary",
            "--full-index",
            "--find-renames",
        ]);
        let diff = diff
            .args([old.to_string(), new.to_string()])
            .without_env(&["GIT_DIFF_OPTS"]);
        self.objects.showing([old, new], diff)?.run()
    }

    /// The three-way merge of two trees, or else the paths that conflict.
    pub fn merge(
        &self,
        base: ObjectId,
        ours: ObjectId,
        theirs: ObjectId,
    ) -> Result<Result<ObjectId, Vec<BString>>> {
        if ours == theirs || base == theirs {
            return Ok(Ok(ours));
        }
        if base == ours {
            return Ok(Ok(theirs));
        }
        self.bring_within_reach(base, ours)?;
        self.bring_within_reach(base, theirs)?;
        let mut merger = self.objects.gix.clone();
        merger.objects.set_object_memory(self.objects.memory.take());
        let merge = |merger: &gix::Repository| -> gix::Result<_> {
            let mut outcome = merger.merge_trees(
                base,
                ours,
                theirs,
                Default::default(),
                merger.tree_merge_options()?,
            )?;
            let unresolved = outcome
                .conflicts
                .iter()
                .filter(|conflict| conflict.is_unresolved(TreatAsUnresolved::git()));
            let mut conflicts: Vec<BString> = unresolved
                .map(|conflict| conflict.ours.location().to_owned())
                .collect();
            conflicts.dedup();
            Ok(if conflicts.is_empty() {
                Ok(outcome.tree.write()?.detach())
            } else {
                Err(conflicts)
            })
        };
        let merged = merge(&merger);
        self.objects
            .memory
            .replace(merger.objects.take_object_memory().unwrap_or_default());
        merged.context("merge the edits")
    }

    /// gix merges what is in memory or in the repository, so the rest of what differs is read in.
    fn bring_within_reach(&self, old: ObjectId, new: ObjectId) -> Result<()> {
        let differences = self.diff(old, new)?;
        let nodes = differences
            .values()
            .flat_map(|(old, new)| [old, new])
            .flatten();
        let blobs: Vec<ObjectId> = nodes
            .filter(|node| node.has_blob())
            .map(|node| node.id)
            .collect();
        self.objects.fetch_omitted(blobs.iter().copied())?;
        let mut needed = BTreeSet::from([(old, Kind::Tree), (new, Kind::Tree)]);
        needed.extend(blobs.into_iter().map(|blob| (blob, Kind::Blob)));
        for folder in differences
            .keys()
            .flat_map(|path| paths::folders_above(path))
        {
            for tree in [old, new] {
                needed.insert((self.as_tree(self.node_at(tree, folder)?), Kind::Tree));
            }
        }
        for (id, kind) in needed {
            if !self.objects.gix.has_object(id) && self.objects.has(id) {
                self.objects.add(kind, self.objects.read(id, kind)?)?;
            }
        }
        Ok(())
    }
}

fn differing_names<'f>(old: &'f Folder, new: &'f Folder) -> BTreeSet<&'f BString> {
    old.keys()
        .chain(new.keys())
        .filter(|name| old.get(*name) != new.get(*name))
        .collect()
}
