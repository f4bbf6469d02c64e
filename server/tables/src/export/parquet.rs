//! One table as Parquet files, partitioned as Hive does: `run_arch=gfx942/run_day=2026-01-31/<run>.parquet`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::writer::ColumnWriterImpl;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use profboard_api as api;
use rustc_hash::FxHashMap;

use super::{file_error, write_whole};
use crate::table::{Block, Kind, Value};
use crate::{Result, Source, Table};

/// Readers take this folder name for null.
const UNKNOWN_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";
/// A row group ends with the block that brings it to this size.
const GROUP_ROWS: usize = 500_000;
const ROWS_PER_WRITE: usize = 4096;

pub(super) fn write(sources: &[Arc<Source>], table: &Table, folder: &Path) -> Result<u64> {
    let mut earlier = files_by_name(folder);
    let mut rows = 0;
    for source in sources {
        let name = OsString::from(format!("{}.parquet", source.record.id));
        let path = folder.join(partition(&source.listed)).join(&name);
        let mut blocks =
            (table.load)(source, None)?.filter(|block| !matches!(block, Ok(Block { rows: 0, .. }))).peekable();
        let has_rows = blocks.peek().is_some();
        if has_rows {
            rows += write_whole(&path, |file| write_run(table, blocks, file, &path))?;
        }
        // After a change of its date or architecture, the run would otherwise be counted in two partitions.
        for stale in earlier.remove(&name).into_iter().flatten().filter(|old| !has_rows || *old != path) {
            fs::remove_file(&stale).map_err(file_error(&stale))?;
        }
    }
    Ok(rows)
}

fn files_by_name(folder: &Path) -> FxHashMap<OsString, Vec<PathBuf>> {
    let mut files: FxHashMap<OsString, Vec<PathBuf>> = FxHashMap::default();
    for entry in walkdir::WalkDir::new(folder).min_depth(3).max_depth(3).into_iter().flatten() {
        files.entry(entry.file_name().to_owned()).or_default().push(entry.into_path());
    }
    files
}

fn partition(run: &api::Run) -> String {
    let arch = if run.arch.is_empty() { UNKNOWN_PARTITION.to_owned() } else { run.arch.join("-") };
    let time = run.date.as_ref().unwrap_or(&run.imported_at);
    format!("run_arch={arch}/run_day={}", time.split('T').next().unwrap_or(UNKNOWN_PARTITION))
}

fn write_run(table: &Table, blocks: impl Iterator<Item = Result<Block>>, file: &mut File, path: &Path) -> Result<u64> {
    let failed = |cause: ParquetError| file_error(path)(io::Error::other(cause));
    let mut writer = start(table, file).map_err(failed)?;
    let (mut blocks, mut group, mut group_rows, mut rows) = (blocks.peekable(), Vec::new(), 0, 0);
    while let Some(block) = blocks.next() {
        let block = block?;
        group_rows += block.rows;
        group.push(block);
        if group_rows >= GROUP_ROWS || blocks.peek().is_none() {
            write_group(&mut writer, table, &std::mem::take(&mut group)).map_err(failed)?;
            rows += std::mem::take(&mut group_rows) as u64;
        }
    }
    writer.close().map_err(failed)?;
    Ok(rows)
}

fn start<'a>(table: &Table, file: &'a mut File) -> ParquetResult<SerializedFileWriter<&'a mut File>> {
    let fields = table.columns.iter().map(|column| match column.kind {
        Kind::Integer => format!("OPTIONAL INT64 {};", column.name),
        Kind::Real => format!("OPTIONAL DOUBLE {};", column.name),
        Kind::Text => format!("OPTIONAL BYTE_ARRAY {} (STRING);", column.name),
    });
    let schema = parse_message_type(&format!("message {} {{ {} }}", table.name, fields.collect::<String>()))?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties))
}

fn write_group(writer: &mut SerializedFileWriter<&mut File>, table: &Table, blocks: &[Block]) -> ParquetResult<()> {
    let mut group = writer.next_row_group()?;
    for (number, column) in table.columns.iter().enumerate() {
        let Some(mut output) = group.next_column()? else { break };
        let values = blocks.iter().flat_map(|block| (0..block.rows).map(move |row| block.value(row, number)));
        match column.kind {
            Kind::Integer => write_column(output.typed::<Int64Type>(), values, |value| match value {
                Value::Integer(integer) => Some(integer),
                _ => None,
            }),
            Kind::Real => write_column(output.typed::<DoubleType>(), values, |value| match value {
                Value::Real(real) => Some(real),
                _ => None,
            }),
            Kind::Text => write_column(output.typed::<ByteArrayType>(), values, |value| match value {
                Value::Text(text) => Some(ByteArray::from(&*text)),
                _ => None,
            }),
        }?;
        output.close()?;
    }
    group.close().map(drop)
}

fn write_column<'a, T: DataType>(
    output: &mut ColumnWriterImpl<'_, T>,
    values: impl Iterator<Item = Value<'a>>,
    convert: fn(Value<'a>) -> Option<T::T>,
) -> ParquetResult<()> {
    let mut values = values.peekable();
    while values.peek().is_some() {
        let (mut known, mut is_known) = (Vec::new(), Vec::new());
        for value in values.by_ref().take(ROWS_PER_WRITE) {
            is_known.push(i16::from(value != Value::Null));
            if value != Value::Null {
                let is_misdeclared = || ParquetError::General("a value is not of its column's kind".to_owned());
                known.push(convert(value).ok_or_else(is_misdeclared)?);
            }
        }
        output.write_batch(&known, Some(&is_known), None)?;
    }
    Ok(())
}
