//! A query's rows.

use leptos::prelude::*;
use profboard_api::{SqlQuery, SqlResult, SqlValue, format, link};

use crate::client;
use crate::components::table::{Cell, Row, TableCard};
use crate::components::{Headline, Icon, Scope};

pub fn view(result: &SqlResult, query: &SqlQuery) -> AnyView {
    let (count, time) = (format::counted(result.rows.len() as u64, "row"), format::duration(result.elapsed_ns as f64));
    let headline = match (result.rows.is_empty(), result.truncated) {
        (true, _) => return view! { <Headline text=format!("No rows match; the query took {time}.") /> }.into_any(),
        (_, true) => format!("The first {count}, in {time}. The query has more than the limit allows."),
        (_, false) => format!("{count}, in {time}."),
    };
    let has_text = |column: usize| result.rows.iter().any(|row| matches!(row[column], Some(SqlValue::Text(_))));
    let have_text: Vec<bool> = (0..result.columns.len()).map(has_text).collect();
    let texts = have_text.iter().filter(|has_text| **has_text).count().max(1);
    let row = |values: &Vec<Option<SqlValue>>| {
        let cells =
            values.iter().enumerate().map(|(at, value)| cell(value.as_ref(), &result.columns[at], have_text[at]));
        Row::from(cells.collect::<Vec<_>>())
    };
    let rows: Vec<Row> = result.rows.iter().map(row).collect();
    let unlimited = SqlQuery { limit: None, ..query.clone() };
    let whole = result.truncated.then(|| client::url(&format!("sql/csv?{}", link::query(&unlimited))));
    let tools = move || {
        whole.clone().map(|href| {
            view! { <a class="button quiet small" rel="external" href=href title="Up to 1,000,000 rows"><Icon name="download" />"All rows"</a> }
        })
    };
    let limit = if result.truncated { format!("only the first {count}") } else { String::new() };
    Scope::default().line("Query", &query.q).line("Rows", limit).around(|| {
        view! { <Headline text=headline /><div class="sql-result" style=("--text-columns", texts.to_string())><TableCard id="result" title="Result" headings=result.columns.clone() rows tools /></div> }.into_any()
    })
}

/// A column that has any text is text throughout, so that it sorts.
fn cell(value: Option<&SqlValue>, column: &str, has_text: bool) -> Cell {
    let null = || view! { <span class="muted">"NULL"</span> };
    match (value, has_text) {
        (None, true) => Cell::text("").shown_as(null),
        (None, false) => Cell::number(None, format::three_digits).shown_as(null),
        (Some(SqlValue::Text(id)), _) if column == "run" && id.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            Cell::name(id, id, Some(link::run(id)))
        }
        (Some(SqlValue::Text(text)), _) => Cell::clipped(text),
        (Some(SqlValue::Integer(integer)), true) => Cell::text(integer.to_string()),
        (Some(SqlValue::Real(real)), true) => Cell::text(real.to_string()),
        (Some(SqlValue::Integer(integer)), false) if is_id(column) => Cell::id(*integer),
        (Some(SqlValue::Integer(integer)), false) => Cell::exact(*integer),
        (Some(SqlValue::Real(real)), false) => Cell::real(*real),
    }
}

/// Whether a column's numbers name things, and count nothing.
fn is_id(column: &str) -> bool {
    const NAMING: [&str; 14] = [
        "id",
        "pid",
        "tid",
        "dispatch",
        "number",
        "rank",
        "device",
        "queue",
        "stream",
        "thread",
        "process",
        "correlation",
        "address",
        "year",
    ];
    column.to_lowercase().rsplit(['_', '.']).next().is_some_and(|word| NAMING.contains(&word))
}
