//! The sections of a report that come from counters and launches: findings, the roofline and metrics.

use anyhow::Result;
use profboard_analysis::devices::Devices;
use profboard_analysis::gpus::{self, Source, Studied};
use profboard_analysis::metrics::{self, Catalogue, Family, Samples, Selection};
use profboard_analysis::{Profile, findings, roofline};
use profboard_api::format::{self, or_unknown};
use profboard_api::{self as api, Norm};
use profboard_model::{Arch, Summary};

use super::load::Workload;
use super::report::Layout;
use crate::cli::metrics::{norm_parser, readable};
use crate::cli::output::{clean, table};

#[derive(clap::Args)]
pub struct MetricArgs {
    /// Only these panels, tables or metrics, such as 2 17.2 wavefront [default: all, and none in a comparison]
    #[arg(short, long, num_args = 1.., value_delimiter = ',', value_name = "ID")]
    block: Vec<String>,
    /// What counts are divided by
    #[arg(short, long, alias = "normal-unit", default_value = Norm::default().name(), value_parser = norm_parser())]
    norm: Norm,
    /// Give each metric's meaning, formula and inputs, or what it lacks and how to record that
    #[arg(long)]
    explain: bool,
    /// List the metrics of an architecture, or else of the folder's, with the ids that -b takes
    #[arg(long, value_name = "ARCH")]
    pub list_metrics: Option<Option<Arch>>,
}

impl MetricArgs {
    pub fn list(&self, family: Family) -> Result<String> {
        let metrics = Catalogue::new(family, self.norm).select(&self.block.join(","))?;
        anyhow::ensure!(!metrics.is_empty(), "the catalogue has no such metrics for this architecture");
        let section = |metrics: &[metrics::Metric]| {
            let rows =
                metrics.iter().map(|m| vec![m.id.clone(), m.name.to_owned(), m.unit.clone(), m.meaning.to_owned()]);
            format!("{}: {}\n{}", metrics[0].panel, metrics[0].table, table(&["Id", "Metric", "Unit", "Meaning"], rows))
        };
        Ok(metrics.chunk_by(|a, b| a.table == b.table).map(section).collect::<Vec<_>>().join("\n\n"))
    }

    /// Each may be empty.
    pub fn sections(&self, workload: &Workload, layout: Layout, is_compared: bool) -> Result<[String; 3]> {
        let Workload { run, format, summary, events, .. } = workload;
        let devices = &Devices::new(Vec::new());
        let dispatches = if run.counters.is_empty() { &[][..] } else { &events.dispatches };
        let Ok(gpus) = gpus::study(&Source { run, format, dispatches, devices }, events);
        let found = findings::findings(run, summary, &gpus, None);
        if run.counters.is_empty() {
            anyhow::ensure!(self.block.is_empty(), "{} has no counters, so -b has nothing to show", workload.name);
            return Ok([finding_list(&found, layout), String::new(), String::new()]);
        }
        let summary =
            Summary { kernels: summary.kernels.clone(), kernel_time_ns: summary.kernel_time_ns, ..Summary::default() };
        let studied = Studied { profile: Profile { run: run.clone(), summary, ..Profile::default() }, gpus };
        let roofline = roofline::roofline(&[studied], &api::RooflineQuery::default())?;
        let shows_metrics = !is_compared || !self.block.is_empty();
        let metrics = if shows_metrics { self.metrics(workload, &found.diagnostics)? } else { String::new() };
        Ok([finding_list(&found, layout), roofline_tables(&roofline, layout), metrics])
    }

    fn metrics(&self, workload: &Workload, said: &[api::Diagnostic]) -> Result<String> {
        let Workload { run, format, events, .. } = workload;
        let mut answer = api::Metrics::default();
        for mut samples in Samples::by_gpu(run, format, &events.dispatches, &Selection::default())? {
            let catalogue = Catalogue::new(samples.family(), self.norm);
            let wanted = catalogue.select(&self.block.join(","))?;
            let Ok((mut gpu, items)) =
                metrics::report_on_threads(&mut samples, &catalogue, &wanted, events, || Some(events));
            gpu.diagnostics =
                gpu.diagnostics.iter().filter(|own| said.iter().all(|other| other.text != own.text)).cloned().collect();
            answer.gpus.push(gpu);
            answer.items.extend(items);
        }
        Ok(format!("Metrics of {}", readable(&answer, self.explain)))
    }
}

fn finding_list(found: &api::Findings, layout: Layout) -> String {
    let mut lines = crate::cli::output::diagnostics(&found.diagnostics);
    lines.extend((!found.items.is_empty()).then(|| "Findings".to_owned()));
    for item in found.items.iter().take(layout.kernels) {
        let gpu = item.gpu.as_ref().map(|gpu| format!(" on {gpu}")).unwrap_or_default();
        lines.push(format!("{}{gpu} ({})", item.short_name, or_unknown(item.share, format::percent)));
        for finding in &item.findings {
            lines.push(format!("  {}. {}", finding.title, finding.evidence));
            lines.push(format!("    Next: {}", finding.next_step));
        }
    }
    lines.iter().map(|line| clean(line)).collect::<Vec<_>>().join("\n") + &layout.rest(found.items.len())
}

fn roofline_tables(roofline: &api::Roofline, layout: Layout) -> String {
    let section = |gpu: &api::RooflineGpu| {
        let ceiling = |ceiling: &api::Ceiling, format: fn(f64) -> String| {
            format!("{} {} ({})", ceiling.name, format(ceiling.value * 1e9), ceiling.origin.words())
        };
        let bandwidth = gpu.bandwidth.iter().map(|one| ceiling(one, format::bandwidth));
        let ceilings: Vec<String> =
            bandwidth.chain(gpu.compute.iter().map(|one| ceiling(one, format::flops))).collect();
        let row = |point: &api::RooflinePoint| {
            vec![
                point.short_name.clone(),
                format::flops(point.gflops * 1e9),
                format::three_digits(point.intensity),
                or_unknown(point.of_roof, format::percent),
                or_unknown(point.roof_in_words(), |roof| roof),
            ]
        };
        let rows = table(
            &["Kernel", ">Rate", ">FLOP/byte", ">Of roof", "Roof"],
            gpu.points.iter().take(layout.kernels).map(row),
        );
        format!(
            "{}\n{rows}{}",
            clean(&format!("Roofline of {}. {}", gpu.label, ceilings.join(", "))),
            layout.rest(gpu.points.len())
        )
    };
    let tables = roofline.gpus.iter().filter(|gpu| !gpu.points.is_empty()).map(section);
    tables.chain(crate::cli::output::diagnostics(&roofline.diagnostics)).collect::<Vec<_>>().join("\n")
}
