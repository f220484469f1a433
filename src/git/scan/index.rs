//! Reading the index, and comparing it with HEAD.

use super::Scan;
use crate::error::{Context, Result};
use crate::git::trees::{Edits, Folder, Node};
use crate::git::{ObjectId, Repo, paths};
use bstr::{BStr, ByteSlice};
use gix::index::entry::Flags;
use gix::index::{Entry, State, extension::Tree as CacheTree};

pub fn load(repo: &Repo) -> Result<State> {
    // Like git, skip the checksum: it costs more than the rest of the read.
    let file = gix::index::File::at_or_default(
        repo.gix.index_path(),
        repo.gix.object_hash(),
        true,
        Default::default(),
    );
    let mut index: State = file.context("read the index")?.into();
    if index.is_sparse() {
        expand_sparse_folders(repo, &mut index)?;
    }
    Ok(index)
}

fn expand_sparse_folders(repo: &Repo, index: &mut State) -> Result<()> {
    let folders = index
        .entries()
        .iter()
        .filter(|entry| entry.mode.is_sparse());
    let folders: Vec<_> = folders
        .map(|entry| (entry.path(index).to_owned(), entry.id))
        .collect();
    index.remove_entries(|_, _, entry| entry.mode.is_sparse());
    for (folder, tree) in folders {
        for (path, node) in repo.edits_between(repo.empty_tree(), tree)? {
            let Some(node) = node else { continue };
            let path = [folder.as_slice(), &path].concat();
            index.dangerously_push_entry(
                Default::default(),
                node.id,
                Flags::SKIP_WORKTREE,
                node.kind.into(),
                path.as_bstr(),
            );
        }
    }
    index.sort_entries();
    Ok(())
}

fn node_of(entry: &Entry) -> Option<Node> {
    Some(Node {
        kind: entry.mode.to_tree_entry_mode()?.kind(),
        id: entry.id,
    })
}

/// What an entry would put in a tree: nothing for an intent to add, and our side of a conflict.
fn staged_node(entry: &Entry) -> Option<Node> {
    node_of(entry).filter(|_| {
        matches!(entry.stage_raw(), 0 | 2) && !entry.flags.contains(Flags::INTENT_TO_ADD)
    })
}

pub fn node_at(index: &State, path: &[u8]) -> Option<Node> {
    index
        .entries()
        .get(index.entry_range(path.as_bstr())?)?
        .iter()
        .find_map(staged_node)
}

pub fn note_special_entries(index: &State, scan: &mut Scan) {
    for entry in index.entries() {
        let path = entry.path(index);
        if entry.flags.contains(Flags::INTENT_TO_ADD) {
            scan.intent_to_add.insert(path.into());
        } else if entry.stage_raw() != 0 {
            scan.unmerged
                .extend(node_of(entry).map(|node| ((path.into(), entry.stage_raw()), node)));
        }
    }
    scan.attribute_files = attribute_files(index);
}

fn attribute_files(index: &State) -> Edits {
    let found = index
        .entries()
        .iter()
        .filter(|entry| entry.path(index).ends_with(b".gitattributes"));
    found
        .filter_map(|entry| Some((entry.path(index).into(), Some(staged_node(entry)?))))
        .collect()
}

/// One name in a folder, with the entries at it (several in a conflict) or under it.
pub struct Child<'i> {
    pub name: &'i BStr,
    pub is_folder: bool,
    pub entries: &'i [Entry],
}

/// Groups the entries of one folder by name. `prefix` is the length of the folder's path with its slash.
pub fn children<'i>(
    index: &'i State,
    mut entries: &'i [Entry],
    prefix: usize,
) -> impl Iterator<Item = Child<'i>> {
    std::iter::from_fn(move || {
        let path = entries.first()?.path(index);
        let rest = path.get(prefix..)?;
        let (name, length) = match rest.find_byte(b'/') {
            Some(slash) => {
                let folder = path.get(..=prefix + slash)?;
                (
                    rest.get(..slash)?,
                    entries.partition_point(|entry| entry.path(index).starts_with(folder)),
                )
            }
            None => (
                rest,
                entries
                    .iter()
                    .take_while(|entry| entry.path(index) == path)
                    .count(),
            ),
        };
        let (own, others) = entries.split_at_checked(length.max(1))?;
        entries = others;
        Some(Child {
            name: name.as_bstr(),
            is_folder: name.len() < rest.len(),
            entries: own,
        })
    })
}

/// The index against HEAD. Folders that git's cache tree knows to be unchanged are not read.
pub fn staged(repo: &Repo, index: &State, head_tree: ObjectId) -> Result<Edits> {
    let mut edits = Edits::new();
    let mut queue: Vec<(bstr::BString, &[Entry], Option<&CacheTree>, ObjectId)> =
        vec![(Default::default(), index.entries(), index.tree(), head_tree)];
    while let Some((folder, entries, cached, tree)) = queue.pop() {
        if cached.is_some_and(|cached| cached.num_entries.is_some() && cached.id == tree) {
            continue;
        }
        let (mut old_folders, mut old_files): (Folder, Folder) = repo
            .read_folder(tree)?
            .into_iter()
            .partition(|(_, node)| node.is_folder());
        let cached: std::collections::HashMap<&[u8], &CacheTree> = cached
            .iter()
            .flat_map(|cached| &cached.children)
            .map(|child| (child.name.as_slice(), child))
            .collect();
        for child in children(
            index,
            entries,
            folder.len() + usize::from(!folder.is_empty()),
        ) {
            if child.is_folder {
                let old = old_folders
                    .remove(child.name)
                    .map_or(repo.empty_tree(), |node| node.id);
                queue.push((
                    paths::join(&folder, child.name),
                    child.entries,
                    cached.get(child.name.as_bytes()).copied(),
                    old,
                ));
            } else {
                let new = child.entries.iter().find_map(staged_node);
                if old_files.remove(child.name) != new {
                    edits.insert(paths::join(&folder, child.name), new);
                }
            }
        }
        edits.extend(
            old_files
                .keys()
                .map(|name| (paths::join(&folder, name), None)),
        );
        queue.extend(
            old_folders
                .into_iter()
                .map(|(name, node)| (paths::join(&folder, &name), &[][..], None, node.id)),
        );
    }
    Ok(edits)
}
