//! Projects, with their latest results and their regressions.

use serde::{Deserialize, Serialize};

use crate::{Comment, Run, format};

/// The tag that names a run's project.
pub const PROJECT_TAG: &str = "project";

/// The query of `GET /projects`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct ProjectQuery {
    /// What came after this time is new. Nothing is, when absent.
    pub since: Option<String>,
}

/// `GET /projects`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Projects {
    /// The server's time, for a later `since`.
    pub now: String,
    /// Those with open regressions first, then by their latest import.
    pub items: Vec<Project>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Project {
    /// Null for the runs that are in no project.
    pub name: Option<String>,
    pub runs: u64,
    pub new_runs: u64,
    /// The latest on each run or regression that has new ones.
    pub new_comments: Vec<NewRemark>,
    /// The run that ran last.
    pub latest: Run,
    /// The latest results of the work that ran last, where it has run several times.
    pub series: Option<ResultSeries>,
    /// The open ones, the latest first.
    pub regressions: Vec<Regression>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct NewRemark {
    #[serde(flatten)]
    pub comment: Comment,
    /// What it is on, in words, and that page.
    pub on: String,
    pub link: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ResultSeries {
    /// Such as `Elapsed time`.
    pub title: String,
    /// `ns` for a time.
    pub unit: Option<String>,
    /// The oldest first.
    pub values: Vec<f64>,
    /// Its trend's page.
    pub link: String,
}

impl ResultSeries {
    pub fn format(&self, value: f64) -> String {
        format::measure(value, self.unit.as_deref().unwrap_or_default())
    }
}

/// The query of `GET /regressions`, which lists a page of [`Regression`]s, the latest found first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct RegressionQuery {
    pub project: Option<String>,
    pub state: Option<RegressionState>,
}

/// A lasting change for the worse. `GET /regressions/{id}` gives one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Regression {
    pub id: i64,
    pub project: Option<String>,
    pub state: RegressionState,
    #[serde(flatten)]
    pub finding: RegressionFinding,
    pub found_at: String,
    /// When it was accepted, or else went away.
    pub closed_at: Option<String>,
    pub accepted_by: Option<String>,
    pub comments: u64,
}

/// The store keeps this as JSON, so a new field needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct RegressionFinding {
    pub headline: String,
    /// The name of the measure that got worse; null for time.
    pub measure: Option<String>,
    /// After over before.
    pub ratio: Option<f64>,
    /// The work that it is in.
    pub workload: String,
    /// The ids of the first runs after the change.
    pub runs: Vec<String>,
    /// The pages that compare the runs before and after, and that show the history.
    pub compare_link: String,
    pub trend_link: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RegressionState {
    #[default]
    Open,
    Accepted,
    /// Later runs are as good as before, or the change is no longer found.
    Gone,
}

impl RegressionState {
    /// As JSON spells it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Accepted => "accepted",
            Self::Gone => "gone",
        }
    }
}

/// The body of `PATCH /regressions/{id}`, which answers with the [`Regression`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RegressionEdit {
    pub accepted: bool,
}

/// `GET /pairing-rules` lists a page of these. `POST /pairing-rules` adds one, and `DELETE` with it as the query removes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct PairingRule {
    /// Null for the runs that are in no project.
    pub project: Option<String>,
    /// A regular expression. Kernels pair if their names agree but for what it matches.
    pub pattern: String,
}
