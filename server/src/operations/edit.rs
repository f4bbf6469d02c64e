//! Changing what people say about a run, and deleting it.

use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use profboard_api as api;
use profboard_model::Arch;
use profboard_store::{RunEdit, Store};

use super::{Error, Result, runs};

/// Every list of runs carries these, so they stay short.
const MAX_LABEL_BYTES: usize = 1000;
const MAX_NOTES_BYTES: usize = 100_000;

pub fn edit(store: &Store, run: &str, edit: &api::RunEdit) -> Result<api::Run> {
    let edit = checked(edit)?;
    let id = runs::open(store, run)?.record().id.clone();
    Ok(runs::describe(&store.edit_run(&id, &edit)?.ok_or_else(|| runs::not_found(run))?))
}

/// Changes nothing unless every run is there and the change is valid.
pub fn edit_many(store: &Store, change: &api::BulkEdit) -> Result<Vec<api::Run>> {
    let ids: Vec<String> =
        change.runs.iter().map(|run| Ok(runs::open(store, run)?.record().id.clone())).collect::<Result<_>>()?;
    let change = api::RunEdit { tags: change.tags.clone(), date: change.date.clone(), ..api::RunEdit::default() };
    ids.iter().map(|id| edit(store, id, &change)).collect()
}

/// Hides the run for the grace period, or with `purge` removes it for good at once.
pub fn delete(store: &Store, run: &str, purge: bool) -> Result<api::Run> {
    let id = runs::resolve(store, run, false)?;
    let record = store.set_deleted(&id, true)?.ok_or_else(|| runs::not_found(run))?;
    if purge {
        store.purge_run(&id)?;
    }
    Ok(runs::describe(&record))
}

pub fn undelete(store: &Store, run: &str) -> Result<api::Run> {
    let id = runs::resolve(store, run, true)?;
    Ok(runs::describe(&store.set_deleted(&id, false)?.ok_or_else(|| runs::not_found(run))?))
}

/// Splits `key=value`.
pub fn tag(text: &str) -> Result<(String, String)> {
    let (key, value) =
        text.split_once('=').ok_or_else(|| Error::invalid(format!("the tag '{text}' is not KEY=VALUE")))?;
    Ok((tag_key(key)?, bounded("a tag's value", value.trim(), MAX_LABEL_BYTES)?))
}

pub fn checked(edit: &api::RunEdit) -> Result<RunEdit> {
    let tag = |(key, value): (&String, &Option<String>)| {
        let value = value.as_ref().map(|value| bounded("a tag's value", value.trim(), MAX_LABEL_BYTES));
        Ok((tag_key(key)?, value.transpose()?))
    };
    let fact = |(name, &value): (&String, &Option<f64>)| match value {
        Some(value) if !(value.is_finite() && value > 0.0) => Err(Error::invalid(format!("{name} must be above zero"))),
        _ => Ok((label("a fact's name", name)?, value)),
    };
    Ok(RunEdit {
        name: edit.name.as_ref().map(|name| label("a run's name", name)).transpose()?,
        notes: edit.notes.as_ref().map(|notes| bounded("the notes", notes, MAX_NOTES_BYTES)).transpose()?,
        date: correction(&edit.date, date)?,
        tags: edit.tags.iter().map(tag).collect::<Result<_>>()?,
        arch: correction(&edit.arch, |text| text.parse::<Arch>().map_err(Error::invalid))?,
        product: correction(&edit.device, |text| label("a device's name", text))?,
        facts: edit.facts.iter().map(fact).collect::<Result<_>>()?,
    })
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
