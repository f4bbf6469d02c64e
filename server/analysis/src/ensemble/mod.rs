//! A figure of many runs, against one of their fields and grouped by another. `docs/ensembles.md` explains it.

mod breakdown;
mod fields;
mod growth;
mod scaling;
mod studies;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

pub use fields::{Fields, Filter, fields};
pub(crate) use fields::{is_setting, swept_size};
use itertools::Itertools;
use profboard_api::format::{self, quoted};
use profboard_api::{
    CompareQuery, Diagnostics, Ensemble, EnsembleLine, EnsembleMember, EnsemblePoint, EnsembleQuery, Subject,
    TrendQuery,
};

use self::fields::{Varying, counts_workers, natural_order};
use crate::compare::Error;
use crate::compare::table::MatchedRows;
use crate::profile::number;
use crate::statistics::{grouped, quantile};
use crate::trends::values::{self, Plotted};
use crate::trends::{MetricReader, about_runs, left_out};
use crate::workloads::Likeness;
use crate::{Profile, diagnostics, selection, tree};

const NO_GROUP: &str = "none";

/// One of the runs that the filters keep.
pub struct EnsembleRun {
    pub profile: Profile,
    pub fields: Fields,
}

/// A run that has a value to plot.
struct ValuedRun<'a> {
    run: &'a EnsembleRun,
    /// Its place among the table's runs.
    index: usize,
    /// The label of its line.
    line: String,
    x: &'a str,
    value: f64,
}

/// The facets and the counts of runs are left for the caller to fill in.
pub fn ensemble(runs: &[EnsembleRun], query: &EnsembleQuery, metrics: &dyn MetricReader) -> Result<Ensemble, Error> {
    of_runs(&Vec::from_iter(runs), query, metrics)
}

