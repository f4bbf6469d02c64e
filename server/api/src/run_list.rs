//! Lists of runs.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct RunQuery {
    /// Words that must all occur in the id, names, notes, tags, devices or metadata (as `key=value`).
    pub q: Option<String>,
    /// Run ids, joined by commas.
    pub runs: Option<String>,
    pub project: Option<String>,
    /// Keeps the runs of one import.
    pub upload: Option<String>,
    pub arch: Option<String>,
    pub format: Option<String>,
    /// `key=value`, or `key` for any value; may be repeated.
    pub tag: Vec<String>,
    /// Lists the deleted runs that can still be restored, in place of the others.
    pub deleted: bool,
    pub sort: RunOrder,
    /// Sorts by this field, in place of `sort`: `tag:KEY`, `meta:KEY` or `measure:NAME`.
    pub sort_by: Option<String>,
    /// Unknown values come last either way.
    pub ascending: bool,
    /// Keeps runs together, and gives each its `group`. A group comes where its first run would.
    pub group: Option<RunGrouping>,
    /// A field of the metadata to give with each run; may be repeated.
    pub meta: Vec<String>,
    pub limit: Option<u64>,
    pub offset: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunOrder {
    #[default]
    Imported,
    Name,
    Date,
    Format,
    Arch,
    Kernels,
    Dispatches,
    KernelTime,
    Elapsed,
    /// The time of a typical step.
    Step,
    ImportedBy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunGrouping {
    Project,
    Workload,
    Upload,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct RunGroup {
    pub label: String,
    /// On all pages.
    pub runs: u64,
    /// A page for its runs.
    pub link: Option<String>,
}

/// `GET /facets`: the values that runs can be filtered by.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Facets {
    /// How many runs there are.
    pub runs: u64,
    pub arch: Vec<Facet>,
    pub format: Vec<Facet>,
    /// As `key=value`.
    pub tag: Vec<Facet>,
    /// How many different GPUs the runs were on.
    #[serde(default)]
    pub gpus: u64,
    /// How many saved views there are.
    #[serde(default)]
    pub views: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Facet {
    pub value: String,
    pub runs: u64,
}
