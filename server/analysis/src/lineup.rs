//! The benchmarks of several runs, lined up by operator and mode.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use profboard_api::format::quoted;
use profboard_api::{BenchmarkStatus, Combine, Diagnostic, Measure};
use profboard_model::benchmark_metric::{ACCURACY, GBPS, LATENCY, SPEEDUP, TFLOPS, WALLTIME};
use profboard_model::{Benchmark, BenchmarkCell, Run, benchmark_metric};
use rustc_hash::FxHashMap;

use crate::{Profile, diagnostics};

/// One operator in one mode, over all runs.
pub(crate) struct Lined<'a> {
    /// As in `layer_norm bwd`.
    pub name: String,
    pub operator: &'a str,
    pub mode: &'a str,
    /// The smallest first.
    pub inputs: Vec<&'a str>,
    pub implementations: IndexSet<&'a str>,
    /// One for each run.
    pub runs: Vec<Option<Own<'a>>>,
}

/// A benchmark in one run.
pub(crate) struct Own<'a> {
    pub benchmark: &'a Benchmark,
    /// By input, then by implementation.
    by_input: FxHashMap<&'a str, IndexMap<&'a str, &'a BenchmarkCell>>,
}

/// The correct implementations that no other beats at one input.
pub(crate) struct Best<'a> {
    pub value: f64,
    pub implementations: Vec<&'a str>,
}

impl<'a> Own<'a> {
    fn new(benchmark: &'a Benchmark) -> Self {
        let mut by_input: FxHashMap<&str, IndexMap<&str, &BenchmarkCell>> = FxHashMap::default();
        for cell in &benchmark.cells {
            by_input.entry(&cell.input).or_default().insert(&cell.implementation, cell);
        }
        Self { benchmark, by_input }
    }

    pub fn cell(&self, input: &str, implementation: &str) -> Option<&'a BenchmarkCell> {
        self.by_input.get(input)?.get(implementation).copied()
    }

    /// The correct values at an input. The baseline has no column of speed-ups, since they are all 1.
    pub fn passed(&self, input: &str, metric: &str) -> Vec<(&'a str, f64)> {
        let cells = self.by_input.get(input).into_iter().flat_map(IndexMap::values).filter(|cell| cell.has_passed());
        cells.filter_map(|&cell| Some((cell.implementation.as_str(), self.value(cell, metric)?))).collect()
    }

    pub fn value(&self, cell: &BenchmarkCell, metric: &str) -> Option<f64> {
        let is_baseline = self.benchmark.baseline.as_ref() == Some(&cell.implementation) && cell.failure.is_none();
        let others_have = || {
            let mut cells = self.by_input.get(cell.input.as_str()).into_iter().flat_map(IndexMap::values);
            cells.any(|other| other.value(metric).is_some())
        };
        cell.value(metric).or_else(|| (metric == SPEEDUP && is_baseline && others_have()).then_some(1.0))
    }

    pub fn best(&self, input: &str, metric: &str, is_higher_better: bool) -> Option<Best<'a>> {
        let passed = self.passed(input, metric);
        let value =
            passed.iter().map(|(_, value)| *value).reduce(if is_higher_better { f64::max } else { f64::min })?;
        let implementations = passed.into_iter().filter(|(_, own)| *own == value).map(|(name, _)| name).collect();
        Some(Best { value, implementations })
    }

    pub fn has(&self, metric: &str) -> bool {
        self.benchmark.cells.iter().any(|cell| cell.has_passed() && cell.value(metric).is_some())
    }
}

impl Lined<'_> {
    /// The most direct measure of speed that every run with correct results has. Speed-ups of different GPUs are over
    /// different baselines.
    pub fn speed_metric(&self, is_one_gpu: bool) -> Option<&'static str> {
        let timed = |own: &&Own| benchmark_metric::OF_SPEED.iter().any(|metric| own.has(metric));
        let timed: Vec<&Own> = self.runs.iter().flatten().filter(timed).collect();
        let is_fair = |metric: &&str| *metric != SPEEDUP || is_one_gpu || timed.len() == 1;
        let mut metrics = benchmark_metric::OF_SPEED.into_iter().filter(is_fair);
        metrics.find(|metric| !timed.is_empty() && timed.iter().all(|own| own.has(metric)))
    }

    /// A CSV file is often named `before` or `after`, and then only its columns tell what it is of.
    fn resembles(&self, benchmark: &Benchmark) -> bool {
        let own: IndexSet<&str> = benchmark.cells.iter().map(|cell| cell.implementation.as_str()).collect();
        let others = || self.runs.iter().flatten();
        self.mode == benchmark.likely_mode()
            && (benchmark.is_name_guessed || others().all(|other| other.benchmark.is_name_guessed))
            && 2 * own.intersection(&self.implementations).count() > own.len().min(self.implementations.len())
            && benchmark.cells.iter().any(|cell| others().any(|other| other.by_input.contains_key(cell.input.as_str())))
    }
}

