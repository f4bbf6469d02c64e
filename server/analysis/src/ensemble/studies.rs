//! Keeps separate studies on separate lines, so that a point is made of repeats and a line of one setting.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::ValuedRun;
use super::fields::{MAX_GROUPS, settings};
use crate::profile::number;
use crate::statistics::grouped;

pub(super) const ALL_RUNS: &str = "All runs";
const UNKNOWN: &str = "unknown";

fn differ(samples: &[&ValuedRun], field: &str) -> bool {
    !samples.iter().map(|sample| sample.run.field(field)).all_equal()
}

/// The settings that would make one line of these runs mislead. A size may follow `x`, as hosts follow ranks.
fn mixed_on_line(line: &[&ValuedRun], x: &str) -> Vec<&'static str> {
    let points = grouped(line.iter().map(|&sample| (sample.x, sample)));
    let is_curve = line.iter().all(|sample| number(sample.x).is_some());
    // Where every point has a value of its own, the field only names the points again.
    let is_alias = |field| line.iter().map(|sample| sample.run.field(field)).unique().count() == points.len();
    let misleads = |&(field, is_size): &(&'static str, bool)| {
        points.values().any(|point| differ(point, field))
            || is_curve && !is_size && differ(line, field) && !is_alias(field)
    };
    settings().filter(|setting| setting.0 != x).filter(misleads).map(|setting| setting.0).collect()
}

pub(super) fn mixed(samples: &[ValuedRun], x: &str) -> Vec<&'static str> {
    mixed_on_line(&Vec::from_iter(samples), x)
}

fn by_field<'a, 'run>(samples: &[&'a ValuedRun<'run>], field: &str) -> BTreeMap<&'run str, Vec<&'a ValuedRun<'run>>> {
    grouped(samples.iter().map(|&sample| (sample.run.field(field).unwrap_or(UNKNOWN), sample)))
}

/// Of the mixed settings, the one that leaves fewest.
fn best_parting(line: &[&ValuedRun], x: &str, most_parts: usize) -> Option<&'static str> {
    let left = |field: &&str| by_field(line, field).values().flat_map(|part| mixed_on_line(part, x)).unique().count();
    mixed_on_line(line, x).into_iter().filter(|field| by_field(line, field).len() <= most_parts).min_by_key(left)
}

pub(super) fn best_group(samples: &[ValuedRun], x: &str) -> Option<&'static str> {
    let all = Vec::from_iter(samples);
    best_parting(&all, x, MAX_GROUPS).or_else(|| best_parting(&all, x, usize::MAX))
}

/// A line for each value of `group`, parted again for as long as it mixes settings.
pub(super) fn label_lines(samples: &mut [ValuedRun], x: &str, group: Option<&str>) {
    let all = Vec::from_iter(&*samples);
    let parts = group.map_or_else(|| [(ALL_RUNS, all.clone())].into(), |group| by_field(&all, group));
    let mut open = Vec::from_iter(parts.into_iter().map(|(label, line)| (label.to_owned(), line)));
    let mut labels = BTreeMap::new();
    while let Some((label, line)) = open.pop() {
        // A field whose own value is the word for a missing one would never part them.
        match best_parting(&line, x, usize::MAX)
            .map(|field| (field, by_field(&line, field)))
            .filter(|(_, parts)| parts.len() > 1)
        {
            Some((field, parts)) => {
                open.extend(parts.into_iter().map(|(value, part)| (format!("{label}, {field} {value}"), part)))
            }
            None => labels.extend(line.iter().map(|sample| (sample.index, label.clone()))),
        }
    }
    samples.iter_mut().for_each(|sample| sample.line = labels.remove(&sample.index).unwrap_or_default());
}
