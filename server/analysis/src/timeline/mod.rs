//! A run's timeline: built from its batches at import, and read a window at a time.
//! `docs/timeline.md` explains the method, and [`profboard_model::timeline`] the shape.

mod build;
mod describe;
mod levels;
mod log;
mod places;
mod range;
mod read;
mod sampled;
#[cfg(test)]
mod tests;
mod trace;
mod usage;

pub use build::{Built, TimelineBuilder, kind_of};
pub use describe::{event_kind, facts, outline, time_split};
pub use range::{process_of_range, range_kernels, starts_of_lane};
pub use read::{Cursor, event_at, next_match, scale_for, usage_within, window};
pub use sampled::{sampled_tracks, thinned};
pub use trace::write_chrome_trace;
