//! Questions about all tasks that hooks ask all the time, answered without reading them all again.

use super::{Store, layout};
use crate::error::Result;
use crate::files::{self, Durability};
use crate::model::TaskName;
use crate::platform::Stamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// A stamp younger than this, in milliseconds, could stay the same through another change.
const SETTLING_TIME: i64 = 25;

#[derive(Serialize, Deserialize)]
struct Remembered<T> {
    stamps: Vec<Option<Stamp>>,
    answer: T,
}

impl Store {
    /// The answer from last time if `stamps` are the same. Only hooks record one, since reports write nothing.
    fn remembering<T: Serialize + DeserializeOwned>(
        &self,
        file: &str,
        stamps: Vec<Option<Stamp>>,
        work_out: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let path = self.repo.clone_state_dir().join(file);
        if let Some(known) =
            files::read_state::<Option<Remembered<T>>>(&path).filter(|known| known.stamps == stamps)
        {
            return Ok(known.answer);
        }
        let now = jiff::Timestamp::now().as_millisecond();
        // Without nanoseconds, the file system may count in steps of up to two seconds.
        let is_settled = |stamp: &Stamp| {
            now - (stamp.changed.0 * 1000 + stamp.changed.1 / 1_000_000)
                > if stamp.changed.1 == 0 {
                    2000
                } else {
                    SETTLING_TIME
                }
        };
        let known = Remembered {
            answer: work_out()?,
            stamps,
        };
        if self.repo.is_unattended() && known.stamps.iter().flatten().all(is_settled) {
            let _ = files::write_state(&path, &known, Durability::Cached);
        }
        Ok(known.answer)
    }

    /// Like [`Self::unsent_tasks`], at the cost of a few stats when no ref has moved.
    pub fn unsent_tasks_quickly(&self) -> Result<Vec<TaskName>> {
        let folders = [layout::TASKS, layout::SNAPSHOTS]
            .map(|folder| [folder.to_owned(), layout::fetched(folder)]);
        let mut stamps = self.repo.refs_stamp(folders.as_flattened());
        stamps.push(Stamp::at(&self.repo.clone_state_dir().join("private")));
        stamps.push(Stamp::at(&self.repo.clone_state_dir().join("contact.json")));
        self.remembering("unsent.json", stamps, || self.unsent_tasks())
    }

    /// The tasks whose fetched commit says that a handoff waits. [`Self::waiting_handoffs`] has the last word.
    pub fn tasks_said_to_wait(&self) -> Result<Vec<TaskName>> {
        let folder = layout::fetched(layout::TASKS);
        self.remembering(
            "waiting.json",
            self.repo.refs_stamp(std::slice::from_ref(&folder)),
            || {
                let says_so = |id| {
                    self.record(id)
                        .is_ok_and(|record| record.has_waiting_handoff())
                };
                Ok(self
                    .repo
                    .refs_under(&folder)?
                    .into_iter()
                    .filter(|(_, id)| says_so(*id))
                    .filter_map(|(name, _)| name.parse().ok())
                    .collect())
            },
        )
    }
}
