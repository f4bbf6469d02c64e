//! Runs as flat tables. Each is defined once, and serves both as a view in [`sql`] and as a file of [`export`].

mod definitions;
pub mod export;
mod source;
pub mod sql;
mod table;

use std::path::PathBuf;

pub use definitions::TABLES;
pub use source::Source;
pub use table::Table;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Refused(String),
    #[error("{}: {cause}", .path.display())]
    File { path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    Store(#[from] profboard_store::Error),
}
