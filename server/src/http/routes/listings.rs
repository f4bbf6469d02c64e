use axum::extract::State;
use profboard_api::{CopyTotal, CounterTotal, Kernel, KernelGroups, Page, Paging, Region, Selection};
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;
use crate::http::selection::{ByPlace, ByPlaceAndTime, SelectedRun};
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
    get, path = "/runs/{id}/kernels", params(("id" = String, Path), Paging, Selection),
    responses((status = 200, body = Page<Kernel>))
)]
async fn kernels(State(app): State<App>, run: SelectedRun, Query(paging): Query<Paging>) -> Answer {
    app.answer_about(run, move |view| Ok(paging.page(listings::kernels(view)?))).await
}

/// A run's hardware counters, by kernel.
#[utoipa::path(
    get, path = "/runs/{id}/counters", params(("id" = String, Path), Paging, Selection),
    responses((status = 200, body = Page<CounterTotal>))
)]
async fn counters(State(app): State<App>, run: SelectedRun, Query(paging): Query<Paging>) -> Answer {
    app.answer_about(run, move |view| Ok(paging.page(listings::counters(view)?))).await
}

/// A run's copies, by direction.
#[utoipa::path(
    get, path = "/runs/{id}/copies", params(("id" = String, Path), Paging, ByPlaceAndTime),
    responses((status = 200, body = Page<CopyTotal>))
)]
async fn copies(State(app): State<App>, run: SelectedRun, Query(paging): Query<Paging>) -> Answer {
    app.answer_about(run, move |view| Ok(paging.page(listings::copies(view)?))).await
}

/// A run's call tree, parents before their children.
#[utoipa::path(
    get, path = "/runs/{id}/regions", params(("id" = String, Path), Paging, ByPlace),
    responses((status = 200, body = Page<Region>))
)]
async fn regions(State(app): State<App>, run: SelectedRun, Query(paging): Query<Paging>) -> Answer {
    app.answer_about(run, move |view| Ok(paging.page(listings::regions(view)?))).await
}

/// A run's kernel time by innermost framework operator, largest total first.
#[utoipa::path(
    get, path = "/runs/{id}/operators", params(("id" = String, Path), Paging, Selection),
    responses((status = 200, body = KernelGroups))
)]
async fn operators(State(app): State<App>, run: SelectedRun, Query(paging): Query<Paging>) -> Answer {
    app.answer_about(run, move |view| Ok(paged(&paging, listings::operators(view)?))).await
}

/// A run's kernel time by kind of kernel, largest total first.
#[utoipa::path(
    get, path = "/runs/{id}/kinds", params(("id" = String, Path), Paging, Selection),
    responses((status = 200, body = KernelGroups))
)]
async fn kinds(State(app): State<App>, run: SelectedRun, Query(paging): Query<Paging>) -> Answer {
    app.answer_about(run, move |view| Ok(paged(&paging, listings::kinds(view)?))).await
}

fn paged(paging: &Paging, groups: KernelGroups) -> KernelGroups {
    KernelGroups { items: paging.page(groups.items).items, ..groups }
}
