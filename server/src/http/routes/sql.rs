use axum::Json;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use profboard_api::{MAX_SQL_SECONDS, SqlQuery, SqlResult, SqlSchema};
use tokio::sync::Semaphore;
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;
use crate::operations::tables;

/// Further queries wait here, so that slow ones leave most of the server's turns to the pages.
static QUERIES: Semaphore = Semaphore::const_new(4);

pub fn routes() -> Routes {
    Routes::new().routes(routes!(select)).routes(routes!(select_as_csv)).routes(routes!(sql_schema))
}

/// Runs one SELECT statement over the views.
#[utoipa::path(get, path = "/sql", params(SqlQuery), responses((status = 200, body = SqlResult)))]
async fn select(State(app): State<App>, Query(query): Query<SqlQuery>) -> Answer {
    let turn = QUERIES.acquire().await;
    app.answer(move |store| {
        let _turn = turn;
        tables::query(store, &query, MAX_SQL_SECONDS)
    })
    .await
}

/// The same as a file. Without a limit it has every row, or is refused.
#[utoipa::path(get, path = "/sql/csv", params(SqlQuery), responses((status = 200, body = String, content_type = "text/csv")))]
async fn select_as_csv(State(app): State<App>, Query(query): Query<SqlQuery>) -> Answer {
    let turn = QUERIES.acquire().await;
    let text = app.run(move |store| {
        let _turn = turn;
        tables::csv(query, |query| tables::query(store, &query, MAX_SQL_SECONDS))
    });
    let headers =
        [(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, "attachment; filename=\"query.csv\"")];
    Ok((headers, text.await?).into_response())
}

/// The views with their columns, and example queries.
#[utoipa::path(get, path = "/sql/schema", responses((status = 200, body = SqlSchema)))]
async fn sql_schema() -> Answer {
    Ok(Json(profboard_tables::sql::schema()).into_response())
}
