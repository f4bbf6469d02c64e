//! One candidate against the baseline, row by row.

use std::ops::Range;

use profboard_api::{Change, MatchedBy, Subject, Verdict, format};
use rayon::prelude::*;

use super::items::Size;
use super::shared::{Entries, SharedRow};
use super::table::{MatchedRow, MatchedRows, PerRun};
use super::verdict::{self, Test};
use super::waterfall::Causes;
use crate::statistics::share;
use crate::tuning;
use crate::workloads::MAIN_FROM;

/// A mean that strays this far from the typical call gets a note.
const STRAY_MEAN: f64 = 1.1;

/// Arrays hold the baseline, then the candidate.
pub(super) struct Pairing<'a> {
    pub table: &'a MatchedRows,
    pub runs: [Range<usize>; 2],
    /// The sides' GPUs, if they are different models.
    pub other_gpus: Option<[String; 2]>,
    pub rows: Vec<PairedRow<'a>>,
    /// The baseline's time in each row that was hidden or filtered out.
    pub dropped_ns: Vec<Option<i64>>,
    /// Whether a run of the side has lost data.
    pub has_losses: [bool; 2],
}

pub(super) struct PairedRow<'a> {
    pub row: &'a MatchedRow,
    pub is_on: [bool; 2],
    /// Zero on a side without the row.
    pub totals: [Option<i64>; 2],
    pub change: Change,
    /// What the verdict would be on the same GPU.
    pub finding: Option<Verdict>,
    pub causes: Causes,
}

impl<'a> Pairing<'a> {
    pub fn new(
        table: &'a MatchedRows,
        runs: [Range<usize>; 2],
        other_gpus: Option<[String; 2]>,
        has_losses: [bool; 2],
    ) -> Self {
        let mut pairing = Self { table, runs, other_gpus, rows: Vec::new(), dropped_ns: Vec::new(), has_losses };
        let shared =
            table.rows.par_iter().with_min_len(32).map(|row| SharedRow::new(pairing.entries(row), table.subject));
        let shared: Vec<Option<SharedRow>> = shared.collect();
        let mut tests =
            verdict::judge(&Vec::from_iter(shared.iter().flatten().flat_map(|row| &row.series))).into_iter();
        let rows = table.rows.iter().zip(shared).map(|(row, shared)| {
            let series = shared.iter().flat_map(|shared| &shared.series).enumerate().zip(&mut tests);
            let tested =
                Vec::from_iter(series.map(|((index, series), test)| Tested { index, base_ns: series.time_ns, test }));
            pairing.row(row, shared.as_ref(), &tested)
        });
        pairing.rows = rows.collect();
        if table.subject.has_dispatches() {
            pairing.mark_opposite_work();
        }
        pairing
    }

    /// An inverse transform is no faster way to do a forward one.
    fn mark_opposite_work(&mut self) {
        let main_on_one_side = |side: usize| {
            let time = |row: &PairedRow| row.totals[side].unwrap_or(0) as f64;
            let least_ns = MAIN_FROM * self.rows.iter().map(time).sum::<f64>();
            let own = self.rows.iter().filter(|row| row.is_on[side] && !row.is_on[1 - side] && time(row) > least_ns);
            Vec::from_iter(own.map(|row| self.table.names[row.row.names[0]].full.as_str()))
        };
        if tuning::are_opposite([&main_on_one_side(0), &main_on_one_side(1)]) {
            self.rows
                .iter_mut()
                .filter(|row| row.is_on[0] != row.is_on[1])
                .for_each(|row| row.change.work_may_differ = true);
        }
    }

    /// Only the rows with these indices, which ascend.
    pub fn keep(mut self, wanted: &[usize]) -> Self {
        for (index, row) in std::mem::take(&mut self.rows).into_iter().enumerate() {
            if wanted.binary_search(&index).is_ok() {
                self.rows.push(row);
            } else if row.is_on != [false, false] {
                self.dropped_ns.push(row.totals[0]);
            }
        }
        if self.table.subject.adds_up() {
            super::unjudged::mark(&mut self);
        }
        self
    }

