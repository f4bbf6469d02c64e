//! Statistics, matching and comparisons, as pure functions from the model to the API's types.

pub mod compare;
pub mod distribution;
pub mod gate;
pub mod groups;
pub mod kinds;
pub mod metrics;
pub mod names;
pub mod statistics;
mod summary;
pub mod timeline;
pub mod trends;
pub mod views;

pub use summary::Summarizer;
