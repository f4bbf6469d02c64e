//! The only code that knows the SQLite schema.
//!
//! A run's identity ([`RunRecord`]) is kept apart from its dataset. A [`DatasetWriter`] commits a dataset in short
//! transactions that nobody can see, and [`Store::publish`] makes it a run. A [`RunReader`] reads one run as it was at one
//! moment. Several processes may use one store at once.

mod backup;
mod benchmarks;
mod calls;
mod chunks;
mod comments;
mod counters;
mod database;
mod derived;
mod devices;
mod edit;
mod editions;
mod error;
mod kernel_search;
mod kinds;
mod memory;
mod packed;
mod projects;
mod publish;
mod purge;
mod reader;
mod record;
mod regressions;
mod room;
mod scan;
mod scratch;
mod supervision;
mod tables;
#[cfg(test)]
mod tests;
mod timeline;
mod tokens;
mod verify;
mod views;
mod watched;
mod work_models;
mod writer;

pub use comments::{Comment, Thread};
pub use database::{Journal, Store};
pub use derived::Derivation;
pub use edit::RunEdit;
pub use error::Error;
pub use kernel_search::KernelMatch;
pub use memory::Topic;
pub use projects::ChangedProject;
pub use publish::{Finished, Publication, Published, Seating, Upload};
pub use purge::DELETION_GRACE_SECONDS;
pub use reader::RunReader;
pub use record::{DeviceCorrection, RunRecord};
pub use regressions::{Regression, Sighting};
pub use scan::Reach;
pub use scratch::Scratch;
pub use supervision::Supervisor;
pub use timeline::{PackedNode, TimelineWriter};
pub use tokens::Token;
pub use views::View;
pub use writer::DatasetWriter;

/// In Unix seconds, like every time that the store keeps.
pub fn now() -> i64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs() as i64)
}
