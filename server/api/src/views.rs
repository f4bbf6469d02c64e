//! Saved views: a page's address under a title, with a short link.

use serde::{Deserialize, Serialize};

/// The body of `POST /views`, which answers with the [`SavedView`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewView {
    pub title: String,
    pub note: String,
    /// Relative to the server's root, as `compare?base=…`. Names and tags of runs are turned into ids, a trend
    /// gets its workload, and an ensemble its runs.
    pub link: String,
}

/// `GET /views/{id}`; `GET /views` lists a page of these, the latest first; `DELETE /views/{id}` answers with it.
///
/// Its short link is the page `/v/{id}`, which reads it and goes on to `link`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct SavedView {
    pub id: String,
    pub title: String,
    pub note: String,
    pub link: String,
    pub created_at: String,
    #[serde(default)]
    pub comments: u64,
}

/// The query of `GET /missing-runs`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct LinkQuery {
    /// A page's address, relative to the server's root. With `saved=ID`, the runs that this view had count too.
    pub link: String,
}

/// `GET /missing-runs`: the runs that a link needs and the server no longer has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct MissingRuns {
    /// As it was asked for.
    pub link: String,
    pub runs: Vec<MissingRun>,
    /// Where a trend's `workload` is among them, a run of the same work that can take its place.
    pub workload: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct MissingRun {
    /// As the link names it.
    pub run: String,
    /// Null once the run has been purged and can no longer be restored.
    pub name: Option<String>,
}
