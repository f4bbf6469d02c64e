//! What one run brings to a comparison: its kernels, or its regions.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use profboard_model::{KernelId, KernelParts, Region, RegionPath, RegionTime, Shape, Stats};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::Profile;
use crate::names::PATH_SEPARATOR;
use crate::statistics::known_sum;
use crate::tree::OUTSIDE;

#[derive(Default)]
pub(super) struct Item<'a> {
    pub name: Cow<'a, str>,
    /// Looser names to match a region by, the stricter first.
    pub aliases: [Option<Alias>; 2],
    pub kernel: Option<KernelId>,
    pub whole: Stats,
    /// Of a region, with those below it.
    pub inclusive_ns: Option<i64>,
    /// What the row is judged by where rows do not add up: the cost of its measure, which need not be a time.
    pub cost: Option<f64>,
    pub shapes: Sizes,
}

/// The last few names of a path. They are joined only where some rows are left unmatched.
#[derive(Clone)]
pub(super) struct Alias {
    pub path: RegionPath,
    pub names: usize,
}

impl Alias {
    pub fn text(&self) -> String {
        self.path.ending(self.names).join(PATH_SEPARATOR)
    }
}

/// A row's calls by their size, in the order of sizes. A run can have a million, so a kernel's stay packed until they are used.
pub(crate) enum Sizes {
    Listed(Vec<(Size, Stats)>),
    OfKernel(KernelParts<Shape>, KernelId),
}

