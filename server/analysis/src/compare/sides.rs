//! What tells the sides of a comparison apart.

use std::collections::{BTreeMap, BTreeSet};

use profboard_api::Difference;

use crate::profile::{Profile, plain_value};

const MAX_LISTED_VALUES: usize = 3;

/// The distinct values that the runs of a side have.
pub(super) fn joined(values: impl Iterator<Item = String>) -> Option<String> {
    let values = Vec::from_iter(values.map(|value| plain_value(&value).to_owned()).collect::<BTreeSet<_>>());
    match &values[..] {
        [] => None,
        [first, .., last] if values.len() > MAX_LISTED_VALUES => {
            Some(format!("{first} … {last} ({} values)", values.len()))
        }
        values => Some(values.join(", ")),
    }
}

/// Each with its place in the list: devices first, then tags, then metadata.
fn facts(profile: &Profile) -> impl Iterator<Item = ((u8, String), String)> {
    let Profile { listed, run, .. } = profile;
    let architectures =
        run.devices.iter().filter_map(|device| Some(("architecture", device.arch.as_ref()?.to_string())));
    let general = (architectures.chain(listed.products.iter().map(|product| ("GPU", product.clone()))))
        .chain([("format", listed.format.clone())])
        .chain((!run.devices.is_empty()).then(|| ("GPUs used", run.devices.len().to_string())))
        .chain(listed.date.iter().map(|date| ("date", profboard_api::format::date(date))));
    let device_facts = run.devices.iter().flat_map(|device| &device.facts);
    (general.map(|(name, value)| ((0, name.to_owned()), value)))
        .chain(device_facts.map(|(name, value)| ((1, name.replace('_', " ")), value.to_string())))
        .chain(listed.tags.iter().map(|(key, value)| ((2, format!("tag {key}")), value.clone())))
        .chain(run.metadata.iter().map(|(key, value)| ((3, key.clone()), value.clone())))
}

pub(super) fn differences(sides: &[Vec<&Profile>]) -> Vec<Difference> {
    let mut all: BTreeMap<(u8, String), Vec<Vec<String>>> = BTreeMap::new();
    for (index, side) in sides.iter().enumerate() {
        for (name, value) in side.iter().flat_map(|profile| facts(profile)) {
            all.entry(name).or_insert_with(|| vec![Vec::new(); sides.len()])[index].push(value);
        }
    }
    let differences = all.into_iter().map(|((_, name), values)| Difference {
        name,
        values: values.into_iter().map(|values| joined(values.into_iter())).collect(),
    });
    differences.filter(|difference| difference.values.iter().any(|value| *value != difference.values[0])).collect()
}

/// What goes before a headline where a side gave wrong results, and otherwise nothing.
pub(super) fn invalid(role: &str, side: &[&Profile]) -> String {
    match side.iter().find_map(|run| run.listed.invalid()) {
        None => String::new(),
        Some("") => format!("The {role} is marked invalid. "),
        Some(reason) => format!("The {role} is marked invalid ({}). ", reason.replace('`', "'")),
    }
}