    /// Whether the row counts towards the total. Kernels come and go as one program is tuned, but other regions mean
    /// other work.
    pub fn counts(&self, row: &PairedRow) -> bool {
        row.change.change_ns.is_some() && (self.table.subject.is_kernel_time() || row.is_on == [true, true])
    }

    /// Whether most of what moved is in rows whose work may differ.
    pub fn has_no_winner(&self) -> bool {
        let moved = |other_work: bool| -> f64 {
            let rows = self.rows.iter().filter(|row| self.counts(row) && row.change.work_may_differ == other_work);
            rows.filter_map(|row| row.change.change_ns).map(|ns| (ns as f64).abs()).sum()
        };
        moved(true) > moved(false)
    }

    pub fn does_opposite_work(&self) -> bool {
        self.rows.iter().any(|row| row.change.work_may_differ && row.is_on[0] != row.is_on[1])
    }

    /// Then nothing is known of the noise between runs.
    pub fn is_measured_once(&self) -> bool {
        self.runs.iter().all(|runs| runs.len() == 1)
    }

    pub fn entries(&self, row: &'a MatchedRow) -> Entries<'a> {
        self.runs.clone().map(|runs| &row.entries[runs])
    }

    /// Different GPUs take the same operators at very different speeds, and that spread is no sign of noise. So changes
    /// are stated as measured.
    pub fn is_as_measured(&self) -> bool {
        self.other_gpus.is_some() && self.table.subject.is_kernel_time() && !self.table.subject.has_dispatches()
    }

    /// Between backticks, for a sentence. What is said of a renamed row is said of its new name.
    pub fn quoted(&self, row: &PairedRow) -> String {
        let names = &row.row.names;
        format::quoted(&self.table.names[names[usize::from(names.len() == 2)]].short)
    }

    /// Such as "attention (`aten::sdpa`)", for an operator whose kernels tell what it does.
    pub fn described(&self, row: &PairedRow) -> String {
        match self.table.kinds.get(&self.table.names[row.row.names[0]].full) {
            Some(kind) => format!("{} ({})", kind.name(), self.quoted(row)),
            None => self.quoted(row),
        }
    }

    fn row(&self, row: &'a MatchedRow, shared: Option<&SharedRow>, tested: &[Tested]) -> PairedRow<'a> {
        let entries = self.entries(row);
        let firsts = entries.map(|side| side.iter().flatten().next());
        let amounts = entries.map(PerRun::of_entries);
        let totals = amounts.map(|amount| amount.total_ns);
        let change_ns = totals[0].zip(totals[1]).and_then(|(base, candidate)| candidate.checked_sub(base));
        let mut paired = PairedRow {
            row,
            is_on: firsts.map(|first| first.is_some()),
            totals,
            change: Change { change_ns, ..Change::default() },
            finding: None,
            causes: Causes::default(),
        };
        match (firsts, shared) {
            ([Some(base), Some(candidate)], Some(shared)) => {
                paired.change.matched_by = Some(self.table.matched_by(row, base, candidate));
                paired.change.total_ratio = share(totals[1], totals[0]).or(shared.cost_ratio);
                paired.change.mean_ratio = (amounts[1].per_call_ns.zip(amounts[0].per_call_ns))
                    .map(|(candidate, base)| candidate / base)
                    .filter(|ratio| ratio.is_finite())
                    .or(shared.cost_ratio);
                paired.causes = shared.causes;
                paired.finding = Some(Verdict::Inconclusive);
                let size_of = |index| SharedRow::size_of_series(entries, self.table.subject, index);
                paired.take_tests(shared, tested, size_of, self.table.subject, self.other_gpus.is_none());
                if self.is_as_measured() && !paired.change.work_may_differ {
                    paired.finding = Some(if paired.causes.speed_ns > 0 { Verdict::Slower } else { Verdict::Faster });
                    paired.change.interval.take_if(|_| self.runs.iter().any(|runs| runs.len() == 1));
                }
                paired.note_facts(shared, amounts, self.table.subject);
            }
            ([Some(_), None], _) => paired.finding = Some(Verdict::Removed),
            ([None, Some(_)], _) => paired.finding = Some(Verdict::Added),
            _ => paired.change.change_ns = None,
        }
        if self.table.unknown_kind_share.is_some() && paired.finding.is_some() {
            paired.finding = Some(Verdict::Inconclusive);
            paired.change.notes = vec!["no verdict while much time is of unknown kind".to_owned()];
        }
        paired.change.verdict = paired.finding.filter(|_| self.other_gpus.is_none());
        paired
    }
}

struct Tested {
    /// Among the row's series.
    index: usize,
    base_ns: f64,
    test: Test,
}

impl PairedRow<'_> {
    fn take_tests(
        &mut self,
        shared: &SharedRow,
        tested: &[Tested],
        size_of: impl Fn(usize) -> Option<Size>,
        subject: Subject,
        gets_verdict: bool,
    ) {
        self.change.work_may_differ = shared.work_may_differ;
        let at_stake = |series: &Tested| series.base_ns * series.test.effect.exp_m1().abs();
        let Some(decisive) = tested.iter().max_by(|a, b| at_stake(a).total_cmp(&at_stake(b))) else { return };
        if !shared.is_judged_by_total || !subject.has_dispatches() && !shared.is_group {
            let all_ns: f64 = tested.iter().map(|series| series.base_ns).sum();
            let [low, ratio, high] = [-1.0, 0.0, 1.0].map(|margins| {
                let scaled =
                    |series: &Tested| series.base_ns * (series.test.effect + margins * series.test.margin).exp();
                tested.iter().map(scaled).sum::<f64>() / all_ns
            });
            self.change.ratio = ratio.is_finite().then_some(ratio);
            self.change.interval = high.is_finite().then_some([low, high]);
        }
        if self.change.work_may_differ {
            return;
        }
        self.finding = Some(decisive.test.verdict);
        if let Some(more) = decisive.test.more_runs.filter(|_| gets_verdict) {
            let runs = if more == 1 { "run" } else { "runs" };
            self.change.notes.push(format!("needs {more} more {runs} on each side to confirm"));
        }
        let is_confirmed = |series: &&Tested| matches!(series.test.verdict, Verdict::Slower | Verdict::Faster);
        let confirmed = tested.iter().filter(is_confirmed).max_by(|a, b| at_stake(a).total_cmp(&at_stake(b)));
        let stands_out = |series: &&Tested| {
            self.change.ratio.is_some_and(|ratio| (series.test.effect - ratio.ln()).abs() > series.test.margin)
        };
        if let Some(Tested { index, test, .. }) = confirmed.filter(stands_out)
            && let Some(shape) = size_of(*index)
        {
            self.change.notes.push(format!("{} at {}", format::time_ratio(test.effect.exp()), shape.label()));
        }
    }

    fn note_facts(&mut self, shared: &SharedRow, amounts: [PerRun; 2], subject: Subject) {
        let Change { notes, ratio, mean_ratio, matched_by, change_ns, work_may_differ, .. } = &mut self.change;
        let is_kernel = subject.has_dispatches();
        let sizes = subject.sizes();
        let differs = if is_kernel { "may differ" } else { "differs" };
        let facts = [
            (change_ns.is_none() && subject.adds_up(), "a time is unknown"),
            (*work_may_differ, &format!("{sizes} differ, so the work {differs}")),
            (
                is_kernel && !*work_may_differ && shared.is_reshaped,
                "different launch shapes, same number of work-items",
            ),
            (shared.shape_mix_changed, &format!("the mix of {sizes} changed")),
            (shared.is_group, "grouped, so judged by total time"),
            (is_kernel && !shared.is_group && shared.is_judged_by_total, "calls unknown, so judged by total time"),
            (is_kernel && *matched_by == Some(MatchedBy::BaseName), "template arguments or namespace differ"),
        ];
        notes.extend(facts.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.to_owned()));
        if let [Some(base), Some(candidate)] = amounts.map(|amount| amount.calls)
            && base != candidate
            && !shared.is_group
        {
            notes.push(format!("calls {} → {}", format::mean_count(base), format::mean_count(candidate)));
        }
        if let Some((typical, mean)) = ratio.zip(*mean_ratio)
            && (mean / typical).ln().abs() > STRAY_MEAN.ln()
        {
            notes.push(format!("the mean call is {}, unlike the typical one", format::time_ratio(mean)));
        }
    }
}
