//! Why a run could not be read.

use profboard_model::SinkError;

use crate::Note;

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
    /// `place` stands for the path where no file is to blame.
    pub(crate) fn into_note(self, place: &str) -> Note {
        match self {
            Self::File { path, cause } => Note::new(path, cause),
            Self::Sink(cause) => Note::new(place, cause.to_string()),
        }
    }
}

/// Quotes text from a file for a message, cut to a readable length.
pub(crate) fn excerpt(text: &str) -> String {
    const LENGTH: usize = 60;
    let shown: String = text.chars().take(LENGTH).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("'{shown}{}'", if text.chars().nth(LENGTH).is_some() { "…" } else { "" })
}
