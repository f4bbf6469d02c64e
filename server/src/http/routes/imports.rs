use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use profboard_api::{ImportOptions, ImportReport, Job};
use utoipa_axum::routes;

use super::{Answer, App, Refusal, Routes};
use crate::http::auth::Caller;
use crate::http::extract::Query;
use crate::http::{jobs, upload};
use crate::operations::demo;
use crate::operations::import::{Import, Options};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(start_import)).routes(routes!(follow_import, cancel_import)).routes(routes!(load_demo))
}

/// Imports the files of a multipart body. Each part's file name is its relative path.
#[utoipa::path(
    post, path = "/imports", params(ImportOptions),
    request_body(content = Object, content_type = "multipart/form-data"),
    responses(
        (status = 200, description = "With `wait`. Files that failed are listed in it.", body = ImportReport),
        (status = 202, description = "Without `wait`.", body = Job),
    )
)]
async fn start_import(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Query(query): Query<ImportOptions>,
    headers: HeaderMap,
    body: Body,
) -> Answer {
    let (options, limits) = (Options { by: caller.name(), ..Options::checked(&query)? }, app.config.limits);
    let import = app.change(move |store| Import::begin(store, limits)).await?;
    let files = match upload::receive(&headers, body, &app.config, &import).await {
        Ok(files) => files,
        Err(refusal) => {
            // Removing gigabytes takes a while.
            tokio::task::spawn_blocking(move || drop(import)).await.map_err(Refusal::fault)?;
            return Err(refusal);
        }
    };
    let (job, task) = app.jobs.start(import.progress(), move || import.files(files, &options));
    if !query.wait {
        return Ok((StatusCode::ACCEPTED, Json(job.describe())).into_response());
    }
    task.await.map_err(Refusal::fault)?;
    Ok(Json(job.describe().report).into_response())
}

fn find_job(app: &App, id: &str) -> Result<Arc<jobs::Job>, Refusal> {
    let cause = "there is no such import; the server forgets one an hour after it ends, and on a restart";
    app.jobs.get(id).ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, cause))
}

/// An import's progress, and in the end its report.
#[utoipa::path(get, path = "/imports/{id}", params(("id" = String, Path)), responses((status = 200, body = Job)))]
async fn follow_import(State(app): State<App>, Path(id): Path<String>) -> Result<Json<Job>, Refusal> {
    Ok(Json(find_job(&app, &id)?.describe()))
}

/// Asks an import to stop. The runs that it has finished stay.
#[utoipa::path(delete, path = "/imports/{id}", params(("id" = String, Path)), responses((status = 200, body = Job)))]
async fn cancel_import(State(app): State<App>, Path(id): Path<String>) -> Result<Json<Job>, Refusal> {
    let job = find_job(&app, &id)?;
    job.cancel();
    Ok(Json(job.describe()))
}

/// Loads the generated samples.
#[utoipa::path(post, path = "/demo", responses((status = 200, body = ImportReport)))]
async fn load_demo(State(app): State<App>) -> Answer {
    app.answer_change(demo::load).await
}
