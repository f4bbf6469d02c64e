//! Comparisons of runs.

use serde::{Deserialize, Serialize};

use crate::{Bin, Combine, ElapsedChange, MeasureChange, Run, Selection};

/// The baseline and seven candidates.
pub const MAX_SIDES: usize = 8;

/// The query of `GET /compare`, and of the page `/compare`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct CompareQuery {
    /// A run id; or repeats, joined by commas; or tags that the runs must all have, as `branch=main,machine=a`.
    /// `ID@FROM-TO` stands for the dispatches of a run that start in that range of its timeline, in nanoseconds.
    pub base: String,
    /// As `base`. Each one is a column, up to seven.
    pub candidate: Vec<String>,
    /// Kernel keys joined by `.`, or full names joined by `=`, which are to be one row. A key alone is matched by its exact name only.
    pub pair: Vec<String>,
    #[serde(flatten)]
    #[param(ignore, value_type = String)]
    pub selection: Selection,
    /// When absent: operators across vendors, else kernels, unless a run has none.
    pub by: Option<Subject>,
    /// Compares regions by their GPU time, not their time on the host.
    pub gpu_time: bool,
}

/// `GET /compare`. With the same query, `GET /compare/export/{format}` downloads it as `html`, `md` or `csv`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Comparison {
    /// The baseline, then each candidate.
    pub sides: Vec<Side>,
    /// One for each candidate.
    pub outcomes: Vec<Outcome>,
    pub subject: Subject,
    /// What every run could be compared by.
    pub subjects: Vec<Subject>,
    /// Whether the query's `gpu_time` has anything to show.
    pub has_gpu_region_times: bool,
    /// The values of the query's `rank` and `device` that every run has.
    pub ranks: Vec<u32>,
    pub devices: Vec<u32>,
    /// Ranked by time gained or lost. Between two GPUs with `gaps`, by what the first of those loses.
    pub rows: Vec<ComparedRow>,
    /// How many rows there are on all pages.
    #[serde(default)]
    pub total: u64,
    /// How many of them come before these.
    #[serde(default)]
    pub offset: u64,
    /// Rows that the query left out by key or as set-up.
    pub hidden: Vec<RowName>,
    pub suggestions: Vec<Suggestion>,
    /// Metadata, tags and device facts in which the sides differ.
    pub differences: Vec<Difference>,
    /// Why the sides may not compare fairly, and the runs' own warnings.
    #[serde(flatten)]
    pub diagnostics: crate::Diagnostics,
    /// What it covers: the sides' GPUs, and each option that left something out or joined rows.
    pub scope: Vec<ScopeLine>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ScopeLine {
    /// Such as `Filter`.
    pub name: String,
    pub value: String,
}

impl std::fmt::Display for ScopeLine {
    fn fmt(&self, text: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(text, "{}: {}", self.name, self.value)
    }
}

/// What the rows are. Runs without kernels compare by region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    #[default]
    Kernels,
    /// The framework operators that launched the kernels, matched within a row by their input shapes.
    Operators,
    /// GEMM, attention, elementwise and so on.
    Kinds,
    /// The classes of the network's modules, such as `Linear`.
    Modules,
    Regions,
    /// One row for each operator, mode, implementation and input.
    Benchmarks,
}

impl Subject {
    /// Whether the rows divide up the kernel time.
    pub fn is_kernel_time(self) -> bool {
        self == Self::Kernels || self.groups_kernels()
    }

    /// Whether each row takes in several kernels.
    pub fn groups_kernels(self) -> bool {
        matches!(self, Self::Operators | Self::Kinds | Self::Modules)
    }

    /// Only kernels are timed one dispatch at a time, with launch shapes, counters and pages of their own.
    pub fn has_dispatches(self) -> bool {
        self == Self::Kernels
    }

    /// A kind or a module takes in kernels that share no unit of work, so it has no calls to count.
    pub fn has_calls(self) -> bool {
        !matches!(self, Self::Kinds | Self::Modules)
    }

    /// How the rows' values make up the whole.
    pub fn combine(self) -> Combine {
        if self == Self::Benchmarks { Combine::GeometricMean } else { Combine::Sum }
    }

