//! Two call trees laid over each other. The comparison by regions says which belong together.

use indexmap::IndexMap;
use profboard_api::{
    CompareQuery, ComparedRow, Comparison, DifferenceNode, Subject, TimePair, TreeDifference, Verdict, format,
};
use profboard_model::Region;
use rustc_hash::FxHashMap;

use super::columns::{Column, sum};
use super::shape::{OUTSIDE, Shape};
use crate::compare::items::{self, PATH_SEPARATOR};
use crate::compare::table::is_benchmark;
use crate::compare::{Error, Profile, compare};
use crate::names;

const ALL_BENCHMARKS: &str = "All benchmarks";

/// Of the baseline and the candidate.
type Times = [Option<f64>; 2];

#[derive(Default)]
struct Node {
    name: String,
    parent: Option<usize>,
    inclusive: Times,
    exclusive: Times,
    verdict: Option<Verdict>,
}

/// `sides` are the baseline and one candidate.
pub fn difference(sides: &[Vec<&Profile>; 2], gpu_time: bool) -> Result<TreeDifference, Error> {
    let all = |has: fn(&Profile) -> bool| sides.iter().flatten().all(|profile| has(profile));
    let query = CompareQuery { by: Some(Subject::Regions), gpu_time, ..CompareQuery::default() };
    let comparison = compare(sides, &query)?;
    let is_on_gpu = gpu_time || !all(items::has_host_regions);
    let nodes = match all(is_benchmark) {
        true => benchmarks(&comparison),
        false => regions(&comparison, sides, if is_on_gpu { Column::Gpu } else { Column::Host }),
    };
    let mut notes = Vec::new();
    if all(is_benchmark) {
        notes.push("A group adds up only the benchmarks that both sides have.".to_owned());
        notes.extend(comparison.warnings.iter().filter(|warning| warning.contains("repetition")).cloned());
    }
    let listed = list(&nodes);
    if listed.len() < nodes.len() {
        let hidden = format::counted((nodes.len() - listed.len()) as u64, "region");
        notes.push(format!("The smallest {hidden} are not shown."));
    }
    Ok(TreeDifference {
        headline: headline(&comparison, &nodes, all(is_benchmark)),
        notes,
        labels: [0, 1].map(|side| comparison.sides[side].label.clone()),
        has_gpu_times: comparison.has_gpu_region_times && all(items::has_host_regions),
        nodes: listed,
    })
}

fn own_times(row: &ComparedRow) -> Times {
    [0, 1].map(|side| Some(row.cells[side].as_ref()?.total_ns? as f64))
}

/// Suites name a benchmark after its group, as in `Stream_TRIAD`, however they nest it.
fn benchmarks(comparison: &Comparison) -> Vec<Node> {
    let mut nodes = vec![Node { name: ALL_BENCHMARKS.to_owned(), ..Node::default() }];
    let mut groups: FxHashMap<&str, usize> = FxHashMap::default();
    for row in &comparison.rows {
        let name = &row.name.short_name;
        let parent = name.split_once('_').map_or(0, |(group, _)| {
            *groups.entry(group).or_insert_with(|| {
                nodes.push(Node { name: group.to_owned(), parent: Some(0), ..Node::default() });
                nodes.len() - 1
            })
        });
        let times = own_times(row);
        if times.iter().all(Option::is_some) {
            for above in std::collections::BTreeSet::from([0, parent]) {
                nodes[above].inclusive = [0, 1].map(|side| sum([nodes[above].inclusive[side], times[side]]));
            }
        }
        let verdict = row.change.verdict;
        nodes.push(Node { name: name.clone(), parent: Some(parent), inclusive: times, exclusive: times, verdict });
    }
    nodes
}

fn row_key(region: &Region) -> String {
    names::key(&if region.path.is_empty() { OUTSIDE.to_owned() } else { region.path.join(PATH_SEPARATOR) })
}

/// A region stands where the baseline has it, and one that is new stands under its own parent.
fn regions(comparison: &Comparison, sides: &[Vec<&Profile>; 2], column: Column) -> Vec<Node> {
    let mut nodes: IndexMap<(Option<usize>, String), Node> = IndexMap::new();
    for (side, profiles) in sides.iter().enumerate() {
        let keyed = comparison.rows.iter().enumerate();
        let rows: FxHashMap<&str, usize> =
            keyed.filter_map(|(at, row)| Some((row.cells[side].as_ref()?.key.as_str(), at))).collect();
        for profile in profiles {
            let shape = Shape::new(&profile.run);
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
                let node = entry.or_insert_with(|| Node { name: own.name.to_owned(), parent, ..Node::default() });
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

fn pair([base_ns, candidate_ns]: Times) -> TimePair {
    TimePair {
        base_ns,
        candidate_ns,
        change_ns: sum([candidate_ns, base_ns.map(|ns| -ns)]),
        speedup: base_ns.zip(candidate_ns).map(|(base, candidate)| base / candidate).filter(|ratio| ratio.is_normal()),
    }
}

fn list(nodes: &[Node]) -> Vec<DifferenceNode> {
    let mut children: FxHashMap<Option<usize>, Vec<usize>> = FxHashMap::default();
    nodes.iter().enumerate().for_each(|(at, node)| children.entry(node.parent).or_default().push(at));
    let size = |at: usize| [nodes[at].inclusive.into_iter().flatten().fold(0.0, f64::max), 0.0];
    let order = super::largest_first(nodes.len(), &|at| children.get(&at).cloned().unwrap_or_default(), &size);
    let mut keys = vec![String::new(); nodes.len()];
    let row = |(at, depth): (usize, u32)| {
        let Node { name, parent, inclusive, exclusive, verdict } = &nodes[at];
        keys[at] = names::key(&format!("{}/{name}", parent.map_or("", |parent| &keys[parent])));
        let (inclusive, exclusive) = (pair(*inclusive), pair(*exclusive));
        DifferenceNode { key: keys[at].clone(), name: name.clone(), depth, inclusive, exclusive, verdict: *verdict }
    };
    order.into_iter().map(row).collect()
}

fn headline(comparison: &Comparison, nodes: &[Node], are_benchmarks: bool) -> String {
    let shared = comparison.rows.iter().filter(|row| row.cells.iter().all(Option::is_some));
    let count = format::counted(shared.clone().count() as u64, "region");
    let quoted = |name: &str| format!("`{}`", name.replace('`', "'"));
    let speedups = shared.filter_map(|row| Some((pair(own_times(row)).speedup?, &row.name.short_name)));
    let mut speedups: Vec<(f64, &String)> = speedups.collect();
    speedups.sort_by(|a, b| a.0.total_cmp(&b.0));
    if let (true, [least, .., most]) = (are_benchmarks, &speedups[..]) {
        let mean = (speedups.iter().map(|(speedup, _)| speedup.ln()).sum::<f64>() / speedups.len() as f64).exp();
        let [least, most] = [least, most].map(|(speedup, name)| format!("{} in {}", format::ratio(*speedup), quoted(name)));
        let mean = format::ratio(mean);
        return format!("Over {count} on both sides, the speed-up is {mean} (geometric mean), from {least} to {most}.");
    }
    let changes = nodes.iter().filter_map(|node| Some((pair(node.exclusive).change_ns?, &node.name)));
    match changes.max_by(|a, b| a.0.abs().total_cmp(&b.0.abs())).filter(|(change, _)| *change != 0.0) {
        Some((change, name)) => format!(
            "The sides share {count}. The largest change in a region's own time is {} in {}.",
            format::change(change),
            quoted(name)
        ),
        None => format!("The sides share {count}, and no time differs."),
    }
}
