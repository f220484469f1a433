//! Reading and moving refs. gix cannot open a reftable, so there git answers.

use super::{ObjectId, Repo, process};
use crate::error::{Context, Error, Result};
use crate::platform::Stamp;
use bstr::ByteSlice;
use std::collections::BTreeMap;

/// Every ref of a reftable, read once for as long as nothing moves.
pub(super) type Listing = BTreeMap<String, ObjectId>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    /// The branch's short name. Absent when detached.
    pub branch: Option<String>,
    /// Absent on an unborn branch.
    pub commit: Option<ObjectId>,
}

/// A ref's move from the value that it must have. `None` stands for not existing.
#[derive(Clone, Debug)]
pub struct RefMove {
    pub name: String,
    pub from: Option<ObjectId>,
    pub to: Option<ObjectId>,
}

/// Whether git accepts this as a branch's name, and no command could take it for an option.
pub fn is_branch_name(name: &str) -> bool {
    !name.starts_with('-')
        && !matches!(name, "HEAD" | "@")
        && gix::validate::reference::name(format!("refs/heads/{name}").as_bytes().as_bstr()).is_ok()
}

impl Repo {
    pub fn read_ref(&self, name: &str) -> Result<Option<ObjectId>> {
        if self.is_reftable && !name.starts_with("refs/") {
            return Ok(self.resolve_with_git(name));
        }
        if self.is_reftable {
            return self.with_listing(|listing| listing.get(name).copied());
        }
        // gix also tries `name` as a tag and as a branch.
        let found = self.between_packings(|| {
            self.gix
                .refs
                .try_find(name)
                .context(format_args!("read {name}"))
        })?;
        let found = found.filter(|found| found.name.as_bstr() == name);
        Ok(found.and_then(|found| found.target.try_id().map(ToOwned::to_owned)))
    }

    fn resolve_with_git(&self, name: &str) -> Option<ObjectId> {
        ObjectId::from_hex(
            process::output(&mut self.git(["rev-parse", "--quiet", "--verify", name]))
                .ok()?
                .trim(),
        )
        .ok()
    }

    /// The refs whose names start with `prefix`, which ends in `/`, by the rest of their names.
    pub fn refs_under(&self, prefix: &str) -> Result<BTreeMap<String, ObjectId>> {
        let shorten = |name: &str, id: ObjectId| Some((name.strip_prefix(prefix)?.to_owned(), id));
        if self.is_reftable {
            return self.with_listing(|listing| {
                listing
                    .iter()
                    .filter_map(|(name, id)| shorten(name, *id))
                    .collect()
            });
        }
        self.between_packings(|| {
            let refs = self.gix.refs.iter().context("list refs")?;
            let found = refs
                .prefixed(prefix.try_into().context("list refs")?)
                .context("list refs")?;
            // One broken ref must not hide the others.
            let found = found.flatten();
            Ok(found
                .filter_map(|found| {
                    shorten(
                        found.name.as_bstr().to_str().ok()?,
                        found.target.try_id()?.into(),
                    )
                })
                .collect())
        })
    }

    /// gix reads the packed refs before the loose ones, and would miss a ref that is packed in between.
    fn between_packings<T>(&self, read: impl Fn() -> Result<T>) -> Result<T> {
        let packed = self.common_dir.join("packed-refs");
        loop {
            let before = Stamp::at(&packed);
            let outcome = read();
            if Stamp::at(&packed) == before {
                return outcome;
            }
        }
    }

    /// The full name that a symbolic ref points to.
    pub fn read_symbolic_ref(&self, name: &str) -> Result<Option<String>> {
        if self.is_reftable {
            let target = process::output(&mut self.git(["symbolic-ref", "--quiet", name])).ok();
            return Ok(target.map(|target| target.trim().as_bstr().to_string()));
        }
        let found = self
            .gix
            .refs
            .try_find(name)
            .context(format_args!("read {name}"))?;
        Ok(found.and_then(|found| Some(found.target.try_name()?.to_string())))
    }

