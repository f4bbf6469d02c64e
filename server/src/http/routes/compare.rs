use axum::extract::{Path, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use profboard_api::{CompareQuery, ComparedMetricQuery, ComparedMetrics, Comparison, Paging, RowDetail, Selection};
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;
use crate::operations::{compare, compared_metrics};
use crate::report::ExportFormat;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(comparison))
        .routes(routes!(compared_row))
        .routes(routes!(export))
        .routes(routes!(metrics_side_by_side))
}

/// Compares up to seven candidates with a baseline. `limit` and `offset` page its rows, and all else covers every row.
#[utoipa::path(
    get, path = "/compare", params(CompareQuery, Selection, Paging),
    responses((status = 200, body = Comparison))
)]
async fn comparison(State(app): State<App>, Query(query): Query<CompareQuery>, Query(paging): Query<Paging>) -> Answer {
    app.answer(move |store| {
        let comparison = compare::compare(store, &query)?;
        Ok(Comparison { rows: paging.page(comparison.rows).items, ..comparison })
    })
    .await
}

/// One row of a comparison: its durations, launch shapes, resources, counters and metrics, side by side.
#[utoipa::path(
    get, path = "/compare/rows/{key}", params(("key" = String, Path), CompareQuery, Selection),
    responses((status = 200, body = RowDetail))
)]
async fn compared_row(State(app): State<App>, Path(key): Path<String>, Query(query): Query<CompareQuery>) -> Answer {
    app.answer(move |store| compare::row(store, &query, &key)).await
}

/// A comparison as a file to download.
#[utoipa::path(
    get, path = "/compare/export/{format}", params(("format" = inline(ExportFormat), Path), CompareQuery, Selection),
    responses((status = 200, body = String))
)]
async fn export(State(app): State<App>, Path(format): Path<ExportFormat>, Query(query): Query<CompareQuery>) -> Answer {
    let text = app.run(move |store| Ok(format.render(&compare::compare(store, &query)?))).await?;
    let (extension, media_type) = format.extension_and_media_type();
    let download = format!("attachment; filename=\"comparison.{extension}\"");
    Ok(([(CONTENT_TYPE, media_type.to_owned()), (CONTENT_DISPOSITION, download)], text).into_response())
}

/// The metrics of a comparison's row, or of its whole runs, with their differences from the baseline.
#[utoipa::path(
    get, path = "/compare/metrics", params(CompareQuery, Selection, ComparedMetricQuery),
    responses((status = 200, body = ComparedMetrics))
)]
async fn metrics_side_by_side(
    State(app): State<App>,
    Query(sides): Query<CompareQuery>,
    Query(query): Query<ComparedMetricQuery>,
) -> Answer {
    app.answer(move |store| compared_metrics::compare(store, &sides, &query)).await
}
