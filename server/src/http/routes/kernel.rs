use axum::extract::{Path, State};
use profboard_api::{Bucket, CounterQuery, Dispatch, DispatchQuery, KernelDetail, Narrowing, Page};
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;
use crate::operations::kernel;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(kernel_detail)).routes(routes!(kernel_dispatches)).routes(routes!(kernel_counter))
}

type RunAndKey = Path<(String, String)>;

/// A kernel's distribution, launch shapes, resources and counters.
#[utoipa::path(
    get, path = "/runs/{id}/kernels/{key}", params(("id" = String, Path), ("key" = String, Path), Narrowing),
    responses((status = 200, body = KernelDetail))
)]
async fn kernel_detail(State(app): State<App>, Path((id, key)): RunAndKey, Query(part): Query<Narrowing>) -> Answer {
    app.answer(move |store| kernel::detail(store, &id, &key, &part)).await
}

/// A kernel's single dispatches.
#[utoipa::path(
    get, path = "/runs/{id}/kernels/{key}/dispatches", params(("id" = String, Path), ("key" = String, Path), DispatchQuery, Narrowing),
    responses((status = 200, body = Page<Dispatch>))
)]
async fn kernel_dispatches(
    State(app): State<App>,
    Path((id, key)): RunAndKey,
    Query(query): Query<DispatchQuery>,
    Query(part): Query<Narrowing>,
) -> Answer {
    app.answer(move |store| kernel::dispatches(store, &id, &key, &part, &query)).await
}

/// A counter over a kernel's dispatches.
#[utoipa::path(
    get, path = "/runs/{id}/kernels/{key}/counter", params(("id" = String, Path), ("key" = String, Path), CounterQuery, Narrowing),
    responses((status = 200, body = Vec<Bucket>))
)]
async fn kernel_counter(
    State(app): State<App>,
    Path((id, key)): RunAndKey,
    Query(query): Query<CounterQuery>,
    Query(part): Query<Narrowing>,
) -> Answer {
    app.answer(move |store| kernel::counter(store, &id, &key, &part, &query.name)).await
}