impl Default for Sizes {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

impl Sizes {
    pub fn list(&self) -> Cow<'_, [(Size, Stats)]> {
        match self {
            Self::Listed(sizes) => sizes.into(),
            Self::OfKernel(all, kernel) => {
                all.of(*kernel).into_iter().map(|(shape, stats)| (Size::Launch(shape), stats)).collect()
            }
        }
    }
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
    let items = profile.summary.kernels.iter().filter_map(|row| {
        Some(Item {
            name: Cow::Borrowed(&profile.run.kernels.get(row.kernel.index())?.name),
            kernel: Some(row.kernel),
            whole: row.stats,
            shapes: Sizes::OfKernel(profile.summary.by_shape.clone(), row.kernel),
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
pub(super) struct RegionTree<'a>(Vec<(&'a RegionPath, MeanRegion<'a>)>);

impl<'a> RegionTree<'a> {
    pub fn new(regions: &'a [Region], gpu_time: bool) -> Self {
        let time = |region: &Region| if gpu_time { region.gpu } else { region.host };
        let ranks: FxHashSet<u32> = regions.iter().filter_map(|region| region.rank).collect();
        let mut sites: IndexMap<&RegionPath, Vec<&Region>, FxBuildHasher> = IndexMap::default();
        for region in regions.iter().filter(|region| time(region) != RegionTime::default()) {
            sites.entry(&region.path).or_default().push(region);
        }
        sites.sort_keys();
        let nodes = sites.iter().map(|(&path, rows)| {
            // A rank that never entered a region spent no time in it, so the mean is over all ranks.
            let (rows, count) = match rows.iter().find(|region| region.rank.is_none()) {
                Some(all_ranks) => (std::slice::from_ref(all_ranks), 1),
                None => (&rows[..], ranks.len() as u64),
            };
            let mean = |part: fn(RegionTime) -> Option<i64>| {
                known_sum(rows.iter().map(|region| part(time(region)))).map(|sum| sum / count as i64)
            };
            let visits = known_sum(rows.iter().map(|region| region.visits)).map(|sum| sum.div_ceil(count));
            let (inclusive_ns, exclusive_ns) = (mean(|time| time.inclusive_ns), mean(|time| time.exclusive_ns));
            (path, MeanRegion { inclusive_ns, exclusive_ns, visits, first: rows[0] })
        });
        Self(nodes.collect())
    }

    fn below(&self, at: usize) -> impl Iterator<Item = &(&'a RegionPath, MeanRegion<'a>)> {
        let path = self.0[at].0;
        self.0[at + 1..].iter().take_while(move |(other, _)| !path.is_empty() && other.starts_with(path))
    }

    /// Each region with the time of its own, so that rows add up and a parent is not blamed for its children.
    pub fn regions(&self) -> Vec<Item<'a>> {
        let roots: BTreeSet<&str> = self.0.iter().filter_map(|(path, _)| path.first()).collect();
        let is_one_tree = roots.len() == 1 && self.0.iter().any(|(path, _)| path.len() > 1);
        let mut inside: FxHashMap<&RegionPath, Option<i64>> = FxHashMap::default();
        for (path, node) in &self.0 {
            if let Some(parent) = path.parent().filter(|parent| !parent.is_empty()) {
                let sum = inside.entry(parent).or_insert(Some(0));
                *sum = known_sum([*sum, node.inclusive_ns]);
            }
        }
        let item = |&(path, ref node): &(&'a RegionPath, MeanRegion)| {
            let remainder =
                || Some(node.inclusive_ns?.checked_sub(*inside.get(path).unwrap_or(&Some(0)).as_ref()?)?.max(0));
            let (without_root, last) = (path.len().checked_sub(1).filter(|_| is_one_tree), path.last().map(|_| 1));
            Item {
                name: if path.is_empty() { OUTSIDE.into() } else { path.join(PATH_SEPARATOR).into() },
                aliases: [without_root, last].map(|names| Some(Alias { path: path.clone(), names: names? })),
                whole: Stats { calls: node.visits, total_ns: node.exclusive_ns.or_else(remainder), ..Stats::default() },
                inclusive_ns: node.inclusive_ns,
                ..Item::default()
            }
        };
        self.0.iter().map(item).collect()
    }

    /// The regions that a benchmark suite repeats and times, named without the variant and tuning around them.
    pub fn benchmarks(&self) -> Vec<Item<'a>> {
        let repetitions = |node: &MeanRegion| node.first.repetitions().count.filter(|count| *count >= 1.0);
        let timed: Vec<(&RegionPath, &MeanRegion)> = (self.0.iter().enumerate())
            .filter(|(_, (path, node))| !path.is_empty() && repetitions(node).is_some())
            .filter(|(at, _)| self.below(*at).all(|(_, inner)| repetitions(inner).is_none()))
            .map(|(_, (path, node))| (*path, node))
            .collect();
        let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
        timed.iter().for_each(|(path, _)| *uses.entry(benchmark_name(path)).or_default() += 1);
        let item = |&(path, node): &(&'a RegionPath, &MeanRegion)| {
            let name = benchmark_name(path);
            let calls = repetitions(node).map(|count| count.round() as u64);
            let whole = Stats { calls, total_ns: node.inclusive_ns.or(node.exclusive_ns), ..Stats::default() };
            let size = node.first.values.iter().find(|(attribute, _)| attribute.ends_with("ProblemSize"));
            let size = size.map(|(_, size)| Size::Launch(Shape::flat(Some(size as u64), None)));
            Item {
                name: if uses[name] == 1 { name.into() } else { path.join(PATH_SEPARATOR).into() },
                aliases: [(path.len() > 1).then(|| Alias { path: path.clone(), names: path.len() - 1 }), None],
                whole,
                shapes: Sizes::Listed(Vec::from_iter(size.map(|size| (size, whole)))),
                ..Item::default()
            }
        };
        timed.iter().map(item).collect()
    }
}

/// RAJAPerf nests `Stream_TRIAD` in its group `Stream`, and some versions add the tuning below it.
pub(crate) fn benchmark_name(path: &RegionPath) -> &str {
    let in_group = |pair: &&[&str]| pair[1].strip_prefix(pair[0]).is_some_and(|rest| rest.starts_with('_'));
    path.names().windows(2).find(in_group).map(|pair| pair[1]).or(path.last()).unwrap_or_default()
}

impl Item<'_> {
    pub fn reduce_to_one_repetition(&mut self) {
        let each = self.whole.total_ns.zip(self.whole.calls).map(|(time, count)| time as f64 / count as f64);
        self.whole = Stats { calls: Some(1), total_ns: each.map(|ns| ns.round() as i64), ..Stats::default() };
        self.shapes = Sizes::Listed(self.shapes.list().iter().map(|(size, _)| (size.clone(), self.whole)).collect());
    }
}
