//! Statistics, matching and comparisons, as pure functions from the model to the API's types.

pub mod compare;
pub mod distribution;
pub mod ensemble;
pub mod gate;
pub mod kinds;
pub mod metrics;
pub mod names;
pub mod narrow;
pub mod ranks;
pub mod statistics;
mod summary;
pub mod tree;
pub mod trends;
pub mod views;

pub use summary::Summarizer;
