use axum::Json;
use axum::extract::{Path, State};
use profboard_api::{LinkQuery, MissingRuns, NewView, Page, Paging, SavedView};
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;
use crate::operations::views;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_views, save_view))
        .routes(routes!(view, delete_view))
        .routes(routes!(missing_runs))
}

/// The saved views, the latest first.
#[utoipa::path(get, path = "/views", params(Paging), responses((status = 200, body = Page<SavedView>)))]
async fn list_views(State(app): State<App>, Query(paging): Query<Paging>) -> Answer {
    app.answer(move |store| Ok(paging.page(views::list(store)?))).await
}

/// Saves a page's address under a title. Its short link is `/v/{id}`.
#[utoipa::path(post, path = "/views", request_body = NewView, responses((status = 200, body = SavedView)))]
async fn save_view(State(app): State<App>, Json(view): Json<NewView>) -> Answer {
    app.answer(move |store| views::save(store, &view)).await
}

/// One saved view.
#[utoipa::path(get, path = "/views/{id}", params(("id" = String, Path)), responses((status = 200, body = SavedView)))]
async fn view(State(app): State<App>, Path(id): Path<String>) -> Answer {
    app.answer(move |store| views::find(store, &id)).await
}

/// Deletes a saved view for good.
#[utoipa::path(
    delete, path = "/views/{id}", params(("id" = String, Path)), responses((status = 200, body = SavedView))
)]
async fn delete_view(State(app): State<App>, Path(id): Path<String>) -> Answer {
    app.answer(move |store| views::delete(store, &id)).await
}

/// The runs that a page's address needs, and that were deleted or purged.
#[utoipa::path(get, path = "/missing-runs", params(LinkQuery), responses((status = 200, body = MissingRuns)))]
async fn missing_runs(State(app): State<App>, Query(query): Query<LinkQuery>) -> Answer {
    app.answer(move |store| views::missing_runs(store, &query.link)).await
}
