use axum::extract::State;
use profboard_api::{Ensemble, EnsembleQuery};
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;
use crate::operations::ensembles;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(ensemble))
}

/// A figure of many runs against one of their fields, with facets and scaling.
#[utoipa::path(get, path = "/ensembles", params(EnsembleQuery), responses((status = 200, body = Ensemble)))]
async fn ensemble(State(app): State<App>, Query(query): Query<EnsembleQuery>) -> Answer {
    app.answer(move |store| ensembles::ensemble(store, &query)).await
}
