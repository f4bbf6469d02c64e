use profboard_api::{Comparison, Subject, WaterfallStep};
use profboard_model::elapsed::{
    BatchSize, BatchSteps, Elapsed, Split, State, StepClass, StepSource, StepSummary, Stretch,
};
use profboard_model::{KernelId, RunMeasure};
use proptest::prelude::*;

use super::*;
use crate::compare::compare;
use crate::compare::tests::{shaped, tree};
use crate::with_root_region;

/// A program that repeats one step. Times are in microseconds.
#[derive(Clone)]
pub(crate) struct Program {
    /// The kernels of a step, in order.
    pub kernels: Vec<(&'static str, i64)>,
    pub steps: i64,
    /// In each step.
    pub overlap: i64,
    pub idle: i64,
    /// Idle time that comes once: at the start, and later.
    pub start_up: i64,
    pub stall: i64,
}

pub(crate) fn program() -> Program {
    Program { kernels: vec![("gemm", 900), ("axpy", 100)], steps: 50, overlap: 0, idle: 20, start_up: 0, stall: 0 }
}

fn stretch(kernels: Vec<(KernelId, i64)>, overlap_ns: i64, idle_ns: i64) -> Stretch {
    let mut split = Split::default();
    split[State::Compute] = kernels.iter().map(|(_, ns)| ns).sum::<i64>() - overlap_ns;
    split[State::HostLate] = idle_ns;
    Stretch { ns: split.total_ns(), split: Some(split), kernels, overlapped: Vec::new() }
}

impl Program {
    pub fn run(&self, id: &str) -> Profile {
        let calls = Vec::from_iter(self.kernels.iter().map(|(_, us)| vec![us * 1000; self.steps as usize]));
        let listed = Vec::from_iter(self.kernels.iter().zip(&calls).map(|((name, _), all)| (*name, 1024, &all[..])));
        let mut profile = shaped(id, &listed);
        let of_steps = |steps: i64, more_idle: i64| {
            let time = |name: &str| self.kernels.iter().filter(|own| own.0 == name).map(|own| own.1).sum::<i64>();
            let kernels = (0..).map(KernelId).zip(&profile.run.kernels);
            let kernels = kernels.map(|(id, kernel)| (id, time(&kernel.name) * steps * 1000)).collect();
            stretch(kernels, self.overlap * steps * 1000, (self.idle * steps + more_idle) * 1000)
        };
        let (steps, typical) = (self.steps as u64, of_steps(1, 0));
        let class = StepClass {
            phase: Phase::Step,
            steps,
            counted: steps,
            p95_ns: typical.ns,
            mean: None,
            typical,
            batches: Vec::new(),
        };
        profile.summary.elapsed = Some(Elapsed {
            whole: of_steps(self.steps, self.start_up + self.stall),
            start_up_ns: self.start_up * 1000,
            steps: Some(StepSummary { found_by: StepSource::Kernels(KernelId(0)), classes: vec![class] }),
            ..Elapsed::default()
        });
        profile
    }

