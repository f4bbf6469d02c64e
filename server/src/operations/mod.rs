//! What the command line and the HTTP server can do, written once for both. Every function here blocks.

pub mod benchmarks;
pub mod campaigns;
pub mod check;
pub mod collectives;
pub mod comments;
pub mod compare;
pub mod compared_metrics;
pub mod demo;
pub mod devices;
pub mod diagnostics;
pub mod edit;
pub mod efficiency;
pub mod ensembles;
pub mod find;
pub mod findings;
pub mod groups;
pub mod import;
pub mod kernel;
pub mod kinds;
mod known;
pub mod listings;
mod lists;
pub mod measures;
mod members;
pub mod memory;
pub mod metrics;
pub mod previews;
pub mod profiles;
pub mod projects;
mod publisher;
pub mod regressions;
mod run_groups;
pub mod runs;
pub mod search;
mod seating;
pub mod sides;
pub mod steps;
pub mod tables;
pub mod timeline;
pub mod tokens;
pub mod trees;
pub mod trends;
pub mod upgrade;
pub mod view;
pub mod views;
pub mod watch;
pub mod work_models;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request makes no sense as it stands.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    #[error("the run '{name}' was deleted; an editor can still restore it (profboard undelete {id})")]
    Deleted { id: String, name: String },
    #[error(transparent)]
    Formula(#[from] profboard_analysis::metrics::FormulaError),
    #[error(transparent)]
    Store(#[from] profboard_store::Error),
}

impl Error {
    pub fn invalid(cause: impl ToString) -> Self {
        Self::Invalid(cause.to_string())
    }
}
