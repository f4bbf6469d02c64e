//! A kernel's hot instructions, source lines and stall reasons, from samples of the program counter.

mod shifts;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use profboard_api::{Hotspot, Hotspots, format};
use profboard_model::{Instruction, KernelId, PcSums, Run, WaveState};

pub(crate) use self::shifts::{SampledSide, shifts};

/// Fewer give no shares.
const LEAST_SAMPLES: u64 = 100;
const MOST_ROWS: usize = 500;
const UNKNOWN: &str = "(unknown)";
const UNTRIED: &str = "Reading PC samples was tried only on constructed files.";

fn state_name(state: WaveState) -> &'static str {
    match state {
        WaveState::Issued => "issued",
        WaveState::NoInstruction => "instruction fetch",
        WaveState::AluDependency => "ALU dependency",
        WaveState::WaitCount => "memory wait",
        WaveState::InternalInstruction => "internal instruction",
        WaveState::Barrier => "barrier",
        WaveState::LostArbitration => "lost arbitration",
        WaveState::UnitBusy => "unit busy",
        WaveState::OtherWait => "other wait",
        WaveState::Sleep => "sleep",
        WaveState::UnknownStall => "unknown stall",
    }
}

/// The files name the type only of instructions that were issued, so it is taken from the mnemonic.
fn class(instruction: &str) -> &'static str {
    const CLASSES: [(&str, &[&str]); 9] = [
        ("matrix", &["v_mfma", "v_smfma", "v_wmma", "v_swmma"]),
        ("vector ALU", &["v_"]),
        ("vector memory", &["global_", "flat_", "buffer_", "tbuffer_", "scratch_", "image_"]),
        ("LDS", &["ds_", "lds_"]),
        ("wait", &["s_wait", "s_nop", "s_sleep", "s_delay"]),
        ("barrier", &["s_barrier"]),
        ("branch", &["s_branch", "s_cbranch", "s_setpc", "s_swappc", "s_call", "s_endpgm"]),
        ("scalar memory", &["s_load", "s_store", "s_buffer_", "s_atomic", "s_dcache"]),
        ("scalar ALU", &["s_"]),
    ];
    let found = CLASSES.iter().find(|(_, starts)| starts.iter().any(|start| instruction.starts_with(start)));
    found.map_or("other", |(class, _)| class)
}

/// The samples of one or more kernels.
#[derive(Default)]
struct KernelSamples<'a> {
    rows: Vec<&'a (Instruction, PcSums)>,
    whole: PcSums,
}

impl<'a> KernelSamples<'a> {
    fn add(&mut self, run: &'a Run, kernels: &[KernelId]) {
        for row in run.pc_samples.iter().filter(|(instruction, _)| kernels.contains(&instruction.kernel)) {
            self.whole.add(&row.1);
            self.rows.push(row);
        }
    }

    /// Empty where no instruction has a name.
    fn by(&self, name: impl Fn(&'a Instruction) -> Option<&'a str>) -> BTreeMap<&'a str, PcSums> {
        let mut groups: BTreeMap<&str, PcSums> = BTreeMap::new();
        if self.rows.iter().any(|row| name(&row.0).is_some()) {
            self.rows.iter().for_each(|row| groups.entry(name(&row.0).unwrap_or(UNKNOWN)).or_default().add(&row.1));
        }
        groups
    }

    fn by_line(&self) -> BTreeMap<&'a str, PcSums> {
        self.by(|instruction| instruction.line.as_deref())
    }

    fn by_state(&self) -> BTreeMap<&'a str, PcSums> {
        let states = self.whole.states.iter();
        states.map(|(state, &samples)| (state_name(*state), PcSums { samples, ..PcSums::default() })).collect()
    }
}

/// With its standard error.
fn share(part: u64, whole: u64) -> Option<(f64, f64)> {
    let share = (whole >= LEAST_SAMPLES).then(|| part as f64 / whole as f64)?;
    Some((share, (share * (1.0 - share) / whole as f64).sqrt()))
}

