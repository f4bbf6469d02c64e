//! Runs, and what their overviews show.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::timeline::TimeRange;
use crate::{Diagnostic, EXCLUDED_TAG, INVALID_TAG, PROJECT_TAG, RunGroup, RunMeasure, Severity, format};

/// The tag that marks generated samples.
pub const SYNTHETIC_TAG: &str = "synthetic";

/// `GET /runs` lists a page of these, chosen by a [`crate::RunQuery`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Run {
    pub id: String,
    pub name: String,
    /// The folder that it was imported from, as far as its name does not tell. May be empty.
    pub folder: String,
    pub format: String,
    /// Base ids of the GPUs that ran kernels, with the user's corrections.
    pub arch: Vec<String>,
    /// The models of those GPUs, where known.
    pub products: Vec<String>,
    pub dispatches: Option<u64>,
    /// Distinct kernels.
    pub kernels: Option<u64>,
    pub kernel_time_ns: Option<i64>,
    /// From the first GPU work to the last, or of the root region. Null for totals and replayed passes.
    #[serde(default)]
    pub elapsed_ns: Option<i64>,
    /// Of the class of steps that takes the most time.
    #[serde(default)]
    pub step: Option<TypicalStep>,
    pub tags: BTreeMap<String, String>,
    pub notes: String,
    /// Those that people gave it, by name.
    #[serde(default)]
    pub measures: Vec<RunMeasure>,
    #[serde(default)]
    pub comments: u64,
    /// The text of each of `diagnostics`.
    pub warnings: Vec<String>,
    #[serde(default)]
    pub diagnostics: Vec<Diagnostic>,
    /// When the application ran, by its files or by the user.
    pub date: Option<String>,
    pub imported_at: String,
    /// The token's name, or without a sign-in the user's.
    #[serde(default)]
    pub imported_by: Option<String>,
    /// Shared by the runs of one import.
    #[serde(default)]
    pub upload: Option<String>,
    /// The patterns of its project.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pairing_rules: Vec<String>,
    /// These two only in a list that asks for them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<RunGroup>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub meta: BTreeMap<String, String>,
    /// Only in a comparison whose side is a range of the timeline: that range, as `FROM-TO`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub range: Option<TimeRange>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct TypicalStep {
    /// `step`, `prefill`, `decode` or `mixed`.
    pub name: String,
    /// How many the run has.
    pub steps: u64,
    pub median_ns: i64,
}

/// Such as `6 steps of 76.9 ms`.
impl std::fmt::Display for TypicalStep {
    fn fmt(&self, text: &mut std::fmt::Formatter) -> std::fmt::Result {
        let steps = format::counted(self.steps, &format::step_noun(&self.name));
        write!(text, "{steps} of {}", format::duration(self.median_ns as f64))
    }
}

impl Run {
    /// What names it as a side of a comparison.
    pub fn side(&self) -> String {
        self.range.map_or_else(|| self.id.clone(), |range| format!("{}@{range}", self.id))
    }

    /// Whether the two, as sides of a comparison, may have dispatches in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.id == other.id && self.range.zip(other.range).is_none_or(|(own, others)| own.overlaps(&others))
    }

    /// Its time in a few words, which say what time it is.
    pub fn time_text(&self) -> Option<String> {
        let time = |ns: Option<i64>, what| Some(format!("{} {what}", format::duration(ns? as f64)));
        let whole = || time(self.elapsed_ns, "elapsed").or(time(self.kernel_time_ns, "kernel time"));
        self.step.as_ref().map(ToString::to_string).or_else(whole)
    }

    /// Its date without the time.
    pub fn day(&self) -> Option<&str> {
        self.date.as_deref()?.get(.."2000-01-01".len())
    }

    /// Whether it ran on several kinds of GPU.
    pub fn is_mixed(&self) -> bool {
        self.arch.len().max(self.products.len()) > 1
    }

    /// Its warnings and losses, without its notes.
    pub fn cautions(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| !diagnostic.is_note())
    }

    /// What is missing from it, unless that is only a few bad rows among many.
    pub fn losses(&self) -> impl Iterator<Item = &Diagnostic> {
        const FEW: f64 = 0.05;
        let is_of_rows = |loss: &&Diagnostic| loss.code == Diagnostic::BAD_ROWS;
        let bad_rows: f64 =
            self.diagnostics.iter().filter(is_of_rows).filter_map(|loss| loss.figures.get("count")).sum();
        let are_few = self.dispatches.is_some_and(|dispatches| bad_rows < FEW * dispatches as f64);
        self.diagnostics
            .iter()
            .filter(move |loss| loss.severity == Severity::DataLoss && !(are_few && is_of_rows(loss)))
    }

    pub fn project(&self) -> Option<&str> {
        project_of(&self.tags)
    }

    /// Why it was marked invalid, if it was. The reason may be empty.
    pub fn invalid(&self) -> Option<&str> {
        invalidity(&self.tags)
    }

    pub fn is_synthetic(&self) -> bool {
        self.tags.contains_key(SYNTHETIC_TAG)
    }
}

pub fn project_of(tags: &BTreeMap<String, String>) -> Option<&str> {
    tags.get(PROJECT_TAG).map(String::as_str).filter(|name| !name.is_empty())
}

/// See [`Run::invalid`].
pub fn invalidity(tags: &BTreeMap<String, String>) -> Option<&str> {
    match tags.get(INVALID_TAG)?.as_str() {
        "false" | "no" | "0" => None,
        "true" | "yes" | "1" => Some(""),
        reason => Some(reason),
    }
}

