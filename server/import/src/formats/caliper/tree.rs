//! The call tree: a region for each path and rank, with Caliper's values and the times that follow from them.

use std::collections::{BTreeMap, BTreeSet};

use profboard_model::{Cause, Region, RegionAttribute, RegionTime, RunBuilder, SpanKind, SpanTotal};
use rustc_hash::FxHashMap;

use super::CaliperFile;
use super::attribute::{Attribute, AttributeId, Attributes};
use super::metric::{Metric, Quantity, Statistic};
use super::profile::{Cells, Profile, process};
use super::record::{Names, PathId, whole_number};
use super::sums::{Sums, combine};
use super::times::{Gauge, Time};
use super::units::Units;

#[derive(Default)]
struct TreeNode {
    sums: Sums,
    exits: u64,
    host: Time,
    gpu: Time,
    /// Calls into a runtime do not count: a benchmark's region is still a leaf above them.
    has_subregions: bool,
}

type NodeKey = (PathId, Option<u32>);

pub(super) fn add_regions(builder: &mut RunBuilder, profile: &Profile, doubts: &mut Vec<Cause>) {
    let &Profile { source, names, cells, units } = profile;
    let attributes = &names.attributes;
    let choose = |quantity, inclusive| Gauge::choose(source, attributes, quantity, inclusive);
    let [host, gpu] = [Quantity::HostTime, Quantity::GpuTime].map(|time| [choose(time, true), choose(time, false)]);
    let visits = choose(Quantity::Visits, false);
    for gauge in host.iter().chain(&gpu).flatten() {
        units.rely_on(gauge.attribute);
    }
    if let Some(ranks) = host.iter().chain(&gpu).flatten().map(|gauge| gauge.shared_by).find(|ranks| *ranks > 1) {
        doubts.push(Cause::AssumedRankSums { ranks });
    }
    let read = |gauge: &Option<Gauge>, sums: &Sums| gauge.as_ref()?.read(attributes, units, sums);
    let lists_calls = !source.is_trace && host.iter().flatten().all(Gauge::is_total);

    let mut nodes = gather(names, cells);
    let mut shown = BTreeSet::new();
    let mut regions = Vec::with_capacity(nodes.len());
    // Children have higher ids than their parents, so each node is whole by the time it is taken.
    while let Some(((path, rank), mut node)) = nodes.pop_last() {
        for (time, [inclusive, exclusive]) in [(&mut node.host, &host), (&mut node.gpu, &gpu)] {
            (time.inclusive, time.exclusive) = (read(inclusive, &node.sums), read(exclusive, &node.sums));
            time.complete(exclusive.is_some());
        }
        let is_call = names.kind(path) == SpanKind::HostCall;
        if let Some(parent) = names.parent(path) {
            let parent = nodes.entry((parent, rank)).or_default();
            parent.host.add_child(&node.host);
            parent.gpu.add_child(&node.gpu);
            parent.has_subregions |= !is_call;
        }
        let counted = read(&visits, &node.sums).and_then(|visits| whole_number(visits.mean)).map(i64::unsigned_abs);
        let is_benchmark = path != PathId::OUTSIDE && !is_call && !node.has_subregions;
        let benchmark = |quantity| setting(attributes, &node.sums, quantity).filter(|_| is_benchmark);
        let values = node.sums.iter().filter(|entry| !attributes[entry.attribute].hidden && entry.value.is_finite());
        let values = values.inspect(|entry| _ = shown.insert(entry.attribute));
        let region = Region {
            path: names.path(path),
            rank,
            values: values.map(|entry| (attributes[entry.attribute].name.clone(), entry.value)).collect(),
            host: rounded(&node.host),
            gpu: rounded(&node.gpu),
            visits: Some(node.exits).filter(|exits| *exits > 0).or(counted).filter(|_| path != PathId::OUTSIDE),
            repetitions: benchmark(Quantity::Repetitions).filter(|repetitions| *repetitions > 0.0),
            bytes_per_repetition: benchmark(Quantity::BytesPerRepetition),
            flops_per_repetition: benchmark(Quantity::FlopsPerRepetition),
        };
        if is_call && lists_calls && region.host.inclusive_ns.is_some() {
            add_host_call(builder, source, &region);
        }
        if path != PathId::OUTSIDE || !region.values.is_empty() {
            regions.push((path, region));
        }
    }
    describe(builder, attributes, units, shown);
    if merge(&mut builder.run.regions, in_tree_order(names, cells, regions)) {
        builder.report(Cause::OverlappingFiles);
    }
}

fn gather(names: &Names, cells: &Cells) -> BTreeMap<NodeKey, TreeNode> {
    let mut nodes: BTreeMap<NodeKey, TreeNode> = BTreeMap::new();
    for (place, cell) in cells {
        let node = nodes.entry((place.path, place.rank)).or_default();
        node.sums.add_all(&names.attributes, &cell.sums);
        node.exits += cell.exits;
    }
    nodes
}

