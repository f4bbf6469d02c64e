//! What there is to say about data, beside its figures.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Diagnostic {
    /// What kind it is, such as `bad_rows`. Programs should go by this, since the text may change.
    pub code: String,
    pub severity: Severity,
    /// The file, run or side that it is about, unless that is the whole.
    pub about: Option<String>,
    /// The numbers in it, by name.
    pub figures: BTreeMap<String, f64>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// An ordinary fact.
    Note,
    /// Figures may mislead.
    #[default]
    Warning,
    /// Some of what the program did is missing, so totals may be too small.
    DataLoss,
}

impl Diagnostic {
    /// Rows of a file were left out. The figure `count` says how many.
    pub const BAD_ROWS: &str = "bad_rows";
    /// The run has only some of the job's ranks.
    pub const MISSING_RANKS: &str = "missing_ranks";
}