/// Whether a run with these tags takes no part in a history's changes or in a default baseline.
pub fn is_left_out(tags: &BTreeMap<String, String>) -> bool {
    tags.contains_key(EXCLUDED_TAG) || invalidity(tags).is_some()
}

/// The body of `PATCH /runs/{id}`, which answers with the [`Run`]. What is absent stays as it is.
///
/// `DELETE /runs/{id}` deletes a run, and `POST /runs/{id}/restore` undoes that and answers with the [`Run`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RunEdit {
    pub name: Option<String>,
    pub notes: Option<String>,
    /// Tags to set; null removes one.
    pub tags: BTreeMap<String, Option<String>>,
    /// Measures to set, written as `120ms`, `0.93:higher` or `@metadata_field:lower`; null removes one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub measures: BTreeMap<String, Option<String>>,
    /// RFC 3339, or a day as `2026-03-01`. Empty text goes back to what the files say, here and for the next two.
    pub date: Option<String>,
    /// For every GPU of the run.
    pub arch: Option<String>,
    /// The product name, for every GPU of the run.
    pub device: Option<String>,
    /// Corrections to the GPUs' facts; null goes back to what the files say.
    pub facts: BTreeMap<String, Option<f64>>,
}

/// The body of `PATCH /runs`, which answers with a page of the edited runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BulkEdit {
    /// Their ids.
    pub runs: Vec<String>,
    /// Only for one run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Tags to set; null removes one.
    pub tags: BTreeMap<String, Option<String>>,
    /// Measures to set, written as `120ms`, `0.93:higher` or `@metadata_field:lower`; null removes one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub measures: BTreeMap<String, Option<String>>,
    /// RFC 3339, or a day. Empty text goes back to what the files say, here and for the next two.
    pub date: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
}

/// `GET /runs/{id}`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct RunDetail {
    #[serde(flatten)]
    pub run: Run,
    /// The paths that it was imported from.
    pub origins: Vec<String>,
    #[serde(flatten)]
    pub overview: Overview,
}

/// What a run holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Overview {
    /// Where its time went, in a sentence.
    pub headline: String,
    /// Null where the files give no elapsed time.
    pub time: Option<crate::RunTime>,
    pub devices: Vec<Device>,
    pub processes: u64,
    pub hosts: Vec<String>,
    pub metadata: BTreeMap<String, String>,
    /// The share of the time between first and last kernel in which a kernel ran, over all GPUs.
    pub busy_share: Option<f64>,
    /// How many dispatches are listed singly, and not only in totals.
    pub listed_dispatches: u64,
    /// Distinct framework operators that launched kernels.
    pub operators: u64,
    /// Classes of the network's modules that launched kernels.
    #[serde(default)]
    pub modules: u64,
    /// Whether kernels were launched as graphs.
    #[serde(default)]
    pub has_graphs: bool,
    /// Whether its regions are benchmarks that state their own work.
    #[serde(default)]
    pub is_suite: bool,
    /// Distinct counters.
    pub counters: u64,
    /// Operators, each counted once for each mode.
    pub benchmarks: u64,
    /// Distinct paths in its call tree.
    pub regions: u64,
    /// Whether it has regions, or marked ranges that nest into a tree.
    pub has_tree: bool,
    /// Whether it has times of several ranks or devices.
    pub has_balance: bool,
    /// Whether it measured a loop over its iterations.
    pub has_series: bool,
    /// What it can be narrowed to, besides its devices.
    pub ranks: Vec<crate::Rank>,
    pub copies: Vec<CopyTotal>,
    /// The copies of all directions together, without fills.
    pub all_copies: Option<CopyTotal>,
    /// Largest total first, as are the markers. The query's `limit` shortens both.
    pub host_calls: Vec<CallTotal>,
    #[serde(default)]
    pub total_host_calls: u64,
    pub markers: Vec<CallTotal>,
    #[serde(default)]
    pub total_markers: u64,
    /// Whether its events have real start times.
    pub has_timeline: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Device {
    /// Its place in the run's list, which queries refer to.
    pub index: u32,
    /// Such as `GPU 2 on node07`.
    pub label: String,
    /// The exact id, with any features or suffix.
    pub arch: Option<String>,
    pub product: Option<String>,
    pub facts: BTreeMap<String, f64>,
    pub dispatches: Option<u64>,
    pub kernel_time_ns: Option<i64>,
    pub busy_share: Option<f64>,
}

/// `GET /runs/{id}/copies` lists a page of these.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct CopyTotal {
    pub direction: String,
    pub calls: Option<u64>,
    pub bytes: Option<i64>,
    pub total_ns: Option<i64>,
    pub bytes_per_second: Option<f64>,
}

/// All host calls, or all marked ranges, of one name. They nest, so their times do not add up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct CallTotal {
    pub name: String,
    pub calls: Option<u64>,
    pub total_ns: Option<i64>,
}

/// `GET /runs/{id}/regions` lists a page of these, parents before their children.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Region {
    /// Empty for the time outside every region.
    pub path: Vec<String>,
    pub rank: Option<u32>,
    /// The source's own attributes, as written.
    pub values: BTreeMap<String, f64>,
    pub host_inclusive_ns: Option<i64>,
    pub host_exclusive_ns: Option<i64>,
    pub gpu_inclusive_ns: Option<i64>,
    pub gpu_exclusive_ns: Option<i64>,
    pub visits: Option<u64>,
}
