//! What runs can be ordered and split by.

use indexmap::IndexSet;
use jiff::Timestamp;
use profboard_api::{EXCLUDED_TAG, INVALID_TAG, NEW_BASELINE_TAG, TrendAxis, TrendChoices, TrendScale, format};

use crate::Profile;
use crate::profile::{number, plain_value};
use crate::statistics::varying;

pub(super) const DATE: &str = "date";
pub(super) const ARCH: &str = "arch";
const GPU: &str = "gpu";
const NONE: &str = "none";
/// The choices of split start with these three.
pub(super) const BUILT_IN_SPLITS: usize = 3;
/// A field with more values than this would make more lines than there are colours.
const MAX_LINES: usize = 8;

/// A tag overrules a metadata field of the same name.
pub(crate) fn value(profile: &Profile, field: &str) -> Option<String> {
    let listed = &profile.listed;
    let joined = |names: &[String]| (!names.is_empty()).then(|| names.join(" + "));
    match field {
        DATE => Some(listed.date.clone().unwrap_or_else(|| listed.imported_at.clone())),
        ARCH => joined(&listed.arch),
        GPU => joined(&listed.products),
        NONE => Some("all runs".to_owned()),
        _ => Some(plain_value(listed.tags.get(field).or(profile.run.metadata.get(field))?).to_owned()),
    }
}

pub(super) fn choices(runs: &[&Profile]) -> TrendChoices {
    let given = runs.iter().flat_map(|profile| profile.listed.tags.iter().chain(&profile.run.metadata));
    let mut fields = varying(given.map(|(field, value)| (field.as_str(), plain_value(value))));
    fields.retain(|field, _| ![DATE, ARCH, GPU, NONE, EXCLUDED_TAG, INVALID_TAG, NEW_BASELINE_TAG].contains(field));
    let few = fields.iter().filter(|(_, values)| values.len() <= MAX_LINES).map(|(field, _)| *field);
    TrendChoices {
        x: [DATE].into_iter().chain(fields.keys().copied()).map(str::to_owned).collect(),
        split: [ARCH, GPU, NONE].into_iter().chain(few).map(str::to_owned).collect(),
        ..TrendChoices::default()
    }
}

pub(super) struct Axis {
    pub described: TrendAxis,
    /// For each run, its position and that as text.
    pub places: Vec<(f64, String)>,
}

impl Axis {
    pub fn new(runs: &[&Profile], field: &str) -> Self {
        let texts: Vec<String> = runs.iter().map(|profile| value(profile, field).unwrap_or_default()).collect();
        let date = |text: &String| Some((text.parse::<Timestamp>().ok()?.as_second() as f64, format::date(text)));
        let plain_number = |text: &String| Some((number(text)?, text.clone()));
        let mut labels = IndexSet::new();
        let (scale, places) = if let Some(places) = texts.iter().map(date).collect() {
            (TrendScale::Date, places)
        } else if let Some(places) = texts.iter().map(plain_number).collect() {
            (TrendScale::Number, places)
        } else {
            let places = texts.into_iter().map(|text| (labels.insert_full(text.clone()).0 as f64, text));
            (TrendScale::Category, places.collect())
        };
        Self { described: TrendAxis { name: field.to_owned(), scale, labels: labels.into_iter().collect() }, places }
    }
}