/// In the order of their names, forward before backward.
pub(crate) fn line_up<'a>(runs: impl ExactSizeIterator<Item = &'a Run>) -> Vec<Lined<'a>> {
    let count = runs.len();
    let mut all: IndexMap<(&str, &str), Lined> = IndexMap::new();
    for (at, run) in runs.enumerate() {
        let key = |benchmark: &'a Benchmark| (benchmark.operator.as_str(), benchmark.likely_mode());
        // Those whose names are known go first, so that a guess cannot take their place.
        let (known, new): (Vec<_>, Vec<_>) = run.benchmarks.iter().partition(|it| all.contains_key(&key(it)));
        for benchmark in known.into_iter().chain(new) {
            let is_alike = |lined: &Lined| lined.runs[at].is_none() && lined.resembles(benchmark);
            let place = all.get_index_of(&key(benchmark)).or_else(|| all.values().position(is_alike));
            let place = place.unwrap_or_else(|| {
                let (operator, mode) = key(benchmark);
                let (inputs, implementations) = Default::default();
                let runs = (0..count).map(|_| None).collect();
                let lined = Lined { name: operator.to_owned(), operator, mode, inputs, implementations, runs };
                all.insert_full((operator, mode), lined).0
            });
            let lined = &mut all[place];
            if let Some(mode) = &benchmark.mode {
                lined.name = format!("{} {mode}", lined.operator);
            }
            lined.implementations.extend(benchmark.cells.iter().map(|cell| cell.implementation.as_str()));
            lined.runs[at] = Some(Own::new(benchmark));
        }
    }
    let mut all: Vec<Lined> = all.into_values().collect();
    for lined in &mut all {
        let cells = lined.runs.iter().flatten().flat_map(|own| &own.benchmark.cells);
        lined.inputs = cells.map(|cell| cell.input.as_str()).collect::<IndexSet<_>>().into_iter().collect();
        if lined.inputs.iter().all(|input| size(input).is_some()) {
            lined.inputs.sort_by_cached_key(|input| size(input).map(f64::to_bits));
        }
    }
    all.sort_by_key(|lined| (lined.operator, lined.mode == "bwd", lined.mode));
    all
}

/// The product of the whole numbers in an input such as `(4, 48, 1024, 64)` or `M=8, N=64x64, float16`. What follows
/// a `#` only numbers it.
pub(crate) fn size(input: &str) -> Option<f64> {
    let words = input.split('#').next()?.split(|c: char| !c.is_alphanumeric() && c != '.');
    let factors = |word: &str| word.split('x').map(|part| part.parse::<u64>().ok()).collect::<Option<Vec<_>>>();
    let numbers = words.filter_map(factors).flatten().filter(|number| *number > 0);
    numbers.map(|number| number as f64).reduce(|product, number| product * number).filter(|size| size.is_finite())
}

pub(crate) fn status(cell: &BenchmarkCell) -> BenchmarkStatus {
    match cell.failure {
        Some(_) => BenchmarkStatus::Failed,
        None if cell.is_wrong() => BenchmarkStatus::Wrong,
        None => BenchmarkStatus::Ok,
    }
}

/// What a metric measures, and which way is better.
pub fn describe(name: &str) -> Measure {
    let (title, unit, is_higher_better) = match name {
        LATENCY => ("Latency", Some("ms"), Some(false)),
        WALLTIME => ("Wall time", Some("ms"), Some(false)),
        TFLOPS => ("Compute rate", Some("TFLOP/s"), Some(true)),
        GBPS => ("Bandwidth", Some("GB/s"), Some(true)),
        SPEEDUP => ("Speed-up", Some("×"), Some(true)),
        ACCURACY => ("Accuracy", None, None),
        "compile_time" | "cuda_time" | "gpu_peak_mem" | "cpu_peak_mem" => (name, None, Some(false)),
        _ => (name, None, None),
    };
    Measure {
        name: name.to_owned(),
        title: title.to_owned(),
        unit: unit.map(str::to_owned),
        is_higher_better,
        combine: Combine::GeometricMean,
    }
}

/// What was assumed to set these runs beside each other.
pub(crate) fn caveats(runs: &[&Profile], lined: &[Lined]) -> Vec<Diagnostic> {
    let mut caveats = Vec::new();
    for benchmark in lined {
        let own = || benchmark.runs.iter().flatten().map(|run| run.benchmark);
        if let Some(other) = own().find(|own| own.operator != benchmark.operator) {
            caveats.push(diagnostics::assumed_operator(quoted(benchmark.operator), quoted(&other.operator)));
        }
        if own().any(|own| own.mode.is_none()) && own().any(|own| own.mode.is_some()) {
            caveats.push(diagnostics::assumed_mode());
        }
    }
    let recorded = |key: &str| BTreeSet::from_iter(runs.iter().map(|profile| profile.run.metadata.get(key)));
    for key in ["precision", "timing"] {
        let values: Vec<&str> = recorded(key).into_iter().flatten().map(String::as_str).collect();
        caveats.extend((values.len() > 1).then(|| diagnostics::other_settings(key, values.join("; "))));
    }
    if runs.len() > 1 && recorded("precision").contains(&None) {
        caveats.push(diagnostics::assumed_settings());
    }
    caveats
}
