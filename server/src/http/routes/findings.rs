use axum::extract::{Path, State};
use profboard_api::{
    ArchitectureQuery, Architectures, FindingQuery, Findings, Page, Paging, Roofline, RooflineQuery, RunGpu, RunSet,
    Selection,
};
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;
use crate::http::selection::SelectedRun;
use crate::operations::findings as operation;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(findings))
        .routes(routes!(run_gpus))
        .routes(routes!(roofline))
        .routes(routes!(architectures))
        .routes(routes!(run_sets))
}

/// What limits a run's kernels, and why its counters may mislead.
#[utoipa::path(
    get, path = "/runs/{id}/findings", params(("id" = String, Path), FindingQuery, Selection),
    responses((status = 200, body = Findings))
)]
async fn findings(State(app): State<App>, Path(id): Path<String>, Query(query): Query<FindingQuery>) -> Answer {
    let run = SelectedRun { id, selection: query.selection };
    app.answer_about(run, move |view| operation::findings(view, query.kernel.as_deref())).await
}

/// Each kind of GPU in a run, with the facts that its metrics and peaks rest on.
#[utoipa::path(
    get, path = "/runs/{id}/gpus", params(("id" = String, Path), Selection),
    responses((status = 200, body = Page<RunGpu>))
)]
async fn run_gpus(State(app): State<App>, run: SelectedRun) -> Answer {
    app.answer_about(run, move |view| Ok(Paging::default().page(operation::gpus(view)?))).await
}

/// The kernels of one or more runs under the ceilings of their GPUs.
#[utoipa::path(get, path = "/roofline", params(RooflineQuery, Selection), responses((status = 200, body = Roofline)))]
async fn roofline(State(app): State<App>, Query(query): Query<RooflineQuery>) -> Answer {
    app.answer(move |store| operation::roofline(store, &query)).await
}

/// One workload across GPUs.
#[utoipa::path(get, path = "/architectures", params(ArchitectureQuery, Selection), responses((status = 200, body = Architectures)))]
async fn architectures(State(app): State<App>, Query(query): Query<ArchitectureQuery>) -> Answer {
    app.answer(move |store| operation::architectures(store, &query)).await
}

/// Sets of runs that look like one workload on several GPUs.
#[utoipa::path(get, path = "/architectures/sets", responses((status = 200, body = Page<RunSet>)))]
async fn run_sets(State(app): State<App>) -> Answer {
    app.answer(|store| Ok(Paging::default().page(operation::run_sets(store)?))).await
}
