//! Discussion of runs, saved views and regressions.

use serde::{Deserialize, Serialize};

/// The query of `GET /comments`, which lists a page of [`Comment`]s, the oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct CommentQuery {
    /// `run:ID`, `view:ID` or `regression:ID`.
    pub about: String,
}

/// The body of `POST /comments`, which answers with the [`Comment`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewComment {
    /// `run:ID`, `view:ID` or `regression:ID`.
    pub about: String,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Comment {
    pub id: i64,
    /// The token's name, or without a sign-in the user's.
    pub author: Option<String>,
    pub text: String,
    pub created_at: String,
}
