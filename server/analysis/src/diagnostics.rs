//! Everything that an analysis says beside its figures, with its severity and wording. `docs/diagnostics.md` lists them.

use std::collections::BTreeMap;
use std::fmt::Display;

use profboard_api::format::{bandwidth, capitalized, count, counted, duration, percent, three_digits};
use profboard_api::{Diagnostic, Severity};

/// Each entry becomes a function that is named after its code: `Severity code[about](words; figures) = text`.
macro_rules! diagnostics {
    ($($severity:ident $code:ident $([$about:ident])? ($($word:ident),* $(; $($figure:ident: $type:ty),*)?)
        = $text:literal $(, $argument:expr)*;)*) => {$(
        pub fn $code($($about: &str,)? $($word: impl Display,)* $($($figure: $type),*)?) -> Diagnostic {
            Diagnostic {
                code: stringify!($code).to_owned(),
                severity: Severity::$severity,
                about: [$(Some($about.to_owned()),)? None].into_iter().flatten().next(),
                figures: BTreeMap::from([$($((stringify!($figure).to_owned(), $figure as f64)),*)?]),
                text: format!($text $(, $argument)*),
            }
        }
    )*};
}

fn some(number: usize, noun: &str) -> String {
    counted(number as u64, noun)
}

// Of the sides of a comparison.
diagnostics! {
    Note other_gpus[side](base, base_gpu, gpu) =
        "'{base}' and '{side}' ran on different GPUs ({base_gpu}, {gpu}), so there are ratios but no verdicts.";
    Warning shared_run[side](base) =
        "'{base}' and '{side}' have a run in common, which makes them look more alike than they are.";
    Warning other_conditions[side](base, differ, base_value, value) =
        "'{base}' and '{side}' {differ} ({base_value}, {value}).";
    Warning counters_on_one_side[counted](plain) = "Counters were collected in {counted} and not in {plain}. \
        Collecting them serialises kernels and changes their durations.";
    Note unnamed_gpu[sides]() =
        "The files of {sides} do not name the GPU. Verdicts assume that it is the same on all sides.";
    Note only_totals_compared[sides]() = "Times in {sides} are from several kinds of GPU, so only totals are \
        compared. The Architectures page shows each GPU.";
    Warning unlike_repeats[side]() = "The runs of '{side}' are pooled as repeats, but ran on different GPUs.";
    Note unattributed_time(row; share: f64) = "Up to {} of a run's kernel time has no operator, and counts as \
        `{row}`. Comparing by kind covers all of it.", percent(share);
    Note per_repetition() = "Repetition counts differ, so every time here is that of one repetition.";
    Warning warmup_not_skipped[sides]() = "No warm-up can be skipped in {sides}, where there are only totals.";
    Note synthetic[sides]() = "The data of {sides} is synthetic: it was generated, not measured.";
    Note unmatched_measures(names) = "Not compared, since a side lacks it or has another unit or direction: {names}.";
    Warning marked_invalid(reason) = "It is marked invalid{reason}, so its times do not count.";
    Note no_counters[side]() = "{side} has no counters here.";
}

// Of its elapsed time.
diagnostics! {
    Note no_elapsed_time() = "Not every run has an elapsed time, so it is not compared.";
    Note no_elapsed_time_of_part() = "Elapsed time is not compared while kernels or dispatches are left out.";
    Note unlike_elapsed_times() = "Elapsed time is not compared: some runs time their root region, and others only \
        their work on the GPU.";
    Note unlike_steps() = "The runs do not all have the same kind of step, so elapsed time is that of whole runs.";
    Warning mostly_idle(what; base: f64, candidate: f64) = "The GPUs are idle for {} and {} of a {what}, so elapsed \
        time compares their hosts and software more than the GPUs.", percent(base), percent(candidate);
    Warning other_tracing[side](how) = "'{side}' and the baseline were recorded differently ({how}). \
        Recording slows the host, so idle time may differ for that alone.";
}

