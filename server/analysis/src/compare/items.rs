//! What one run brings to a comparison: its kernels, or its regions.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use profboard_model::{KernelId, Region, RegionTime, Scope, Shape, Stats};

use crate::Profile;
use crate::names::PATH_SEPARATOR;
use crate::statistics::known_sum;
use crate::tree::OUTSIDE;

#[derive(Default)]
pub(super) struct Item<'a> {
    pub name: Cow<'a, str>,
    /// Looser names to match a region by, the stricter first. They are paths, joined only where the name is new.
    pub aliases: [Option<Cow<'a, [String]>>; 2],
    pub kernel: Option<KernelId>,
    pub whole: Stats,
    /// What the row is judged by where rows do not add up: the cost of its measure, which need not be a time.
    pub cost: Option<f64>,
    pub shapes: Vec<(Size, Stats)>,
}

/// How much work a call did. Times compare at the sizes that both sides have.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Size {
    /// A benchmark's problem size stands in for a launch shape.
    Launch(Shape),
    /// An operator's input shapes.
    Inputs(String),
}

impl Size {
    pub fn launch(&self) -> Option<&Shape> {
        if let Self::Launch(shape) = self { Some(shape) } else { None }
    }

    pub fn label(&self) -> String {
        match self {
            Self::Launch(shape) => crate::views::shape_label(shape),
            Self::Inputs(inputs) => inputs.clone(),
        }
    }
}

pub(super) fn kernels(profile: &Profile) -> Vec<Item<'_>> {
    let mut shapes = vec![Vec::new(); profile.run.kernels.len()];
    for row in &profile.summary.kernels {
        if let (Scope::Shape(shape), Some(shapes)) = (row.scope, shapes.get_mut(row.kernel.index())) {
            shapes.push((Size::Launch(shape), row.stats));
        }
    }
    let wholes = profile.summary.kernels.iter().filter(|row| row.scope == Scope::Whole);
    let items = wholes.filter_map(|row| {
        Some(Item {
            name: Cow::Borrowed(&profile.run.kernels.get(row.kernel.index())?.name),
            kernel: Some(row.kernel),
            whole: row.stats,
            shapes: std::mem::take(&mut shapes[row.kernel.index()]),
            ..Item::default()
        })
    });
    items.collect()
}

/// A place in a call tree, for the mean rank.
struct MeanRegion<'a> {
    inclusive_ns: Option<i64>,
    exclusive_ns: Option<i64>,
    visits: Option<u64>,
    first: &'a Region,
}

/// Sorted by path, so that what lies below a node follows it.
pub(super) struct RegionTree<'a>(Vec<(&'a [String], MeanRegion<'a>)>);

impl<'a> RegionTree<'a> {
    pub fn new(regions: &'a [Region], gpu_time: bool) -> Self {
        let time = |region: &Region| if gpu_time { region.gpu } else { region.host };
        let ranks: BTreeSet<u32> = regions.iter().filter_map(|region| region.rank).collect();
        let mut timed: Vec<&Region> = regions.iter().filter(|region| time(region) != RegionTime::default()).collect();
        timed.sort_by_key(|region| &region.path);
        let nodes = timed.chunk_by(|a, b| a.path == b.path).map(|rows| {
            // A rank that never entered a region spent no time in it, so the mean is over all ranks.
            let (rows, count) = match rows.iter().find(|region| region.rank.is_none()) {
                Some(all_ranks) => (std::slice::from_ref(all_ranks), 1),
                None => (rows, ranks.len() as u64),
            };
            let mean = |part: fn(RegionTime) -> Option<i64>| {
                known_sum(rows.iter().map(|region| part(time(region)))).map(|sum| sum / count as i64)
            };
            let visits = known_sum(rows.iter().map(|region| region.visits)).map(|sum| sum.div_ceil(count));
            let (inclusive_ns, exclusive_ns) = (mean(|time| time.inclusive_ns), mean(|time| time.exclusive_ns));
            (&rows[0].path[..], MeanRegion { inclusive_ns, exclusive_ns, visits, first: rows[0] })
        });
        Self(nodes.collect())
    }

