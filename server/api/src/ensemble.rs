//! Many runs, set against their metadata.

use serde::{Deserialize, Serialize};

use crate::{RowName, Subject, TimeKind};

/// Starts a value of [`EnsembleQuery::runs`] that stands for the runs of a saved view.
pub const RUNS_OF_VIEW: &str = "view:";

/// The query of `GET /ensembles`, and of the page `/ensembles`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct EnsembleQuery {
    /// Run ids, joined by commas, or `view:ID` for those of a saved view; all runs when absent.
    pub runs: Option<String>,
    pub project: Option<String>,
    /// Words to search for, as on the list of runs.
    pub q: Option<String>,
    /// `field=value`. A run must have one of the given values of each given field.
    pub filter: Vec<String>,
    /// The key of a kernel or region; the total when absent. A region includes those below it.
    pub row: Option<String>,
    /// When absent, what most of the runs have.
    pub by: Option<Subject>,
    #[serde(flatten)]
    #[param(ignore, value_type = String)]
    pub selection: crate::Selection,
    /// Which time is plotted where there is no `row`. When absent, the first of `step`, `run` and `total` that fits.
    pub time: Option<TimeKind>,
    /// Plots the row's mean time per call, not its total.
    pub per_call: bool,
    /// Plots this measure, counter, derived metric or numeric field, not time.
    pub metric: Option<String>,
    /// The field along the axis. When absent, one that looks like a size.
    pub x: Option<String>,
    /// The field that has a line for each value, or `none`. When absent, one that tells runs of equal `x` apart.
    pub group: Option<String>,
    pub scaling: Option<Scaling>,
    /// The label of the line that is broken down. When absent, the one with most points.
    pub line: Option<String>,
    /// The value of `x` that fits are extended to. When absent, twice the largest.
    pub predict: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scaling {
    /// The whole problem stays the same.
    #[default]
    Strong,
    /// Each rank's share stays the same.
    Weak,
}

/// `GET /ensembles`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Ensemble {
    pub headline: String,
    #[serde(flatten)]
    pub diagnostics: crate::Diagnostics,
    /// How many runs the filters keep, and of how many.
    pub kept: u64,
    pub runs: u64,
    /// The runs that it is of, and their kinds of GPU.
    pub members: Vec<EnsembleMember>,
    pub gpus: Vec<String>,
    pub facets: Vec<FieldFacet>,
    pub subject: Subject,
    /// What is plotted.
    pub title: String,
    /// Its values are nanoseconds.
    pub is_time: bool,
    pub x: String,
    /// If not, a point's `x` is its place among all labels.
    pub is_x_numeric: bool,
    pub group: Option<String>,
    /// Null where none was asked for, or none can be drawn.
    pub scaling: Option<Scaling>,
    /// Whether it is of a time, over a count of ranks, threads or GPUs.
    #[serde(default)]
    pub can_scale: bool,
    pub lines: Vec<EnsembleLine>,
    /// Null where it is of a metric, or no line has two points.
    #[serde(default)]
    pub breakdown: Option<LineParts>,
    /// What the query's `by`, `row`, `metric`, and `x` or `group` can be.
    pub subjects: Vec<Subject>,
    pub rows: Vec<RowName>,
    pub metrics: Vec<String>,
    pub fields: Vec<String>,
    /// What its `time` can be, the default first.
    #[serde(default)]
    pub times: Vec<TimeKind>,
}

impl Ensemble {
    /// A line's label for a sentence, where a bare number would say nothing.
    pub fn line_title(&self, label: &str) -> String {
        let field = self.group.as_ref().filter(|_| label.starts_with(|letter: char| letter.is_ascii_digit()));
        field.map_or_else(|| label.to_owned(), |field| format!("{field} {label}"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct EnsembleMember {
    pub id: String,
    pub name: String,
}

/// A tag, a metadata field, or one of `name`, `format`, `arch`, `gpu` and `gpus`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct FieldFacet {
    pub field: String,
    pub values: Vec<FacetValue>,
    /// How many rarer values are not listed.
    pub more: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct FacetValue {
    pub value: String,
    /// Among the runs that the filters on other fields keep.
    pub runs: u64,
    pub is_chosen: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct EnsembleLine {
    pub label: String,
    pub points: Vec<EnsemblePoint>,
}

/// The runs of one group that have the same `x`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct EnsemblePoint {
    pub x: f64,
    pub label: String,
    pub runs: Vec<String>,
    /// Their median.
    pub value: f64,
    pub min: f64,
    pub max: f64,
    /// In a scaling view, these three are relative to the line's first point.
    pub ideal: Option<f64>,
    /// For weak scaling, of the work done in a given time.
    pub speedup: Option<f64>,
    /// Ideal over measured time.
    pub efficiency: Option<f64>,
}

/// All the kernels or regions of one line, at each of its points.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct LineParts {
    pub headline: String,
    /// The line's label, and those of its points.
    pub line: String,
    pub columns: Vec<String>,
    /// Those that take the most time, the largest first.
    pub rows: Vec<LinePart>,
    /// How many there are in all.
    pub total: u64,
    /// For each point, the time of all rows together.
    pub totals_ns: Vec<f64>,
    /// The value of `x` that the fits' `predicted_ns` is for.
    pub predicted_at: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct LinePart {
    #[serde(flatten)]
    pub name: RowName,
    /// For each point, the mean over its runs. A region includes those below it.
    pub times_ns: Vec<Option<f64>>,
    /// The same without those below it, so that rows add up.
    pub own_ns: Vec<Option<f64>>,
    /// From five points on.
    pub fit: Option<GrowthFit>,
}

/// `constant_ns + factor_ns · x^power · log2(x)^logs`. Under strong scaling it is of the time multiplied by `x`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct GrowthFit {
    pub constant_ns: f64,
    pub factor_ns: f64,
    pub power: f64,
    pub logs: u8,
    /// Its growing term, such as `p^(3/2) log p`, or `constant`.
    pub growth: String,
    /// The mean relative error of points that are left out of the fit. 1 is 100%.
    pub error: f64,
    /// Null where the fit is too poor to extend.
    pub predicted_ns: Option<f64>,
}

impl GrowthFit {
    /// A model with a larger error is neither shown nor extended.
    pub const MOST_ERROR: f64 = 0.1;
}
