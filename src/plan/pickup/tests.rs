//! The rules of a pickup, on a history that is only in memory.

use super::{Commits, Incoming, Plan, Receiver, Refusal, plan};
use crate::error::Result;
use crate::model::tree::{Differences, Edits, EntryKind, Node, ObjectId};
use crate::model::work::{Head, Scan, Snapshot};
use crate::plan::History;
use crate::plan::testing::{id_of, seeded};
use bstr::BString;
use proptest::prelude::*;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

type Files = BTreeMap<BString, Node>;

/// Each commit has one parent at most, and files merge only as wholes.
#[derive(Default)]
struct Memory {
    trees: RefCell<BTreeMap<ObjectId, Files>>,
    commits: BTreeMap<ObjectId, (ObjectId, Option<ObjectId>)>,
}

impl Memory {
    fn add_tree(&self, files: Files) -> ObjectId {
        let id = id_of(&files);
        self.trees.borrow_mut().insert(id, files);
        id
    }

    fn files(&self, tree: ObjectId) -> Files {
        self.trees.borrow()[&tree].clone()
    }

    fn commit(&mut self, parent: Option<ObjectId>, edits: &Edits) -> ObjectId {
        let tree = self.edit(self.tree_of(parent).unwrap(), edits).unwrap();
        let id = id_of(&(tree, parent));
        self.commits.insert(id, (tree, parent));
        id
    }

    fn ancestors(&self, commit: ObjectId) -> Vec<ObjectId> {
        std::iter::successors(Some(commit), |commit| self.commits[commit].1).collect()
    }

    /// Unstaged edits on `base`, handed off from the branch `feature`.
    fn handoff(&self, base: ObjectId, edits: &Edits) -> Incoming {
        let base_tree = self.commits[&base].0;
        let snapshot = Snapshot {
            id: id_of(&(base, edits)),
            base: Some(base),
            base_tree,
            index_tree: base_tree,
            working_tree: self.edit(base_tree, edits).unwrap(),
            staged: Edits::new(),
            edits: edits.clone(),
            intent_to_add: BTreeSet::new(),
            unmerged: BTreeMap::new(),
            operation: None,
        };
        Incoming {
            snapshot,
            branch: Some("feature".into()),
            earlier: Vec::new(),
            held: None,
            withheld: Default::default(),
            unpushed_commits: 0,
        }
    }

    /// Plans for a worktree that is on `feature` at `tip`, with these unstaged edits.
    fn pick_up(&self, tip: ObjectId, edits: &Edits, incoming: &Incoming) -> Result<Plan> {
        let head = Head {
            branch: Some("feature".into()),
            commit: Some(tip),
        };
        let scan = Scan {
            unstaged: edits.clone(),
            ..Scan::clean(head, self.commits[&tip].0)
        };
        let receiver = Receiver {
            scan: &scan,
            is_on_default_branch: false,
            local_tip: Some(tip),
            pushed_tip: None,
            unportable_operation: None,
        };
        plan(self, &receiver, incoming)
    }
}

impl History for Memory {
    fn tree_of(&self, commit: Option<ObjectId>) -> Result<ObjectId> {
        Ok(commit.map_or_else(|| self.add_tree(Files::new()), |id| self.commits[&id].0))
    }

    fn first_parent(&self, commit: ObjectId) -> Result<Option<ObjectId>> {
        Ok(self.commits[&commit].1)
    }

    fn merge_base(&self, one: ObjectId, other: ObjectId) -> Result<Option<ObjectId>> {
        let others = self.ancestors(other);
        Ok(self
            .ancestors(one)
            .into_iter()
            .find(|id| others.contains(id)))
    }

    fn is_ancestor(&self, ancestor: ObjectId, descendant: ObjectId) -> Result<bool> {
        Ok(self.ancestors(descendant).contains(&ancestor))
    }

    fn is_shallow(&self) -> bool {
        false
    }

    fn file_at(&self, tree: ObjectId, path: &[u8]) -> Result<Option<Node>> {
        Ok(self.files(tree).get(&BString::from(path)).copied())
    }

    fn diff(&self, old: ObjectId, new: ObjectId) -> Result<Differences> {
        let old = self.files(old);
        let new = self.files(new);
        let both = |path: &BString| {
            (
                path.clone(),
                (old.get(path).copied(), new.get(path).copied()),
            )
        };
        let all = old.keys().chain(new.keys()).map(both);
        Ok(all.filter(|(_, (old, new))| old != new).collect())
    }

    fn edit(&self, tree: ObjectId, edits: &Edits) -> Result<ObjectId> {
        let mut files = self.files(tree);
        for (path, node) in edits {
            match node {
                Some(node) => files.insert(path.clone(), *node),
                None => files.remove(path),
            };
        }
        Ok(self.add_tree(files))
    }

