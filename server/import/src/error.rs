//! Why a run could not be read.

use std::fmt::Display;

use profboard_model::SinkError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file is damaged or unreadable. The cause starts with the place, where there is one.
    #[error("{path}: {cause}")]
    File { path: String, cause: String },
    #[error(transparent)]
    Sink(#[from] SinkError),
}

impl Error {
    pub(crate) fn file(path: &str, cause: impl Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }

    /// The message without the file's name.
    pub(crate) fn into_cause(self) -> String {
        match self {
            Self::File { cause, .. } => cause,
            Self::Sink(cause) => cause.to_string(),
        }
    }
}

/// Quotes text from a file for a message, cut to a readable length.
pub(crate) fn excerpt(text: &str) -> String {
    const LENGTH: usize = 60;
    let shown: String = text.chars().take(LENGTH).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("'{shown}{}'", if text.chars().nth(LENGTH).is_some() { "…" } else { "" })
}
