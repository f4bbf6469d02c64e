use axum::extract::State;
use profboard_api::{FindQuery, Found};
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(find))
}

/// A few runs, kernels and saved views that have all the words.
#[utoipa::path(get, path = "/find", params(FindQuery), responses((status = 200, body = Vec<Found>)))]
async fn find(State(app): State<App>, Query(query): Query<FindQuery>) -> Answer {
    app.answer(move |store| crate::operations::find::find(store, &query)).await
}