fn of_runs(runs: &[&EnsembleRun], query: &EnsembleQuery, metrics: &dyn MetricReader) -> Result<Ensemble, Error> {
    let having = |has: fn(&Profile) -> bool| runs.iter().copied().filter(|run| has(&run.profile)).collect::<Vec<_>>();
    let (with_kernels, with_regions) = (having(Profile::has_kernels), having(Profile::has_host_regions));
    let has_ranges = !having(|profile| tree::has_ranges(&profile.run, &profile.summary)).is_empty();
    let possible =
        [(Subject::Kernels, !with_kernels.is_empty()), (Subject::Regions, has_ranges || !with_regions.is_empty())];
    let subjects: Vec<Subject> = possible.into_iter().filter(|known| known.1).map(|known| known.0).collect();
    let commoner = if with_regions.len() > with_kernels.len() { Subject::Regions } else { Subject::Kernels };
    let subject = query.by.filter(|by| subjects.contains(by)).unwrap_or(commoner);
    let usable = if subject == Subject::Kernels { with_kernels } else { with_regions };
    let mut found = Diagnostics::from_iter(left_out(runs.len() - usable.len(), &format!("{}s", subject.noun())));

    let profiles: Vec<&Profile> = usable.iter().map(|run| &run.profile).collect();
    let table = MatchedRows::new(&profiles, &CompareQuery { by: Some(subject), ..CompareQuery::default() })?;
    let (row, metric) = (query.row.clone(), query.metric.clone());
    let (per_call, time, selection) = (query.per_call, query.time, query.selection.clone());
    let figure = TrendQuery { row, metric, per_call, time, selection, ..TrendQuery::default() };
    let values = Plotted::new(&profiles, &table, &figure, metrics);
    found.extend(values.diagnostics);

    let varying = Varying::new(usable.iter().map(|run| &run.fields));
    let x = query.x.as_deref().unwrap_or_else(|| varying.likely_axis());
    let valued =
        Vec::from_iter(values.of_runs.iter().enumerate().filter_map(|(index, value)| Some((index, (*value)?))));
    let sample = |&(index, value): &(usize, f64)| {
        Some(ValuedRun { run: usable[index], index, line: String::new(), x: usable[index].field(x)?, value })
    };
    let mut samples: Vec<ValuedRun> = valued.iter().filter_map(sample).collect();
    found.extend(left_out(usable.len() - valued.len(), "this figure"));
    found.extend(left_out(valued.len() - samples.len(), &format!("a value of {}", quoted(x))));

    let can_scale =
        values.is_time && counts_workers(x) && samples.iter().all(|sample| number(sample.x).is_some_and(|x| x > 0.0));
    let scaling = query.scaling.filter(|_| can_scale);
    if scaling != query.scaling {
        found.push(diagnostics::cannot_scale());
    }
    let mut title = values.title;
    // Kernel time adds up all GPUs, so under perfect strong scaling it would stay level.
    let is_summed = subject == Subject::Kernels && values.elapsed.is_none();
    if scaling.is_some() && is_summed && !(query.per_call && query.row.is_some()) {
        samples.iter_mut().for_each(|sample| sample.value /= sample.run.gpus() as f64);
        title += " per GPU";
    }

    let group = query.group.as_deref().or_else(|| studies::best_group(&samples, x));
    let group = group.filter(|group| *group != NO_GROUP);
    if let Some(group) = group.filter(|_| programs(&samples).len() > 1) {
        // Lacking a field is all that such runs have in common.
        let before = samples.len();
        samples.retain(|sample| sample.run.field(group).is_some());
        found.extend(left_out(before - samples.len(), &format!("a value of {}", quoted(group))));
    }
    let programs = programs(&samples);
    if let Some(commonest) = programs.iter().max_by_key(|runs| runs.len()).filter(|_| programs.len() > 1) {
        if query.runs.is_none() && query.q.is_none() && query.filter.is_empty() {
            let is_kept = |run: &&EnsembleRun| commonest.iter().any(|profile| std::ptr::eq(*profile, &run.profile));
            let mut ensemble = of_runs(&Vec::from_iter(runs.iter().copied().filter(is_kept)), query, metrics)?;
            ensemble.diagnostics.push(diagnostics::commonest_program(runs.len() - commonest.len()));
            return Ok(ensemble);
        }
        found.push(diagnostics::several_workloads(programs.len()));
    }
    if query.group.as_deref() == Some(NO_GROUP) {
        samples.iter_mut().for_each(|sample| sample.line = studies::ALL_RUNS.to_owned());
        let mixed = studies::mixed(&samples, x).into_iter().map(quoted).join(", ");
        found.extend((!mixed.is_empty()).then(|| diagnostics::pooled_settings(mixed)));
    } else {
        studies::label_lines(&mut samples, x, group);
    }
    found.extend(about_runs(&Vec::from_iter(samples.iter().map(|sample| &sample.run.profile)), false));

    let is_x_numeric = samples.iter().all(|sample| number(sample.x).is_some());
    let mut lines = lines(&samples, is_x_numeric);
    if let Some(scaling) = scaling {
        lines.iter_mut().for_each(|line| scaling::measure(line, scaling));
        found.extend(scaling::doubt(&lines, scaling));
    }
    let breakdown = (query.metric.is_none())
        .then(|| breakdown::of_line(&lines, &samples, &table, &breakdown::Asked { query, x, scaling, is_x_numeric }));
    let fields: BTreeSet<&str> = varying.0.keys().copied().chain([x]).chain(group).collect();
    let listed = || runs.iter().map(|run| &run.profile.listed);
    let mut ensemble = Ensemble {
        diagnostics: found,
        members: listed().map(|run| EnsembleMember { id: run.id.clone(), name: run.name.clone() }).collect(),
        gpus: profboard_api::gpus_of(listed()),
        subject,
        title,
        is_time: values.unit.as_deref() == Some("ns"),
        x: x.to_owned(),
        is_x_numeric,
        group: group.map(str::to_owned),
        scaling,
        can_scale,
        lines,
        breakdown: breakdown.flatten(),
        subjects,
        rows: values::ranked_rows(&table),
        metrics: values::metric_names(&profiles, metrics),
        fields: fields.into_iter().map(str::to_owned).collect(),
        times: values.times,
        ..Ensemble::default()
    };
    ensemble.headline = headline(&ensemble);
    let line =
        ensemble.breakdown.as_ref().filter(|_| ensemble.lines.len() > 1).map(|parts| ensemble.line_title(&parts.line));
    if let Some((parts, line)) = ensemble.breakdown.as_mut().zip(line) {
        parts.headline = format!("For {}: {}", quoted(&line), parts.headline);
    }
    Ok(ensemble)
}