// Of its rows. `place` names the candidate where there are several.
diagnostics! {
    Warning other_work(sizes, noun, place, example; rows: usize) = "{} differ for {}{place}, so the work may \
        differ.{example}", capitalized(&sizes.to_string()), some(rows, &noun.to_string());
    Warning not_in_every_repeat(noun; rows: usize) = "{} did not run in every repeat of a side, so the runs may not \
        be repeats of one workload.", some(rows, &noun.to_string());
    Warning other_call_counts(noun, place; rows: usize) = "Call counts differ for {}{place}, as when the work is \
        repeated more or less often. Time per call is a fairer comparison.", some(rows, &noun.to_string());
    Warning needs_repeats() = "Times changed so unevenly that one run on each side cannot separate noise from change. \
        Repeats would narrow the intervals.";
    Warning mostly_setup() =
        "Most of the time is in what look like set-up kernels. Hide them to see the change in the rest.";
    Note try_regions() = "No kernel is on both sides. The runs have regions, which can be compared instead.";
    Warning unknown_kinds(; share: f64) = "Up to {} of the kernel time is in `other`, which may hold kernels of any \
        kind, so no kind gets a verdict. Correct their kinds on the run's page, under By kind.", percent(share);
    Note try_kinds() = "Most of the time is in kernels that only one side has. Compare by kind to match them.";
    Warning little_in_common[gpu](; share: f64) = "What all GPUs share takes only {} of the time on {gpu}, so their \
        totals may be of different work. The speed-ups of single rows are a fairer comparison.", percent(share);
    Warning short_calls[gpu](; longest_ns: f64) = "No typical call takes over {} on {gpu}, so launch costs hide much \
        of what a faster GPU could gain. A larger problem would show more.", duration(longest_ns);
}

// Of benchmarks.
diagnostics! {
    Warning no_common_measure[benchmark]() = "{benchmark} is left out: the runs share no latency or rate of it, and \
        speed-ups compare only on one GPU.";
    Note assumed_operator(first, second) = "{first} and {second} are taken to be one operator: the files do not name \
        it, and the implementations agree.";
    Note assumed_mode() = "Where the files do not record the mode, it is taken to be forward.";
    Note assumed_settings() =
        "The files record neither precision nor timing method; these are taken to be the same in every run.";
    Warning other_settings(setting, values) = "The runs differ in {setting} ({values}).";
    Warning own_baselines() =
        "Each GPU's speed-ups are over its own baseline, so they do not tell which GPU is faster.";
}

// Of trends and ensembles.
diagnostics! {
    Note runs_left_out(lacking; runs: usize) = "Left out: {} without {lacking}.", some(runs, "run");
    Note other_work_left_out(; runs: usize) = "Left out: {} of other workloads.", some(runs, "run");
    Warning deleted_runs(; runs: usize) = "Left out: {} that this link names.", some(runs, "deleted run");
    Note commonest_program(; others: usize) =
        "This is the most common program. Filter or search for the other {}.", some(others, "run");
    Warning only_latest_runs(; shown: usize, runs: usize) =
        "Only the latest {} of {} runs are shown. Filter them further.", count(shown as u64), count(runs as u64);
    Warning unselectable_runs(cause; runs: usize) =
        "The selection does not fit {}, which the figures leave out. One is {cause}.", some(runs, "run");
    Warning no_run_of_workload[run]() = "None of these runs does the same work as {run}.";
    Warning several_workloads(; workloads: usize) = "These runs look like {workloads} different workloads.";
    Note first_as_baseline(name) = "No attempt is named as the baseline, so the first is used: {name}.";
    Warning several_programs() = "Some of these runs are of different programs. Choose a project or a tag.";
    Warning several_projects() = "These runs belong to several projects.";
    Warning pooled_settings(fields) = "A point pools runs that differ in {fields}. Filter or group them.";
    Note no_such_time(wanted, shown) = "These runs have no {wanted} here, so this is their {shown}.";
    Note total_of_shared(; benchmarks: usize) = "The total is of the {benchmarks} benchmarks that every run has.";
    Note mean_of_shared(; shared: usize, results: usize) = "The mean is of those that have this metric and are \
        correct in every run: {} of {}.", count(shared as u64), some(results, "result");
    Note undated_runs(; runs: usize) = "The files give no date for {}, so the time of import is used.", some(runs, "run");
    Note synthetic_runs(; runs: usize) = "The data of {} is synthetic: it was generated, not measured.", some(runs, "run");
    Warning runs_with_warnings(; runs: usize) = "There are warnings about {}. See the marks in the list of runs.", some(runs, "run");
    DataLoss runs_with_losses(; runs: usize) = "Data is missing or wrong in {}.", some(runs, "run");
    Warning cannot_scale() = "Scaling needs a time, and a field that counts ranks, threads or GPUs.";
    Warning looks_like_weak_scaling() =
        "The time hardly falls. If each rank keeps its problem size, this is weak scaling.";
    Warning looks_like_strong_scaling() =
        "The time falls steeply. If the whole problem keeps its size, this is strong scaling.";
}