    fn merge(
        &self,
        base: ObjectId,
        ours: ObjectId,
        theirs: ObjectId,
    ) -> Result<Result<ObjectId, Vec<BString>>> {
        let mut taken = Edits::new();
        let mut conflicts = Vec::new();
        for (path, (old, new)) in self.diff(base, theirs)? {
            if [old, new].contains(&self.file_at(ours, &path)?) {
                taken.insert(path, new);
            } else {
                conflicts.push(path);
            }
        }
        Ok(if conflicts.is_empty() {
            Ok(self.edit(ours, &taken)?)
        } else {
            Err(conflicts)
        })
    }
}

/// Each path with a version of its content. Version 0 deletes it.
fn edits<'p>(versions: impl IntoIterator<Item = (&'p str, u8)>) -> Edits {
    let node = |version| Node {
        kind: EntryKind::Blob,
        id: id_of(&version),
    };
    let edit = |(path, version): (&str, u8)| (path.into(), (version > 0).then(|| node(version)));
    versions.into_iter().map(edit).collect()
}

fn any_edits() -> impl Strategy<Value = Edits> {
    let path = prop::sample::select(&["a", "b", "c", "d", "e", "f"][..]);
    prop::collection::vec((path, 0..4u8), 0..4).prop_map(edits)
}

fn started() -> (Memory, ObjectId) {
    let mut memory = Memory::default();
    let root = memory.commit(None, &edits([("a", 1), ("b", 1), ("c", 1)]));
    (memory, root)
}

#[test]
fn a_receiver_that_is_behind_is_fast_forwarded() {
    let (mut memory, root) = started();
    let base = memory.commit(Some(root), &edits([("a", 2)]));
    let incoming = memory.handoff(base, &edits([("b", 2)]));

    let plan = memory.pick_up(root, &Edits::new(), &incoming).unwrap();

    assert_eq!(plan.commits, Commits::FastForward);
    assert_eq!(plan.head.commit, Some(base));
    assert_eq!(plan.checkout.new_files(), edits([("a", 2), ("b", 2)]));
    assert_eq!(plan.checkout.index, edits([("a", 2)]));
}

#[test]
fn a_receiver_that_has_committed_the_edits_is_left_alone() {
    let (mut memory, root) = started();
    let incoming = memory.handoff(root, &edits([("b", 2)]));
    let tip = memory.commit(Some(root), &edits([("b", 2)]));

    let plan = memory.pick_up(tip, &Edits::new(), &incoming).unwrap();

    assert_eq!(plan.commits, Commits::Contained);
    assert!(plan.checkout.is_empty());
}

#[test]
fn an_edit_is_overwritten_only_if_an_earlier_handoff_has_it() {
    let (memory, root) = started();
    let own = edits([("a", 2)]);
    let mut incoming = memory.handoff(root, &edits([("a", 3)]));

    let refusal = memory.pick_up(root, &own, &incoming).err().unwrap();
    assert!(
        matches!(refusal.cause(), Some(Refusal::WouldOverwriteEdits(paths)) if *paths == ["a"])
    );

    incoming.earlier.push(memory.handoff(root, &own).snapshot);
    let plan = memory.pick_up(root, &own, &incoming).unwrap();
    assert_eq!(plan.checkout.new_files(), edits([("a", 3)]));
}

#[test]
fn a_file_that_was_withheld_is_not_deleted() {
    let (memory, root) = started();
    let own = edits([("new", 1)]);
    let mut incoming = memory.handoff(root, &Edits::new());
    incoming.earlier.push(memory.handoff(root, &own).snapshot);
    incoming.withheld.0.insert("new".into());

    assert!(
        memory
            .pick_up(root, &own, &incoming)
            .unwrap()
            .checkout
            .is_empty()
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_clean_receiver_gets_the_senders_files(committed in any_edits(), sent in any_edits()) {
        let (mut memory, root) = started();
        let base = memory.commit(Some(root), &committed);
        let incoming = memory.handoff(base, &sent);

        let plan = memory.pick_up(root, &Edits::new(), &incoming).unwrap();

        let result = memory.edit(memory.commits[&root].0, &plan.checkout.new_files());
        prop_assert_eq!(result.unwrap(), incoming.snapshot.working_tree);
    }

    #[test]
    fn the_receivers_own_edits_and_commits_always_stay(
        committed in any_edits(),
        own in any_edits(),
        sent in any_edits(),
    ) {
        let (mut memory, root) = started();
        let incoming = memory.handoff(root, &sent);
        let tip = memory.commit(Some(root), &committed);
        let tree = memory.commits[&tip].0;

        if let Ok(plan) = memory.pick_up(tip, &own, &incoming) {
            prop_assert_eq!(plan.head.commit, Some(tip));
            let edited = memory.diff(tree, memory.edit(tree, &own).unwrap()).unwrap();
            prop_assert!(edited.keys().all(|path| !plan.checkout.files.contains_key(path)));
        }
    }
}
