use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::{Context, Result};
use profboard_api::{self as api, SqlValue, format};

use super::Outcome;
use super::output::{self, Format};
use super::target::{DataFolder, Target, TargetArgs};
use crate::operations::{Error, tables};

/// A store of one's own keeps nobody else waiting.
const MAX_LOCAL_SECONDS: u64 = 86_400;

/// Query the runs in read-only SQL
#[derive(clap::Args)]
pub struct Args {
    /// One SELECT statement, or - to read it from stdin
    #[arg(required_unless_present = "schema")]
    query: Option<String>,
    /// List the views and their columns
    #[arg(long, conflicts_with_all = ["query", "csv", "limit", "timeout"])]
    schema: bool,
    /// Print CSV, with every row unless --limit is given
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Print at most this many rows [default: 1000]
    #[arg(long, value_name = "ROWS", value_parser = clap::value_parser!(u64).range(1..=api::MAX_SQL_ROWS))]
    limit: Option<u64>,
    /// Stop the query after this long; a server allows up to 60 [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=MAX_LOCAL_SECONDS))]
    timeout: Option<u64>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let target = self.target.open(data)?;
        let q = match self.query {
            None => {
                let schema = target.call("GET", "sql/schema", |_| Ok(profboard_tables::sql::schema()))?;
                return self.format.print(&schema, describe_schema);
            }
            Some(dash) if dash == "-" => io::read_to_string(io::stdin()).context("the query cannot be read")?,
            Some(query) => query,
        };
        let query = api::SqlQuery { q, limit: self.limit, timeout: self.timeout };
        if self.csv {
            let csv = tables::csv(query, |query| {
                select(&target, &query).map_err(|error| Error::Invalid(format!("{error:#}")))
            })?;
            match io::stdout().is_terminal() {
                true => output::print(csv.trim_end_matches('\n')),
                false => output::write_stdout(&csv),
            }?;
            return Ok(ExitCode::SUCCESS);
        }
        self.format.print(&select(&target, &query)?, table)
    }
}

fn select(target: &Target, query: &api::SqlQuery) -> Result<api::SqlResult> {
    let route = format!("sql?{}", api::link::query(query));
    let result = target.call("GET", &route, |store| tables::query(store, query, MAX_LOCAL_SECONDS))?;
    if result.truncated {
        let rows = format::counted(result.rows.len() as u64, "row");
        output::note(&format!("warning: the result was cut after {rows}; --limit allows more"));
    }
    Ok(result)
}

fn table(result: &api::SqlResult) -> String {
    let heading = |(column, name): (usize, &String)| {
        let has_text = result.rows.iter().any(|row| matches!(row[column], Some(SqlValue::Text(_))));
        if has_text { name.clone() } else { format!(">{name}") }
    };
    let headings: Vec<String> = result.columns.iter().enumerate().map(heading).collect();
    let cell = |value: &Option<SqlValue>| match value {
        None => "NULL".to_owned(),
        Some(SqlValue::Integer(integer)) => integer.to_string(),
        Some(SqlValue::Real(real)) => real.to_string(),
        Some(SqlValue::Text(text)) => text.clone(),
    };
    let rows = result.rows.iter().map(|row| row.iter().map(cell).collect());
    output::table(&headings.iter().map(String::as_str).collect::<Vec<_>>(), rows)
}

fn describe_schema(schema: &api::SqlSchema) -> String {
    let view = |view: &api::SqlView| {
        let width = view.columns.iter().map(|column| column.name.len()).max().unwrap_or(0);
        let lines = view
            .columns
            .iter()
            .map(|column| format!("\n  {:width$}  {:7}  {}", column.name, column.kind, column.description));
        format!("{}: {}{}", view.name, view.description, lines.collect::<String>())
    };
    schema.views.iter().map(view).collect::<Vec<_>>().join("\n\n")
}
