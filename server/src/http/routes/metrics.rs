use axum::extract::State;
use profboard_api::{
    CompareQuery, ComparedMetricQuery, ComparedMetrics, MetricQuery, MetricSeries, Metrics, Page, Paging, Selection,
};
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;
use crate::http::selection::SelectedRun;
use crate::operations::{compared_metrics, metrics as operation};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(metrics)).routes(routes!(series)).routes(routes!(metrics_side_by_side))
}

/// Metrics derived from a run's counters, for each kind of GPU. Those of table 18.2 have a value for each L2 channel.
#[utoipa::path(
    get, path = "/runs/{id}/metrics", params(("id" = String, Path), MetricQuery, Selection),
    responses((status = 200, body = Metrics))
)]
async fn metrics(State(app): State<App>, run: SelectedRun, Query(query): Query<MetricQuery>) -> Answer {
    app.answer_about(run, move |view| operation::metrics(view, &query)).await
}

/// One metric, or a formula of the caller's, over the selected dispatches.
#[utoipa::path(
    get, path = "/runs/{id}/metrics/series", params(("id" = String, Path), MetricQuery, Selection),
    responses((status = 200, body = Page<MetricSeries>))
)]
async fn series(State(app): State<App>, run: SelectedRun, Query(query): Query<MetricQuery>) -> Answer {
    app.answer_about(run, move |view| Ok(Paging::default().page(operation::series(view, &query)?))).await
}

/// The metrics of a comparison's row, or of its whole runs, with their differences from the baseline.
#[utoipa::path(
    get, path = "/compare/metrics", params(CompareQuery, Selection, ComparedMetricQuery),
    responses((status = 200, body = ComparedMetrics))
)]
async fn metrics_side_by_side(
    State(app): State<App>,
    Query(sides): Query<CompareQuery>,
    Query(query): Query<ComparedMetricQuery>,
) -> Answer {
    app.answer(move |store| compared_metrics::compare(store, &sides, &query)).await
}
