//! `results.sysinfo.txt`: the output of `rocminfo`, and v1's only word on the architecture.

use std::collections::BTreeMap;

use profboard_model::{Device, fact};
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::formats::rocprof::agent;
use crate::input::InputFile;
use crate::read::text::Lines;

const FACTS: [(&str, &str); 8] = [
    (fact::COMPUTE_UNITS, "Compute Unit"),
    (fact::SIMDS_PER_CU, "SIMDs per CU"),
    (fact::SHADER_ENGINES, "Shader Engines"),
    (fact::WAVE_SIZE, "Wavefront Size"),
    (fact::MAX_WAVES_PER_CU, "Max Waves Per CU"),
    (fact::CLOCK_MHZ, "Max Clock Freq. (MHz)"),
    (fact::L1_KIB, "L1"),
    (fact::L2_KIB, "L2"),
];
const IDENTITY: [&str; 3] = ["Name", "Marketing Name", "Node"];

/// The GPUs by both numbers that a trace may call them: their position and their node. Where the two clash,
/// `counts_from_zero` picks the position.
pub(super) fn gpus(file: &InputFile, counts_from_zero: bool) -> Result<FxHashMap<i64, Device>> {
    let mut agents: Vec<BTreeMap<&str, String>> = Vec::new();
    let mut lines = Lines::open(file)?;
    while let Some(line) = lines.next_line()? {
        if line.text.starts_with("Agent ") {
            agents.push(BTreeMap::new());
        } else if let (Some(agent), Some((key, value))) = (agents.last_mut(), line.text.split_once(':'))
            && let Some(key) = FACTS.iter().map(|(_, key)| *key).chain(IDENTITY).find(|known| *known == key.trim())
            && line.is_terminated
        {
            // `Name` comes again further down, for each instruction set.
            agent.entry(key).or_insert_with(|| value.trim().to_owned());
        }
    }
    let gpus: Vec<Device> = agents.iter().map(device).filter(|device| device.arch.is_some()).collect();
    let by_position: Vec<_> = (0..).zip(&gpus).collect();
    let by_node: Vec<_> = gpus.iter().filter_map(|gpu| Some((gpu.number?, gpu))).collect();
    let weaker_first = if counts_from_zero { [by_node, by_position] } else { [by_position, by_node] };
    Ok(weaker_first
        .into_iter()
        .flatten()
        .map(|(key, gpu)| (key, Device { number: Some(key), ..gpu.clone() }))
        .collect())
}

fn device(fields: &BTreeMap<&str, String>) -> Device {
    let text = |key: &str| fields.get(key).map_or("", String::as_str);
    // Values look like `64(0x40)`.
    let number = |key: &str| text(key).split(['(', ' ']).next()?.parse::<u32>().ok();
    let mut device = agent::gpu(number("Node").map(i64::from), text("Name"), text("Marketing Name"), |_| None);
    for (fact, key) in FACTS {
        device.set_fact(fact, number(key).map(f64::from));
    }
    device
}
