//! What there is to say about data, beside its figures.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema)]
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

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::DataLoss => "lost data",
        }
    }
}

/// The diagnostics of an answer, each once. Answers flatten it, so that JSON has both lists.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Diagnostics {
    /// The text of each of `diagnostics`.
    warnings: Vec<String>,
    #[serde(default)]
    diagnostics: Vec<Diagnostic>,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if !self.warnings.contains(&diagnostic.text) {
            self.warnings.push(diagnostic.text.clone());
            self.diagnostics.push(diagnostic);
        }
    }

    pub fn texts(&self) -> &[String] {
        &self.warnings
    }
}

impl std::ops::Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, more: I) {
        more.into_iter().for_each(|diagnostic| self.push(diagnostic));
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(all: I) -> Self {
        let mut diagnostics = Self::default();
        diagnostics.extend(all);
        diagnostics
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, text: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(text, "{}: {}", self.severity.word(), self.text)
    }
}

impl Diagnostic {
    /// The same, said of one run, side or GPU among several.
    pub fn said_of(&self, whose: &str) -> Self {
        Self { about: Some(whose.to_owned()), text: format!("{whose}: {}", self.text), ..self.clone() }
    }

    pub fn is_note(&self) -> bool {
        self.severity == Severity::Note
    }

    /// Lost data first, and notes last.
    pub fn gravest_first(all: &[Self]) -> Vec<&Self> {
        let mut sorted = Vec::from_iter(all);
        sorted.sort_by_key(|diagnostic| std::cmp::Reverse(diagnostic.severity));
        sorted
    }

    /// Rows of a file were left out. The figure `count` says how many.
    pub const BAD_ROWS: &str = "bad_rows";
    /// The run has only some of the job's ranks.
    pub const MISSING_RANKS: &str = "missing_ranks";
}