fn rounded(time: &Time) -> RegionTime {
    let [inclusive_ns, exclusive_ns] = [time.inclusive, time.exclusive].map(|amount| whole_number(amount?.mean));
    RegionTime { inclusive_ns, exclusive_ns }
}

/// A number that a benchmark states about itself. RAJAPerf writes -1 where it has none.
fn setting(attributes: &Attributes, sums: &Sums, quantity: Quantity) -> Option<f64> {
    let statistics = [Statistic::Any, Statistic::Max, Statistic::Mean];
    let entry = statistics.into_iter().find_map(|statistic| sums.find(attributes, quantity, statistic))?;
    (entry.value >= 0.0).then_some(entry.value)
}

fn add_host_call(builder: &mut RunBuilder, source: &CaliperFile, region: &Region) {
    let process = region.rank.map(|_| builder.process(process(source, region.rank)));
    builder.run.span_totals.push(SpanTotal {
        kind: SpanKind::HostCall,
        label: region.path.last().cloned().unwrap_or_default(),
        process,
        region: region.path.clone(),
        calls: region.visits,
        total_ns: region.host.inclusive_ns,
        bytes: None,
    });
}

fn describe(builder: &mut RunBuilder, attributes: &Attributes, units: &Units, shown: BTreeSet<AttributeId>) {
    let known: BTreeSet<String> = builder.run.region_attributes.iter().map(|known| known.name.clone()).collect();
    for attribute in shown.into_iter().map(|id| &attributes[id]).filter(|new| !known.contains(&new.name)) {
        builder.run.region_attributes.push(described(attribute, units));
    }
}

pub(super) fn described(attribute: &Attribute, units: &Units) -> RegionAttribute {
    let metric = &attribute.metric;
    let is_ratio = metric.quantity == Quantity::Counter && !metric.counter().additive;
    RegionAttribute {
        name: attribute.name.clone(),
        alias: attribute.alias.clone(),
        unit: attribute.unit.clone(),
        ns_per_unit: units.ns_per_unit(attribute),
        inclusive: metric.inclusive,
        additive: metric.statistic == Statistic::Total && !is_ratio && !metric.is_gauge(),
    }
}

/// Each region before those below it, and siblings in the order that the program entered them.
fn in_tree_order(names: &Names, cells: &Cells, mut regions: Vec<(PathId, Region)>) -> Vec<Region> {
    let mut orders: FxHashMap<PathId, i64> = FxHashMap::default();
    for (place, order) in cells.iter().filter_map(|(place, cell)| Some((place, cell.order?))) {
        orders.entry(place.path).and_modify(|known| *known = order.min(*known)).or_insert(order);
    }
    regions.sort_by_cached_key(|(path, region)| {
        let named = names.lineage(*path).filter(|path| *path != PathId::OUTSIDE);
        let mut steps: Vec<_> = named.map(|path| (orders.get(&path).copied().unwrap_or(i64::MAX), path)).collect();
        steps.reverse();
        (steps, region.rank)
    });
    regions.into_iter().map(|(_, region)| region).collect()
}

/// Adds one file's regions to a run's. True if the run had some of them already.
fn merge(all: &mut Vec<Region>, new: Vec<Region>) -> bool {
    let ranks: BTreeSet<_> = new.iter().map(|region| region.rank).collect();
    let rivals = all.iter().enumerate().filter(|(_, region)| ranks.contains(&region.rank));
    let known: FxHashMap<_, _> = rivals.map(|(index, region)| ((region.path.clone(), region.rank), index)).collect();
    if known.is_empty() {
        all.extend(new);
        return false;
    }
    let mut overlaps = false;
    for region in new {
        match known.get(&(region.path.clone(), region.rank)) {
            Some(&index) => {
                overlaps = true;
                add_up(&mut all[index], region);
            }
            None => all.push(region),
        }
    }
    overlaps
}

fn add_up(known: &mut Region, other: Region) {
    for (name, value) in other.values {
        let statistic = Metric::named(&name, None).statistic;
        let combined = |known: &mut f64| *known = combine(statistic, (*known, 1.0), (value, 1.0));
        known.values.entry(name).and_modify(combined).or_insert(value);
    }
    let add = |a: Option<i64>, b: Option<i64>| a.zip(b).map_or(a.or(b), |(a, b)| a.checked_add(b));
    for (time, other) in [(&mut known.host, other.host), (&mut known.gpu, other.gpu)] {
        time.inclusive_ns = add(time.inclusive_ns, other.inclusive_ns);
        time.exclusive_ns = add(time.exclusive_ns, other.exclusive_ns);
    }
    known.visits = known.visits.zip(other.visits).and_then(|(a, b)| a.checked_add(b));
    known.repetitions = known.repetitions.zip(other.repetitions).map(|(a, b)| a + b);
    known.bytes_per_repetition = known.bytes_per_repetition.filter(|bytes| other.bytes_per_repetition == Some(*bytes));
    known.flops_per_repetition = known.flops_per_repetition.filter(|flops| other.flops_per_repetition == Some(*flops));
}
