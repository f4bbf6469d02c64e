//! What tells the sides of a comparison apart.

use std::collections::{BTreeMap, BTreeSet};

use profboard_api::Difference;

use super::Profile;

const MAX_LISTED_VALUES: usize = 3;
const SHORT_ID: usize = 6;

/// Short, and each unlike the others.
pub(crate) fn labels(sides: &[Vec<&Profile>]) -> Vec<String> {
    let plain: Vec<String> = sides.iter().map(|side| label(side)).collect();
    let marks: [fn(usize, &Profile) -> String; 4] = [
        |_, _| String::new(),
        |_, first| {
            format!(
                " ({})",
                if first.listed.arch.is_empty() { first.listed.format.clone() } else { first.listed.arch.join(", ") }
            )
        },
        |_, first| format!(" ({})", first.listed.id.chars().take(SHORT_ID).collect::<String>()),
        |side, _| format!(" ({})", side + 1),
    ];
    let marked = |mark: fn(usize, &Profile) -> String| -> Vec<String> {
        let has_twin = |label: &String| plain.iter().filter(|other| *other == label).count() > 1;
        let label = |(side, label): (usize, &String)| {
            if has_twin(label) { format!("{label}{}", mark(side, sides[side][0])) } else { label.clone() }
        };
        plain.iter().enumerate().map(label).collect()
    };
    marks.into_iter().map(marked).find(|labels| BTreeSet::from_iter(labels).len() == labels.len()).unwrap_or(plain)
}

fn label(side: &[&Profile]) -> String {
    let first = &side[0].listed.name;
    // Repeats tend to be named alike but for a number at the end.
    let stem = |name: &'_ str| name.trim_end_matches(|c: char| !c.is_alphabetic()).to_owned();
    match side.len() {
        1 => first.clone(),
        runs if side.iter().all(|profile| profile.listed.name == *first) => format!("{first} ×{runs}"),
        runs if !stem(first).is_empty() && side.iter().all(|profile| stem(&profile.listed.name) == stem(first)) => {
            format!("{}… ×{runs}", stem(first))
        }
        runs => format!("{first} and {} more", runs - 1),
    }
}

/// One number may be written as `1048576` in one file and as `1048576.000000` in another.
pub(crate) fn plain_value(value: &str) -> &str {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    value.strip_suffix(".000000").filter(|whole| is_digits(whole)).unwrap_or(value)
}

/// A commit such as `12e4567` can look like a number, unlike Caliper's `1.04858e+06`.
pub(crate) fn number(text: &str) -> Option<f64> {
    let is_plain = !text.contains(['e', 'E']) || text.contains(['+', '-', '.']);
    text.trim().parse().ok().filter(|number: &f64| number.is_finite() && is_plain)
}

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
