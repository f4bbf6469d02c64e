//! Two call trees laid over each other. The comparison by regions says which belong together.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use profboard_api::format::quoted;
use profboard_api::{
    CompareQuery, ComparedRow, Comparison, DifferenceNode, Selection, Subject, TimePair, TreeDifference, Verdict,
    format,
};
use profboard_model::Region;
use rustc_hash::FxHashMap;

use super::{Error, compare, items};
use crate::Profile;
use crate::names::{self, PATH_SEPARATOR};
use crate::statistics::{geometric_mean, grouped};
use crate::tree::columns::{Column, sum};
use crate::tree::largest_first;
use crate::tree::shape::{CallSites, OUTSIDE};

const ALL_BENCHMARKS: &str = "All benchmarks";

/// Of the baseline and the candidate.
type BothTimes = [Option<f64>; 2];

#[derive(Default)]
struct Overlaid {
    name: String,
    parent: Option<usize>,
    inclusive: BothTimes,
    exclusive: BothTimes,
    verdict: Option<Verdict>,
    repetition_ns: BothTimes,
    bytes_per_second: BothTimes,
    flops_per_second: BothTimes,
}

/// `sides` are the baseline and one candidate.
pub fn tree_difference(
    sides: &[Vec<&Profile>; 2],
    asked: &CompareQuery,
    limit: Option<u64>,
) -> Result<TreeDifference, Error> {
    let all = |has: fn(&Profile) -> bool| sides.iter().flatten().all(|profile| has(profile));
    let are_benchmarks = all(Profile::is_suite);
    let mut query = CompareQuery { by: Some(Subject::Regions), ..asked.clone() };
    let mut notes = Vec::new();
    if are_benchmarks {
        notes.push("A group adds up only the benchmarks that both sides have.".to_owned());
    } else if !query.selection.only(Selection::BY_NAME).is_whole() {
        // This refuses names and patterns that are wrong.
        compare(sides, &query)?;
        query.selection = query.selection.without(Selection::BY_NAME);
        notes.push("The tree is whole, since a region's time includes those that are hidden below it.".to_owned());
    }
    let comparison = compare(sides, &query)?;
    let column = if query.gpu_time || !all(Profile::has_host_regions) { Column::Gpu } else { Column::Host };
    let nodes = if are_benchmarks { benchmarks(&comparison, sides) } else { regions(&comparison, sides, column) };
    // The comparison reduces benchmarks to one repetition where the sides repeat them unequally often.
    let is_reduced = are_benchmarks && comparison.rows.iter().all(|row| own_times(row) == repetition_times(row));
    let title = column.describe().title + if is_reduced { " per repetition" } else { "" };
    let listed = list(&nodes, limit);
    if listed.len() < nodes.len() {
        let hidden = format::counted((nodes.len() - listed.len()) as u64, "region");
        notes.push(format!("The smallest {hidden} are not shown."));
    }
    Ok(TreeDifference {
        headline: headline(&comparison, are_benchmarks),
        notes,
        labels: [0, 1].map(|side| comparison.sides[side].label.clone()),
        title,
        are_benchmarks,
        nodes: listed,
    })
}

fn own_times(row: &ComparedRow) -> BothTimes {
    [0, 1].map(|side| Some(row.cells[side].as_ref()?.total_ns? as f64))
}

fn repetition_times(row: &ComparedRow) -> BothTimes {
    [0, 1].map(|side| row.cells[side].as_ref()?.per_call_ns)
}

/// A side's benchmarks, by the keys that their rows can have.
fn by_key<'a>(side: &[&'a Profile]) -> BTreeMap<String, Vec<&'a Region>> {
    let keys = |region: &Region| [row_key(region), names::key(items::benchmark_name(&region.path))];
    let regions =
        side.iter().flat_map(|profile| &profile.run.regions).filter(|region| region.repetitions().count.is_some());
    grouped(regions.flat_map(|region| keys(region).map(|key| (key, region))))
}

/// Suites name a benchmark after its group, as in `Stream_TRIAD`, however they nest it.
fn benchmarks(comparison: &Comparison, sides: &[Vec<&Profile>; 2]) -> Vec<Overlaid> {
    let stated = sides.each_ref().map(|side| by_key(side));
    let mut nodes = vec![Overlaid { name: ALL_BENCHMARKS.to_owned(), ..Overlaid::default() }];
    let mut groups: FxHashMap<&str, usize> = FxHashMap::default();
    for row in &comparison.rows {
        let name = &row.name.short_name;
        let parent = name.split_once('_').map_or(0, |(group, _)| {
            *groups.entry(group).or_insert_with(|| {
                nodes.push(Overlaid { name: group.to_owned(), parent: Some(0), ..Overlaid::default() });
                nodes.len() - 1
            })
        });
        let (times, repetition_ns) = (own_times(row), repetition_times(row));
        if times.iter().all(Option::is_some) {
            for above in BTreeSet::from([0, parent]) {
                nodes[above].inclusive = [0, 1].map(|side| sum([nodes[above].inclusive[side], times[side]]));
            }
        }
        let rates = |size: fn(&Region) -> Option<f64>| {
            [0, 1].map(|side| {
                let regions = stated[side].get(&row.cells[side].as_ref()?.key)?;
                let mean = regions.iter().map(|region| size(region)).sum::<Option<f64>>()? / regions.len() as f64;
                Some(mean * 1e9 / repetition_ns[side]?).filter(|rate| rate.is_finite() && row.pair.is_none())
            })
        };
        nodes.push(Overlaid {
            name: name.clone(),
            parent: Some(parent),
            inclusive: times,
            exclusive: times,
            verdict: row.change.verdict,
            repetition_ns,
            bytes_per_second: rates(|region| region.repetitions().bytes_each),
            flops_per_second: rates(|region| region.repetitions().flops_each),
        });
    }
    nodes
}

