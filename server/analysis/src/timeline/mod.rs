//! A run's timeline: built from its batches at import, and read a window at a time.
//! `docs/architecture.md` explains the method, and [`profboard_model::timeline`] the shape.

mod aligned;
mod build;
mod describe;
mod levels;
mod name_index;
mod notable;
mod places;
mod range;
mod read;
mod sampled;
mod split;
#[cfg(test)]
mod tests;
mod trace;

pub use aligned::{ShownNodes, align};
pub use build::{Built, TimelineBuilder};
pub use describe::{event_kind, facts, outline};
pub use name_index::NameIndex;
pub use range::{process_of_range, range_kernels, starts_of_lane};
pub use read::{Cursor, event_at, next_match, scale_for, window};
pub use sampled::{sampled_tracks, thinned};
pub use split::{critical_path, time_split};
pub use trace::write_chrome_trace;
