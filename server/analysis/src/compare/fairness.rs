//! Reasons why sides may not compare fairly.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use profboard_api::{CompareQuery, Subject, UNATTRIBUTED, format};

use super::pairing::{PairedRow, Pairing};
use super::selection::is_setup;
use super::table::Table;
use crate::groups;
use crate::profile::{self, CONDITIONS, Profile, gpu_label, same_gpus};
use crate::statistics::median;

fn has_counters(profile: &Profile) -> bool {
    !profile.run.counters.is_empty() || profile.run.replayed
}

/// A warning for each candidate whose GPUs are not the baseline's.
pub(crate) fn other_gpus(sides: &[Vec<&Profile>]) -> Vec<String> {
    let (labels, first) = (profile::labels(sides), gpu_label(&sides[0]));
    let others = sides.iter().zip(&labels).skip(1).filter(|(side, _)| !same_gpus(&sides[0], side));
    let warning = |(side, label): (&Vec<&Profile>, &String)| {
        let (base, second) = (&labels[0], gpu_label(side));
        format!(
            "'{base}' and '{label}' ran on different GPUs ({first}, {second}), so there are ratios but no verdicts."
        )
    };
    others.map(warning).collect()
}

pub(super) fn of_runs(sides: &[Vec<&Profile>], labels: &[String], table: &Table, query: &CompareQuery) -> Vec<String> {
    let mut warnings = IndexSet::new();
    let is_kernels = table.subject.is_kernel_time();
    let base = &sides[0];
    for (side, label) in sides.iter().zip(labels).skip(1) {
        let both = format!("'{}' and '{label}'", labels[0]);
        if side.iter().any(|profile| base.iter().any(|other| other.listed.overlaps(&profile.listed))) {
            warnings.insert(format!("{both} have a run in common, which makes them look more alike than they are."));
        }
        for (key, condition) in CONDITIONS {
            let [first, second] = [base, side].map(|side| {
                super::sides::joined(side.iter().filter_map(|profile| profile.run.metadata.get(key).cloned()))
            });
            if let Some((first, second)) = first.zip(second).filter(|(first, second)| first != second) {
                warnings.insert(format!("{both} {condition} ({first}, {second})."));
            }
        }
    }
    let those = |test: &dyn Fn(&Profile) -> bool| {
        let chosen = sides.iter().zip(labels).filter(|(side, _)| side.iter().any(|profile| test(profile)));
        Some(chosen.map(|(_, label)| format!("'{label}'")).collect::<Vec<_>>().join(", "))
            .filter(|list| !list.is_empty())
    };
    if is_kernels && let Some((counted, plain)) = those(&has_counters).zip(those(&|profile| !has_counters(profile))) {
        warnings.insert(format!(
            "Counters were collected in {counted} and not in {plain}. \
             Collecting them serialises kernels and changes their durations."
        ));
    }
    let is_unnamed = |profile: &Profile| {
        table.subject != Subject::Regions && profile.listed.arch.is_empty() && profile.listed.products.is_empty()
    };
    if let Some(unnamed) = those(&is_unnamed) {
        warnings.insert(format!(
            "The files of {unnamed} do not name the GPU. Verdicts assume that it is the same on all sides."
        ));
    }
    if let Some(mixed) = those(&|profile| profile.listed.is_mixed()) {
        warnings.insert(format!(
            "Times in {mixed} are from several kinds of GPU, so only totals are compared. \
             The Architectures page shows each GPU."
        ));
    }
    for (side, label) in sides.iter().zip(labels) {
        if side.iter().any(|profile| !same_gpus(&[profile], side)) {
            warnings.insert(format!("The runs of '{label}' are pooled as repeats, but ran on different GPUs."));
        }
    }
    let unattributed = sides.iter().flatten().filter_map(|profile| groups::unattributed_share(&profile.summary));
    let unattributed = unattributed.fold(0.0, f64::max);
    if table.subject == Subject::Operators && unattributed >= groups::NOTABLE_UNATTRIBUTED {
        warnings.insert(format!(
            "Up to {} of a run's kernel time has no operator, and counts as `{UNATTRIBUTED}`. Comparing by kind covers all of it.",
            format::percent(unattributed)
        ));
    }
    if table.per_repetition {
        warnings.insert("Repetition counts differ, so every time here is that of one repetition.".to_owned());
    }
    if query.warmup > 0
        && let Some(totals) = those(&|profile| !is_kernels || !profile.run.kernel_totals.is_empty())
    {
        warnings.insert(format!("No warm-up can be skipped in {totals}, where there are only totals."));
    }
    if let Some(synthetic) = those(&|profile| profile.listed.is_synthetic()) {
        warnings.insert(format!("The data of {synthetic} is synthetic: it was generated, not measured."));
    }
    let mut own: IndexMap<&str, IndexSet<String>> = IndexMap::new();
    for (side, label) in sides.iter().zip(labels) {
        for warning in side.iter().flat_map(|profile| &profile.listed.warnings) {
            own.entry(warning).or_default().insert(format!("'{label}'"));
        }
    }
    warnings
        .extend(own.into_iter().map(|(warning, labels)| format!("{}: {warning}", Vec::from_iter(labels).join(", "))));
    warnings.into_iter().collect()
}

