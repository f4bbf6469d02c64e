//! The text of a report. Each section is a function, and an empty one is left out.

use std::cmp::Reverse;
use std::collections::HashMap;

use profboard_analysis::overview::overview;
use profboard_analysis::{benchmarks, names, views};
use profboard_api::{self as api, format};
use profboard_model::{DeviceId, Dispatch, Scope, fact};

use super::load::Workload;
use crate::cli::listings::{KERNEL_HEADINGS, kernel_row};
use crate::cli::output::{clean, table};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum TimeUnit {
    S,
    Ms,
    Us,
    Ns,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub time_unit: Option<TimeUnit>,
    /// How many kernels, or regions, to show.
    pub kernels: usize,
}

impl Layout {
    pub fn time(self, ns: Option<i64>) -> String {
        let (ns_per_unit, unit) = match self.time_unit {
            None => return format::nanoseconds(ns),
            Some(TimeUnit::S) => (1e9, "s"),
            Some(TimeUnit::Ms) => (1e6, "ms"),
            Some(TimeUnit::Us) => (1e3, "µs"),
            Some(TimeUnit::Ns) => (1.0, "ns"),
        };
        format::or_unknown(ns, |ns| format!("{} {unit}", format::three_digits(ns as f64 / ns_per_unit)))
    }

    /// A line about the rows that do not fit.
    pub fn rest(self, rows: usize) -> String {
        match rows.saturating_sub(self.kernels) {
            0 => String::new(),
            rest => format!("\n… and {rest} more; --max-stat-num shows them"),
        }
    }
}

pub fn workload(workload: &Workload, layout: Layout, counted: [String; 3]) -> String {
    let sections = [
        heading(workload),
        kernels(workload, layout),
        regions(workload, layout),
        dispatches(workload, layout),
        crate::cli::benchmarks::table(&benchmarks::rows(&workload.run)),
    ];
    sections.into_iter().chain(counted).filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn heading(workload: &Workload) -> String {
    let overview = overview(&workload.run, &workload.summary);
    let mut lines = vec![format!("{} ({})", workload.name, workload.format)];
    lines.extend(overview.devices.iter().map(device));
    lines.push(format!("{}{}", if workload.is_narrowed { "In the selection: " } else { "" }, overview.headline));
    lines.extend(workload.run.diagnostics.iter().map(|own| crate::operations::diagnostics::describe(own).to_string()));
    lines.iter().map(|line| clean(line)).collect::<Vec<_>>().join("\n")
}

fn device(device: &api::Device) -> String {
    let fact = |name: &str, unit: &str| device.facts.get(name).map(|value| format!("{value} {unit}"));
    let known =
        [device.product.clone(), device.arch.clone(), fact(fact::COMPUTE_UNITS, "CUs"), fact(fact::CLOCK_MHZ, "MHz")];
    let known: Vec<String> = known.into_iter().flatten().collect();
    format!("{}: {}", device.label, if known.is_empty() { "the files do not name it".into() } else { known.join(", ") })
}

fn kernels(workload: &Workload, layout: Layout) -> String {
    let mut kernels = views::kernels(&workload.run, &workload.summary);
    if kernels.is_empty() {
        return String::new();
    }
    let is_mixed = is_on_several_kinds(workload);
    for kernel in kernels.iter_mut().filter(|_| is_mixed) {
        let api::Durations { calls, total_ns, .. } = kernel.durations;
        kernel.durations = api::Durations { calls, total_ns, ..Default::default() };
    }
    let numbers: HashMap<&String, usize> = workload.ranking.iter().zip(0..).collect();
    let row = |kernel: &api::Kernel| {
        let number = format::or_unknown(numbers.get(&kernel.name), usize::to_string);
        [vec![number], kernel_row(kernel, |ns| layout.time(ns))].concat()
    };
    table(&[&[">#"][..], &KERNEL_HEADINGS].concat(), kernels.iter().take(layout.kernels).map(row))
        + &layout.rest(kernels.len())
        + if is_mixed { "\nDifferent kinds of GPU have no common median; --gpu-id chooses one." } else { "" }
}

fn is_on_several_kinds(Workload { run, summary, .. }: &Workload) -> bool {
    let ran = |id: &DeviceId| summary.kernels.iter().any(|row| row.scope == Scope::Device(*id));
    let devices: Vec<_> =
        (0..).map(DeviceId).zip(&run.devices).filter(|(id, _)| ran(id)).map(|(_, gpu)| gpu.clone()).collect();
    views::architectures(&devices).len().max(views::products(&devices).len()) > 1
}

fn regions(workload: &Workload, layout: Layout) -> String {
    let mut regions = views::regions(&workload.run);
    regions.retain(|region| region.host_exclusive_ns.is_some() && !region.path.is_empty());
    if regions.is_empty() || workload.is_narrowed {
        return String::new();
    }
    regions.sort_by_key(|region| Reverse(region.host_exclusive_ns));
    let row = |region: &api::Region| {
        let name = region.path[region.path.len().saturating_sub(2)..].join(" > ");
        let rank = format::or_unknown(region.rank, |rank| rank.to_string());
        vec![name, rank, layout.time(region.host_exclusive_ns), layout.time(region.host_inclusive_ns)]
    };
    table(&["Region", ">Rank", ">Excl.", ">Incl."], regions.iter().take(layout.kernels).map(row))
        + &layout.rest(regions.len())
}

fn dispatches(workload: &Workload, layout: Layout) -> String {
    if workload.dispatches.is_empty() {
        return String::new();
    }
    let run = &workload.run;
    let names = names::short_names(&run.kernels.iter().map(|kernel| kernel.name.as_str()).collect::<Vec<_>>());
    let row = |(id, dispatch): &(i64, Dispatch)| {
        let gpu = run.lanes[dispatch.lane.index()].device.and_then(|device| run.devices[device.index()].number);
        let gpu = format::or_unknown(gpu, |number| number.to_string());
        vec![id.to_string(), names[dispatch.kernel.index()].clone(), gpu, layout.time(dispatch.duration_ns)]
    };
    table(&[">Dispatch", "Kernel", ">GPU", ">Duration"], workload.dispatches.iter().map(row))
}
