//! Finds the runs in a tree of profiler output, and reads each into a [`profboard_model::Sink`].
//!
//! [`Inputs`] gathers files and unpacks archives, [`Inputs::plan`] lets each format claim its files by content and
//! group them into runs, and [`PlannedRun::read`] streams one run. Nothing here writes outside the scratch folder.

mod context;
mod error;
mod formats;
mod input;
mod plan;
mod ranks;
mod read;
#[cfg(test)]
mod testing;

pub use context::{Context, Limits, Progress};
pub use error::Error;
pub use formats::tritonbench::skip_file::{SkipListError, parse_skip_list};
pub use input::Inputs;
pub use plan::{Grouping, Note, Plan, PlannedRun, short_hash};
pub use ranks::RankFolder;
