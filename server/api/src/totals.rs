//! What a comparison says of runs as wholes: their elapsed time, and measures such as energy.

use serde::{Deserialize, Serialize};

use crate::{Comparison, Measure, Outcome, Verdict, WaterfallStep, format};

/// The label of the bar that [`ElapsedChange::compute`] divides up.
pub const COMPUTE_BAR: &str = crate::TimeParts::TITLES[0];
/// Stands for all kernels within compute, where the rows are not kernels.
pub const KERNELS_BAR: &str = "Kernel durations";
/// Bars under this share of the largest are shown as one.
const SMALL_BAR: f64 = 0.02;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Per {
    Step,
    #[default]
    Run,
}

/// The elapsed time of a typical step of one class, or of the whole run. Pairs hold the baseline, then the candidate.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ElapsedChange {
    pub per: Per,
    /// `run`, or the class of steps: `step`, `prefill`, `decode` or `mixed`.
    pub name: String,
    /// Whether it is of the mean step and not the median one, since some run has slow steps that recur.
    pub is_mean: bool,
    /// Whether a side is a range of its run.
    pub is_range: bool,
    pub headline: String,
    /// The mean of the middle half of a side's runs. Of three, that is the median.
    pub base_ns: i64,
    pub candidate_ns: i64,
    pub ratio: f64,
    /// The ratio that the verdict is about: of a run without its start-up, and of steps at the same batch sizes.
    pub judged_ratio: f64,
    /// The 95% interval of `judged_ratio`.
    pub interval: Option<[f64; 2]>,
    /// Null between different GPU models.
    pub verdict: Option<Verdict>,
    /// The sides' sizes differ, so neither counts as the faster.
    pub work_may_differ: bool,
    /// The ratio of kernel time that goes with it.
    pub kernel_ratio: Option<f64>,
    /// How many steps of the class a run has.
    pub steps: Option<[f64; 2]>,
    /// Of a run: the idle time before its steady steps or, without those, before each kernel's first launch.
    pub start_up_ns: Option<[i64; 2]>,
    /// Whether the files say what the GPUs did meanwhile. If not, the waterfall has one bar.
    pub is_split: bool,
    /// The share of the time in which the GPUs are idle.
    pub idle_share: Option<[f64; 2]>,
    /// Adds up exactly to `candidate_ns` less `base_ns`.
    pub waterfall: Vec<WaterfallStep>,
    /// Adds up exactly to the waterfall's bar for compute.
    pub compute: Vec<WaterfallStep>,
}

impl ElapsedChange {
    /// Such as `run`, `range`, `step` or `decode step`.
    pub fn noun(&self) -> String {
        match self.per {
            Per::Step if self.is_mean => format!("mean {}", format::step_noun(&self.name)),
            Per::Step => format::step_noun(&self.name),
            Per::Run => if self.is_range { "range" } else { "run" }.to_owned(),
        }
    }

    /// In a table or a menu.
    pub fn title(&self) -> String {
        if self.per == Per::Run { format!("Whole {}", self.noun()) } else { format::capitalized(&self.noun()) }
    }

    pub fn is_slowed_by_communication(&self) -> bool {
        let bar = self.waterfall.iter().find(|bar| bar.label == crate::TimeParts::TITLES[1]);
        matches!(self.verdict, Some(Verdict::Slower | Verdict::Suspect))
            && self.candidate_ns > self.base_ns
            && bar.is_some_and(|bar| bar.change_ns > (self.candidate_ns - self.base_ns) / 4)
    }

    pub fn has_bars(&self) -> bool {
        self.is_split && self.waterfall.iter().any(|bar| bar.change_ns != 0)
    }

    /// The waterfall and the parts of its compute, for people: the small bars of each are joined.
    pub fn shown_bars(&self) -> [Vec<WaterfallStep>; 2] {
        let parts =
            if matches!(&self.compute[..], [only] if only.label == KERNELS_BAR) { &[] } else { &self.compute[..] };
        let largest = self.waterfall.iter().chain(parts).map(|bar| bar.change_ns.unsigned_abs()).max().unwrap_or(0);
        let is_small = |bar: &WaterfallStep| {
            bar.label != COMPUTE_BAR && (bar.change_ns.unsigned_abs() as f64) < SMALL_BAR * largest as f64
        };
        [&self.waterfall[..], parts].map(|bars| {
            let (small, mut shown): (Vec<_>, Vec<_>) = bars.iter().cloned().partition(is_small);
            if small.len() < 2 {
                return bars.to_vec();
            }
            let change_ns = small.iter().fold(0, |sum, bar| bar.change_ns.saturating_add(sum));
            shown.push(WaterfallStep { label: "Smaller parts".to_owned(), change_ns, rows: 0, is_neutral: true });
            shown
        })
    }

    /// The sides' times without start-up.
    pub fn steady_ns(&self) -> [i64; 2] {
        let [base, candidate] = self.start_up_ns.unwrap_or_default();
        [self.base_ns.saturating_sub(base), self.candidate_ns.saturating_sub(candidate)]
    }

    /// Whether start-up is enough to show in three digits.
    pub fn has_start_up(&self) -> bool {
        let is_notable = |(start_up, all): (&i64, i64)| *start_up as f64 >= NOTABLE_START_UP * all as f64;
        self.start_up_ns.iter().flatten().zip([self.base_ns, self.candidate_ns]).any(is_notable)
    }
}

