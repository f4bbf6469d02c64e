use axum::extract::State;
use profboard_api::{Trend, TrendQuery};
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;
use crate::operations::trends;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(trend))
}

/// A time or a metric over many runs, with its steps.
#[utoipa::path(get, path = "/trends", params(TrendQuery), responses((status = 200, body = Trend)))]
async fn trend(State(app): State<App>, Query(query): Query<TrendQuery>) -> Answer {
    app.answer(move |store| trends::trend(store, &query)).await
}
