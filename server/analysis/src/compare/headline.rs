//! A comparison's rows in a sentence or two, and the verdict on their total.

use profboard_api::{Outcome, Unjudged, UnjudgedCause, Verdict, format};
use profboard_model::Stats;

use super::pairing::{PairedRow, Pairing};
use super::unjudged::{self, MATERIAL};
use super::verdict::{self, Series};
use crate::statistics::{known_sum, share};

/// Opposite changes are named when the smaller is this part of the larger.
const OFFSET_FROM: f64 = 0.25;
/// New rows replace removed ones when the smaller time is this part of the larger.
const REPLACED_FROM: f64 = 0.05;
/// Changes under this part of the total time are not worth a clause.
const NEGLIGIBLE: f64 = 0.002;
/// One-sided kernels are mentioned from this part of the total time on.
const NOTABLE: f64 = 0.05;
/// Repeats that leave a change by this factor in doubt are too far apart to be called noise.
pub(crate) const LARGE: f64 = 1.1;
const SAME: &str = "about the same";
pub(super) const MEASURED_ONCE: &str = ", measured once";

/// The rows that the claim about total time covers.
struct Claim<'a> {
    pairing: &'a Pairing<'a>,
    rows: Vec<&'a PairedRow<'a>>,
    base_ns: f64,
    change_ns: f64,
}

fn change(row: &PairedRow) -> f64 {
    row.change.change_ns.unwrap_or(0) as f64
}

/// Unlike noise, more calls and other shapes are facts.
fn firm_change(row: &PairedRow) -> f64 {
    change(row) - if row.is_within_noise() { row.causes.speed_ns as f64 } else { 0.0 }
}

/// As if every call were a typical one.
fn typical_change(row: &PairedRow) -> f64 {
    let speed_ns = row.causes.speed_ns as f64;
    let typical = row.change.ratio.zip(row.totals[0]).map(|(ratio, base_ns)| (ratio - 1.0) * base_ns as f64);
    change(row) - speed_ns + typical.unwrap_or(speed_ns)
}

/// States a ratio of times with no claim that a side is the faster: `1.06× lower`.
pub(super) fn neutral(ratio: f64) -> String {
    Some(format::size_ratio(ratio)).filter(|text| *text != format::ratio(1.0)).unwrap_or_else(|| SAME.to_owned())
}

/// Gives the outcome its headline, with the ratio and the verdict that it states.
pub(super) fn summarize(pairing: &Pairing, outcome: &mut Outcome) {
    let shift = outcome.shift;
    let noun = pairing.table.subject.noun();
    let rows: Vec<&PairedRow> = pairing.rows.iter().filter(|row| pairing.counts(row)).collect();
    let base_ns: f64 = rows.iter().filter_map(|row| row.totals[0]).map(|ns| ns as f64).sum();
    let claim = Claim { pairing, base_ns, change_ns: rows.iter().map(|row| change(row)).sum(), rows };

    let (first, verdict) = if pairing.rows.is_empty() {
        (format!("No {noun} is left to compare"), Verdict::Inconclusive)
    } else if claim.base_ns <= 0.0 || claim.base_ns + claim.change_ns <= 0.0 {
        (format!("No {noun} has a time on both sides"), Verdict::Inconclusive)
    } else {
        outcome.ratio = Some(claim.ratio());
        claim.statement(shift)
    };
    let caveats = format::capitalized(&claim.caveats(verdict, shift).join("; "));
    let sentences = [Some(first), Some(caveats).filter(|caveats| !caveats.is_empty()), share_shown(pairing)];
    outcome.headline = sentences.into_iter().flatten().collect::<Vec<_>>().join(". ") + ".";
    outcome.verdict = pairing.other_gpus.is_none().then_some(verdict);
}

/// How much is left, where rows were hidden or filtered out.
fn share_shown(pairing: &Pairing) -> Option<String> {
    let shown = || pairing.rows.iter().filter(|row| row.is_on != [false, false]).map(|row| row.totals[0]);
    let all = format::counted((shown().count() + pairing.dropped_ns.len()) as u64, pairing.table.subject.noun());
    let time = share(known_sum(shown()), known_sum(shown().chain(pairing.dropped_ns.iter().copied())));
    let time = time.map(|share| format!(", with {} of the baseline's time", format::percent(share)));
    let sentence =
        format!("This covers {} of {all}{}", format::count(shown().count() as u64), time.unwrap_or_default());
    (!pairing.dropped_ns.is_empty()).then_some(sentence)
}

