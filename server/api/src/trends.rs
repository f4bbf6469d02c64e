//! Runs over time.

use serde::{Deserialize, Serialize};

use crate::{Facet, RowName, Subject, Verdict, format};

/// A run with this tag, of any value, is drawn but takes no part in changes or in a default baseline.
pub const EXCLUDED_TAG: &str = "excluded";
/// From a run with this tag on, of any value, earlier runs no longer count as the baseline.
pub const NEW_BASELINE_TAG: &str = "new-baseline";
/// The value of [`TrendQuery::workload`] that keeps every run.
pub const ALL_WORKLOADS: &str = "all";

/// The query of `GET /trends`, and of the page `/trends`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct TrendQuery {
    /// These four choose the runs, as on the list of runs.
    pub project: Option<String>,
    pub q: Option<String>,
    pub arch: Option<String>,
    pub tag: Vec<String>,
    /// A run's id keeps the runs that do the same work, and `all` keeps all. When absent: all if a project, tag, row or
    /// metric is given, and else the workload that ran on the most days. A deleted or unknown run is refused.
    pub workload: Option<String>,
    /// The key of a kernel or region; the total when absent. A region includes those below it.
    pub row: Option<String>,
    /// Which time is plotted where there is no `row`. When absent, the first of `step`, `run` and `total` that fits.
    pub time: Option<TimeKind>,
    /// Plots the row's mean time per call, not its total.
    pub per_call: bool,
    /// Plots this measure, counter, derived metric or numeric metadata field, not time.
    pub metric: Option<String>,
    /// `date` (when absent), a tag or a metadata field.
    pub x: Option<String>,
    /// `arch`, `gpu`, `none`, a tag or a metadata field. When absent `arch`, unless only another field shows a change.
    pub split: Option<String>,
    /// When absent, what most of the runs have.
    pub by: Option<Subject>,
    #[serde(flatten)]
    #[param(ignore, value_type = String)]
    pub selection: crate::Selection,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TimeKind {
    /// The elapsed time of a typical step.
    Step,
    /// The elapsed time of the run, without its start-up.
    Run,
    /// The sum of the rows, such as kernel time.
    Total,
}

impl TimeKind {
    /// As links spell it, and as a menu does.
    pub fn words(self, subject: Subject) -> [&'static str; 2] {
        match self {
            Self::Step => ["step", "elapsed time per step"],
            Self::Run => ["run", "elapsed time"],
            Self::Total => ["total", subject.total_name()],
        }
    }
}

/// `GET /trends`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Trend {
    pub headline: String,
    pub subject: Subject,
    /// What is plotted, such as `Kernel time`.
    pub title: String,
    /// `ns` for a time.
    pub unit: Option<String>,
    /// Null where neither is better.
    #[serde(default)]
    pub is_higher_better: Option<bool>,
    pub x: TrendAxis,
    pub lines: Vec<TrendLine>,
    /// The lasting changes, the largest first.
    #[serde(rename = "steps")]
    pub changes: Vec<TrendChange>,
    pub choices: TrendChoices,
    /// The kinds of GPU of its runs.
    #[serde(default)]
    pub gpus: Vec<String>,
    #[serde(flatten)]
    pub diagnostics: crate::Diagnostics,
}

impl Trend {
    /// A change's ratio as people read it.
    pub fn ratio_text(&self, change: &TrendChange) -> String {
        let is_time = self.unit.as_deref() == Some("ns");
        format::or_unknown(change.ratio, |ratio| match self.is_higher_better {
            _ if is_time => format::time_ratio(ratio),
            Some(is_higher_better) => format::cost_ratio(if is_higher_better { ratio.recip() } else { ratio }),
            None => format::size_ratio(ratio),
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct TrendAxis {
    pub name: String,
    pub scale: TrendScale,
    /// For categories, their labels in the order of their first runs.
    pub labels: Vec<String>,
}

/// What a point's `x` is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TrendScale {
    /// Unix seconds.
    #[default]
    Date,
    Number,
    /// An index of the axis's labels.
    Category,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct TrendLine {
    pub label: String,
    /// One for each run, by rising `x`.
    pub points: Vec<TrendPoint>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct TrendPoint {
    /// The run's id.
    pub run: String,
    pub name: String,
    pub x: f64,
    /// `x` as people read it.
    pub label: String,
    /// Null where the run lacks the kernel or metric.
    pub value: Option<f64>,
    pub is_excluded: bool,
    pub is_new_baseline: bool,
}

/// A lasting change of level on one line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct TrendChange {
    /// Indices of the line, and of its first point after the change.
    pub line: u32,
    pub point: u32,
    pub headline: String,
    /// The medians of the runs before and after.
    pub before: f64,
    pub after: f64,
    /// Of a time, the ratio in the comparison that `link` opens. Of any other figure, `after` over `before`.
    pub ratio: Option<f64>,
    /// The rows that moved most in the change's direction. A region counts without those below it.
    pub causes: Vec<ChangeCause>,
    /// The page that compares the runs before with those after, as `compare?base=…&candidate=…`.
    pub link: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ChangeCause {
    #[serde(flatten)]
    pub name: RowName,
    /// These three are the row's own in the change's comparison.
    pub change_ns: i64,
    pub total_ratio: Option<f64>,
    pub verdict: Option<Verdict>,
}

/// What the parameters of a [`TrendQuery`] can be.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct TrendChoices {
    /// Of all runs; the other lists are of the chosen ones.
    pub projects: Vec<Facet>,
    /// The most time first.
    pub rows: Vec<RowName>,
    pub metrics: Vec<String>,
    /// Each list starts with its default.
    pub x: Vec<String>,
    #[serde(default)]
    pub times: Vec<TimeKind>,
    pub split: Vec<String>,
    pub subjects: Vec<Subject>,
    /// The one in use first. Empty where all the runs do the same work.
    pub workloads: Vec<TrendWorkload>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct TrendWorkload {
    /// The value of the parameter `workload`.
    pub key: String,
    pub label: String,
    pub runs: u64,
}