fn row_key(region: &Region) -> String {
    names::key(&if region.path.is_empty() { OUTSIDE.to_owned() } else { region.path.join(PATH_SEPARATOR) })
}

/// A region stands where the baseline has it, and one that is new stands under its own parent.
fn regions(comparison: &Comparison, sides: &[Vec<&Profile>; 2], column: Column) -> Vec<Overlaid> {
    let mut nodes: IndexMap<(Option<usize>, String), Overlaid> = IndexMap::new();
    for (side, profiles) in sides.iter().enumerate() {
        let keyed = comparison.rows.iter().enumerate();
        let rows: FxHashMap<&str, usize> =
            keyed.filter_map(|(at, row)| Some((row.cells[side].as_ref()?.key.as_str(), at))).collect();
        for profile in profiles {
            let shape = CallSites::new(&profile.run);
            let values = column.values(&profile.run, &shape);
            let mut placed: Vec<Option<usize>> = vec![None; shape.len()];
            for (at, own) in shape.nodes().enumerate() {
                let row = own.regions.first().and_then(|region| rows.get(&*row_key(region))).copied();
                let Some(time) = values[at].inclusive.filter(|_| own.kind == profboard_api::NodeKind::Region) else {
                    continue;
                };
                let parent = shape.ancestors(at).find_map(|above| placed[above]);
                let identity = row.map_or_else(|| (parent, own.name.to_owned()), |row| (Some(row), String::new()));
                let entry = nodes.entry(identity);
                placed[at] = Some(entry.index());
                let node =
                    entry.or_insert_with(|| Overlaid { name: own.name.to_owned(), parent, ..Overlaid::default() });
                if side == 1 && node.inclusive[1].is_none() && node.name != own.name {
                    node.name = format!("{} → {}", node.name, own.name);
                }
                node.inclusive[side] = sum([node.inclusive[side], Some(time / profiles.len() as f64)]);
                if let Some(row) = row.map(|row| &comparison.rows[row]) {
                    (node.exclusive, node.verdict) = (own_times(row), row.change.verdict);
                }
            }
        }
    }
    nodes.into_values().collect()
}

fn pair([base_ns, candidate_ns]: BothTimes) -> TimePair {
    TimePair {
        base_ns,
        candidate_ns,
        change_ns: sum([candidate_ns, base_ns.map(|ns| -ns)]),
        speedup: base_ns.zip(candidate_ns).map(|(base, candidate)| base / candidate).filter(|ratio| ratio.is_normal()),
    }
}

fn list(nodes: &[Overlaid], limit: Option<u64>) -> Vec<DifferenceNode> {
    let children = grouped(nodes.iter().enumerate().map(|(at, node)| (node.parent, at)));
    let size = |at: usize| [nodes[at].inclusive.into_iter().flatten().fold(0.0, f64::max), 0.0];
    let order = largest_first(nodes.len(), limit, &|at| children.get(&at).cloned().unwrap_or_default(), &size);
    let mut keys = vec![String::new(); nodes.len()];
    let row = |(at, depth): (usize, u32)| {
        let node = &nodes[at];
        keys[at] = names::key(&format!("{}/{}", node.parent.map_or("", |parent| &keys[parent]), node.name));
        DifferenceNode {
            key: keys[at].clone(),
            name: node.name.clone(),
            depth,
            inclusive: pair(node.inclusive),
            exclusive: pair(node.exclusive),
            verdict: node.verdict,
            repetition_ns: node.repetition_ns,
            bytes_per_second: node.bytes_per_second,
            flops_per_second: node.flops_per_second,
        }
    };
    order.into_iter().map(row).collect()
}

fn headline(comparison: &Comparison, are_benchmarks: bool) -> String {
    let shared = comparison.rows.iter().filter(|row| row.cells.iter().all(Option::is_some));
    let count = format::counted(shared.clone().count() as u64, "region");
    let speedups = shared.filter_map(|row| Some((pair(repetition_times(row)).speedup?, &row.name.short_name)));
    let mut speedups: Vec<(f64, &String)> = speedups.collect();
    speedups.sort_by(|a, b| a.0.total_cmp(&b.0));
    if let (true, [least, .., most]) = (are_benchmarks, &speedups[..])
        && let Some(mean) = geometric_mean(speedups.iter().map(|(speedup, _)| Some(*speedup)))
    {
        let [least, most] =
            [least, most].map(|(speedup, name)| format!("{} in {}", format::speedup(*speedup), quoted(name)));
        let mean = format::speedup(mean);
        return format!("Over {count} on both sides, a repetition is {mean} (geometric mean), from {least} to {most}.");
    }
    let changes =
        comparison.rows.iter().filter_map(|row| Some((pair(own_times(row)).change_ns?, &row.name.short_name)));
    match changes.max_by(|a, b| a.0.abs().total_cmp(&b.0.abs())).filter(|(change, _)| *change != 0.0) {
        Some((change, name)) => format!(
            "The sides share {count}. The largest change in a region's exclusive time is {} in {}.",
            format::change(change),
            quoted(name)
        ),
        None => format!("The sides share {count}, and no time differs."),
    }
}
