//! Call trees of one run. `docs/timeline.md` explains what they show.

pub(crate) mod columns;
mod nesting;
mod numbered;
mod series;
pub(crate) mod shape;
#[cfg(test)]
mod tests;
mod threads;

use indexmap::IndexMap;
use itertools::Itertools;
pub use nesting::{Nesting, Placing, Ranges, has_ranges};
pub use numbered::{has_numbered_regions, merge_numbered_regions};
use profboard_api::{Amount, CallTree, NodeKind, TreeMetric, TreeNode, TreeQuery, format};
use profboard_model::{Ranks, Region, RegionPath, RegionTime, Run};
use rustc_hash::FxHashMap;
pub use series::series;
pub use shape::OUTSIDE;

use self::columns::{Column, sum};
use self::shape::CallSites;
use crate::names;

/// An answer has no more nodes than this; the smallest are left out.
const MAX_NODES: usize = 5000;
/// Beside the chosen metric and the times.
const SHOWN_COUNTERS: usize = 4;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("the call tree has no metric '{0}'")]
pub struct NoSuchMetric(String);

/// `run` has its regions.
pub fn call_tree(run: &Run, query: &TreeQuery) -> Result<CallTree, NoSuchMetric> {
    let all = Column::all(run);
    let metrics: Vec<TreeMetric> = all.iter().map(|column| column.describe()).collect();
    if metrics.is_empty() || run.regions.is_empty() {
        return Ok(CallTree { headline: "This run has no regions.".to_owned(), ..CallTree::default() });
    }
    let chosen = match &query.metric {
        Some(id) => metrics.iter().position(|metric| metric.id == *id).ok_or_else(|| NoSuchMetric(id.clone()))?,
        None => 0,
    };
    let is_time = |column: &Column| matches!(column, Column::Host | Column::Gpu);
    let counters = (0..all.len()).filter(|&at| matches!(all[at], Column::Counter(_))).take(SHOWN_COUNTERS);
    let others = (0..all.len()).filter(|&at| at == 0 || is_time(&all[at])).chain(counters);
    let shown = indexmap::IndexSet::<usize>::from_iter([chosen].into_iter().chain(others));

    let shape = CallSites::new(run);
    let columns: Vec<TreeMetric> = shown.iter().map(|&at| metrics[at].clone()).collect();
    let table = ValuedTree::new(run, &shape, shown.iter().map(|&at| all[at]).collect());
    let (nodes, flat) = (table.top_down(query.limit), table.flat(query.limit));
    let mut notes = table.notes();
    if nodes.len() < shape.len() {
        let hidden = format::counted((shape.len() - nodes.len()) as u64, "node");
        notes.push(format!("The smallest {hidden} are not shown."));
    }
    Ok(CallTree { headline: headline(&columns[0], &flat), notes, metrics, columns, nodes, flat })
}

/// A shape with its values.
struct ValuedTree<'a> {
    run: &'a Run,
    shape: &'a CallSites<'a>,
    columns: Vec<Column<'a>>,
    /// By column, then by node.
    values: Vec<Vec<Amount>>,
    /// The column that shares are of, and its sum over the roots.
    sizing: Option<(usize, f64)>,
    short_names: FxHashMap<&'a str, String>,
}

impl<'a> ValuedTree<'a> {
    fn new(run: &'a Run, shape: &'a CallSites<'a>, columns: Vec<Column<'a>>) -> Self {
        let values: Vec<Vec<Amount>> = columns.iter().map(|column| column.values(run, shape)).collect();
        let sizing = columns.iter().position(|column| column.describe().adds_up).and_then(|column| {
            Some((column, sum(shape.roots().into_iter().map(|root| values[column][root].inclusive))?))
        });
        let kernels = shape.nodes().filter(|node| node.kind == NodeKind::Kernel).map(|node| node.name);
        let kernels = Vec::from_iter(kernels.collect::<std::collections::BTreeSet<_>>());
        let short_names = kernels.iter().copied().zip(names::short_names(&kernels)).collect();
        Self { run, shape, columns, values, sizing: sizing.filter(|(_, total)| *total > 0.0), short_names }
    }

