//! Tables as files. Rows stream from the store a block at a time.

mod csv;
mod parquet;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Error, Result, Source, Table};

/// What was written of one table.
pub struct Written {
    pub table: &'static str,
    /// A CSV file, or a folder of Parquet files.
    pub path: PathBuf,
    pub rows: u64,
}

/// A file for each table. One that exists is refused before anything is written, unless `overwrite`.
pub fn csv(sources: Vec<Source>, tables: &[&'static Table], folder: &Path, overwrite: bool) -> Result<Vec<Written>> {
    let path = |table: &Table| folder.join(format!("{}.csv", table.name));
    if let Some(taken) = tables.iter().map(|table| path(table)).find(|path| !overwrite && path.exists()) {
        return Err(Error::Refused(format!("{} already exists; give --overwrite to replace it", taken.display())));
    }
    each_table(sources, tables, path, csv::write)
}

/// A folder for each table, with a file for each run that has rows. Other runs' files stay.
pub fn parquet(sources: Vec<Source>, tables: &[&'static Table], folder: &Path) -> Result<Vec<Written>> {
    each_table(sources, tables, |table| folder.join(table.name), parquet::write)
}

fn each_table(
    sources: Vec<Source>,
    tables: &[&'static Table],
    path: impl Fn(&Table) -> PathBuf,
    write: fn(&[Arc<Source>], &Table, &Path) -> Result<u64>,
) -> Result<Vec<Written>> {
    let sources: Vec<Arc<Source>> = sources.into_iter().map(Arc::new).collect();
    let written = tables.iter().map(|table| {
        let path = path(table);
        Ok(Written { table: table.name, rows: write(&sources, table, &path)?, path })
    });
    written.collect()
}

fn file_error(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::File { path: path.to_owned(), cause }
}

/// Readers see the whole file or none. Spark and DuckDB pass over the unfinished one, by its name.
fn write_whole(path: &Path, write: impl FnOnce(&mut File) -> Result<u64>) -> Result<u64> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let unfinished = folder.join(format!(".profboard-{}.part", std::process::id()));
    let mut file = fs::create_dir_all(folder).and_then(|()| File::create(&unfinished)).map_err(file_error(path))?;
    let outcome =
        write(&mut file).and_then(|rows| fs::rename(&unfinished, path).map(|()| rows).map_err(file_error(path)));
    if outcome.is_err() {
        let _ = fs::remove_file(&unfinished);
    }
    outcome
}
