use axum::extract::{Path, State};
use profboard_api::{CopyTotal, CounterTotal, Kernel, KernelGroups, Narrowing, Page, Paging, Region};
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;
use crate::operations::listings;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(kernels))
        .routes(routes!(operators))
        .routes(routes!(kinds))
        .routes(routes!(counters))
        .routes(routes!(copies))
        .routes(routes!(regions))
}

/// A run's kernels, largest total first.
#[utoipa::path(
    get, path = "/runs/{id}/kernels", params(("id" = String, Path), Paging, Narrowing),
    responses((status = 200, body = Page<Kernel>))
)]
async fn kernels(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(paging): Query<Paging>,
    Query(part): Query<Narrowing>,
) -> Answer {
    app.answer(move |store| Ok(paging.page(listings::kernels(store, &id, &part)?))).await
}

/// A run's hardware counters, by kernel.
#[utoipa::path(
    get, path = "/runs/{id}/counters", params(("id" = String, Path), Paging, Narrowing),
    responses((status = 200, body = Page<CounterTotal>))
)]
async fn counters(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(paging): Query<Paging>,
    Query(part): Query<Narrowing>,
) -> Answer {
    app.answer(move |store| Ok(paging.page(listings::counters(store, &id, &part)?))).await
}

/// A run's copies, by direction.
#[utoipa::path(
    get, path = "/runs/{id}/copies", params(("id" = String, Path), Paging, Narrowing),
    responses((status = 200, body = Page<CopyTotal>))
)]
async fn copies(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(paging): Query<Paging>,
    Query(part): Query<Narrowing>,
) -> Answer {
    app.answer(move |store| Ok(paging.page(listings::copies(store, &id, &part)?))).await
}

/// A run's call tree, parents before their children.
#[utoipa::path(
    get, path = "/runs/{id}/regions", params(("id" = String, Path), Paging, Narrowing),
    responses((status = 200, body = Page<Region>))
)]
async fn regions(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(paging): Query<Paging>,
    Query(part): Query<Narrowing>,
) -> Answer {
    app.answer(move |store| Ok(paging.page(listings::regions(store, &id, &part)?))).await
}

/// A run's kernel time by innermost framework operator, largest total first.
#[utoipa::path(
    get, path = "/runs/{id}/operators", params(("id" = String, Path), Paging, Narrowing),
    responses((status = 200, body = KernelGroups))
)]
async fn operators(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(paging): Query<Paging>,
    Query(part): Query<Narrowing>,
) -> Answer {
    app.answer(move |store| Ok(paged(&paging, listings::operators(store, &id, &part)?))).await
}

/// A run's kernel time by kind of kernel, largest total first.
#[utoipa::path(
    get, path = "/runs/{id}/kinds", params(("id" = String, Path), Paging, Narrowing),
    responses((status = 200, body = KernelGroups))
)]
async fn kinds(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(paging): Query<Paging>,
    Query(part): Query<Narrowing>,
) -> Answer {
    app.answer(move |store| Ok(paged(&paging, listings::kinds(store, &id, &part)?))).await
}

fn paged(paging: &Paging, groups: KernelGroups) -> KernelGroups {
    KernelGroups { items: paging.page(groups.items).items, ..groups }
}
