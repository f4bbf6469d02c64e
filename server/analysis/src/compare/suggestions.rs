//! Guesses at which unmatched rows are one kernel renamed. They are offered, and never applied.

use std::collections::BTreeSet;

use itertools::Itertools;
use profboard_api::{Cell, ComparedRow, Suggestion};

use crate::names::{self, LIKE_NAMES};
use crate::tuning::{self, PairingRules};

/// Only the rows with the most time are weighed against each other.
const MAX_ROWS: usize = 100;

struct Unmatched<'a> {
    row: &'a ComparedRow,
    cell: &'a Cell,
    words: BTreeSet<String>,
}

/// `rows` are ranked by time.
pub(super) fn among(rows: &[ComparedRow], rules: &PairingRules) -> Vec<Suggestion> {
    let mut suggestions = Vec::new();
    for candidate in 1..rows.first().map_or(0, |row| row.cells.len()) {
        let (gone, new) = (only_on(rows, 0, candidate), only_on(rows, candidate, 0));
        let is_only_choice = gone.len() == 1 && new.len() == 1;
        let mut pairs: Vec<(f64, &Unmatched, &Unmatched)> = Vec::new();
        for (before, after) in gone.iter().cartesian_product(&new) {
            let likeness = names::likeness(&before.words, &after.words);
            let same_calls = before.cell.calls.is_some() && before.cell.calls == after.cell.calls;
            if likeness >= LIKE_NAMES || is_only_choice && same_calls {
                pairs.push((likeness + if same_calls { 0.1 } else { 0.0 }, before, after));
            }
        }
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut taken = BTreeSet::new();
        for (_, before, after) in pairs {
            let (base, candidate) = (&before.row.name, &after.row.name);
            let is_other_work = || rules.tell_other_work([&[&base.kernel], &[&candidate.kernel]]);
            if !taken.contains(&base.key) && !taken.contains(&candidate.key) && !is_other_work() {
                taken.extend([&base.key, &candidate.key]);
                let pair = format!("{}.{}", base.key, candidate.key);
                let rule = tuning::rule_for([&base.kernel, &candidate.kernel]);
                let suggestion = Suggestion { base: base.clone(), candidate: candidate.clone(), pair, rule };
                if !suggestions.contains(&suggestion) {
                    suggestions.push(suggestion);
                }
            }
        }
    }
    suggestions
}

fn only_on(rows: &[ComparedRow], side: usize, other: usize) -> Vec<Unmatched<'_>> {
    let unmatched = rows.iter().filter(|row| row.cells[other].is_none()).filter_map(|row| {
        let cell = row.cells[side].as_ref()?;
        Some(Unmatched { row, cell, words: names::word_set(&row.name.kernel) })
    });
    unmatched.take(MAX_ROWS).collect()
}
