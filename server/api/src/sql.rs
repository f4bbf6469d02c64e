//! Read-only SQL.

use serde::{Deserialize, Serialize};

use crate::sheet::{Sheet, SheetCell};

pub const DEFAULT_SQL_ROWS: u64 = 1000;
pub const MAX_SQL_ROWS: u64 = 1_000_000;
pub const DEFAULT_SQL_SECONDS: u64 = 10;
/// On a server. The command line may wait longer for a store of its own.
pub const MAX_SQL_SECONDS: u64 = 60;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct SqlQuery {
    /// One SELECT statement, in SQLite's dialect.
    pub q: String,
    /// Rows: 1,000 by default, and at most 1,000,000.
    pub limit: Option<u64>,
    /// Seconds: 10 by default, and at most 60.
    pub timeout: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(untagged)]
pub enum SqlValue {
    Integer(i64),
    Real(f64),
    Text(String),
}

/// `GET /sql`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct SqlResult {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Option<SqlValue>>>,
    /// The query has more rows than these.
    pub truncated: bool,
    pub elapsed_ns: i64,
}

impl SqlResult {
    pub fn csv(&self) -> String {
        let mut sheet = Sheet::with_header(self.columns.iter().map(String::as_str));
        for row in &self.rows {
            sheet.row(row.iter().map(|value| match value {
                None => SheetCell::Number(None),
                Some(SqlValue::Integer(integer)) => SheetCell::Integer(*integer),
                Some(SqlValue::Real(real)) => SheetCell::Number(Some(*real)),
                Some(SqlValue::Text(text)) => SheetCell::Text(text),
            }));
        }
        sheet.into_csv()
    }
}

/// `GET /sql/schema`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct SqlSchema {
    pub views: Vec<SqlView>,
    pub examples: Vec<SqlExample>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct SqlView {
    pub name: String,
    pub description: String,
    pub columns: Vec<SqlColumn>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct SqlColumn {
    pub name: String,
    /// `integer`, `real` or `text`.
    pub kind: String,
    pub description: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct SqlExample {
    pub title: String,
    pub sql: String,
}
