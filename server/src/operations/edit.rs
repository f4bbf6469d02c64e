//! Changing what people say about a run, and deleting it.

use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use profboard_api as api;
use profboard_model::{Arch, fact};
use profboard_store::{RunEdit, RunRecord, Store};

use super::runs::Purpose;
use super::{Error, Result, measures, runs};

/// Every list of runs carries these, so they stay short.
const MAX_LABEL_BYTES: usize = 1000;
const MAX_NOTES_BYTES: usize = 100_000;

/// The id of a run that is not deleted, and the edit as it applies to that run.
fn prepared(store: &Store, run: &str, edit: &api::RunEdit) -> Result<(String, RunEdit)> {
    let (checked, reader) = (checked(edit)?, runs::open(store, &runs::resolve(store, run, Purpose::Change)?)?);
    let RunRecord { id, name, metadata, devices, .. } = reader.record();
    if let (Some(Some(product)), None | Some(Some(_))) = (&checked.product, &checked.arch) {
        let given = checked.arch.iter().flatten();
        let own = devices.iter().filter_map(|device| device.arch.as_ref()).filter(|_| checked.arch.is_none());
        super::devices::check_model(store, product, given.chain(own))?;
    }
    let measures =
        measures::of_run(&edit.measures, metadata).map_err(|cause| Error::Invalid(format!("{name}: {cause}")))?;
    Ok((id.clone(), RunEdit { measures, ..checked }))
}

fn apply(store: &Store, (id, edit): &(String, RunEdit)) -> Result<api::Run> {
    Ok(runs::describe(&store.edit_run(id, edit)?.ok_or_else(|| runs::not_found(id))?))
}

pub fn edit(store: &Store, run: &str, edit: &api::RunEdit) -> Result<api::Run> {
    apply(store, &prepared(store, run, edit)?)
}

/// Changes nothing unless every run is there and the change is valid.
pub fn edit_many(store: &Store, change: &api::BulkEdit) -> Result<Vec<api::Run>> {
    let api::BulkEdit { runs, name, tags, measures, date, arch, device } = change.clone();
    if name.is_some() && runs.len() > 1 {
        return Err(Error::invalid("a name can be given to only one run at a time"));
    }
    let change = api::RunEdit { name, tags, measures, date, arch, device, ..api::RunEdit::default() };
    let edits: Vec<_> = runs.iter().map(|run| prepared(store, run, &change)).collect::<Result<_>>()?;
    edits.iter().map(|edit| apply(store, edit)).collect()
}

pub fn deleting(purge: bool) -> Purpose {
    if purge { Purpose::Purge } else { Purpose::Change }
}

/// Hides the runs for the grace period, or with `purge` removes them for good at once.
pub fn delete(store: &Store, runs: &[String], purge: bool) -> Result<Vec<api::Run>> {
    let ids: Vec<String> = runs.iter().map(|run| runs::resolve(store, run, deleting(purge))).collect::<Result<_>>()?;
    let describe = |id: &String| {
        let record = if purge { store.run(id) } else { store.set_deleted(id, true) };
        Ok(runs::describe(&record?.ok_or_else(|| runs::not_found(id))?))
    };
    let deleted = ids.iter().map(describe).collect::<Result<_>>()?;
    if purge {
        store.purge_runs(&ids)?;
    }
    Ok(deleted)
}

pub fn undelete(store: &Store, run: &str) -> Result<api::Run> {
    let id = runs::resolve(store, run, Purpose::Restore)?;
    Ok(runs::describe(&store.set_deleted(&id, false)?.ok_or_else(|| runs::not_found(run))?))
}

/// Splits `key=value`.
pub fn tag(text: &str) -> Result<(String, String)> {
    let (key, value) =
        text.split_once('=').ok_or_else(|| Error::invalid(format!("the tag '{text}' is not KEY=VALUE")))?;
    Ok((tag_key(key)?, bounded("a tag's value", value.trim(), MAX_LABEL_BYTES)?))
}

/// Without its measures, which can depend on the run.
pub fn checked(edit: &api::RunEdit) -> Result<RunEdit> {
    let tag = |(key, value): (&String, &Option<String>)| {
        let value = value.as_ref().map(|value| bounded("a tag's value", value.trim(), MAX_LABEL_BYTES));
        Ok((tag_key(key)?, value.transpose()?))
    };
    let checked_fact = |(name, &value): (&String, &Option<f64>)| match value {
        Some(value) if !(value.is_finite() && value > 0.0) => Err(Error::invalid(format!("{name} must be above zero"))),
        Some(value) if value.fract() != 0.0 && fact::COUNTS.contains(&name.as_str()) => {
            Err(Error::Invalid(format!("{} must be a whole number, and {value} is not", name.replace('_', " "))))
        }
        _ => Ok((label("a fact's name", name)?, value)),
    };
    Ok(RunEdit {
        name: edit.name.as_ref().map(|name| label("a run's name", name)).transpose()?,
        notes: edit.notes.as_ref().map(|notes| bounded("the notes", notes, MAX_NOTES_BYTES)).transpose()?,
        date: correction(&edit.date, date)?,
        tags: edit.tags.iter().map(tag).collect::<Result<_>>()?,
        measures: Default::default(),
        arch: correction(&edit.arch, |text| text.parse::<Arch>().map_err(Error::invalid))?,
        product: correction(&edit.device, model)?,
        facts: edit.facts.iter().map(checked_fact).collect::<Result<_>>()?,
    })
}

/// Other commands take a GPU's index as `--device`, so a small number is a slip.
pub fn model(text: &str) -> Result<String> {
    match text.trim().parse::<u8>() {
        Ok(index) => Err(Error::Invalid(format!(
            "'{index}' is not a GPU model, as MI300X is. `compare` takes a GPU's number as --device-index"
        ))),
        Err(_) => label("a device's name", text),
    }
}

/// Empty text takes a correction back.
fn correction<T>(text: &Option<String>, parse: impl Fn(&str) -> Result<T>) -> Result<Option<Option<T>>> {
    text.as_deref().map(str::trim).map(|text| (!text.is_empty()).then(|| parse(text)).transpose()).transpose()
}

/// A date without an offset is in UTC.
fn date(text: &str) -> Result<i64> {
    let in_utc = || Some(text.parse::<civil::DateTime>().ok()?.to_zoned(TimeZone::UTC).ok()?.timestamp());
    let time = text.parse::<Timestamp>().ok().or_else(in_utc);
    let refusal =
        || Error::invalid(format!("'{text}' is not a date; write it like 2026-03-01 or 2026-03-01T14:30:00Z"));
    time.map(Timestamp::as_second).ok_or_else(refusal)
}

fn tag_key(key: &str) -> Result<String> {
    if key.contains('=') { Err(Error::invalid("a tag's key cannot contain '='")) } else { label("a tag's key", key) }
}

pub fn label(what: &str, text: &str) -> Result<String> {
    match text.trim() {
        "" => Err(Error::invalid(format!("{what} cannot be empty"))),
        text => bounded(what, text, MAX_LABEL_BYTES),
    }
}

fn bounded(what: &str, text: &str, limit: usize) -> Result<String> {
    if text.len() > limit {
        Err(Error::invalid(format!("{what} cannot be longer than {limit} bytes")))
    } else {
        Ok(text.into())
    }
}