pub(super) fn lost_data(pairing: &Pairing) -> Option<String> {
    let side = match pairing.has_losses {
        [false, false] => return None,
        [true, false] => "the baseline",
        [false, true] => "the candidate",
        [true, true] => "both sides",
    };
    Some(format!("data is missing or wrong in {side}"))
}

/// What to say of a change that is not even suspect. `is_whole` says that no time was left out of it.
pub(super) fn unconfirmed(ratio: f64, is_measured_once: bool, is_whole: bool) -> &'static str {
    match (ratio.ln().abs() > LARGE.ln(), is_measured_once) {
        (true, _) => "which these runs are too few or too varied to confirm",
        (false, true) => "which is too close to confirm without repeats",
        (false, false) if is_whole => "which is within noise",
        (false, false) => "which is not confirmed",
    }
}

impl Claim<'_> {
    fn ratio(&self) -> f64 {
        1.0 + self.change_ns / self.base_ns
    }

    fn unjudged(&self) -> impl Iterator<Item = (&str, Unjudged)> {
        let name = |row: &PairedRow| self.pairing.table.names[row.row.names[0]].short.as_str();
        self.pairing.rows.iter().filter_map(move |row| Some((name(row), row.change.unjudged?)))
    }

    /// Which time the ratio is of, and how often it was measured.
    fn extent(&self) -> String {
        let missing = self
            .unjudged()
            .filter(|(_, unjudged)| !matches!(unjudged.cause, UnjudgedCause::OtherWork | UnjudgedCause::OppositeWork));
        let missing: f64 = missing.map(|(_, unjudged)| unjudged.share).sum();
        let part = format!(", for the {} of the time that can be compared", format::percent((1.0 - missing).max(0.0)));
        let once = if self.pairing.is_measured_once() { MEASURED_ONCE } else { "" };
        format!("{once}{}", if missing >= MATERIAL { &part } else { "" })
    }

    fn statement(&self, shift: Option<f64>) -> (String, Verdict) {
        let ratio = self.ratio();
        let extent = self.extent();
        let unit = if self.pairing.table.per_repetition { " per repetition" } else { "" };
        let is_kernel_time = self.pairing.table.subject.is_kernel_time();
        let (time, within) = if is_kernel_time { ("kernel time", " in kernel time") } else { ("time", "") };
        let neutral = format!("{}{unit} is {}{extent}", format::capitalized(time), neutral(ratio));
        if self.pairing.has_no_winner() {
            return (format!("{neutral}, with no winner"), Verdict::Inconclusive);
        }
        let verdict = self.verdict();
        if self.rows.iter().all(|row| row.is_on != [true, true]) {
            return (format!("{neutral}, with no {} in common", self.pairing.table.subject.noun()), verdict);
        }
        let gpus = self.pairing.other_gpus.as_ref().map(|[base, candidate]| format!(" on {candidate} than on {base}"));
        let (decided, gpus) = (format::time_ratio(ratio) + within, gpus.unwrap_or_default());
        let calls_ns: f64 = self.rows.iter().map(|row| row.causes.calls_ns as f64).sum();
        if self.pairing.is_as_measured() && calls_ns.abs() <= self.change_ns.abs() / 2.0 {
            return (format!("{decided}{gpus}{extent}{}", self.losses_and_gains()), verdict);
        }
        let text = match verdict {
            Verdict::Slower | Verdict::Faster if calls_ns / self.change_ns > 0.5 => {
                let how = if calls_ns > 0.0 { "more" } else { "fewer" };
                format!("{neutral}, mostly through {how} calls; {}", self.cause(None))
            }
            Verdict::Slower | Verdict::Faster => {
                let is_noise = |row: &&PairedRow| firm_change(row).abs() <= NEGLIGIBLE * self.base_ns;
                let noun = self.pairing.table.subject.noun();
                let only_total = self
                    .rows
                    .iter()
                    .all(is_noise)
                    .then(|| format!(". The total is confirmed, but no single {noun} is"));
                format!("{decided}{unit}{gpus}{extent}; {}{}", self.cause(shift), only_total.unwrap_or_default())
            }
            _ if self.rows.iter().all(|row| row.change.change_ns == Some(0)) => {
                format!("Exactly the same {time}{extent}")
            }
            _ if self::neutral(ratio) == SAME => format!("{neutral}{}", self.exception().unwrap_or_default()),
            Verdict::Suspect => format!("{neutral}, which only repeats could confirm; {}", self.cause(shift)),
            _ => {
                let is_whole = self.unjudged().next().is_none()
                    && self.pairing.dropped_ns.is_empty()
                    && self.pairing.has_losses == [false; 2];
                let words = unconfirmed(ratio, self.pairing.is_measured_once(), is_whole);
                format!("{neutral}, {words}{}", self.exception().unwrap_or_default())
            }
        };
        (text, verdict)
    }

    fn verdict(&self) -> Verdict {
        let runs = self.pairing.runs.clone();
        let sum = |run: usize, part: fn(&Stats) -> Option<f64>| -> Option<f64> {
            self.rows.iter().filter_map(|row| row.row.entries[run].as_ref()).map(|entry| part(&entry.whole)).sum()
        };
        let log_total = |run| sum(run, |stats| Some(stats.total_ns? as f64)).filter(|ns| *ns > 0.0).map(f64::ln);
        let calls = |run| sum(run, |stats| Some(stats.calls? as f64));
        let [base, candidate] = runs.clone().map(|runs| runs.map(calls).sum::<Option<f64>>().map(|calls| calls as u64));
        let dispatches =
            base.zip(candidate).map(<[u64; 2]>::from).filter(|_| self.pairing.table.subject.has_dispatches());
        let values = runs.map(|runs| runs.map(log_total).collect());
        let total = Series { values, dispatches, time_ns: self.base_ns, ..Series::default() };
        // A total takes in outliers, such as a cold first call, and one run a side cannot tell how much they vary.
        let typical: f64 = self.rows.iter().map(|row| typical_change(row)).sum();
        let is_unexplained = self.pairing.is_measured_once() && typical / self.change_ns < 0.5;
        let is_partial = self.unjudged().map(|(_, unjudged)| unjudged.share).sum::<f64>() >= MATERIAL;
        match verdict::judge_total(total) {
            Verdict::Slower | Verdict::Faster if is_unexplained => Verdict::Suspect,
            Verdict::Unchanged if is_partial => Verdict::Inconclusive,
            verdict => verdict,
        }
    }

    /// The row that moved furthest in the direction of `sign`.
    fn furthest(&self, sign: f64, amount: fn(&PairedRow) -> f64) -> Option<&PairedRow<'_>> {
        let moved = self.rows.iter().copied().filter(|row| amount(row) * sign > 0.0);
        moved.max_by(|a, b| amount(a).abs().total_cmp(&amount(b).abs()))
    }

    fn cause(&self, shift: Option<f64>) -> String {
        let noun = self.pairing.table.subject.noun();
        let explains = |shift: &f64| (shift - 1.0) * self.base_ns / self.change_ns >= 0.5;
        let (None, Some(top)) = (shift.filter(explains), self.furthest(self.change_ns, change)) else {
            return format!("nearly every {noun} is about {}", format::or_unknown(shift, format::time_ratio));
        };
        let part = |ns: f64| match (100.0 * ns / self.change_ns).round() {
            100.0.. => "all".to_owned(),
            percent => format!("{}%", percent.max(1.0)),
        };
        let top = match self.replacement().filter(|_| top.is_on != [true; 2]) {
            None => top,
            Some((rows, net_ns)) => {
                let shared =
                    self.furthest(self.change_ns, |row| if row.is_on == [true; 2] { change(row) } else { 0.0 });
                match shared.filter(|row| change(row) / self.change_ns > net_ns / self.change_ns) {
                    Some(row) => row,
                    None => return format!("{} of that comes from replacing {rows}", part(net_ns)),
                }
            }
        };
        let part = part(change(top));
        let mostly = |cause_ns: i64| cause_ns as f64 / change(top) > 0.5;
        let why = match top.is_on {
            [false, _] => ", which is new",
            [_, false] => ", which was removed",
            _ if mostly(top.causes.calls_ns) && change(top) > 0.0 => ", which is called more often",
            _ if mostly(top.causes.calls_ns) => ", which is called less often",
            _ if mostly(top.causes.shapes_ns) => &format!(", at other {}", self.pairing.table.subject.sizes()),
            _ => "",
        };
        format!("{part} of that is in {}{why}", self.pairing.described(top))
    }

    /// Where new rows take the place of removed ones: `old` with `new`, and what that changes in all.
    fn replacement(&self) -> Option<(String, f64)> {
        let [gone, new] = [[true, false], [false, true]]
            .map(|is_on| Vec::from_iter(self.rows.iter().copied().filter(|row| row.is_on == is_on)));
        let [saved, added] = [&gone, &new].map(|rows| rows.iter().map(|row| change(row).abs()).sum::<f64>());
        let named = |rows: &[&PairedRow]| {
            let largest = self.pairing.quoted(rows.iter().max_by(|a, b| change(a).abs().total_cmp(&change(b).abs()))?);
            Some(if rows.len() > 1 { format!("{largest} and {} more", rows.len() - 1) } else { largest })
        };
        let rows = format!("{} with {}", named(&gone)?, named(&new)?);
        (saved.min(added) >= REPLACED_FROM * saved.max(added)).then_some((rows, added - saved))
    }

    /// Where the candidate loses most and where it gains most, the one that decides first.
    fn losses_and_gains(&self) -> String {
        let mut ways = [(1.0, "more"), (-1.0, "less")];
        ways.rotate_left(usize::from(self.change_ns < 0.0));
        let clause = |(sign, way): (f64, &str)| {
            let top = self.furthest(sign, change).filter(|top| change(top).abs() >= NEGLIGIBLE * self.base_ns)?;
            Some(format!("{} {way} in {}", format::duration(change(top).abs()), self.pairing.described(top)))
        };
        match ways.into_iter().filter_map(clause).collect::<Vec<_>>().join(" and ") {
            clauses if clauses.is_empty() => clauses,
            clauses => format!("; it takes {clauses}"),
        }
    }

    /// The worst confirmed change, which a quiet total would hide.
    fn exception(&self) -> Option<String> {
        let confirmed = self.rows.iter().filter(|row| matches!(row.finding, Some(Verdict::Slower | Verdict::Faster)));
        // A gain that saves next to nothing is no news.
        let confirmed = confirmed
            .filter(|row| row.finding == Some(Verdict::Slower) || change(row).abs() >= NEGLIGIBLE * self.base_ns);
        let urgency = |row: &&&PairedRow| (row.finding == Some(Verdict::Slower), row.causes.speed_ns.unsigned_abs());
        let top = confirmed.max_by_key(urgency).filter(|_| self.offsets(false).is_none())?;
        let ratio = top.change.ratio.or(top.change.total_ratio)?;
        Some(format!(". However, {} is {}", self.pairing.quoted(top), format::time_ratio(ratio)))
    }

    /// `names_cause` says that the first sentence has named the row that moved most.
    fn offsets(&self, names_cause: bool) -> Option<String> {
        let (loser, winner) = (self.furthest(1.0, firm_change)?, self.furthest(-1.0, firm_change)?);
        let [lost, gained] =
            [1.0, -1.0].map(|sign: f64| self.rows.iter().map(|row| (sign * firm_change(row)).max(0.0)).sum::<f64>());
        let smaller = lost.min(gained);
        let named = |row| format!("{} ({})", self.pairing.quoted(row), format::change(change(row)));
        let text = match (names_cause, smaller < 0.75 * lost.max(gained)) {
            (true, _) => {
                format!("{} offsets part of the change", named(if self.change_ns > 0.0 { winner } else { loser }))
            }
            (false, true) => format!("{} and {} partly offset each other", named(loser), named(winner)),
            (false, false) => format!("{} and {} offset each other", named(loser), named(winner)),
        };
        (smaller >= OFFSET_FROM * lost.max(gained) && smaller >= NEGLIGIBLE * self.base_ns).then_some(text)
    }

    fn caveats(&self, verdict: Verdict, shift: Option<f64>) -> Vec<String> {
        let subject = self.pairing.table.subject;
        let one_sided: Vec<&PairedRow> = self
            .rows
            .iter()
            .copied()
            .filter(|row| row.is_on[0] != row.is_on[1] && !row.change.work_may_differ)
            .collect();
        let one_sided_ns: f64 = one_sided.iter().map(|row| change(row).abs()).sum();
        let counted = match one_sided[..] {
            [] => None,
            _ if one_sided_ns < NOTABLE * self.base_ns => None,
            [only] => Some(format!("{} is", self.pairing.quoted(only))),
            _ => Some(format!("{} are", format::counted(one_sided.len() as u64, subject.noun()))),
        };
        let counted = counted.map(|rows| format!("{rows} on one side only, and included"));
        // Where the sides have other kernels, the largest of them need not be what replaced each other.
        let is_mostly_renames = one_sided_ns > self.rows.iter().map(|row| firm_change(row).abs()).sum::<f64>() * 0.9
            && (one_sided.len() > 2 || self.replacement().is_some());
        let names_cause = matches!(verdict, Verdict::Slower | Verdict::Faster | Verdict::Suspect) && shift.is_none();
        let offsets = self
            .offsets(names_cause)
            .filter(|_| !is_mostly_renames && !self.pairing.does_opposite_work() && !self.pairing.is_as_measured());
        let losses = lost_data(self.pairing);
        losses.into_iter().chain(unjudged::clauses(subject, self.unjudged())).chain(offsets).chain(counted).collect()
    }
}
