use axum::Json;
use axum::extract::State;
use profboard_api::{BulkEdit, Page, Paging, Run, Trend, TrendQuery};
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;
use crate::operations::{edit, trends};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(trend)).routes(routes!(edit_runs))
}

/// A time or a metric over many runs, with its steps.
#[utoipa::path(get, path = "/trends", params(TrendQuery), responses((status = 200, body = Trend)))]
async fn trend(State(app): State<App>, Query(query): Query<TrendQuery>) -> Answer {
    app.answer(move |store| trends::trend(store, &query)).await
}

/// Changes the tags or the date of several runs.
#[utoipa::path(patch, path = "/runs", request_body = BulkEdit, responses((status = 200, body = Page<Run>)))]
async fn edit_runs(State(app): State<App>, Json(change): Json<BulkEdit>) -> Answer {
    app.answer(move |store| Ok(Paging::default().page(edit::edit_many(store, &change)?))).await
}
