//! The API. Most routes are a line in `questions`; those that change something or send a file have their own handlers.

mod analyses;
mod compare;
mod devices;
mod imports;
mod kinds;
mod projects;
mod question;
mod questions;
mod runs;
mod service;
mod session;
mod sql;
mod trace;
mod views;
mod work_models;

use std::sync::Arc;

use axum::middleware::from_fn_with_state;
use axum::response::Response;
use axum::{Extension, Router};
use utoipa_axum::router::OpenApiRouter;

use super::error::Refusal;
use super::selection::refuse_undeclared;
use super::{API, App};

pub type Answer = Result<Response, Refusal>;
type Routes = OpenApiRouter<App>;

pub fn router() -> Router<App> {
    let routes = questions::all()
        .fold(Routes::new(), Routes::routes)
        .merge(trace::routes())
        .merge(compare::routes())
        .merge(devices::routes())
        .merge(imports::routes())
        .merge(analyses::routes())
        .merge(kinds::routes())
        .merge(projects::routes())
        .merge(runs::routes())
        .merge(service::routes())
        .merge(session::routes())
        .merge(sql::routes())
        .merge(views::routes())
        .merge(work_models::routes());
    let (router, document) = Routes::new().nest(API, routes).split_for_parts();
    let document = Arc::new(service::complete(document));
    router.route_layer(from_fn_with_state(Arc::clone(&document), refuse_undeclared)).layer(Extension(document))
}