    fn below(&self, at: usize) -> impl Iterator<Item = &(&'a [String], MeanRegion<'a>)> {
        let path = self.0[at].0;
        self.0[at + 1..].iter().take_while(move |(other, _)| !path.is_empty() && other.starts_with(path))
    }

    /// Each region with the time of its own, so that rows add up and a parent is not blamed for its children.
    pub fn regions(&self) -> Vec<Item<'a>> {
        let roots: BTreeSet<&String> = self.0.iter().filter_map(|(path, _)| path.first()).collect();
        let is_one_tree = roots.len() == 1 && self.0.iter().any(|(path, _)| path.len() > 1);
        let item = |(at, &(path, ref node)): (usize, &(&'a [String], MeanRegion))| {
            let remainder = || {
                let children = self.below(at).filter(|(other, _)| other.len() == path.len() + 1);
                let inside = known_sum(children.map(|(_, child)| child.inclusive_ns))?;
                Some(node.inclusive_ns?.checked_sub(inside)?.max(0))
            };
            let (without_root, last) = (path.get(1..).filter(|_| is_one_tree), path.rchunks(1).next());
            Item {
                name: if path.is_empty() { OUTSIDE.into() } else { path.join(PATH_SEPARATOR).into() },
                aliases: [without_root, last].map(|alias| alias.map(Cow::Borrowed)),
                whole: Stats { calls: node.visits, total_ns: node.exclusive_ns.or_else(remainder), ..Stats::default() },
                ..Item::default()
            }
        };
        self.0.iter().enumerate().map(item).collect()
    }

    /// The regions that a benchmark suite repeats and times, named without the variant and tuning around them.
    pub fn benchmarks(&self) -> Vec<Item<'a>> {
        let repetitions = |node: &MeanRegion| node.first.repetitions.filter(|count| *count >= 1.0);
        let timed: Vec<(&[String], &MeanRegion)> = (self.0.iter().enumerate())
            .filter(|(_, (path, node))| !path.is_empty() && repetitions(node).is_some())
            .filter(|(at, _)| self.below(*at).all(|(_, inner)| repetitions(inner).is_none()))
            .map(|(_, (path, node))| (*path, node))
            .collect();
        let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
        timed.iter().for_each(|(path, _)| *uses.entry(benchmark_name(path)).or_default() += 1);
        let item = |&(path, node): &(&'a [String], &MeanRegion)| {
            let name = benchmark_name(path);
            let calls = repetitions(node).map(|count| count.round() as u64);
            let whole = Stats { calls, total_ns: node.inclusive_ns.or(node.exclusive_ns), ..Stats::default() };
            let size = node.first.values.iter().find(|(attribute, _)| attribute.ends_with("ProblemSize"));
            let size = size.map(|(_, size)| Size::Launch(Shape::flat(Some(*size as u64), None)));
            Item {
                name: if uses[name] == 1 { name.into() } else { path.join(PATH_SEPARATOR).into() },
                aliases: [path.get(1..).filter(|rest| !rest.is_empty()).map(Cow::Borrowed), None],
                whole,
                shapes: Vec::from_iter(size.map(|size| (size, whole))),
                ..Item::default()
            }
        };
        timed.iter().map(item).collect()
    }
}

/// RAJAPerf nests `Stream_TRIAD` in its group `Stream`, and some versions add the tuning below it.
pub(crate) fn benchmark_name(path: &[String]) -> &str {
    let in_group = |pair: &&[String]| pair[1].strip_prefix(&pair[0]).is_some_and(|rest| rest.starts_with('_'));
    path.windows(2).find(in_group).map_or(path, |pair| pair).last().map_or("", String::as_str)
}

impl Item<'_> {
    pub fn reduce_to_one_repetition(&mut self) {
        let each = self.whole.total_ns.zip(self.whole.calls).map(|(time, count)| time as f64 / count as f64);
        self.whole = Stats { calls: Some(1), total_ns: each.map(|ns| ns.round() as i64), ..Stats::default() };
        self.shapes.iter_mut().for_each(|(_, stats)| *stats = self.whole);
    }
}
