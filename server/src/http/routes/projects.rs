use axum::extract::{Path, State};
use axum::{Extension, Json};
use profboard_api::{
    Comment, CommentQuery, NewComment, Page, Paging, PairingRule, ProjectQuery, Projects, Regression, RegressionEdit,
    RegressionQuery,
};
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::auth::Caller;
use crate::http::extract::Query;
use crate::operations::{comments, projects, regressions};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_projects))
        .routes(routes!(list_regressions))
        .routes(routes!(regression, edit_regression))
        .routes(routes!(list_comments, add_comment))
        .routes(routes!(list_rules, add_rule, remove_rule))
}

/// An edit may have changed a history a moment ago. If the search fails, as on a full disk, the last one still stands.
async fn catch_up(app: &App) {
    let _ = app.change(|store| regressions::refresh(store, |_| true)).await;
}

/// Each project's latest results, open regressions and news.
#[utoipa::path(get, path = "/projects", params(ProjectQuery), responses((status = 200, body = Projects)))]
async fn list_projects(State(app): State<App>, Query(query): Query<ProjectQuery>) -> Answer {
    catch_up(&app).await;
    app.answer(move |store| projects::list(store, &query)).await
}

/// The lasting changes for the worse, the latest found first.
#[utoipa::path(get, path = "/regressions", params(RegressionQuery), responses((status = 200, body = Page<Regression>)))]
async fn list_regressions(State(app): State<App>, Query(query): Query<RegressionQuery>) -> Answer {
    catch_up(&app).await;
    app.answer(move |store| regressions::list(store, &query)).await
}

/// One regression.
#[utoipa::path(get, path = "/regressions/{id}", params(("id" = String, Path)), responses((status = 200, body = Regression)))]
async fn regression(State(app): State<App>, Path(id): Path<String>) -> Answer {
    catch_up(&app).await;
    app.answer(move |store| regressions::find(store, &id)).await
}

/// Accepts a regression, or opens it again.
#[utoipa::path(
    patch, path = "/regressions/{id}", params(("id" = String, Path)), request_body = RegressionEdit,
    responses((status = 200, body = Regression))
)]
async fn edit_regression(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Json(edit): Json<RegressionEdit>,
) -> Answer {
    app.answer_change(move |store| regressions::edit(store, &id, &edit, caller.name().as_deref())).await
}

/// The comments on a run, a saved view or a regression, the oldest first.
#[utoipa::path(get, path = "/comments", params(CommentQuery), responses((status = 200, body = Page<Comment>)))]
async fn list_comments(State(app): State<App>, Query(query): Query<CommentQuery>) -> Answer {
    app.answer(move |store| comments::list(store, &query)).await
}

/// Adds a comment, under the token's name.
#[utoipa::path(post, path = "/comments", request_body = NewComment, responses((status = 200, body = Comment)))]
async fn add_comment(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Json(comment): Json<NewComment>,
) -> Answer {
    app.answer_change(move |store| comments::add(store, &comment, caller.name().as_deref())).await
}

/// The projects' rules for pairing tuned kernels, the oldest first.
#[utoipa::path(get, path = "/pairing-rules", params(Paging), responses((status = 200, body = Page<PairingRule>)))]
async fn list_rules(State(app): State<App>, Query(paging): Query<Paging>) -> Answer {
    app.answer(move |store| Ok(paging.page(projects::pairing_rules(store)?))).await
}

/// Adds a rule to a project.
#[utoipa::path(post, path = "/pairing-rules", request_body = PairingRule, responses((status = 200, body = PairingRule)))]
async fn add_rule(State(app): State<App>, Json(rule): Json<PairingRule>) -> Answer {
    app.answer_change(move |store| projects::add_pairing_rule(store, &rule)).await
}

/// Removes a rule from a project.
#[utoipa::path(delete, path = "/pairing-rules", params(PairingRule), responses((status = 200, body = PairingRule)))]
async fn remove_rule(State(app): State<App>, Query(rule): Query<PairingRule>) -> Answer {
    app.answer_change(move |store| projects::remove_pairing_rule(store, &rule)).await
}
