//! One usage window, followed from reading to reading.

use crate::hosts::usage::{Reading, Window};
use crate::plan::hook::Alarm;
use crate::store::now;
use serde::{Deserialize, Serialize};

/// Hosts work out a reset time from a countdown, so it wobbles. In seconds.
const RESET_WOBBLE: u64 = 600;
/// How long a reading that names neither a reset nor a period is believed, in minutes.
const LIFETIME: u32 = 300;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gauge {
    pub reading: Reading,
    /// When the reading last changed, in seconds since 1970.
    pub time: i64,
    /// The first time and percentage seen in this window.
    first: (i64, f64),
    #[serde(flatten)]
    pub alarm: Alarm,
}

pub fn record(gauges: &mut Vec<Gauge>, reading: Reading) {
    let fresh = Gauge {
        reading,
        time: now(),
        first: (now(), reading.used_percent),
        alarm: Alarm::default(),
    };
    match gauges
        .iter_mut()
        .find(|gauge| gauge.reading.window == reading.window)
    {
        Some(gauge) if gauge.reading == reading => {}
        Some(gauge) if gauge.is_continued_by(reading) => {
            gauge.reading = reading;
            gauge.time = now();
        }
        Some(gauge) => *gauge = fresh,
        None => gauges.push(fresh),
    }
}

impl Gauge {
    fn is_continued_by(&self, next: Reading) -> bool {
        match self.reading.resets_at.zip(next.resets_at) {
            Some((old, new)) => old.abs_diff(new) <= RESET_WOBBLE,
            // A compaction or a reset frees far more than this.
            None => self.is_current() && next.used_percent > self.reading.used_percent - 10.0,
        }
    }

    fn period_minutes(&self) -> Option<u32> {
        match self.reading.window {
            Window::Quota { minutes } => minutes,
            Window::Context => None,
        }
    }

    pub fn is_current(&self) -> bool {
        let lifetime = 60 * i64::from(self.period_minutes().unwrap_or(LIFETIME));
        now()
            < self
                .reading
                .resets_at
                .unwrap_or(self.time.saturating_add(lifetime))
    }

    pub fn has_reached(&self, percent: u8) -> bool {
        self.is_current() && self.reading.used_percent >= percent.into()
    }

    /// A time and a percentage from which to measure how fast the window fills: our own first
    /// reading, or else the start of its period.
    pub fn origin(&self) -> Option<(i64, f64)> {
        let is_measured = self.time.saturating_sub(self.first.0) >= 60
            && self.reading.used_percent > self.first.1;
        let start = self.reading.resets_at.zip(self.period_minutes());
        let start =
            start.map(|(reset, minutes)| (reset.saturating_sub(60 * i64::from(minutes)), 0.0));
        if is_measured { Some(self.first) } else { start }
    }
}
