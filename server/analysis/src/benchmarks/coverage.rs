//! What passed, was wrong, failed, was skipped or is missing, for each implementation in each run.

use indexmap::IndexMap;
use profboard_api::{BenchmarkStatus, Coverage, CoverageRow};
use profboard_model::{BenchmarkCell, SkipList};

use super::sentences::places;
use super::status;
use crate::lineup::Lined;

/// Why a run has no result for an implementation, or for a whole benchmark.
pub(super) fn absence(
    lined: &Lined,
    run: usize,
    skips: &SkipList,
    implementation: Option<&str>,
) -> (BenchmarkStatus, Option<String>) {
    let own = lined.runs[run].as_ref().map(|own| own.benchmark);
    match own.and_then(|own| Some((own.crash.clone()?, own.cells.is_empty()))) {
        _ if skips.skips(lined.operator, lined.mode, implementation) => (BenchmarkStatus::Skipped, None),
        Some((crash, true)) => (BenchmarkStatus::Failed, Some(crash)),
        Some((_, false)) => (BenchmarkStatus::Missing, Some("the benchmark stopped early".to_owned())),
        None => (BenchmarkStatus::Missing, None),
    }
}

pub(super) fn rows(lined: &Lined, skips: &[SkipList]) -> Vec<CoverageRow> {
    let mut cells: IndexMap<&str, Vec<Vec<&BenchmarkCell>>> =
        lined.implementations.iter().map(|name| (*name, vec![Vec::new(); skips.len()])).collect();
    for (run, own) in lined.runs.iter().enumerate() {
        for cell in own.iter().flat_map(|own| &own.benchmark.cells) {
            cells[cell.implementation.as_str()][run].push(cell);
        }
    }
    let row = |(name, runs): (&str, Vec<Vec<&BenchmarkCell>>)| {
        let of_run = |(run, cells): (usize, &Vec<&BenchmarkCell>)| {
            let (status, message) = absence(lined, run, &skips[run], Some(name));
            let absent = lined.inputs.len().saturating_sub(cells.len()) as u64;
            let absent = (absent > 0).then_some(Coverage { status, inputs: Some(absent), message });
            BenchmarkStatus::ALL.into_iter().filter_map(|status| present(cells, status)).chain(absent).collect()
        };
        let runs = runs.iter().enumerate().map(of_run).collect();
        CoverageRow { benchmark: lined.name.clone(), implementation: Some(name.to_owned()), runs }
    };
    let mut rows: Vec<CoverageRow> = cells.into_iter().map(row).collect();
    // A crash has no row of its own where an implementation's row already shows it.
    let is_untold = |own: &crate::lineup::Own| {
        let benchmark = own.benchmark;
        let is_told = benchmark.cells.is_empty() || benchmark.cells.iter().any(|cell| cell.failure == benchmark.crash);
        benchmark.crash.is_some() && (rows.is_empty() || !is_told)
    };
    if lined.runs.iter().flatten().any(is_untold) {
        let whole = |(run, skips): (usize, &SkipList)| {
            let (status, message) = match lined.runs[run].as_ref().map(|own| own.benchmark.crash.clone()) {
                Some(Some(crash)) => (BenchmarkStatus::Failed, Some(crash)),
                Some(None) => (BenchmarkStatus::Ok, None),
                None => absence(lined, run, skips, None),
            };
            vec![Coverage { status, inputs: None, message }]
        };
        let runs = skips.iter().enumerate().map(whole).collect();
        rows.push(CoverageRow { benchmark: lined.name.clone(), implementation: None, runs });
    }
    rows
}

fn present(cells: &[&BenchmarkCell], wanted: BenchmarkStatus) -> Option<Coverage> {
    let cells: Vec<&BenchmarkCell> = cells.iter().copied().filter(|cell| status(cell) == wanted).collect();
    let place = format!("at {}", places(cells.iter().map(|cell| cell.input.as_str())));
    let message = cells.first()?.failure.as_ref().map_or(place.clone(), |failure| format!("{failure} ({place})"));
    let message = (wanted != BenchmarkStatus::Ok).then_some(message);
    Some(Coverage { status: wanted, inputs: Some(cells.len() as u64), message })
}
