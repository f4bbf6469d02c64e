//! TritonBench: its CSV, its JSON, its nightly results, the tables that it prints, and the JSON of Helion's runner.
//!
//! Results are small, so each file is read whole while planning: only its contents tell which run it belongs to.

mod cells;
mod device;
mod grid;
mod grouping;
mod helion;
mod json;
mod log;
mod names;
mod narration;
pub(crate) mod skip_file;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use profboard_model::{Benchmark, Cause, SkipList};

use crate::error::Result;
use crate::input::InputFile;
use crate::plan::Planner;
use crate::read::text::Lines;

const FORMAT: &str = "tritonbench";

/// The richest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum ResultLayout {
    Nightly,
    Json,
    #[default]
    Printed,
    Csv,
    Helion,
}

/// What one file holds.
#[derive(Clone, Default)]
struct Results {
    layout: ResultLayout,
    benchmarks: Vec<Benchmark>,
    device: Option<String>,
    date: Option<i64>,
    metadata: BTreeMap<String, String>,
    skipped: SkipList,
    doubts: Vec<Cause>,
    /// A cause for each row that was left out.
    bad_rows: Vec<&'static str>,
}

pub(super) fn plan(planner: &mut Planner) {
    let read = |file: &InputFile| json::read(file).or_else(|| helion::read(file)).or_else(|| log::read(file));
    let mut folders: BTreeMap<String, Vec<(InputFile, Results)>> = BTreeMap::new();
    for (file, results) in planner.take(read) {
        match results {
            Ok(results) if results.benchmarks.is_empty() => {
                let cause = results.bad_rows.first().map(|cause| format!(": {cause}")).unwrap_or_default();
                planner.skip(file.path(), format!("TritonBench output without a result for any input{cause}"));
            }
            Ok(results) => folders.entry(file.folder().to_owned()).or_default().push((file, results)),
            Err(error) => planner.fail(error),
        }
    }
    for (folder, files) in folders {
        let read_list = |file: &InputFile| Ok((file.clone(), skip_list(file)?));
        let skip_lists =
            planner.take_sound(|file| (file.folder() == folder && is_skip_file(file)).then(|| read_list(file)));
        grouping::plan(planner, &folder, files, &skip_lists);
    }
}

fn is_skip_file(file: &InputFile) -> bool {
    let name = file.name().to_ascii_lowercase();
    name.contains("skip") && (name.ends_with(".yaml") || name.ends_with(".yml"))
}

fn skip_list(file: &InputFile) -> Result<SkipList> {
    let (mut lines, mut text) = (Lines::open(file)?, String::new());
    while let Some(line) = lines.next_line()? {
        text.extend([line.text, "\n"]);
    }
    skip_file::parse_skip_list(&text).map_err(|error| file.error(error))
}
