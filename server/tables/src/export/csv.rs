//! One table of all runs as a CSV file.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use profboard_api::sheet::{Sheet, SheetCell};

use super::{file_error, write_whole};
use crate::table::{Block, Value};
use crate::{Result, Source, Table};

pub(super) fn write(sources: &[Arc<Source>], table: &Table, path: &Path) -> Result<u64> {
    write_whole(path, |file| {
        let mut output = BufWriter::new(file);
        let mut put = |sheet: Sheet| output.write_all(sheet.into_csv().as_bytes()).map_err(file_error(path));
        put(Sheet::with_header(table.columns.iter().map(|column| column.name)))?;
        let mut rows = 0;
        for source in sources {
            for block in (table.load)(source, None)? {
                let block = block?;
                (0..block.rows).try_for_each(|row| put(line(&block, row, table.columns.len())))?;
                rows += block.rows as u64;
            }
        }
        output.flush().map_err(file_error(path))?;
        Ok(rows)
    })
}

fn line(block: &Block, row: usize, columns: usize) -> Sheet {
    let values: Vec<Value> = (0..columns).map(|column| block.value(row, column)).collect();
    let mut sheet = Sheet::default();
    sheet.row(values.iter().map(|value| match value {
        Value::Null => SheetCell::Number(None),
        Value::Integer(integer) => SheetCell::Integer(*integer),
        Value::Real(real) => SheetCell::Number(Some(*real)),
        Value::Text(text) => SheetCell::Text(text),
    }));
    sheet
}
