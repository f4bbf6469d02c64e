//! What the server logs. Queries, headers and bodies are left out, since they can hold secrets.

use std::time::Instant;

use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use profboard_api as api;

use super::auth::Caller;
use super::only_reads;

pub async fn request(request: Request, next: Next) -> Response {
    let (method, path, start) = (request.method().clone(), request.uri().path().to_owned(), Instant::now());
    let response = next.run(request).await;
    let user = response.extensions().get::<Caller>().and_then(|caller| Some(caller.0.as_ref()?.name.as_str()));
    let (status, ms) = (response.status().as_u16(), start.elapsed().as_millis() as u64);
    if only_reads(&method) && !matches!(status, 401 | 403 | 500..) {
        tracing::debug!(%method, path, status, ms, user, "request");
    } else {
        tracing::info!(%method, path, status, ms, user, "request");
    }
    response
}

pub fn import(report: &api::ImportReport) {
    for run in &report.runs {
        tracing::info!(id = run.id, name = run.name, "imported");
    }
    for failed in &report.failed {
        tracing::warn!(path = failed.path, error = failed.error, "import failed");
    }
}