fn time<'a>(rows: impl Iterator<Item = &'a PairedRow<'a>>) -> f64 {
    rows.flat_map(|row| row.totals).flatten().map(|ns| ns as f64).sum()
}

/// `label` names the candidate, where there are several.
pub(super) fn of_rows(pairing: &Pairing, label: Option<&String>) -> Vec<String> {
    let place = label.map(|label| format!(" in '{label}'")).unwrap_or_default();
    let counted = |count: usize| format::counted(count as u64, pairing.table.subject.noun());
    let mut warnings = Vec::new();
    let other_work = pairing.rows.iter().filter(|row| row.change.work_may_differ).count();
    if other_work > 0 {
        let what = format::capitalized(pairing.table.subject.sizes());
        let example = other_shapes(pairing).unwrap_or_default();
        warnings.push(format!("{what} differ for {}{place}, so the work may differ.{example}", counted(other_work)));
    }
    let is_fickle = |row: &&PairedRow| {
        pairing.entries(row.row).iter().zip(row.is_on).any(|(runs, is_on)| is_on && runs.iter().any(Option::is_none))
    };
    let fickle_share = match pairing.table.subject.adds_up() {
        true => time(pairing.rows.iter().filter(is_fickle)) / time(pairing.rows.iter()),
        false => pairing.rows.iter().filter(is_fickle).count() as f64 / pairing.rows.len() as f64,
    };
    if fickle_share > 0.1 {
        warnings.push(format!(
            "{} did not run in every repeat of a side, so the runs may not be repeats of one workload.",
            counted(pairing.rows.iter().filter(is_fickle).count())
        ));
    }
    let shared = || pairing.rows.iter().filter(|row| row.is_on == [true, true]);
    let recounted = || shared().filter(|row| row.causes.calls_ns != 0);
    if time(recounted()) > time(shared()) / 2.0 {
        warnings.push(format!(
            "Call counts differ for {}{place}, as when the work is repeated more or less often. \
             Time per call is the fairer measure.",
            counted(recounted().count())
        ));
    }
    warnings
}

/// Why a comparison says less than it could, and what would help.
pub(super) fn advice(pairing: &Pairing, has_regions: bool) -> impl Iterator<Item = String> {
    const VAGUE_FROM: f64 = 1.5;
    let (rows, is_kernels) = (&pairing.rows, pairing.table.subject.has_dispatches());
    let widths = rows.iter().filter_map(|row| row.change.interval).map(|[low, high]| high / low);
    let has_intervals = pairing.table.subject.adds_up() || pairing.other_gpus.is_none();
    let is_vague = has_intervals && pairing.is_measured_once() && median(widths.collect()) > Some(VAGUE_FROM);
    // The busiest kernels are all that need looking at, and names are slow to take apart.
    let all_ns = time(rows.iter());
    let large = rows.iter().filter(|row| time([*row].into_iter()) > all_ns / 100.0);
    let setup_ns = time(large.filter(|row| is_setup(&pairing.table.names[row.row.names[0]].full)));
    let advice = [
        (
            is_vague,
            "Times changed so unevenly that one run a side cannot tell noise from change. \
             Repeats would narrow the intervals.",
        ),
        (
            is_kernels && (0.5..0.99).contains(&(setup_ns / all_ns)),
            "Most of the time is in what look like set-up kernels. Hide them to see the change in the rest.",
        ),
        (
            is_kernels && has_regions && !rows.is_empty() && rows.iter().all(|row| row.is_on != [true, true]),
            "No kernel is on both sides. The runs have regions, which can be compared instead.",
        ),
        (
            is_kernels
                && pairing.other_gpus.is_some()
                && time(rows.iter().filter(|row| row.is_on != [true, true])) > all_ns / 2.0,
            "Most of the time is in kernels that only one side has. Comparing by kind lines them up.",
        ),
    ];
    advice.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.to_owned())
}

/// A sentence on the largest kernel that has one launch shape on each side, and not the same work.
fn other_shapes(pairing: &Pairing) -> Option<String> {
    let sentence = |row: &PairedRow| {
        let [base, candidate] = pairing.entries(row.row).map(|runs| {
            let shapes = runs.iter().flatten().flat_map(|entry| &entry.shapes).map(|(shape, _)| shape);
            let shapes: BTreeSet<_> = shapes.collect();
            shapes.first().filter(|shape| shapes.len() == 1 && shape.launch().is_some()).map(|shape| shape.label())
        });
        Some((row.totals[0], format!(" {} has {} against {}.", pairing.quoted(row), base?, candidate?)))
    };
    pairing.rows.iter().filter(|row| row.change.work_may_differ).filter_map(sentence).max().map(|(_, text)| text)
}
