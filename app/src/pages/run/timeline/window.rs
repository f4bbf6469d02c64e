//! The stretch of time that is in view.

use profboard_api::timeline::TimeRange;

pub const SHORTEST_NS: f64 = 20.0;

#[derive(Clone, Copy, PartialEq)]
pub struct Window {
    pub from: f64,
    pub length: f64,
}

impl Window {
    /// The window that has this stretch in its middle, filling `share` of it.
    pub fn around(start_ns: i64, duration_ns: i64, share: f64) -> Self {
        // An instant is shown with the few microseconds around it.
        let length = if duration_ns == 0 { 10_000.0 } else { (duration_ns as f64 / share).max(SHORTEST_NS) };
        Self { from: start_ns as f64 + (duration_ns as f64 - length) / 2.0, length }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let TimeRange { from_ns, to_ns, .. } = text.parse().ok()?;
        Some(Self { from: from_ns as f64, length: (to_ns - from_ns) as f64 })
    }

    pub fn range(self) -> TimeRange {
        TimeRange { from_ns: self.from.round() as i64, to_ns: self.at(1.0).round() as i64, process: None }
    }

    /// The time at this share of the width.
    pub fn at(self, share: f64) -> f64 {
        self.from + self.length * share
    }

    pub fn share_of(self, ns: i64) -> f64 {
        (ns as f64 - self.from) / self.length
    }

    pub fn panned(self, share: f64) -> Self {
        Self { from: self.at(share), ..self }
    }

    /// `factor` times as long. The time at `anchor`, a share of the width, stays in place.
    pub fn zoomed(self, factor: f64, anchor: f64) -> Self {
        let length = (self.length * factor).max(SHORTEST_NS);
        Self { from: self.at(anchor) - length * anchor, length }
    }

    /// `whole` starts at zero.
    pub fn inside(self, whole: Self) -> Self {
        let length = self.length.max(SHORTEST_NS).min(whole.length);
        Self { from: self.from.min(whole.length - length).max(0.0), length }
    }

    /// The time between two marks of a ruler, 1, 2 or 5 times a power of ten, that has at most this many.
    pub fn step(self, marks: f64) -> f64 {
        let least = (self.length / marks).max(1.0);
        let power = 10_f64.powi(least.log10().floor() as i32);
        [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|step| *step >= least).unwrap_or(10.0 * power)
    }
}
