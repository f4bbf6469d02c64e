//! A run's stored warnings as diagnostics.

use profboard_api::{Diagnostic, Severity};

/// By words that only one kind of warning has.
const LOSSES: [(&str, &str); 13] = [
    (" left out: ", Diagnostic::BAD_ROWS),
    (" ranks, and totals cover only that", Diagnostic::MISSING_RANKS),
    (" ranks, and traces of ", Diagnostic::MISSING_RANKS),
    ("the file is cut off", "cut_off"),
    ("so it may be cut off", "cut_off"),
    ("Either a file is cut off", "cut_off"),
    ("so rows are missing", "missing_rows"),
    ("so kernels are missing from it", "missing_rows"),
    ("so rows were lost or changed", "missing_rows"),
    ("numbered trace files is missing", "missing_files"),
    ("lists files that are missing", "missing_files"),
    ("CUDA graphs were recorded whole", "unrecorded_graphs"),
    ("hold device events of an unknown kind", "unknown_events"),
];

pub fn of_warning(text: &str) -> Diagnostic {
    let loss = LOSSES.iter().find(|(words, _)| text.contains(words));
    let (code, severity) = loss.map_or(("other", Severity::Warning), |&(_, code)| (code, Severity::DataLoss));
    let count = text.split_once(" row").and_then(|(before, _)| before.rsplit(' ').next()?.parse().ok());
    let figures = count.filter(|_| code == Diagnostic::BAD_ROWS).map(|count| ("count".to_owned(), count));
    Diagnostic {
        code: code.to_owned(),
        severity,
        about: None,
        figures: figures.into_iter().collect(),
        text: text.to_owned(),
    }
}