impl Outcome {
    /// As [`Self::all_elapsed`], without a run that is no more than its one step.
    pub fn distinct_elapsed(&self) -> impl Iterator<Item = &ElapsedChange> {
        let is_within = |run: &ElapsedChange, step: &ElapsedChange| {
            step.per == Per::Step && run.base_ns <= step.base_ns && run.candidate_ns <= step.candidate_ns
        };
        self.all_elapsed().filter(move |change| {
            change.per == Per::Step || !self.elapsed.as_ref().is_some_and(|first| is_within(change, first))
        })
    }
}

/// From this share of a run on, it is said that start-up was left out.
pub const NOTABLE_START_UP: f64 = 0.005;

/// A figure that each run has one of.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct MeasureChange {
    #[serde(flatten)]
    pub measure: Measure,
    /// The mean of the middle half of a side's runs.
    pub base: f64,
    pub candidate: f64,
    /// Candidate over base, whichever is better. Null unless both are above zero.
    pub ratio: Option<f64>,
    /// `slower` if it got worse. Null between different GPU models.
    pub verdict: Option<Verdict>,
}

impl MeasureChange {
    pub fn is_worse(&self) -> bool {
        self.base != self.candidate && self.measure.is_higher_better == Some(self.candidate < self.base)
    }

    /// The factor by which it got worse: under 1 where it got better.
    pub fn cost_ratio(&self) -> Option<f64> {
        self.ratio.map(|ratio| if self.measure.is_higher_better == Some(true) { ratio.recip() } else { ratio })
    }

    /// Such as "`ttft` is 1.33× better (400 ms → 300 ms)".
    pub fn statement(&self) -> String {
        let (name, word) = (format::quoted(&self.measure.name), if self.is_worse() { "worse" } else { "better" });
        let [base, candidate] = [self.base, self.candidate].map(|value| self.measure.format(value));
        match self.ratio {
            _ if self.base == self.candidate => format!("{name} stays at {base}"),
            Some(ratio) => {
                format!("{name} is {} {word} ({base} → {candidate})", format::ratio(ratio.max(1.0 / ratio)))
            }
            None => format!("{name} is {word} ({base} → {candidate})"),
        }
    }
}

/// A line of the table of totals, which pages, the terminal and reports all show.
pub struct TotalLine {
    pub title: String,
    /// The baseline's and the candidate's: exact, with times in nanoseconds, and as people read them.
    pub values: [(f64, String); 2],
    pub ratio: f64,
    pub verdict: Option<Verdict>,
    /// `ratio` as people read it.
    pub change: String,
    /// Whether it is a figure such as energy, which is not slower or faster.
    is_measure: bool,
}

impl TotalLine {
    pub fn verdict_word(&self) -> &'static str {
        match self.verdict {
            Some(Verdict::Slower) if self.is_measure => "worse",
            Some(Verdict::Faster) if self.is_measure => "better",
            verdict => verdict.map_or("", Verdict::word),
        }
    }

    fn new(title: String, values: [f64; 2], text: impl Fn(f64) -> String, verdict: Option<Verdict>) -> Self {
        let ratio = values[1] / values[0];
        Self {
            title,
            values: values.map(|value| (value, text(value))),
            ratio,
            change: format::time_ratio(ratio),
            verdict,
            is_measure: false,
        }
    }

    fn of_no_time(self) -> Self {
        Self { change: format::size_ratio(self.ratio), ..self }
    }

    fn of_elapsed(change: &ElapsedChange) -> Vec<Self> {
        let time = |title, ns: [i64; 2], verdict| Self::new(title, ns.map(|ns| ns as f64), format::duration, verdict);
        let (noun, all) = (change.noun(), [change.base_ns, change.candidate_ns]);
        let mut lines = match change.per {
            Per::Run if change.has_start_up() => vec![
                time(change.title(), all, None),
                time("Run without start-up".to_owned(), change.steady_ns(), change.verdict),
            ],
            _ => vec![time(change.title(), all, change.verdict)],
        };
        if change.per == Per::Step && (change.judged_ratio / change.ratio - 1.0).abs() > 1e-3 {
            let base = change.base_ns as f64;
            let title = format!("{}, at the same batch sizes", format::capitalized(&noun));
            let verdict = lines[0].verdict.take();
            lines.push(Self::new(title, [base, base * change.judged_ratio], format::duration, verdict));
        }
        let counts = change.steps.filter(|[base, candidate]| base != candidate);
        let title = format!("Number of {}s", format::step_noun(&change.name));
        lines.extend(counts.map(|counts| Self::new(title, counts, format::mean_count, None).of_no_time()));
        lines
    }
}

impl Comparison {
    /// Against one candidate, counted from 0. Empty where the rows' total is all that there is.
    pub fn totals(&self, candidate: usize) -> Vec<TotalLine> {
        let Some(outcome) = self.outcomes.get(candidate) else { return Vec::new() };
        let mut lines = Vec::from_iter(outcome.distinct_elapsed().flat_map(TotalLine::of_elapsed));
        if lines.is_empty() && outcome.measures.is_empty() {
            return lines;
        }
        let total = |side: usize| Some(self.sides.get(side)?.total_ns? as f64).filter(|ns| *ns > 0.0);
        let totals = total(0).zip(total(candidate + 1)).filter(|_| self.subject.is_kernel_time());
        let of_kernels = |ns: (f64, f64)| {
            TotalLine::new("Total kernel time".to_owned(), ns.into(), format::duration, outcome.verdict)
        };
        lines.extend(totals.map(of_kernels));
        lines.extend(outcome.measures.iter().map(|change| {
            let MeasureChange { measure, base, candidate, verdict, .. } = change;
            let line = TotalLine::new(measure.title.clone(), [*base, *candidate], |it| measure.format(it), *verdict);
            TotalLine { is_measure: true, change: format::or_unknown(change.cost_ratio(), format::cost_ratio), ..line }
        }));
        lines
    }
}
