//! The metric panels of a comparison.

use profboard_analysis::metrics::{self, Catalogue, Samples, Selection};
use profboard_analysis::{Profile, compare, diagnostics};
use profboard_api::{self as api, CompareQuery, ComparedMetricQuery, Subject};
use profboard_store::Store;

use super::compare::{MEASURED_RUNS, borrowed, counted_dispatches, load};
use super::metrics::chosen;
use super::{Error, Result, devices, runs};

pub fn compare(store: &Store, sides: &CompareQuery, query: &ComparedMetricQuery) -> Result<api::ComparedMetrics> {
    let mut loaded = load(store, &CompareQuery { warmup: 0, ..sides.clone() })?;
    let mut answer = api::ComparedMetrics::default();
    if loaded.iter().flatten().all(|profile| profile.run.counters.is_empty()) {
        return Ok(answer);
    }
    if loaded.iter().flatten().any(|profile| profile.listed.range.is_some()) {
        return Err(Error::Invalid("metrics are of whole runs, and a side is a range of time".to_owned()));
    }
    let catalogue = devices::catalogue(store)?;
    loaded.iter_mut().flatten().for_each(|profile| catalogue.complete(&mut profile.run));
    let by_kernel = CompareQuery { by: Some(Subject::Kernels), ..sides.clone() };
    let members = |key: &String| {
        let missing = || Error::NotFound(format!("the comparison has no row '{key}'"));
        compare::row_kernels(&borrowed(&loaded), &by_kernel, key)?.ok_or_else(missing)
    };
    let members = query.row.as_ref().map(members).transpose()?;

    let mut columns = Vec::new();
    for (side, (profiles, letter)) in loaded.iter().zip('A'..).enumerate() {
        let kernels = |run: usize| members.as_ref().map(|sides| &sides[side][run].kernels[..]);
        let is_counted = |(run, profile): &(usize, &Profile)| {
            !profile.run.counters.is_empty() && kernels(*run).is_none_or(|kernels| !kernels.is_empty())
        };
        let mut gpus: Vec<(api::MetricGpu, Vec<api::Metric>)> = Vec::new();
        for (run, profile) in profiles.iter().enumerate().filter(is_counted).take(MEASURED_RUNS) {
            let (reader, kernels) = (runs::open(store, &profile.listed.id)?, kernels(run).unwrap_or_default());
            let dispatches = counted_dispatches(&reader, &profile.run, kernels, sides)?;
            let selection = Selection { kernels: kernels.to_vec(), ..Selection::default() };
            // Totals that cannot be split by GPU leave the column empty.
            for mut samples in
                Samples::by_gpu(&profile.run, &reader.record().format, &dispatches, &selection).unwrap_or_default()
            {
                let catalogue = Catalogue::new(samples.family(), query.norm);
                catalogue.add_panels(&mut answer.panels);
                let wanted = chosen(&catalogue, &query.panel, &query.search)?;
                let (gpu, items) = metrics::report(&mut samples, &catalogue, &wanted, &reader)?;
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