    /// What the sum of the rows is called.
    pub fn total_name(self) -> &'static str {
        if self.is_kernel_time() { "kernel time" } else { "total time" }
    }

    pub fn adds_up(self) -> bool {
        self.combine() == Combine::Sum
    }

    /// Its noun, that noun as a title, and what tells how much work a call did.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Kernels => ["kernel", "Kernel", "launch shapes"],
            Self::Operators => ["operator", "Operator", "input shapes"],
            Self::Kinds => ["kind", "Kind", "launch shapes"],
            Self::Modules => ["module", "Module", "launch shapes"],
            Self::Regions => ["region", "Region", "problem sizes"],
            Self::Benchmarks => ["benchmark", "Benchmark", "problem sizes"],
        }
    }

    pub fn noun(self) -> &'static str {
        self.words()[0]
    }

    pub fn title(self) -> &'static str {
        self.words()[1]
    }

    pub fn sizes(self) -> &'static str {
        self.words()[2]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Side {
    /// Short, and unlike the other sides'.
    pub label: String,
    pub runs: Vec<Run>,
    /// Of the rows shown, for one run: the mean over repeats.
    pub total_ns: Option<i64>,
}

/// How one candidate did against the baseline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Outcome {
    /// On elapsed time, where there is one, and else on the rows' total.
    pub headline: String,
    /// On the rows' total, where `headline` does not cover it.
    #[serde(default)]
    pub rows_headline: Option<String>,
    /// Of the class of steps that takes the most time or, where steps do not compare, of the run. Null where the files
    /// give no elapsed time, or kernels are left out.
    #[serde(default)]
    pub elapsed: Option<ElapsedChange>,
    /// Of the other classes of steps, and then of the run.
    #[serde(default)]
    pub other_elapsed: Vec<ElapsedChange>,
    /// Those that both sides have.
    #[serde(default)]
    pub measures: Vec<MeasureChange>,
    /// Between different GPUs, what each would save at the other's share of peak: the one with more to gain first.
    #[serde(default)]
    pub gaps: Vec<crate::GpuGap>,
    /// This and the rest are about the rows' total time, such as kernel time. Null between different GPU models.
    pub verdict: Option<Verdict>,
    /// The candidate's time over the baseline's, in the rows that can be compared.
    pub ratio: Option<f64>,
    /// Of all rows. Of benchmarks, whose times do not add up, the geometric mean.
    pub total_ratio: Option<f64>,
    /// The ratio by which nearly all rows moved together, as when clocks change.
    pub shift: Option<f64>,
    /// Of the per-call ratios of rows on both sides.
    pub geometric_mean: Option<f64>,
    /// Adds up exactly to the change in total time.
    pub waterfall: Vec<WaterfallStep>,
}

