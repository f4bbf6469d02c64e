//! What tells a campaign's attempts apart: tags, metadata, the tuned parts of kernel names, and registers.

use std::collections::BTreeSet;

use itertools::Itertools;
use profboard_api::{ATTEMPT_TAG, AttemptResources, EXCLUDED_TAG, INVALID_TAG, NEW_BASELINE_TAG, SYNTHETIC_TAG};
use profboard_model::Resources;

use super::attempts::Pool;
use crate::Profile;
use crate::compare::table::{MatchedRow, MatchedRows};
use crate::ensemble::is_setting;
use crate::names;
use crate::trends::fields;

const MAX_COLUMNS: usize = 6;
const MAX_TUNED_KERNELS: usize = 2;
/// Longer metadata is a path or a list, and no parameter.
const MAX_VALUE_BYTES: usize = 40;
const BOOKKEEPING: [&str; 6] = [ATTEMPT_TAG, EXCLUDED_TAG, INVALID_TAG, NEW_BASELINE_TAG, SYNTHETIC_TAG, "repeat"];

/// Whether someone chose the field's value. Other metadata may well be a date or a result.
pub(super) fn is_chosen(field: &str, runs: &[&Profile]) -> bool {
    is_setting(field) || runs.iter().any(|run| run.listed.tags.contains_key(field))
}

/// The tags and metadata in which the runs differ, the chosen ones first.
pub(super) fn varying<'a>(runs: &[&'a Profile]) -> Vec<&'a str> {
    let all = BTreeSet::from_iter(runs.iter().flat_map(|run| run.listed.tags.keys().chain(run.run.metadata.keys())));
    let all = all
        .into_iter()
        .map(String::as_str)
        .filter(|field| !BOOKKEEPING.contains(field) && !field.starts_with("launchda"));
    let varying = all.filter(|field| !runs.iter().map(|run| fields::value(run, field)).all_equal());
    varying.sorted_by_cached_key(|field| !is_chosen(field, runs)).collect()
}

/// A heading, and a value for each attempt.
pub(super) type SettingColumn = (String, Vec<Option<String>>);

/// `rows` come largest first, and `firsts` has the place of each attempt's first run in the table.
pub(super) fn columns(
    attempts: &[Pool],
    table: &MatchedRows,
    rows: &[&MatchedRow],
    firsts: &[usize],
) -> Vec<SettingColumn> {
    let tuned = rows.iter().filter(|row| row.names.len() > 1).filter_map(|row| {
        let parts =
            |&run: &usize| Some(table.rules.tuned_parts(&table.names[row.entries[run].as_ref()?.names[0]].full));
        let parts = Vec::from_iter(firsts.iter().map(parts));
        let differs = |part: &&&str| parts.iter().flatten().any(|other| !other.contains(part));
        let values = Vec::from_iter(parts.iter().map(|own| Some(own.as_ref()?.iter().filter(differs).join(" "))));
        let stem = table.rules.stem(names::base_name(&table.names[row.names[0]].full));
        values.iter().flatten().any(|value| !value.is_empty()).then(|| (stem.into_owned(), values))
    });
    let runs = attempts.concat();
    let given = varying(&runs).into_iter().filter_map(|field| {
        let value = |repeats: &Pool| repeats.iter().map(|run| fields::value(run, field)).all_equal_value().ok();
        let values: Vec<Option<String>> = attempts.iter().map(value).collect::<Option<_>>()?;
        let is_short = values.iter().flatten().all(|value| value.len() <= MAX_VALUE_BYTES);
        (is_short || is_chosen(field, &runs)).then(|| (field.to_owned(), values))
    });
    tuned.take(MAX_TUNED_KERNELS).chain(given).take(MAX_COLUMNS).collect()
}

/// For each attempt, given by its first run and that run's place in the table.
pub(super) fn resources(row: &MatchedRow, firsts: &[(&Profile, usize)]) -> Vec<AttemptResources> {
    let of_run = |&(run, at): &(&Profile, usize)| {
        let kernels = row.entries[at].iter().flat_map(|entry| &entry.kernels);
        let all = Vec::from_iter(kernels.flat_map(|&kernel| run.summary.resources_of(kernel)));
        let most = |part: fn(&Resources) -> Option<u32>| all.iter().filter_map(|used| part(&used.resources)).max();
        AttemptResources {
            vgprs: most(|used| used.vgprs),
            sgprs: most(|used| used.sgprs),
            lds_bytes: most(|used| used.lds_bytes),
            scratch_bytes: most(|used| used.scratch_bytes),
        }
    };
    firsts.iter().map(of_run).collect()
}
