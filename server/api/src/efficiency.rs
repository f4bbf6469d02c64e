//! How near a run's work comes to its GPU's peaks, and why one GPU beats another.

use serde::{Deserialize, Serialize};

use crate::{Ceiling, Roofline, format};

/// `GET /runs/{id}/efficiency`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Efficiency {
    pub headline: String,
    /// The share of kernel time whose work is known.
    pub modelled_share: Option<f64>,
    /// The most headroom first, and then the most time.
    pub items: Vec<EfficiencyRow>,
    /// How many there are on all pages.
    pub total: u64,
    /// How many of them come before these.
    pub offset: u64,
    /// The largest operators or kernels whose work is not known.
    pub unmodelled: Vec<UnmodelledWork>,
    /// Of the rows with the most time. A point's key is its row's.
    pub roofline: Roofline,
    #[serde(flatten)]
    pub diagnostics: crate::Diagnostics,
}

/// An operator at one input; or a kernel, a range or a benchmark.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct EfficiencyRow {
    pub key: String,
    /// The name, whatever the row is.
    pub operator: String,
    pub short_name: String,
    pub source: WorkSource,
    /// One of [`crate::WorkModel::KINDS`].
    pub kind: String,
    pub inputs: Option<String>,
    /// Such as `BF16`.
    pub precision: Option<String>,
    pub gemm: Option<Gemm>,
    pub calls: u64,
    /// Of its kernels and its fills.
    pub total_ns: i64,
    pub flops_per_call: Option<f64>,
    /// The least that it must read and write; from counters, what it did.
    pub bytes_per_call: Option<f64>,
    pub flops_per_s: Option<f64>,
    pub bytes_per_s: Option<f64>,
    /// The time of all its calls at the GPU's peaks.
    pub floor_ns: Option<i64>,
    /// The peak that decides the floor, in GB/s or GFLOP/s.
    pub peak: Option<Ceiling>,
    /// The floor over the time.
    pub share_of_peak: Option<f64>,
    /// The time less the floor. Null where `note` says why.
    pub headroom_ns: Option<i64>,
    pub note: Option<String>,
    /// The share of peak misleads, and counts in no sum.
    pub is_doubtful: bool,
    /// The largest few.
    pub kernels: Vec<crate::GroupedKernel>,
}

impl EfficiencyRow {
    /// Its shapes and its type, as a tuner takes them where it is a GEMM.
    pub fn problem(&self) -> String {
        let shape = self.gemm.as_ref().map(Gemm::to_string).or_else(|| {
            let shapes = Vec::from_iter(self.inputs.as_ref()?.split(", "));
            let counted = shapes.chunk_by(|a, b| a == b).map(|alike| match alike {
                [only] => (*only).to_owned(),
                _ => format!("{} of {}", alike.len(), alike[0]),
            });
            Some(Vec::from_iter(counted).join(", "))
        });
        Vec::from_iter(shape.into_iter().chain(self.precision.clone())).join(", ")
    }
}

/// Who says how much work a row does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WorkSource {
    /// A model of an operator, from its arguments.
    #[default]
    Operator,
    /// A team's model of a kernel.
    Kernel,
    /// A team's model of a range.
    Range,
    Counters,
    /// The benchmark itself, as in RAJAPerf.
    Benchmark,
}

/// In the terms of BLAS, whose matrices are stored by columns: `m` is PyTorch's N, and `n` its M.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Gemm {
    pub m: u64,
    pub n: u64,
    pub k: u64,
    pub batch: u64,
    /// Whether A and B are transposed, as `TN`. Null unless the profiler recorded strides.
    pub layout: Option<String>,
}

impl std::fmt::Display for Gemm {
    fn fmt(&self, text: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { m, n, k, batch, layout } = self;
        let batch = if *batch == 1 { String::new() } else { format!(" batch={batch}") };
        write!(text, "m={m} n={n} k={k}{batch}{}", layout.iter().flat_map(|layout| [" ", layout]).collect::<String>())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct UnmodelledWork {
    /// A kernel is listed where it has no operator.
    pub of: crate::WorkTarget,
    pub name: String,
    pub short_name: String,
    pub total_ns: i64,
    /// Of the kernel time.
    pub share: Option<f64>,
}

/// What one GPU would save if it reached as much of its peaks as another does, in the work that both did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct GpuGap {
    pub headline: String,
    /// The split of all that work's speed into hardware and software.
    pub explanation: String,
    /// The GPU that would save it, and its side: 0 for the baseline, 1 for the candidate.
    pub gpu: String,
    pub side: u32,
    /// The other one.
    pub reference: String,
    /// Whether its times are those of one step, and not of the run.
    pub is_per_step: bool,
    pub recoverable_ns: i64,
    /// Of its kernel time.
    pub recoverable_share: Option<f64>,
    /// By kind, the most to recover first.
    pub kinds: Vec<GapRow>,
    /// The same by operator and input, or by kernel: the first 30.
    pub parts: Vec<GapRow>,
}

/// Each pair is of the GPU and of its reference. The reference's time is for the GPU's number of calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct GapRow {
    pub name: String,
    /// Shapes and type.
    pub problem: String,
    pub total_ns: [i64; 2],
    pub share_of_peak: [f64; 2],
    /// The GPU's speed over the reference's, which is `hardware` times `software`.
    pub speedup: f64,
    /// The ratio of their peaks, for this work.
    pub hardware: f64,
    /// The ratio of the shares of peak.
    pub software: f64,
    pub recoverable_ns: i64,
}

impl GpuGap {
    /// Over the figures of [`GapRow::figures`].
    pub fn headings(&self) -> [String; 8] {
        let Self { gpu, reference, .. } = self;
        [
            format!("{} on {gpu}", if self.is_per_step { "In a step" } else { "Time" }),
            format!("Against {reference}"),
            format!("{gpu}, of peak"),
            format!("{reference}, of peak"),
            "Speed".to_owned(),
            "From hardware".to_owned(),
            "From software".to_owned(),
            "Could save".to_owned(),
        ]
    }
}

/// A number, and how to write it.
pub type ShownFigure = (f64, fn(f64) -> String);

impl GapRow {
    pub fn figures(&self) -> [ShownFigure; 8] {
        let [own, other] = self.total_ns.map(|ns| ns as f64);
        [
            (own, format::duration),
            (own - other, format::change),
            (self.share_of_peak[0], format::percent),
            (self.share_of_peak[1], format::percent),
            (self.speedup, format::speedup),
            (self.hardware, format::speedup),
            (self.software, format::speedup),
            (self.recoverable_ns as f64, format::duration),
        ]
    }
}
