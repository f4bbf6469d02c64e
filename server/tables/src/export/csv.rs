//! One table of all runs as a CSV file.

use std::path::Path;
use std::sync::Arc;

use profboard_api::sheet::{self, SheetCell};

use super::{file_error, write_whole};
use crate::table::Value;
use crate::{Result, Source, Table};

pub(super) fn write(sources: &[Arc<Source>], table: &Table, path: &Path) -> Result<u64> {
    write_whole(path, |file| {
        let failure = |error: csv::Error| file_error(path)(error.into());
        let mut output = sheet::writer(file);
        output.write_record(table.columns.iter().map(|column| column.name)).map_err(failure)?;
        let mut rows = 0;
        for source in sources {
            for block in (table.load)(source, None)? {
                let block = block?;
                for row in 0..block.rows {
                    let fields = (0..table.columns.len()).map(|column| field(&block.value(row, column)));
                    output.write_record(fields).map_err(failure)?;
                }
                rows += block.rows as u64;
            }
        }
        output.flush().map_err(file_error(path))?;
        Ok(rows)
    })
}

fn field(value: &Value) -> String {
    let cell = match value {
        Value::Null => SheetCell::Number(None),
        Value::Integer(integer) => SheetCell::Integer(*integer),
        Value::Real(real) => SheetCell::Number(Some(*real)),
        Value::Text(text) => SheetCell::Text(text),
    };
    cell.into_field().into_owned()
}
