use axum::extract::{Path, State};
use profboard_api::{
    Balance, CallTree, CompareQuery, LoopSeries, Narrowing, Page, Paging, RankQuery, TreeDifference, TreeQuery,
};
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;
use crate::operations::trees;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(call_tree))
        .routes(routes!(loop_series))
        .routes(routes!(balance))
        .routes(routes!(tree_difference))
}

/// A run's regions or marked ranges as a tree, with the kernels, copies and counters under each.
#[utoipa::path(
    get, path = "/runs/{id}/tree", params(("id" = String, Path), TreeQuery, Narrowing),
    responses((status = 200, body = CallTree))
)]
async fn call_tree(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(query): Query<TreeQuery>,
    Query(part): Query<Narrowing>,
) -> Answer {
    app.answer(move |store| trees::call_tree(store, &id, &query, &part)).await
}

/// What a run measured over the iterations of its loops.
#[utoipa::path(
    get, path = "/runs/{id}/series", params(("id" = String, Path), Narrowing),
    responses((status = 200, body = Page<LoopSeries>))
)]
async fn loop_series(State(app): State<App>, Path(id): Path<String>, Query(part): Query<Narrowing>) -> Answer {
    app.answer(move |store| Ok(Paging::default().page(trees::series(store, &id, &part)?))).await
}

/// How evenly a run's kernels or regions are spread over its ranks or devices.
#[utoipa::path(
    get, path = "/runs/{id}/ranks", params(("id" = String, Path), RankQuery),
    responses((status = 200, body = Balance))
)]
async fn balance(State(app): State<App>, Path(id): Path<String>, Query(query): Query<RankQuery>) -> Answer {
    app.answer(move |store| trees::balance(store, &id, &query)).await
}

/// The first candidate's call tree against the baseline's.
#[utoipa::path(get, path = "/compare/tree", params(CompareQuery), responses((status = 200, body = TreeDifference)))]
async fn tree_difference(State(app): State<App>, Query(query): Query<CompareQuery>) -> Answer {
    app.answer(move |store| trees::difference(store, &query)).await
}
