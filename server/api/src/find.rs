//! Searching everything at once.

use serde::{Deserialize, Serialize};

/// The query of `GET /find`, which answers with a short list of [`Found`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct FindQuery {
    /// Words that must all occur.
    pub q: String,
    /// The id of a run whose kernels come first.
    pub run: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Found {
    /// `run`, `kernel` or `view`.
    pub kind: String,
    pub title: String,
    pub remark: String,
    /// Its page, relative to the server's root.
    pub link: String,
}

impl Found {
    /// 0 for the very title that is wanted, 1 for one that starts so, and else 2. `wanted` is in lower case.
    pub fn distance(title: &str, wanted: &str) -> u8 {
        let title = title.to_lowercase();
        u8::from(title != wanted) + u8::from(!title.starts_with(wanted))
    }
}