impl Outcome {
    /// The one that leads comes first.
    pub fn all_elapsed(&self) -> impl Iterator<Item = &ElapsedChange> {
        self.elapsed.iter().chain(&self.other_elapsed)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct WaterfallStep {
    pub label: String,
    pub change_ns: i64,
    /// How many rows have a part in it. None have in idle time and the like.
    pub rows: u64,
    /// Neither a gain nor a loss: it is noise, or other work.
    pub is_neutral: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct RowName {
    pub key: String,
    /// The cleaned name, on the first side that has it.
    pub kernel: String,
    pub short_name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ComparedRow {
    #[serde(flatten)]
    pub name: RowName,
    /// Repeats the first of `changes`.
    #[serde(flatten)]
    pub change: Change,
    /// One for each side; null where it lacks the kernel.
    pub cells: Vec<Option<Cell>>,
    /// One for each candidate.
    pub changes: Vec<Change>,
    /// The entry of the query's `pair` that made this row.
    pub pair: Option<String>,
    /// Only where the rows are benchmarks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub benchmark: Option<crate::ComparedBenchmark>,
}

/// A kernel on one side, for one run: the mean over repeats.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Cell {
    /// Its key and its short name on this side; the first, where several were grouped.
    pub key: String,
    pub short_name: String,
    pub calls: Option<f64>,
    pub total_ns: Option<i64>,
    /// Total over calls.
    pub per_call_ns: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Change {
    /// Null between different GPU models.
    pub verdict: Option<Verdict>,
    /// Candidate over base, per call: of typical calls, at the launch shapes that both sides have.
    pub ratio: Option<f64>,
    /// Of the cells' `per_call_ns`. Unlike `ratio` it follows outliers and the mix of shapes.
    pub mean_ratio: Option<f64>,
    /// The 95% interval of `ratio`.
    pub interval: Option<[f64; 2]>,
    pub total_ratio: Option<f64>,
    /// Candidate's total less the base's; a side without the kernel spent no time in it.
    pub change_ns: Option<i64>,
    pub matched_by: Option<MatchedBy>,
    /// The sides' sizes differ, so neither counts as the faster.
    pub work_may_differ: bool,
    /// Null where all of the row's time could be compared.
    #[serde(default)]
    pub unjudged: Option<Unjudged>,
    /// Such as "launch shapes differ" or "2 more runs a side would settle it".
    pub notes: Vec<String>,
}

/// Time of a row that no verdict covers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Unjudged {
    pub cause: UnjudgedCause,
    /// Of the time of all rows shown, each on its slower side. For a row without any time, its share of the calls.
    pub share: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum UnjudgedCause {
    /// A side has no time for the row.
    UnknownTime,
    /// A region that only one side has.
    OneSided,
    /// The sides' launch shapes, input shapes or problem sizes differ.
    OtherWork,
    /// Only one side has the row, and the other does the opposite, as an inverse transform does.
    OppositeWork,
    /// Some calls have no time, and count as the mean of the others.
    UntimedCalls,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Slower,
    Faster,
    Suspect,
    Unchanged,
    #[default]
    Inconclusive,
    Added,
    Removed,
}

impl Verdict {
    /// As JSON spells it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Slower => "slower",
            Self::Faster => "faster",
            Self::Suspect => "suspect",
            Self::Unchanged => "unchanged",
            Self::Inconclusive => "inconclusive",
            Self::Added => "added",
            Self::Removed => "removed",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MatchedBy {
    #[default]
    Name,
    NameWithoutParameters,
    /// But for the tuned parameters in the names.
    Rule,
    BaseName,
    Hand,
}

/// Two rows, each on one side only, that look like one kernel renamed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Suggestion {
    pub base: RowName,
    pub candidate: RowName,
    /// What to add to the query's `pair` to accept it.
    pub pair: String,
    /// A pattern for the part in which the names differ, which a project could keep as a rule.
    #[serde(default)]
    pub rule: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Difference {
    pub name: String,
    /// One for each side.
    pub values: Vec<Option<String>>,
}

/// `GET /compare/rows/{key}`, with the comparison's query.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct RowDetail {
    /// For each side, the full names of the kernels in this row.
    pub names: Vec<Vec<String>>,
    /// For each side, on the same bins; empty where it has only totals.
    pub histograms: Vec<Vec<Bin>>,
    /// For each side, its launch shapes as text, the most used first.
    pub shapes: Vec<Vec<String>>,
    /// How many each side has. The query's `limit` shortens the lists above, and each part's lists of kernels.
    #[serde(default)]
    pub total_shapes: Vec<u64>,
    /// Resources, counters and metrics side by side, the largest change first.
    pub measures: Vec<ComparedFigure>,
    /// Where the baseline and a candidate both have PC samples.
    pub hotspots: Option<crate::HotspotShifts>,
    /// For an operator or a kind, in place of the above.
    pub parts: Vec<crate::RowPart>,
    /// How many there are on all pages.
    #[serde(default)]
    pub total_parts: u64,
}

/// A figure per dispatch. One that a side lacks is null there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ComparedFigure {
    pub kind: FigureKind,
    pub name: String,
    pub unit: Option<String>,
    /// One for each side.
    pub values: Vec<Option<f64>>,
    /// One for each candidate; null where the base is zero or unknown.
    pub ratios: Vec<Option<f64>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FigureKind {
    #[default]
    Launch,
    Counter,
    Metric,
}
