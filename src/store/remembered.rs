//! Questions about all tasks that hooks ask all the time, answered without reading them all again.

use super::tasks::{self, Record};
use super::tracking::{self, DIRECT, PLAIN};
use super::{View, contact, layout, privacy};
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

/// The answer from last time if `stamps` are the same. Only hooks record one, since reports write
/// nothing.
fn remembering<T: Serialize + DeserializeOwned>(
    view: &View<'_>,
    file: &str,
    stamps: Vec<Option<Stamp>>,
    work_out: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let path = view.repo.clone_state_dir().join(file);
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
    if view.repo.is_unattended() && known.stamps.iter().flatten().all(is_settled) {
        let _ = files::write_state(&path, &known, Durability::Cached);
    }
    Ok(known.answer)
}

/// Like [`tasks::unsent`], at the cost of a few stats when no ref has moved.
pub fn unsent_tasks(view: &View<'_>) -> Result<Vec<TaskName>> {
    let mut stamps = tracking_stamps(view, &[layout::TASKS, layout::SNAPSHOTS]);
    stamps.extend(
        view.repo
            .refs
            .stamps(&[layout::TASKS.into(), layout::SNAPSHOTS.into()]),
    );
    stamps.extend(
        [privacy::markers_dir(view.repo), contact::path(view.repo)].map(|path| Stamp::at(&path)),
    );
    remembering(view, "unsent.json", stamps, || tasks::unsent(view))
}

/// The tasks whose fetched commit says that a handoff waits. `handoffs::waiting` has the last word.
pub fn tasks_said_to_wait(view: &View<'_>) -> Result<Vec<TaskName>> {
    remembering(
        view,
        "waiting.json",
        tracking_stamps(view, &[layout::TASKS]),
        || {
            let mut fetched = tracking::under(view, layout::TASKS)?;
            fetched.retain(|_, id| {
                Record::read(view.repo, *id).is_ok_and(|record| record.has_waiting_handoff())
            });
            Ok(fetched
                .keys()
                .filter_map(|name| name.parse().ok())
                .collect())
        },
    )
}

fn tracking_stamps(view: &View<'_>, prefixes: &[&str]) -> Vec<Option<Stamp>> {
    let folders: Vec<String> = prefixes
        .iter()
        .flat_map(|prefix| [PLAIN, DIRECT].map(|set| tracking::name_in(set, prefix)))
        .collect();
    let mut stamps = view.repo.refs.stamps(&folders);
    stamps.push(Stamp::at(&tracking::outdated_path(view.repo)));
    stamps
}