    pub fn head(&self) -> Result<Head> {
        let target = self.read_symbolic_ref("HEAD")?;
        // A branch whose name is not UTF-8 cannot be recorded, and counts as detached.
        if target
            .as_ref()
            .is_some_and(|name| name.contains(char::REPLACEMENT_CHARACTER))
        {
            return Ok(Head {
                branch: None,
                commit: self.resolve_with_git("HEAD"),
            });
        }
        Ok(Head {
            commit: self.read_ref(target.as_deref().unwrap_or("HEAD"))?,
            branch: target.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned())),
        })
    }

    fn with_listing<T>(&self, read: impl FnOnce(&Listing) -> T) -> Result<T> {
        let mut cached = self.listed_refs.borrow_mut();
        if let Some(listing) = &*cached {
            return Ok(read(listing));
        }
        let lines =
            process::output(&mut self.git(["for-each-ref", "--format=%(objectname) %(refname)"]))?
                .to_string();
        let parse = |line: &str| {
            line.split_once(' ')
                .and_then(|(id, name)| Some((name.to_owned(), self.object_id(id)?)))
        };
        Ok(read(
            cached.insert(lines.lines().filter_map(parse).collect()),
        ))
    }

    /// To be called when another process may have moved refs.
    pub(super) fn forget_refs(&self) {
        self.listed_refs.take();
    }

    /// Something that changes whenever a ref directly in one of `folders` does, and costs no listing.
    pub fn refs_stamp(&self, folders: &[String]) -> Vec<Option<Stamp>> {
        let stores = ["packed-refs", "reftable/tables.list"];
        folders
            .iter()
            .map(String::as_str)
            .chain(stores)
            .map(|path| Stamp::at(&self.common_dir.join(path)))
            .collect()
    }

    /// Makes the objects durable, then moves each ref in turn. Stops at the first that is not where it was expected.
    pub fn move_refs(&self, moves: &[RefMove]) -> Result<()> {
        let moves: Vec<&RefMove> = moves.iter().filter(|step| step.from != step.to).collect();
        if moves.is_empty() {
            return Ok(());
        }
        let lock = self.lock()?;
        let tips = moves.iter().filter_map(|step| step.to);
        // A deletion may have to rewrite packed-refs, which is git's job.
        if self.is_reftable || moves.iter().any(|step| step.to.is_none()) {
            self.store_objects(tips)?;
            return self.move_refs_with_git(&moves, "git continuity");
        }
        let objects = self.write_out(tips)?;
        let mut staged = Vec::new();
        for (step, to) in moves.iter().filter_map(|step| Some((step, step.to?))) {
            staged.push((
                step,
                self.stage_file(
                    &lock,
                    self.common_dir.join(&step.name),
                    format!("{to}\n").as_bytes(),
                )?,
            ));
        }
        staged.last().map_or(Ok(()), |(_, last)| last.flush())?;
        objects.publish()?;
        for (step, mut file) in staged {
            file.lock(self)?;
            if self.read_ref(&step.name)? != step.from {
                return Err(Error::failed(format!("{} moved meanwhile", step.name))
                    .hint("run the command again"));
            }
            file.commit()?;
        }
        Ok(())
    }

    /// Moves refs through git, which also writes their reflogs and runs the user's transaction hook.
    pub(super) fn move_refs_with_git(&self, moves: &[&RefMove], reason: &str) -> Result<()> {
        let value = |id: Option<ObjectId>| id.unwrap_or(ObjectId::null(self.gix.object_hash()));
        let script: String = moves
            .iter()
            .map(|step| {
                format!(
                    "update {} {} {}\n",
                    step.name,
                    value(step.to),
                    value(step.from)
                )
            })
            .collect();
        self.forget_refs();
        process::output_with(
            &mut self.git(["update-ref", "-m", reason, "--no-deref", "--stdin"]),
            script.as_bytes(),
        )?;
        crate::crash::point("refs moved by git");
        Ok(())
    }
}
