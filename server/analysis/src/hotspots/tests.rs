use profboard_model::WaveState::{Barrier, Issued, WaitCount};
use profboard_model::{KernelSummary, Stats, Summary};

use super::*;
use crate::Profile;

const KERNEL: KernelId = KernelId(0);

/// Ten calls of `per_call_ns`, with so many samples of a wait, a matrix instruction and a barrier.
fn profile(per_call_ns: i64, counts: [u64; 3], is_stochastic: bool) -> Profile {
    let code = [("s_waitcnt vmcnt(0)", 7, WaitCount), ("v_mfma_f32 a0", 7, Issued), ("s_barrier", 9, Barrier)];
    let row = |((text, line, state), count): ((&str, u32, WaveState), u64)| {
        let mut sums = PcSums::default();
        (0..count).for_each(|_| sums.count(is_stochastic.then_some(state), Some(0xFFFF)));
        let (text, line) = (Some(text.to_owned()), Some(format!("a.hip:{line}")));
        (Instruction { kernel: KERNEL, offset: None, text, line }, sums)
    };
    let pc_samples = code.into_iter().zip(counts).filter(|(_, count)| *count > 0).map(row).collect();
    let stats = Stats { calls: Some(10), total_ns: Some(10 * per_call_ns), ..Stats::default() };
    let kernels = vec![KernelSummary { kernel: KERNEL, stats }].into();
    let (run, summary) = (Run { pc_samples, ..Run::default() }, Summary { kernels, ..Summary::default() });
    Profile { run, summary, ..Profile::default() }
}

fn shifted(profiles: &[Profile]) -> Option<profboard_api::HotspotShifts> {
    shifts(&Vec::from_iter(profiles.iter().map(|one| SampledSide::new([(one, &[KERNEL][..])].into_iter()))))
}

#[test]
fn samples_roll_up_by_reason_class_and_line() {
    let found = of_kernel(&profile(1, [200, 100, 100], true).run, KERNEL).unwrap();
    let shares = |spots: &[Hotspot]| spots.iter().map(|it| format!("{} {}", it.name, it.share.unwrap())).join(", ");
    assert_eq!(shares(&found.states), "memory wait 0.5, barrier 0.25, issued 0.25");
    assert_eq!(shares(&found.classes), "wait 0.5, barrier 0.25, matrix 0.25");
    assert_eq!(shares(&found.lines), "a.hip:7 0.75, a.hip:9 0.25");
    assert_eq!((found.instructions[0].standard_error, found.instructions[0].active_lanes), (Some(0.025), Some(16.0)));
    assert_eq!(found.lines[0].stalled, Some(2.0 / 3.0));
    assert_eq!(
        found.headline,
        "Waves were stalled in 75.0% of 400 samples. The most common reason is “memory wait”, at 50.0%. \
         The hottest line is `a.hip:7`, with 75.0%."
    );
}

#[test]
fn few_samples_give_no_shares_and_host_traps_no_stalls() {
    let few = of_kernel(&profile(1, [50, 40, 9], true).run, KERNEL).unwrap();
    assert!(few.headline.contains("too few") && few.lines.iter().all(|line| line.share.or(line.stalled).is_none()));
    let trapped = of_kernel(&profile(1, [50, 40, 10], false).run, KERNEL).unwrap();
    assert_eq!((trapped.states.len(), trapped.lines[0].share, trapped.lines[0].stalled), (0, Some(0.9), None));
    assert_eq!(of_kernel(&profile(1, [50, 40, 10], false).run, KernelId(1)), None);
}

#[test]
fn a_shift_is_of_time_so_a_share_that_only_grew_is_no_change() {
    let sides =
        [profile(100_000, [600, 200, 200], true), profile(40_000, [0, 500, 500], true), profile(1, [0; 3], true)];
    let found = shifted(&sides).unwrap();
    let changes = Vec::from_iter(found.states.iter().map(|shift| (shift.name.as_str(), shift.changes_ns.clone())));
    let change = |name, ns| (name, vec![Some(ns), None]);
    assert_eq!(changes, [change("memory wait", -60_000.0), change("barrier", 0.0), change("issued", 0.0)]);
    assert!(found.headline.contains("“memory wait”: from 60"), "{}", found.headline);
}

#[test]
fn a_shift_needs_samples_on_both_sides_and_more_than_chance() {
    let headline = |counts, is_stochastic| {
        shifted(&[profile(1000, [60, 20, 20], true), profile(1000, counts, is_stochastic)]).map(|found| found.headline)
    };
    assert!(headline([52, 24, 24], true).unwrap().starts_with("No stall reason changed"));
    assert!(headline([10, 10, 80], false).unwrap().starts_with("By line"));
    assert!(headline([1, 1, 1], true).unwrap().contains("each side needs"));
    assert_eq!(headline([0; 3], true), None);
}
