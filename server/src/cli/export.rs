use std::path::PathBuf;

use anyhow::ensure;
use clap::builder::PossibleValuesParser;
use profboard_api::{self as api, format};
use profboard_tables::{TABLES, export};
use serde_json::json;

use super::Outcome;
use super::output::{self, Format};
use super::target::DataFolder;
use crate::operations::{runs, search, tables};

/// Write runs as CSV files or as partitioned Parquet
#[derive(clap::Args)]
pub struct Args {
    /// Ids, unique names or unique id prefixes [default: every run]
    #[arg(value_name = "RUN")]
    runs: Vec<String>,
    /// The folder to write to
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    /// CSV is a file for each table; Parquet is a folder for each table, with a file for each run
    #[arg(long = "format", value_name = "FORMAT", value_enum, default_value_t = FileFormat::Csv)]
    file_format: FileFormat,
    /// Only these tables; `profboard sql --schema` describes them [default: all]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(TABLES.iter().map(|table| table.name)))]
    table: Vec<String>,
    /// Only runs on this architecture
    #[arg(long, conflicts_with = "runs")]
    arch: Option<String>,
    /// Only runs with this tag; may be repeated
    #[arg(long, value_name = "KEY[=VALUE]", conflicts_with = "runs")]
    tag: Vec<String>,
    /// Replace CSV files that exist. A run's own Parquet files are always replaced
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FileFormat {
    Csv,
    Parquet,
}

impl Args {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let store = data.open()?;
        let mut records =
            search::find(&store, &api::RunQuery { arch: self.arch, tag: self.tag, ..Default::default() })?;
        let named = self.runs.iter().map(|run| Ok(runs::open(&store, run)?.record().id.clone()));
        let named: Vec<String> = named.collect::<anyhow::Result<_>>()?;
        records.retain(|record| named.is_empty() || named.contains(&record.id));
        ensure!(!records.is_empty(), "there are no such runs to export; `profboard runs` lists those in the store");

        let ids: Vec<String> = records.iter().map(|record| record.id.clone()).collect();
        let mut chosen = TABLES.to_vec();
        chosen.retain(|table| self.table.is_empty() || self.table.iter().any(|name| name == table.name));
        let sources = tables::sources(&store, records);
        let written = match self.file_format {
            FileFormat::Csv => export::csv(sources, &chosen, &self.output, self.overwrite),
            FileFormat::Parquet => export::parquet(sources, &chosen, &self.output),
        }?;
        let listed: Vec<_> = written
            .iter()
            .map(|file| json!({ "table": file.table, "path": file.path.to_string_lossy(), "rows": file.rows }))
            .collect();
        self.format.print(&json!({ "runs": ids, "tables": listed }), |_| {
            let rows = written.iter().map(|file| vec![file.table.to_owned(), format::count(file.rows)]);
            let (runs, folder) = (format::counted(ids.len() as u64, "run"), self.output.display());
            format!("Exported {runs} to {folder}.\n{}", output::table(&["Table", ">Rows"], rows))
        })
    }
}
