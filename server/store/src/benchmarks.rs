//! The tables of benchmarks and their cells.

use profboard_model::{Benchmark, BenchmarkCell};
use rusqlite::{Connection, params};
use serde_json::to_string as json;

use crate::error::{Error, Result};
use crate::tables::{Destination, insert_rows, json_column, select};

pub(crate) fn write(to: Destination, dataset: i64, benchmarks: &[Benchmark]) -> Result<()> {
    let cells =
        benchmarks.iter().enumerate().flat_map(|(at, benchmark)| benchmark.cells.iter().map(move |cell| (at, cell)));
    insert_rows(to, "benchmark_cells", cells, |insert, at, (benchmark, cell)| {
        let BenchmarkCell { input, implementation, values, texts, spread, failure } = cell;
        let row =
            params![dataset, at, benchmark, input, implementation, json(&values)?, json(&texts)?, spread, failure];
        Ok(insert.execute(row)?)
    })?;
    insert_rows(to, "benchmarks", benchmarks, |insert, at, benchmark| {
        let Benchmark { operator, is_name_guessed, mode, input_title, baseline, crash, input_values, .. } = benchmark;
        let row =
            params![dataset, at, operator, is_name_guessed, mode, input_title, baseline, crash, json(&input_values)?];
        Ok(insert.execute(row)?)
    })
}

pub(crate) fn read(connection: &Connection, dataset: i64) -> Result<Vec<Benchmark>> {
    let query = "SELECT operator, is_name_guessed, mode, input_title, baseline, crash, input_values
                 FROM benchmarks WHERE dataset = ? ORDER BY benchmark";
    let mut benchmarks: Vec<Benchmark> = select(connection, query, [dataset], |row| {
        Ok(Benchmark {
            operator: row.get(0)?,
            is_name_guessed: row.get(1)?,
            mode: row.get(2)?,
            input_title: row.get(3)?,
            baseline: row.get(4)?,
            crash: row.get(5)?,
            input_values: json_column(row, 6)?,
            cells: Vec::new(),
        })
    })?;
    let query = "SELECT benchmark, input, implementation, numbers, texts, spread, failure
                 FROM benchmark_cells WHERE dataset = ? ORDER BY position";
    select::<(), ()>(connection, query, [dataset], |row| {
        let benchmark = benchmarks.get_mut(row.get::<_, usize>(0)?);
        benchmark.ok_or_else(|| Error::damaged("a cell belongs to no benchmark"))?.cells.push(BenchmarkCell {
            input: row.get(1)?,
            implementation: row.get(2)?,
            values: json_column(row, 3)?,
            texts: json_column(row, 4)?,
            spread: row.get(5)?,
            failure: row.get(6)?,
        });
        Ok(())
    })?;
    Ok(benchmarks)
}
