use axum::extract::State;
use profboard_api::{Balance, CallTree, CompareQuery, LoopSeries, Page, Paging, RankQuery, TreeDifference, TreeQuery};
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;
use crate::http::selection::{ByPlace, ByPlaceAndTime, OfEveryPlace, OfRegions, SelectedRun};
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
    get, path = "/runs/{id}/tree", params(("id" = String, Path), TreeQuery, ByPlaceAndTime),
    responses((status = 200, body = CallTree))
)]
async fn call_tree(State(app): State<App>, run: SelectedRun, Query(query): Query<TreeQuery>) -> Answer {
    app.answer_about(run, move |view| trees::call_tree(view, &query)).await
}

/// What a run measured over the iterations of its loops.
#[utoipa::path(
    get, path = "/runs/{id}/series", params(("id" = String, Path), ByPlace),
    responses((status = 200, body = Page<LoopSeries>))
)]
async fn loop_series(State(app): State<App>, run: SelectedRun) -> Answer {
    app.answer_about(run, move |view| Ok(Paging::default().page(profboard_analysis::tree::series(view.run())))).await
}

/// How evenly a run's kernels or regions are spread over its ranks or devices.
#[utoipa::path(
    get, path = "/runs/{id}/ranks", params(("id" = String, Path), RankQuery, OfEveryPlace),
    responses((status = 200, body = Balance))
)]
async fn balance(State(app): State<App>, run: SelectedRun, Query(query): Query<RankQuery>) -> Answer {
    app.answer_about(run, move |view| trees::balance(view, &query)).await
}

/// The first candidate's call tree against the baseline's.
#[utoipa::path(get, path = "/compare/tree", params(CompareQuery, OfRegions), responses((status = 200, body = TreeDifference)))]
async fn tree_difference(State(app): State<App>, Query(query): Query<CompareQuery>) -> Answer {
    app.answer(move |store| trees::difference(store, &query)).await
}
