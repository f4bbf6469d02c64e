use axum::extract::State;
use profboard_api::{BenchmarkQuery, BenchmarkRow, Benchmarks, Page, Paging};
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;
use crate::http::selection::SelectedRun;
use crate::operations::benchmarks;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(benchmark_rows)).routes(routes!(benchmarks_side_by_side))
}

/// A run's benchmark results, a row for each input, implementation and metric.
#[utoipa::path(
    get, path = "/runs/{id}/benchmarks", params(("id" = String, Path), Paging),
    responses((status = 200, body = Page<BenchmarkRow>))
)]
async fn benchmark_rows(State(app): State<App>, run: SelectedRun, Query(paging): Query<Paging>) -> Answer {
    app.answer_about(run, move |view| Ok(paging.page(benchmarks::rows(view)?))).await
}

/// The benchmarks of several runs side by side: winners, geometric means and coverage.
#[utoipa::path(get, path = "/benchmarks", params(BenchmarkQuery), responses((status = 200, body = Benchmarks)))]
async fn benchmarks_side_by_side(State(app): State<App>, Query(query): Query<BenchmarkQuery>) -> Answer {
    app.answer(move |store| benchmarks::side_by_side(store, &query)).await
}
