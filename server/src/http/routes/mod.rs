//! The API. A file of routes has a `routes()`, and a line in [`router`]; the OpenAPI document follows from that.

mod benchmarks;
mod compare;
mod devices;
mod ensembles;
mod find;
mod findings;
mod imports;
mod kernel;
mod listings;
mod metrics;
mod runs;
mod service;
mod session;
mod sql;
mod timeline;
mod trees;
mod trends;
mod views;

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
    let routes = Routes::new()
        .merge(benchmarks::routes())
        .merge(compare::routes())
        .merge(find::routes())
        .merge(devices::routes())
        .merge(ensembles::routes())
        .merge(findings::routes())
        .merge(imports::routes())
        .merge(kernel::routes())
        .merge(listings::routes())
        .merge(metrics::routes())
        .merge(runs::routes())
        .merge(service::routes())
        .merge(session::routes())
        .merge(timeline::routes())
        .merge(sql::routes())
        .merge(trees::routes())
        .merge(trends::routes())
        .merge(views::routes());
    let (router, document) = Routes::new().nest(API, routes).split_for_parts();
    let document = Arc::new(service::complete(document));
    router.route_layer(from_fn_with_state(Arc::clone(&document), refuse_undeclared)).layer(Extension(document))
}