// Of counters and the GPUs that gave them.
diagnostics! {
    Note several_gpus(labels) = "The run used different GPUs: {labels}. Their figures are kept apart.";
    Note partition() = "This is a partition of a GPU, so the rated peaks of the whole do not apply.";
    DataLoss zero_counters(; kernels: usize) = "Some counters of {} did not count. Metrics that need them are left out.",
        some(kernels, "kernel");
    Note estimated_figures() = "These figures are estimates, since the counters were multiplexed over launches.";
    Warning doubtful_fetch_size() = "Reads come from FETCH_SIZE, which older profilers count at about half the true \
        size on this GPU. Record the counters that the read bandwidth's formula names first.";
    Warning excess_cycles(; excess: f64) = "The GPU counted {} times the cycles that duration × clock allows, so \
        utilisations and occupancy come out that much too low. Profiling overhead does this to short kernels; on \
        long ones, check the die count.", three_digits(excess);
    Warning wrong_dies_or_clock(; excess: f64, dies: f64) = "Even long kernels counted {} times the cycles that \
        duration × clock allows, so the die count ({dies}) or the clock is wrong, and utilisations are that much too \
        low. Correct the device facts.", three_digits(excess);
    Warning no_clock() = "The GPU's clock is unknown or zero, so its cycles cannot be checked and most peaks are \
        unknown. Name the device, or correct its facts.";
    Warning above_memory_peak(origin; gb_per_s: f64, peak_gb_per_s: f64) = "A kernel moved {} beyond L2, where the \
        memory peak ({origin}) is {}. A last-level cache served it, or the peak is wrong.",
        bandwidth(gb_per_s * 1e9), bandwidth(peak_gb_per_s * 1e9);
    Warning assumed_architecture() = "The architecture is unknown, so CDNA is assumed. Set it to get more metrics.";
    Note no_catalogue() = "There is no catalogue for this architecture, but formulas of your own work.";
    Note unplaced_kernels[gpu](first; kernels: usize) = "{gpu}: {first}{} no dot, since the counters miss some \
        operations or bytes.", if kernels > 1 { format!(" and {} more have", kernels - 1) } else { " has".into() };
    Warning packed_instructions[gpu]() =
        "{gpu} counts a packed instruction as a plain one, so vector kernels can do twice the operations shown.";
    Warning instructions_as_operations[gpu]() = "{gpu} counts instructions, not operations. Integer ones are included, \
        and a fused, packed or matrix instruction counts once, so dots can lie too high or far too low.";
    Warning partly_counted[gpu](counted) = "{gpu}: the counters cover only {counted}. A kernel with other \
        arithmetic lies higher and further right than its dot.";
    Note no_ceiling[gpu]() =
        "{gpu} lacks a ceiling: name the device, correct its facts or add it to the catalogue.";
    Note no_ceiling_of_partition[gpu]() = "{gpu} lacks a ceiling: it is a partition of a GPU.";
}

// Of efficiency.
diagnostics! {
    Note unknown_peak[gpu](row) = "{gpu} has no known peak for {row}. Name the run's GPU as the device catalogue does, \
        or add its figures there.";
    Note unusable_range(range, lack) = "The model of the range {range} gives no row, since the files {lack}.";
    Note some_kernels_only() = "While only some kernels are selected, the list leaves out idle time and headroom.";
    Note several_kinds_of_gpu() = "Several kinds of GPU did this work, so it has no one peak. Select a device.";
}