    pub fn repeats(&self, count: usize) -> Vec<Profile> {
        (0..count).map(|repeat| self.run(&format!("{}-{}-{repeat}", self.idle, self.steps))).collect()
    }
}

fn compared(base: &[Profile], candidate: &[Profile], query: &CompareQuery) -> Comparison {
    compare(&[base.iter().collect(), candidate.iter().collect()], query).unwrap()
}

fn outcome(base: &[Profile], candidate: &[Profile]) -> Outcome {
    compared(base, candidate, &CompareQuery::default()).outcomes.remove(0)
}

fn against_plain(candidate: Program, repeats: usize) -> Outcome {
    outcome(&program().repeats(repeats), &candidate.repeats(repeats))
}

fn verdicts(outcome: &Outcome) -> Vec<(&str, Verdict)> {
    outcome.all_elapsed().map(|change| (change.name.as_str(), change.verdict.unwrap())).collect()
}

fn in_us(bars: &[WaterfallStep]) -> Vec<(&str, i64)> {
    bars.iter().map(|bar| (bar.label.as_str(), bar.change_ns / 1000)).collect()
}

#[test]
fn faster_kernels_do_not_hide_a_slower_step() {
    let outcome = against_plain(Program { kernels: vec![("gemm", 800), ("axpy", 100)], idle: 630, ..program() }, 3);
    assert_eq!(
        outcome.headline,
        "A step is 1.50× slower in elapsed time (1.02 ms → 1.53 ms), although kernel time is 1.11× faster. \
         The main change is more idle time: the GPU waits longer for the host; other parts moved the other way."
    );
    assert_eq!(outcome.rows_headline.unwrap(), "1.11× faster in kernel time; all of that is in `gemm`.");
    assert_eq!((outcome.verdict, outcome.ratio), (Some(Verdict::Faster), Some(0.9)));
    let step = outcome.elapsed.unwrap();
    assert_eq!(in_us(&step.waterfall), [("Compute", -100), ("Idle: host late", 610)]);
    assert_eq!(in_us(&step.compute), [("Faster kernels", -100)]);
}

#[test]
fn lost_overlap_has_its_own_bar() {
    let outcome = outcome(&Program { overlap: 400, ..program() }.repeats(1), &program().repeats(1));
    assert_eq!(
        outcome.headline,
        "A step is 1.65× slower in elapsed time (620 µs → 1.02 ms), measured once, although kernel time is about the \
         same. All of the change is less overlap of kernels."
    );
    assert_eq!(in_us(&outcome.elapsed.unwrap().compute), [("Overlap of kernels", 400)]);
}

#[test]
fn a_step_opens_into_slower_kernels_more_calls_and_new_ones() {
    let kernels = vec![("gemm", 1400), ("axpy", 100), ("axpy", 100), ("pad", 30)];
    let outcome = against_plain(Program { kernels, ..program() }, 3);
    assert!(outcome.headline.ends_with("All of the change is compute, mainly in `gemm`."), "{}", outcome.headline);
    for (change, steps) in outcome.all_elapsed().zip([1, 50]) {
        let bars = [("Slower kernels", 500), ("More calls", 100), ("New kernels", 30)];
        assert_eq!(in_us(&change.compute), bars.map(|(label, us)| (label, us * steps)));
    }
}

#[test]
fn more_steps_are_their_own_fact() {
    let outcome = against_plain(Program { steps: 100, ..program() }, 3);
    assert_eq!(
        outcome.headline,
        "A step takes exactly the same elapsed time (1.02 ms). The number of steps goes from 50 to 100. \
         The run is 2.00× slower (51.0 ms → 102 ms)."
    );
    assert_eq!(outcome.elapsed.unwrap().compute, []);
}

#[test]
fn start_up_is_shown_and_not_judged() {
    let outcome = against_plain(Program { start_up: 400_000, ..program() }, 3);
    let run = &outcome.other_elapsed[0];
    assert_eq!((run.candidate_ns, run.judged_ratio), (451_000_000, 1.0));
    assert!(verdicts(&outcome).iter().all(|(_, verdict)| !matches!(verdict, Verdict::Slower | Verdict::Suspect)));
    assert!(run.headline.ends_with("With start-up: 51.0 ms → 451 ms."), "{}", run.headline);
}

#[test]
fn a_stall_counts_only_if_it_comes_back() {
    let stalled = Program { stall: 40_000, ..program() };
    let of_run =
        |base: usize, candidate: &[Profile]| outcome(&program().repeats(base), candidate).other_elapsed[0].verdict;
    assert_eq!(of_run(10, &stalled.repeats(1)), Some(Verdict::Suspect));
    assert_eq!(of_run(3, &[program().repeats(2), stalled.repeats(1)].concat()), Some(Verdict::Inconclusive));
    assert_eq!(of_run(3, &stalled.repeats(3)), Some(Verdict::Slower));
}

#[test]
fn a_run_that_is_slower_outside_its_steps_has_its_own_cause() {
    assert_eq!(
        against_plain(Program { stall: 51_000, ..program() }, 3).headline,
        "A step takes exactly the same elapsed time (1.02 ms). The run is 2.00× slower (51.0 ms → 102 ms). \
         The main cause is more idle time: the GPU waits longer for the host."
    );
}

#[test]
fn a_gain_is_worded_as_one() {
    let headline = outcome(&Program { idle: 530, ..program() }.repeats(3), &program().repeats(3)).headline;
    assert!(headline.ends_with("All of the change is less idle time: the GPU waits less for the host."), "{headline}");
}

#[test]
fn a_run_of_one_step_is_told_once() {
    let [base, candidate] = [20, 900].map(|idle| Program { steps: 1, idle, ..program() }.repeats(3));
    let comparison = compared(&base, &candidate, &CompareQuery::default());
    assert_eq!(Vec::from_iter(comparison.totals(0).into_iter().map(|line| line.title)), ["Step", "Total kernel time"]);
}

#[test]
fn time_that_depends_on_the_host_must_change_by_more() {
    // As the table in docs/comparing.md has it: the step's idle time, the runs, and the slowdown in thousandths.
    for (idle, runs, from) in [
        (0, [1, 1], 1090),
        (0, [3, 3], 1030),
        (0, [10, 1], 1030),
        (9, [1, 1], 1700),
        (9, [3, 3], 1200),
        (9, [10, 1], 1200),
    ] {
        let side = |size: i64, runs| {
            Program { kernels: vec![("gemm", (10 - idle) * size)], idle: idle * size, ..program() }.repeats(runs)
        };
        let verdict = |size| outcome(&side(1000, runs[0]), &side(size, runs[1])).elapsed.unwrap().verdict;
        let margin = (from - 1000) / 8;
        assert_eq!([from - margin, from + margin].map(|size| verdict(size) == Some(Verdict::Slower)), [false, true]);
    }
}

#[test]
fn a_layer_is_not_held_against_a_token() {
    let token =
        |gemm: &'static str, steps| Program { kernels: [(gemm, 900), ("axpy", 100)].repeat(5), steps, ..program() };
    let per = |candidate: Program| {
        let comparison = compared(&program().repeats(1), &candidate.repeats(1), &CompareQuery::default());
        let has_note = comparison.diagnostics.iter().any(|note| note.code == "unlike_steps");
        (comparison.outcomes[0].elapsed.as_ref().unwrap().per, has_note)
    };
    assert_eq!(per(token("gemm", 10)), (Per::Run, true));
    assert_eq!(per(Program { steps: 10, ..program() }), (Per::Step, false));
    assert_eq!(per(token("gemm", 50)), (Per::Run, true));
    // With other kernels, only the counts can tell.
    assert_eq!(per(token("matmul", 50)), (Per::Step, false));
    assert_eq!(per(Program { kernels: vec![("matmul", 900)], steps: 10, ..program() }), (Per::Run, true));
}

/// Decode steps as requests, count and microseconds, and two prefill steps of this time.
fn serving(decodes: &[(u64, u64, i64)], prefill_us: i64) -> Vec<Profile> {
    let class = |phase, sizes: &[(u64, u64, i64)]| {
        let batch = |&(requests, steps, us): &(u64, u64, i64)| BatchSteps {
            size: BatchSize { requests, tokens: requests },
            steps,
            typical: stretch(vec![(KernelId(0), us * 1000)], 0, 0),
        };
        let (batches, steps) = (Vec::from_iter(sizes.iter().map(batch)), sizes.iter().map(|size| size.1).sum());
        StepClass { phase, steps, counted: steps, typical: batches[0].typical.clone(), p95_ns: 0, mean: None, batches }
    };
    let mut runs = program().repeats(3);
    for run in &mut runs {
        let classes = vec![class(Phase::Decode, decodes), class(Phase::Prefill, &[(1, 2, prefill_us)])];
        let steps = StepSummary { found_by: StepSource::Markers("step".into()), classes };
        run.summary.elapsed.as_mut().unwrap().steps = Some(steps);
    }
    runs
}

#[test]
fn another_mix_of_batch_sizes_is_no_slowdown() {
    let base = serving(&[(8, 30, 1000), (32, 10, 3000)], 9000);
    let mixed = outcome(&base, &serving(&[(32, 30, 3000), (8, 10, 1000)], 18_000));
    let decode = mixed.elapsed.as_ref().unwrap();
    assert_eq!((decode.ratio, decode.judged_ratio), (3.0, 1.0));
    assert_eq!(in_us(&decode.waterfall), [("Compute", 0), ("Other batch sizes", 2000)]);
    assert_eq!(verdicts(&mixed)[1], ("prefill", Verdict::Slower));
    assert_eq!(
        mixed.headline,
        "A decode step takes about the same elapsed time (at the same batch sizes). \
         With the changed mix of batch sizes: 1.00 ms → 3.00 ms. A prefill step is 2.00× slower (9.00 ms → 18.0 ms)."
    );
    let unlike = outcome(&base, &serving(&[(64, 40, 5000), (8, 2, 1000)], 9000)).elapsed.unwrap();
    assert_eq!((unlike.verdict, unlike.work_may_differ), (Some(Verdict::Inconclusive), true));
}

#[test]
fn some_of_the_kernels_have_no_elapsed_time() {
    let selection = Selection { filter: Some("gemm".into()), ..Selection::default() };
    let runs = program().repeats(1);
    let comparison = compared(&runs, &runs, &CompareQuery { selection, ..CompareQuery::default() });
    assert_eq!(comparison.outcomes[0].elapsed, None);
    assert!(comparison.diagnostics.iter().any(|note| note.code == "no_elapsed_time_of_part"));
}

#[test]
fn a_root_region_leads_in_the_sentence_of_its_regions() {
    let run = |solve: i64| {
        let mut profile = tree(&solve.to_string(), &[("main", 100 + solve), ("main/solve", solve)]);
        profile.summary.elapsed = with_root_region(&profile.run, None);
        [profile]
    };
    let outcome = outcome(&run(300), &run(700));
    assert_eq!(
        outcome.headline,
        "Elapsed time 400 ns → 800 ns: 2.00× slower, measured once; all of that is in `solve`."
    );
    assert_eq!(verdicts(&outcome), [("run", Verdict::Slower)]);
}

#[test]
fn a_measure_is_judged_by_its_direction() {
    let side = |energy: f64, rate: f64| {
        let measure = |name: &str, value, is_higher_better| RunMeasure {
            name: name.into(),
            unit: "x".into(),
            value,
            is_higher_better,
        };
        let mut runs = program().repeats(3);
        runs.iter_mut()
            .for_each(|run| run.summary.measures = vec![measure("energy", energy, false), measure("rate", rate, true)]);
        runs
    };
    let Outcome { measures, headline, .. } = outcome(&side(400.0, 900.0), &side(300.0, 450.0));
    assert!(
        headline.contains("`rate` is 2.00× worse (900 x → 450 x). `energy` is 1.33× better (400 x → 300 x)."),
        "{headline}"
    );
    let found = Vec::from_iter(
        measures.iter().map(|one| (one.measure.name.as_str(), one.ratio.unwrap(), one.verdict.unwrap())),
    );
    assert_eq!(found, [("energy", 0.75, Verdict::Faster), ("rate", 0.5, Verdict::Slower)]);
    assert_eq!(outcome(&side(400.0, 900.0), &program().repeats(3)).measures, []);
}

fn any_stretch() -> impl Strategy<Value = Stretch> {
    (prop::array::uniform7(1_i64..1_000_000_000), prop::array::uniform3(0_i64..1_000_000_000)).prop_map(
        |(split, kernels)| {
            let split = Split(split);
            Stretch {
                overlapped: Vec::new(),
                ns: split.total_ns(),
                split: Some(split),
                kernels: (0..).map(KernelId).zip(kernels).collect(),
            }
        },
    )
}

fn any_run() -> impl Strategy<Value = Profile> {
    let batches = prop::collection::btree_map(1_u64..4, (1_u64..9, any_stretch()), 0..4);
    (any_stretch(), any_stretch(), batches, prop::array::uniform3(1_i64..2000), 1_i64..9, any::<bool>()).prop_map(
        |(whole, typical, batches, [a, b, c], steps, is_renamed)| {
            let kernels = vec![("a", a), ("b", b), (if is_renamed { "d" } else { "c" }, c)];
            let mut profile = Program { kernels, steps, ..program() }.run("run");
            let batch =
                |(requests, (steps, typical))| BatchSteps { size: BatchSize { requests, tokens: 1 }, steps, typical };
            let batches = batches.into_iter().map(batch).collect();
            let class =
                StepClass { phase: Phase::Decode, steps: 30, counted: 30, typical, p95_ns: 0, mean: None, batches };
            let steps = Some(StepSummary { found_by: StepSource::Markers("step".into()), classes: vec![class] });
            profile.summary.elapsed = Some(Elapsed { start_up_ns: whole.ns / 9, whole, steps, ..Elapsed::default() });
            profile
        },
    )
}

proptest! {
    #![proptest_config(crate::statistics::seeded())]

    #[test]
    fn every_waterfall_sums_exactly(
        base in prop::collection::vec(any_run(), 1..6),
        candidate in prop::collection::vec(any_run(), 1..6),
        by in prop::sample::select(&[Subject::Kernels, Subject::Kinds][..]),
    ) {
        let comparison = compared(&base, &candidate, &CompareQuery { by: Some(by), ..CompareQuery::default() });
        prop_assert_eq!(comparison.outcomes[0].all_elapsed().count(), 2);
        let sum = |bars: &[WaterfallStep]| bars.iter().map(|bar| bar.change_ns).sum::<i64>();
        for change in comparison.outcomes[0].all_elapsed() {
            prop_assert_eq!(sum(&change.waterfall), change.candidate_ns - change.base_ns);
            let compute = change.waterfall.iter().find(|bar| bar.label == COMPUTE_BAR);
            prop_assert_eq!(sum(&change.compute), compute.map_or(0, |bar| bar.change_ns));
            let [shown, parts] = change.shown_bars();
            prop_assert_eq!(sum(&shown), sum(&change.waterfall));
            prop_assert!(parts.is_empty() || sum(&parts) == sum(&change.compute));
        }
    }

    /// The sum alone would hold even if one bar took up the others' faults.
    #[test]
    fn each_bar_is_the_change_in_its_state(base in any_run(), candidate in any_run()) {
        let split = |run: &Profile| run.summary.elapsed.as_ref().unwrap().whole.split.unwrap();
        let expected = State::ALL.map(|state| (bars::label(state), split(&candidate)[state] - split(&base)[state]));
        let outcome = outcome(&[base], &[candidate]);
        let bars = outcome.other_elapsed[0].waterfall.iter().map(|bar| (bar.label.as_str(), bar.change_ns));
        prop_assert_eq!(Vec::from_iter(bars), expected);
    }
}