impl EnsembleRun {
    fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(String::as_str)
    }

    /// Where the files name no GPUs, each rank is taken to have one.
    fn gpus(&self) -> usize {
        let run = &self.profile.run;
        if run.devices.iter().any(|device| device.number.is_some()) {
            return run.devices.len();
        }
        let size = self.field("mpi.world.size").and_then(|size| size.parse().ok());
        size.unwrap_or(selection::ranks(run).len()).max(1)
    }
}

fn programs<'a>(samples: &[ValuedRun<'a>]) -> Vec<Vec<&'a Profile>> {
    let runs = Vec::from_iter(samples.iter().map(|sample| &sample.run.profile));
    Likeness::new(&runs, &[]).groups(&runs)
}

/// The runs of each point, by line and `x`.
fn pools<'a>(samples: &'a [ValuedRun]) -> BTreeMap<[&'a str; 2], Vec<&'a ValuedRun<'a>>> {
    grouped(samples.iter().map(|sample| ([sample.line.as_str(), sample.x], sample)))
}

fn lines(samples: &[ValuedRun], is_x_numeric: bool) -> Vec<EnsembleLine> {
    let labels = samples.iter().map(|sample| sample.x).sorted_by(|a, b| natural_order(a, b)).dedup();
    let places: BTreeMap<&str, f64> = labels.zip(0_u32..).map(|(label, at)| (label, at.into())).collect();
    let point = |(label, pool): (&str, Vec<&ValuedRun>)| {
        let values = pool.iter().map(|sample| sample.value).sorted_by(f64::total_cmp).collect_vec();
        Some(EnsemblePoint {
            x: if is_x_numeric { number(label)? } else { places[label] },
            label: label.to_owned(),
            runs: pool.iter().map(|sample| sample.run.profile.listed.id.clone()).collect(),
            value: quantile(&values, 0.5)?,
            min: *values.first()?,
            max: *values.last()?,
            ..EnsemblePoint::default()
        })
    };
    let line = |(label, pools): (&str, Vec<_>)| {
        let points = pools.into_iter().filter_map(point).sorted_by(|a, b| a.x.total_cmp(&b.x));
        EnsembleLine { label: label.to_owned(), points: points.collect() }
    };
    let lines = grouped(pools(samples).into_iter().map(|([label, x], pool)| (label, (x, pool))));
    lines.into_iter().map(line).sorted_by(|a, b| natural_order(&a.label, &b.label)).collect()
}

fn headline(ensemble: &Ensemble) -> String {
    let Ensemble { lines, title, x, .. } = ensemble;
    if let Some(headline) = ensemble.scaling.and_then(|scaling| scaling::headline(lines, scaling, x)) {
        return headline;
    }
    let points = || lines.iter().flat_map(|line| line.points.iter().map(move |point| (line, point)));
    let order = |a: &(_, &EnsemblePoint), b: &(_, &EnsemblePoint)| a.1.value.total_cmp(&b.1.value);
    let Some((least, most)) = points().min_by(order).zip(points().max_by(order)) else {
        return "No run has this to plot.".to_owned();
    };
    let text = |(line, point): (&EnsembleLine, &EnsemblePoint)| {
        let value = if ensemble.is_time { format::duration(point.value) } else { format::quantity(point.value) };
        let group = if lines.len() > 1 { format!(", {}", ensemble.line_title(&line.label)) } else { String::new() };
        format!("{value} ({} {}{group})", quoted(x), point.label)
    };
    let runs = format::counted(points().map(|(_, point)| point.runs.len() as u64).sum(), "run");
    match points().count() {
        1 => format!("{title} is {} in {runs}.", text(least)),
        _ => format!("{title} ranges from {} to {} over {runs}.", text(least), text(most)),
    }
}
