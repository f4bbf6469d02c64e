//! Parts of a request, as types.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use super::error::Refusal;

/// Unlike axum's own, this takes repeated parameters, and reads them as the frontend's links do.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        let query = profboard_api::link::parse(parts.uri.query().unwrap_or_default());
        query.map(Self).map_err(|cause| Refusal::bad_request(format!("the query is malformed: {cause}")))
    }
}
