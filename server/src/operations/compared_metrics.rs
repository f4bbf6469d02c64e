//! The metric panels of a comparison.

use profboard_analysis::metrics::{self, Catalogue, Samples};
use profboard_analysis::{compare, diagnostics, selection};
use profboard_api::{self as api, CompareQuery, ComparedMetricQuery, Selection, Subject};
use profboard_store::Store;

use super::Result;
use super::compare::{MEASURED_RUNS, no_such_row};
use super::metrics::chosen;
use super::sides::Sides;
use super::view::RunView;

/// For each side, its runs that have the row, as views of the row's kernels.
fn views_of_row(sides: &Sides, query: &CompareQuery, key: &str) -> Result<Vec<Vec<RunView>>> {
    let rows = compare::row_kernels(&sides.profiles(), query, key)?.ok_or_else(|| no_such_row(key))?;
    let of_side = |(views, rows): (&Vec<RunView>, Vec<compare::RowSample>)| {
        let with_row = views.iter().zip(rows).filter(|(_, row)| !row.kernels.is_empty());
        with_row.map(|(view, row)| view.of_kernels(&row.kernels)).collect()
    };
    Ok(sides.views.iter().zip(rows).map(of_side).collect())
}

/// For each side, its runs without the kernels that the selection leaves out by name.
fn views_of_shown_kernels(sides: &Sides, names: &Selection) -> Result<Vec<Vec<RunView>>> {
    selection::check_hidden(names, &Vec::from_iter(sides.views.iter().flatten().map(RunView::run)))?;
    let Selection { hide, filter, hide_setup, .. } = names.clone();
    let shown = |view: &RunView| {
        view.select(&Selection { hide: hide.clone(), filter: filter.clone(), hide_setup, ..view.selection().clone() })
    };
    sides.views.iter().map(|side| side.iter().map(shown).collect()).collect()
}

pub fn compare(store: &Store, sides: &CompareQuery, query: &ComparedMetricQuery) -> Result<api::ComparedMetrics> {
    let by_kernel = CompareQuery { by: Some(Subject::Kernels), ..sides.clone() };
    let sides = Sides::open(store, &by_kernel)?;
    let mut answer = api::ComparedMetrics::default();
    let has_counters = |view: &&RunView| !view.run().counters.is_empty();
    if !sides.views.iter().flatten().any(|view| has_counters(&view)) {
        return Ok(answer);
    }
    let sides = match &query.row {
        Some(key) => views_of_row(&sides, &by_kernel, key)?,
        None => views_of_shown_kernels(&sides, &by_kernel.selection)?,
    };

    let mut columns = Vec::new();
    for (views, letter) in sides.iter().zip('A'..) {
        let mut gpus: Vec<(api::MetricGpu, Vec<api::Metric>)> = Vec::new();
        for view in views.iter().filter(has_counters).take(MEASURED_RUNS) {
            let run = view.completed_run()?;
            // Totals that cannot be split by GPU leave the column empty.
            for mut samples in
                Samples::by_gpu(&run, &view.listed().format, &view.dispatches()?, &[]).unwrap_or_default()
            {
                let catalogue = Catalogue::new(samples.family(), query.norm);
                catalogue.add_panels(&mut answer.panels);
                let wanted = chosen(&catalogue, &query.panel, &query.search)?;
                let (gpu, items) = metrics::report(&mut samples, &catalogue, &wanted, &view.counters()?)?;
                match gpus.iter_mut().find(|(known, _)| known.label == gpu.label) {
                    Some((_, all)) => all.extend(items),
                    None => gpus.push((gpu, items)),
                }
            }
        }
        if gpus.is_empty() {
            answer.diagnostics.push(diagnostics::no_counters(&letter.to_string()));
            gpus.push(Default::default());
        }
        let is_mixed = gpus.len() > 1;
        for (gpu, items) in gpus {
            let name = if is_mixed { format!("{letter} on {}", gpu.label) } else { letter.to_string() };
            answer.diagnostics.extend(gpu.diagnostics.iter().map(|diagnostic| diagnostic.said_of(&name)));
            answer.columns.push(name);
            columns.push(items);
        }
    }
    answer.items = compare::metrics_side_by_side(&columns);
    Ok(answer)
}
