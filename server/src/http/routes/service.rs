//! About the server itself.

use std::sync::Arc;

use axum::extract::State;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use profboard_api::ApiError;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, Info, OpenApi, Ref, ResponseBuilder, Server};
use utoipa_axum::routes;

use super::{Answer, App, Routes};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(health)).routes(routes!(openapi))
}

#[derive(serde::Serialize, utoipa::ToSchema)]
struct Health {
    /// Always `ok`.
    status: &'static str,
}

/// Succeeds while the store can be read. It needs no token.
#[utoipa::path(get, path = "/health", security(()), responses((status = 200, body = Health)))]
async fn health(State(app): State<App>) -> Answer {
    app.glance(|store| Ok(store.check_readable()?)).await?;
    Ok(Json(Health { status: "ok" }).into_response())
}

/// This document.
#[utoipa::path(get, path = "/openapi.json", responses((status = 200, body = Object)))]
async fn openapi(State(app): State<App>, Extension(document): Extension<Arc<OpenApi>>) -> Answer {
    let mut document = OpenApi::clone(&document);
    document.servers = app.config.address.public().map(|url| vec![Server::new(url.as_str().trim_end_matches('/'))]);
    Ok(Json(document).into_response())
}

/// Adds what all routes share, and the types that only queries mention.
pub fn complete(mut document: OpenApi) -> OpenApi {
    use profboard_api::{DispatchOrder, Grouping, Norm, RegressionState, RunGrouping, RunOrder};
    #[derive(utoipa::OpenApi)]
    #[openapi(components(schemas(ApiError, DispatchOrder, Grouping, Norm, RegressionState, RunGrouping, RunOrder)))]
    struct Shared;

    document.merge(<Shared as utoipa::OpenApi>::openapi());
    document.info = Info::new("profboard", env!("CARGO_PKG_VERSION"));
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", bearer);
    document.security = Some(vec![SecurityRequirement::new("token", [""; 0])]);
    let body = Content::new(Some(Ref::from_schema_name("ApiError")));
    let refusal = ResponseBuilder::new().description("A refusal or a fault").content("application/json", body).build();
    for path in document.paths.paths.values_mut() {
        for operation in
            [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete].into_iter().flatten()
        {
            operation.responses.responses.insert("default".to_owned(), refusal.clone().into());
        }
    }
    document
}