    /// One row for these nodes, which have one name. Only the `outermost` count towards inclusive values.
    fn row(&self, key: String, depth: u32, nodes: &[usize], outermost: &[usize]) -> TreeNode {
        let node = &self.shape[nodes[0]];
        let value = |(values, column): (&Vec<Amount>, &Column)| match column.describe().adds_up {
            true => Amount {
                inclusive: sum(outermost.iter().map(|&at| values[at].inclusive)),
                exclusive: sum(nodes.iter().map(|&at| values[at].exclusive)),
            },
            false => column.measured(self.run, self.shape, &Vec::from_iter(nodes.iter().map(|&at| &self.shape[at]))),
        };
        let values: Vec<Amount> = self.values.iter().zip(&self.columns).map(value).collect();
        let share = self.sizing.map(|(column, total)| Amount {
            inclusive: values[column].inclusive.map(|value| value / total),
            exclusive: values[column].exclusive.map(|value| value / total),
        });
        let [repetition_ns, bytes_per_second, flops_per_second] =
            if nodes.len() == 1 { node.rates() } else { [None; 3] };
        TreeNode {
            key,
            kind: node.kind,
            name: match node.kind {
                NodeKind::Region => node.name.to_owned(),
                NodeKind::Kernel => self.short_names[node.name].clone(),
                NodeKind::Copy => node.name.replace('_', " "),
            },
            kernel_key: (node.kind == NodeKind::Kernel).then(|| names::key(node.name)),
            depth,
            calls: nodes.iter().map(|&at| self.shape[at].calls(self.shape)).sum(),
            values,
            share: share.unwrap_or_default(),
            repetition_ns,
            bytes_per_second,
            flops_per_second,
        }
    }

    /// What nodes are ordered by: the column of the shares, then the others.
    fn size(&self, at: usize) -> [f64; 2] {
        let value = |column: usize| self.values[column][at].inclusive.unwrap_or(0.0);
        [value(self.sizing.map_or(0, |(column, _)| column)), (0..self.values.len().min(2)).map(value).sum()]
    }

    fn top_down(&self, limit: Option<u64>) -> Vec<TreeNode> {
        let children = |at: Option<usize>| at.map_or_else(|| self.shape.roots(), |at| self.shape[at].children.clone());
        let order = largest_first(self.shape.len(), limit, &children, &|at| self.size(at));
        let mut keys = vec![String::new(); self.shape.len()];
        let row = |(at, depth): (usize, u32)| {
            let node = &self.shape[at];
            let above = node.parent.map_or("", |parent| &keys[parent]);
            keys[at] = names::key(&format!("{above}/{}/{}", node.kind as u8, node.name));
            self.row(keys[at].clone(), depth, &[at], &[at])
        };
        order.into_iter().map(row).collect()
    }

    fn flat(&self, limit: Option<u64>) -> Vec<TreeNode> {
        let mut groups: IndexMap<(NodeKind, &str), Vec<usize>> = IndexMap::new();
        for (at, node) in self.shape.nodes().enumerate() {
            groups.entry((node.kind, node.name)).or_default().push(at);
        }
        let row = |((kind, name), nodes): ((NodeKind, &str), Vec<usize>)| {
            let is_namesake = |above: usize| kind == NodeKind::Region && self.shape[above].name == name;
            let outermost: Vec<usize> = nodes
                .iter()
                .copied()
                .filter(|&at| nodes.len() == 1 || !self.shape.ancestors(at).any(is_namesake))
                .collect();
            self.row(names::key(&format!("{}/{name}", kind as u8)), 0, &nodes, &outermost)
        };
        let size = |row: &TreeNode| row.values[0].exclusive.unwrap_or(f64::MIN);
        groups.into_iter().map(row).sorted_by(|a, b| size(b).total_cmp(&size(a))).take(most_nodes(limit)).collect()
    }

