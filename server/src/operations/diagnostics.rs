//! A run's diagnostics as the API gives them. The frontend shares those types, and does without the model's crate.

use profboard_api as api;
use profboard_model::{Diagnostic, Severity};

pub fn describe(diagnostic: &Diagnostic) -> api::Diagnostic {
    let Diagnostic { code, severity, about, figures, text } = diagnostic.clone();
    let severity = match severity {
        Severity::Note => api::Severity::Note,
        Severity::Warning => api::Severity::Warning,
        Severity::DataLoss => api::Severity::DataLoss,
    };
    api::Diagnostic { code, severity, about, figures, text }
}
