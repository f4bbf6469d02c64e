//! Imports and their reports.

use serde::{Deserialize, Serialize};

use crate::{Regression, Run, format};

/// The query of `POST /imports`, whose body is multipart: each part's file name is its relative path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct ImportOptions {
    /// Answer with the [`ImportReport`] once it is done, and not at once with a [`Job`].
    pub wait: bool,
    pub name: Option<String>,
    /// `key=value`; may be repeated.
    pub tag: Vec<String>,
    /// The same as the tag `project`.
    pub project: Option<String>,
    /// `name=value`, as `ttft=120ms`; may be repeated.
    pub measure: Vec<String>,
    pub arch: Option<String>,
    pub device: Option<String>,
    /// `arch` and `device` apply only to runs that have none, and do not overrule the files.
    pub only_unnamed: bool,
    pub grouping: Grouping,
}

/// How files are grouped into runs where that is a guess.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    #[default]
    Auto,
    OneRun,
    Separate,
}

/// Also the answer of `POST /demo`, which loads the synthetic samples.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ImportReport {
    pub runs: Vec<Run>,
    pub skipped: Vec<Skipped>,
    pub failed: Vec<Failed>,
    /// Guesses about grouping, which [`Grouping`] overrules.
    pub assumptions: Vec<Assumption>,
    /// Those of `runs` that were stored before this import.
    #[serde(default)]
    pub known: Vec<KnownRun>,
    /// What the files of `runs` hold that was not read.
    #[serde(default)]
    pub unread: Vec<Unread>,
    /// The open ones that start with some of `runs`.
    #[serde(default)]
    pub regressions: Vec<Regression>,
}

impl ImportReport {
    /// What became of its runs, where `known` of them were no news.
    pub fn outcome(&self, known: usize) -> String {
        let count = |runs: usize| format::counted(runs as u64, "run");
        let stored = format!("{} {} stored already", count(known), if known == 1 { "was" } else { "were" });
        match (self.runs.len().saturating_sub(known), known) {
            (0, 0) => "Nothing was imported".to_owned(),
            (0, _) => format!("Nothing new was imported: {stored}"),
            (new, 0) => format!("Imported {}", count(new)),
            (new, _) => format!("Imported {}; {stored}", count(new)),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Unread {
    /// A run's one file, or the folder of its files.
    pub path: String,
    /// Kinds of data, such as `allocations`.
    pub kinds: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct KnownRun {
    pub id: String,
    pub name: String,
    /// What the import changed about it, and what it left as people had set it.
    pub note: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Failed {
    pub path: String,
    pub error: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Assumption {
    pub path: String,
    pub assumption: String,
}

/// `GET /imports/{id}` follows an import, and `DELETE /imports/{id}` cancels it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Job {
    pub id: String,
    pub state: JobState,
    pub done_bytes: u64,
    /// Null until the files have been unpacked and recognised.
    pub total_bytes: Option<u64>,
    /// Present once it is no longer running.
    pub report: Option<ImportReport>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    #[default]
    Running,
    Done,
    Cancelled,
}