    fn notes(&self) -> Vec<String> {
        let host = self.columns.iter().position(|column| *column == Column::Host).map(|column| &self.values[column]);
        let is_exceeded = |(at, node): (usize, &shape::CallSite)| {
            let time = |at: usize| host?[at].inclusive;
            let below = sum(node.children.iter().map(|&child| time(child)));
            // Files round to a microsecond.
            time(at).zip(below).is_some_and(|(own, below)| below > 1.01 * own + 1e3 * node.children.len() as f64)
        };
        let ranks = self.shape.ranks.max(self.shape.launchers);
        let notes = [
            (ranks > 1.0).then(|| format!("Values are means over {}.", format::counted(ranks as u64, "rank"))),
            self.shape.nodes().enumerate().any(is_exceeded).then(|| {
                "Some regions take longer than the one around them, because they overlap or because their time is the \
                 mean over only the ranks that entered them. The flame graph narrows them to fit."
                    .to_owned()
            }),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// The headline needs one.
fn most_nodes(limit: Option<u64>) -> usize {
    limit.map_or(MAX_NODES, |limit| limit.clamp(1, MAX_NODES as u64) as usize)
}

/// Nodes and their depths, each before those below it. Parents have lower indices than their children.
pub(crate) fn largest_first(
    count: usize,
    limit: Option<u64>,
    children: &dyn Fn(Option<usize>) -> Vec<usize>,
    size: &dyn Fn(usize) -> [f64; 2],
) -> Vec<(usize, u32)> {
    // A node ranks as high as anything below it, so that none is kept without its parent.
    let mut sizes: Vec<[f64; 2]> = (0..count).map(size).collect();
    let order = |a: &[f64; 2], b: &[f64; 2]| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1]));
    for at in (0..count).rev() {
        let below = children(Some(at)).into_iter().map(|child| sizes[child]);
        sizes[at] = below.fold(sizes[at], |a, b| std::cmp::max_by(a, b, order));
    }
    let ranked = (0..count).sorted_by(|&a, &b| order(&sizes[b], &sizes[a]));
    let mut places = vec![0; count];
    ranked.enumerate().for_each(|(place, at)| places[at] = place);

    let (mut listed, mut pending) = (Vec::new(), vec![(None, 0)]);
    while let Some((at, depth)) = pending.pop() {
        listed.extend(at.map(|at| (at, depth - 1)));
        let below = children(at).into_iter().filter(|&child| places[child] < most_nodes(limit));
        pending.extend(below.sorted_by_key(|&child| places[child]).rev().map(|child| (Some(child), depth + 1)));
    }
    listed
}

fn headline(metric: &TreeMetric, flat: &[TreeNode]) -> String {
    let text = |value| if metric.is_time { format::duration(value) } else { format::quantity(value) };
    // A launch call says less than the kernel that it launched.
    let known = || flat.iter().filter_map(|row| Some((row, row.values[0].exclusive?)));
    let Some((top, value)) = known().find(|(row, _)| row.kind != NodeKind::Region).or(known().next()) else {
        return format!("No region has a value of {}.", metric.title);
    };
    let (name, value) = (format::quoted(&top.name), text(value));
    let title = if metric.id == "host" { "host time" } else { &metric.title };
    match top.share.exclusive.filter(|_| metric.adds_up).map(format::percent) {
        Some(share) if top.kind == NodeKind::Region => {
            format!("{name} has the most {title} of its own: {value}, or {share} of the whole.")
        }
        Some(share) => format!("{name} has the most {title}: {value}, or {share} of the whole."),
        None => format!("{name} has the highest {title}: {value}."),
    }
}

/// Sets each region's GPU time to that of the kernels and copies launched in it.
pub(crate) fn recount_gpu_times(run: &mut Run) {
    let ranks = Ranks::new(run);
    let kernels = shape::kernels(run).map(|total| (&total.region, total.process, total.total_ns));
    let copies = shape::copies(run).map(|total| (&total.region, total.process, total.total_ns));
    let mut times: IndexMap<(Option<u32>, RegionPath), RegionTime> = IndexMap::new();
    for (path, process, ns) in kernels.chain(copies) {
        let Some(ns) = ns else { continue };
        for outer in path.lineage().chain(path.is_empty().then_some(path)) {
            let time = times.entry((ranks.of(process), outer.clone())).or_default();
            let add = |known: Option<i64>, ns: i64| Some(known.unwrap_or(0).saturating_add(ns));
            time.inclusive_ns = add(time.inclusive_ns, ns);
            time.exclusive_ns = add(time.exclusive_ns, if outer.len() == path.len() { ns } else { 0 });
        }
    }
    for region in run.regions.iter_mut() {
        region.gpu = times.swap_remove(&(region.rank, region.path.clone())).unwrap_or_default();
    }
    times.sort_keys();
    run.regions.extend(times.into_iter().map(|((rank, path), gpu)| Region { path, rank, gpu, ..Region::default() }));
}
