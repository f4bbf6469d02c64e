//! Saved views: a page's address under a title, with a short link.

use serde::{Deserialize, Serialize};

/// The body of `POST /views`, which answers with the [`SavedView`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct NewView {
    pub title: String,
    pub note: String,
    /// Relative to the server's root, as `compare?base=…`. A comparison's names and tags are turned into run ids.
    pub link: String,
}

/// `GET /views/{id}`; `GET /views` lists a page of these, the latest first; `DELETE /views/{id}` answers with it.
///
/// Its short link is the page `/v/{id}`, which reads it and goes on to `link`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SavedView {
    pub id: String,
    pub title: String,
    pub note: String,
    pub link: String,
    pub created_at: String,
}
