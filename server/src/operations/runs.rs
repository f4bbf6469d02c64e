//! Finding one run, and describing it.

use jiff::Timestamp;
use profboard_analysis::views;
use profboard_api as api;
use profboard_model::Summary;
use profboard_store::{RunReader, RunRecord, Store};

use super::{Error, Result, narrow, profiles};

/// Opens the run that `text` names: an id, a unique name or a unique id prefix. A deleted one is an error.
pub fn open(store: &Store, text: &str) -> Result<RunReader> {
    let reader = match store.open_run(text)? {
        Some(reader) => reader,
        None => store.open_run(&resolve(store, text, false)?)?.ok_or_else(|| not_found(text))?,
    };
    match reader.record() {
        RunRecord { deleted_at: Some(_), id, name, .. } => Err(Error::Deleted { id: id.clone(), name: name.clone() }),
        _ => Ok(reader),
    }
}

/// The id of the run that `text` names. Deleted runs, or the others, are looked at first.
pub fn resolve(store: &Store, text: &str, deleted_first: bool) -> Result<String> {
    let records = store.runs()?;
    for deleted in [deleted_first, !deleted_first] {
        let records = records.iter().filter(|record| record.deleted_at.is_some() == deleted);
        let runs: Vec<(&str, &str)> = records.map(|record| (record.id.as_str(), record.name.as_str())).collect();
        if let Some(id) = pick(&runs, text)? {
            return Ok(id);
        }
    }
    Err(not_found(text))
}

/// The one of these ids and names that `text` stands for.
pub fn pick(runs: &[(&str, &str)], text: &str) -> Result<Option<String>> {
    const SHOWN: usize = 8;
    let rules: [fn(&str, &str, &str) -> bool; 3] = [
        |text, id, _| id == text,
        |text, _, name| name == text,
        |text, id, _| !text.is_empty() && id.starts_with(text),
    ];
    for rule in rules {
        let ids: Vec<&str> = runs.iter().filter(|(id, name)| rule(text, id, name)).map(|(id, _)| *id).collect();
        match ids[..] {
            [] => {}
            [id] => return Ok(Some(id.to_owned())),
            _ => {
                let (shown, more) =
                    (ids[..ids.len().min(SHOWN)].join(", "), if ids.len() > SHOWN { ", …" } else { "" });
                return Err(Error::Invalid(format!("'{text}' fits {} runs; give an id: {shown}{more}", ids.len())));
            }
        }
    }
    Ok(None)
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
    let correction = overruled.map(|(read, said)| format!("The architecture was set to {said}; the files say {read}."));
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
        tags: record.tags.clone(),
        notes: record.notes.clone(),
        warnings: record.warnings.iter().cloned().chain(correction).collect(),
        date: record.date.and_then(rfc3339),
        imported_at: rfc3339(record.imported_at).unwrap_or_default(),
        range: None,
    }
}

pub fn detail(store: &Store, run: &str, part: &api::Narrowing) -> Result<api::RunDetail> {
    let whole =
        |reader: &RunReader| Ok(Summary { counters: reader.counter_summaries(None)?, ..profiles::summary(reader)? });
    let (reader, summary) = narrow::open(store, run, part, whole)?;
    let record = reader.record();
    let overview = views::overview(&narrow::run_with_regions(&reader, part)?, &summary);
    let overview = api::Overview { has_timeline: reader.has_timeline()?, ..overview };
    let (dispatches, kernels, kernel_time_ns) = (summary.dispatches, summary.kernel_count, summary.kernel_time_ns);
    let mut run = api::Run { dispatches, kernels, kernel_time_ns, ..describe(record) };
    narrow::list_device(&mut run, &record.devices, part);
    Ok(api::RunDetail { run, origins: record.origins.clone(), overview })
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
