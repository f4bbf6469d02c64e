//! Read-only SQL. A query runs in an empty database in memory, where the tables are virtual. The store's file is never
//! attached to it, so no statement can reach tokens or change anything that lasts.

mod examples;
mod functions;
mod lookup;
mod virtual_table;

use std::fmt::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use profboard_api::{self as api, SqlValue, format};
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode};

use self::lookup::Runs;
use crate::{Error, Result, Source, TABLES};

const MAX_RESULT_BYTES: usize = 256 << 20;
/// Several times the longest kernel name.
const MAX_VALUE_BYTES: i32 = 1 << 20;
const MAX_COLUMNS: i32 = 256;
const STEPS_BETWEEN_CLOCK_CHECKS: i32 = 1000;
const ONLY_SELECT: &str = "only a SELECT statement can run here: the views are read-only";

pub fn schema() -> api::SqlSchema {
    let views = TABLES.iter().map(|table| {
        let columns = table.columns.iter().map(|column| api::SqlColumn {
            name: column.name.to_owned(),
            kind: column.kind.name().to_owned(),
            description: column.description.to_owned(),
        });
        api::SqlView {
            name: table.name.to_owned(),
            description: table.description.to_owned(),
            columns: columns.collect(),
        }
    });
    api::SqlSchema { views: views.collect(), examples: examples::all() }
}

pub fn query(sources: Vec<Source>, sql: &str, max_rows: u64, seconds: u64) -> Result<api::SqlResult> {
    let start = Instant::now();
    let deadline = start.checked_add(Duration::from_secs(seconds));
    let deadline = deadline.ok_or_else(|| Error::Refused("the time limit is too long".to_owned()))?;
    match connect(sources, deadline).and_then(|connection| select(&connection, sql, max_rows)) {
        Ok(result) => Ok(api::SqlResult { elapsed_ns: start.elapsed().as_nanos() as i64, ..result }),
        Err(_) if Instant::now() >= deadline => Err(Error::Refused(format!(
            "the query was stopped at its time limit of {}; narrow it to some runs or counters, or raise the limit",
            format::counted(seconds, "second")
        ))),
        Err(error) => Err(Error::Refused(explain(error))),
    }
}

fn connect(sources: Vec<Source>, deadline: Instant) -> rusqlite::Result<Connection> {
    let mut connection = Connection::open_in_memory()?;
    let runs = Arc::new(Runs::new(sources, deadline));
    for table in TABLES {
        virtual_table::register(&connection, table, Arc::clone(&runs))?;
    }
    functions::register(&connection)?;
    // The first use of a virtual table declares it, which the authorizer would take for a write.
    for name in TABLES.iter().map(|table| table.name).chain(["json_each", "json_tree"]) {
        connection.prepare(&format!("SELECT 1 FROM {name}"))?;
    }
    connection.pragma_update(None, "query_only", true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    // Otherwise a misspelt "column" silently becomes a string.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
    connection.set_limit(Limit::SQLITE_LIMIT_COLUMN, MAX_COLUMNS)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 1000)?;
    connection.progress_handler(STEPS_BETWEEN_CLOCK_CHECKS, Some(move || Instant::now() >= deadline))?;
    connection.authorizer(Some(authorize))?;
    Ok(connection)
}

fn authorize(context: AuthContext<'_>) -> Authorization {
    match context.action {
        AuthAction::Function { function_name: "load_extension" | "fts3_tokenizer" } => Authorization::Deny,
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Recursive | AuthAction::Function { .. } => {
            Authorization::Allow
        }
        _ => Authorization::Deny,
    }
}

fn select(connection: &Connection, sql: &str, max_rows: u64) -> rusqlite::Result<api::SqlResult> {
    let mut statement = connection.prepare(sql)?;
    if statement.column_count() == 0 || !statement.readonly() {
        return Err(rusqlite::Error::InvalidQuery);
    }
    let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
    let mut result = api::SqlResult { columns, ..api::SqlResult::default() };
    let (mut rows, mut bytes) = (statement.query([])?, 0);
    while let Some(row) = rows.next()? {
        if result.rows.len() as u64 == max_rows || bytes > MAX_RESULT_BYTES {
            result.truncated = true;
            break;
        }
        let cells = (0..result.columns.len()).map(|column| row.get_ref(column).map(value));
        let cells: Vec<Option<SqlValue>> = cells.collect::<rusqlite::Result<_>>()?;
        let text_bytes = |cell: &Option<SqlValue>| if let Some(SqlValue::Text(text)) = cell { text.len() } else { 0 };
        bytes += size_of_val(&cells[..]) + cells.iter().map(text_bytes).sum::<usize>();
        result.rows.push(cells);
    }
    Ok(result)
}

fn value(value: ValueRef<'_>) -> Option<SqlValue> {
    match value {
        ValueRef::Null => None,
        ValueRef::Integer(integer) => Some(SqlValue::Integer(integer)),
        ValueRef::Real(real) => real.is_finite().then_some(SqlValue::Real(real)),
        ValueRef::Text(text) => Some(SqlValue::Text(String::from_utf8_lossy(text).into_owned())),
        ValueRef::Blob(bytes) => Some(SqlValue::Text(bytes.iter().fold(String::new(), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        }))),
    }
}

fn explain(error: rusqlite::Error) -> String {
    let is_denied = error.sqlite_error_code() == Some(ErrorCode::AuthorizationForStatementDenied);
    let message = match error {
        rusqlite::Error::InvalidQuery => return ONLY_SELECT.to_owned(),
        rusqlite::Error::MultipleStatement => return "give one statement at a time".to_owned(),
        rusqlite::Error::InvalidParameterCount(..) => return "a query cannot have parameters".to_owned(),
        rusqlite::Error::SqlInputError { msg, sql, offset, .. } => {
            let before = usize::try_from(offset).ok().and_then(|offset| sql.get(..offset));
            let line = before.filter(|_| sql.trim_end().contains('\n')).map(|before| before.split('\n').count());
            line.map_or_else(|| msg.clone(), |line| format!("{msg} (line {line})"))
        }
        other => other.to_string(),
    };
    if is_denied || message.contains("may not be modified") {
        ONLY_SELECT.to_owned()
    } else if message.starts_with("no such table") {
        format!("{message}. The views are {}", TABLES.iter().map(|table| table.name).collect::<Vec<_>>().join(", "))
    } else {
        message
    }
}
