//! Finding one run, and describing it.

use jiff::Timestamp;
use profboard_analysis::views;
use profboard_api as api;
use profboard_model::{Cause, Diagnostic};
use profboard_store::{RunReader, RunRecord, Store};

use super::{Error, Result, diagnostics};

/// Opens the run that `text` names: an id, a unique name or a unique id prefix. A deleted one is an error.
pub fn open(store: &Store, text: &str) -> Result<RunReader> {
    let reader = match store.open_run(text)? {
        Some(reader) => reader,
        None => store.open_run(&resolve(store, text, Purpose::Read)?)?.ok_or_else(|| not_found(text))?,
    };
    match reader.record() {
        RunRecord { deleted_at: Some(_), id, name, .. } => Err(Error::Deleted { id: id.clone(), name: name.clone() }),
        _ => Ok(reader),
    }
}

/// What a run is looked up for. The more harm a wrong one would do, the more exactly it must be named.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Read,
    /// To edit it, or to delete it in a way that can be undone.
    Change,
    Restore,
    Purge,
}

impl Purpose {
    /// A short name that no run has any more, such as `2`, must not stand for whichever id starts with it.
    fn shortest_prefix(self) -> usize {
        match self {
            Self::Read | Self::Restore => 1,
            Self::Change => 4,
            Self::Purge => 6,
        }
    }

    /// Whether it takes this run before a namesake that is, or is not, deleted.
    fn prefers(self, run: &Named) -> bool {
        self == Self::Purge || run.is_deleted == (self == Self::Restore)
    }
}

/// As much of a run as it is looked up by.
pub struct Named<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub is_deleted: bool,
}

/// The id of the run that `text` names.
pub fn resolve(store: &Store, text: &str, purpose: Purpose) -> Result<String> {
    // This spares reading every run's record.
    if store.run(text)?.is_some() {
        return Ok(text.to_owned());
    }
    let records = store.runs()?;
    let named = records.iter().map(|run| Named { id: &run.id, name: &run.name, is_deleted: run.deleted_at.is_some() });
    pick(&named.collect::<Vec<_>>(), text, purpose)
}

/// The one of these runs that `text` stands for: as its id, else as its name, else as the start of its id.
pub fn pick(runs: &[Named], text: &str, purpose: Purpose) -> Result<String> {
    let fitting = |rule: &dyn Fn(&Named) -> bool| {
        let (preferred, others): (Vec<_>, Vec<_>) =
            runs.iter().filter(|run| rule(run)).partition(|run| purpose.prefers(run));
        [preferred, others].into_iter().find(|runs| !runs.is_empty())
    };
    let exact = fitting(&|run| run.id == text).or_else(|| fitting(&|run| run.name == text));
    let is_exact = exact.is_some();
    let found = exact.or_else(|| fitting(&|run| !text.is_empty() && run.id.starts_with(text)));
    match found.as_deref().unwrap_or_default() {
        [] => Err(not_found(text)),
        _ if !is_exact && text.len() < purpose.shortest_prefix() => Err(Error::NotFound(format!(
            "there is no run named '{text}'; for this command, give at least {} characters of an id",
            purpose.shortest_prefix()
        ))),
        [only] => Ok(only.id.to_owned()),
        several => Err(ambiguous(text, several)),
    }
}

fn ambiguous(text: &str, runs: &[&Named]) -> Error {
    const SHOWN: usize = 8;
    let label = |run: &&Named| format!("{}{}", run.id, if run.is_deleted { " (deleted)" } else { "" });
    let shown = runs.iter().take(SHOWN).map(label).collect::<Vec<_>>().join(", ");
    let more = if runs.len() > SHOWN { ", …" } else { "" };
    Error::Invalid(format!("'{text}' fits {} runs; give an id: {shown}{more}", runs.len()))
}

pub fn not_found(text: &str) -> Error {
    Error::NotFound(format!("there is no run '{text}'"))
}

pub fn rfc3339(unix_seconds: i64) -> Option<String> {
    Timestamp::from_second(unix_seconds).ok().map(|time| time.to_string())
}

/// What holds a run's `origin`, above any folder that its name has.
fn folder<'a>(origin: &'a str, name: &str) -> &'a str {
    let parents = origin.match_indices('/').map(|(end, _)| &origin[..end]);
    let is_named = |folder: &str| name.split('/').any(|part| folder.rsplit('/').next() == Some(part));
    parents.take_while(|folder| !is_named(folder)).last().unwrap_or_default()
}

pub fn describe(record: &RunRecord) -> api::Run {
    let overruled = record.overruled_arch.as_ref().zip(record.correction.arch.as_ref());
    let correction = overruled.map(|(read, said)| {
        Diagnostic::new(None, &Cause::OverruledArch { said: said.to_string(), read: read.to_string() })
    });
    let invalid = api::invalidity(&record.tags).map(|reason| match reason {
        "" => profboard_analysis::diagnostics::marked_invalid(""),
        reason => profboard_analysis::diagnostics::marked_invalid(format!(" ({})", reason.replace('`', "'"))),
    });
    let own = record.diagnostics.iter().chain(&correction).map(diagnostics::describe);
    let diagnostics = Vec::from_iter(invalid.into_iter().chain(own));
    api::Run {
        id: record.id.clone(),
        name: record.name.clone(),
        folder: record.origins.first().map(|origin| folder(origin, &record.name)).unwrap_or_default().to_owned(),
        format: record.format.clone(),
        arch: views::architectures(&record.devices),
        products: views::products(&record.devices),
        dispatches: record.dispatches,
        kernels: record.kernels,
        kernel_time_ns: record.kernel_time_ns,
        elapsed_ns: record.elapsed_ns,
        step: record.main_steps.map(views::typical_step),
        tags: record.tags.clone(),
        notes: record.notes.clone(),
        warnings: diagnostics.iter().map(|diagnostic| diagnostic.text.clone()).collect(),
        diagnostics,
        date: record.date.and_then(rfc3339),
        imported_at: rfc3339(record.imported_at).unwrap_or_default(),
        imported_by: record.upload.by.clone(),
        upload: record.upload.id.clone(),
        measures: record.measures.iter().map(views::measure).collect(),
        comments: record.comments,
        pairing_rules: record.pairing_rules.clone(),
        ..api::Run::default()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_folder_does_not_repeat_the_name() {
        let origins = [
            ("all/rpd/cool.rpd", "cool"),
            ("all/copy/MI100", "copy/MI100"),
            ("out/run/host/1.db", "run"),
            ("a.db", "a"),
        ];
        assert_eq!(origins.map(|(origin, name)| super::folder(origin, name)), ["all/rpd", "all", "out", ""]);
    }
}