fn hotspot(name: &str, sums: &PcSums, whole: u64) -> Hotspot {
    let (share, standard_error) = share(sums.samples, whole).unzip();
    let stalls = sums.states.iter().filter(|(state, _)| **state != WaveState::Issued);
    let (stalled, stated) = (stalls.clone().map(|(_, count)| count).sum::<u64>(), sums.states.values().sum::<u64>());
    Hotspot {
        name: name.to_owned(),
        samples: sums.samples,
        share,
        standard_error,
        stalled: (stated > 0 && share.is_some()).then(|| stalled as f64 / stated as f64),
        main_stall: stalls.min_by_key(|(_, count)| Reverse(**count)).map(|(state, _)| state_name(*state).to_owned()),
        // A spreadsheet rounds only the full masks, so a mean of the others would be too low.
        active_lanes: (sums.masks == sums.samples).then(|| sums.lanes as f64 / sums.masks as f64),
        ..Hotspot::default()
    }
}

fn hottest(spots: impl Iterator<Item = Hotspot>) -> Vec<Hotspot> {
    spots.sorted_by_key(|spot| Reverse(spot.samples)).take(MOST_ROWS).collect()
}

fn listed(groups: &BTreeMap<&str, PcSums>) -> Vec<Hotspot> {
    let whole = groups.values().map(|sums| sums.samples).sum();
    hottest(groups.iter().map(|(name, sums)| hotspot(name, sums, whole)))
}

/// `None` where the kernel has no samples.
pub fn of_kernel(run: &Run, kernel: KernelId) -> Option<Hotspots> {
    let mut own = KernelSamples::default();
    own.add(run, &[kernel]);
    let samples = Some(own.whole.samples).filter(|samples| *samples > 0)?;
    let instructions = own.rows.iter().map(|(Instruction { offset, text, line, .. }, sums)| Hotspot {
        line: line.clone(),
        offset: *offset,
        ..hotspot(text.as_deref().unwrap_or(UNKNOWN), sums, samples)
    });
    let mut answer = Hotspots {
        samples,
        states: listed(&own.by_state()),
        classes: listed(&own.by(|instruction| instruction.text.as_deref().map(class))),
        lines: listed(&own.by_line()),
        instructions: hottest(instructions),
        ..Hotspots::default()
    };
    answer.headline = headline(&answer, &hotspot("", &own.whole, samples));
    answer.notes = notes(&answer, &own);
    Some(answer)
}

fn headline(answer: &Hotspots, whole: &Hotspot) -> String {
    let samples = format::counted(answer.samples, "sample");
    if whole.share.is_none() {
        return format!("With {samples}, there are too few to give shares. Sample more often, or run for longer.");
    }
    let percent = |share| format::or_unknown(share, format::percent);
    let main = answer.states.iter().find(|state| Some(&state.name) == whole.main_stall.as_ref());
    let stalls = match (whole.stalled, main) {
        (None, _) => format!("There are {samples}."),
        (_, None) => format!("No wave was stalled in {samples}."),
        (stalled, Some(main)) => format!(
            "Waves were stalled in {} of {samples}. The most common reason is “{}”, at {}.",
            percent(stalled),
            main.name,
            percent(main.share)
        ),
    };
    let mut tops = [("line", &answer.lines), ("instruction", &answer.instructions)].into_iter();
    let place = tops.find_map(|(noun, spots)| {
        let top = spots.first().filter(|top| top.name != UNKNOWN)?;
        Some(format!(" The hottest {noun} is `{}`, with {}.", top.name.replace('`', "'"), percent(top.share)))
    });
    stalls + &place.unwrap_or_default()
}

fn notes(answer: &Hotspots, own: &KernelSamples) -> Vec<String> {
    let has_waits = answer.classes.iter().any(|class| class.name == "wait");
    let lacks_offsets = own.rows.iter().all(|(instruction, _)| instruction.offset.is_none());
    let notes = [
        (true, "Samples count waves, not elapsed time."),
        (has_waits, "A stall is shown at the wait, not at the earlier load that caused it."),
        (
            answer.states.is_empty(),
            "Host-trap samples have no stall reasons, and can land two instructions from their cause.",
        ),
        (answer.classes.is_empty(), "The files have no disassembly."),
        (answer.lines.is_empty() && !answer.classes.is_empty(), "Compile with `-g` to get source lines."),
        (lacks_offsets, "The files have no addresses, so equal instructions of one line are added up."),
        (true, UNTRIED),
    ];
    notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()).collect()
}
