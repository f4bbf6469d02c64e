//! What a comparison covers, for every place where it is shown without its link.

use profboard_api::{CompareQuery, Comparison, ScopeLine, format};

use super::table::Table;
use crate::Profile;
use crate::profile::gpu_label;

const MAX_LISTED: usize = 20;

fn list(items: Vec<String>) -> Option<String> {
    let more = items.len().checked_sub(MAX_LISTED).filter(|more| *more > 0);
    let listed = items.into_iter().take(MAX_LISTED).chain(more.map(|more| format!("and {more} more")));
    Some(listed.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
}

pub(super) fn lines(
    comparison: &Comparison,
    sides: &[Vec<&Profile>],
    table: &Table,
    query: &CompareQuery,
) -> Vec<ScopeLine> {
    let gpus: Vec<String> = sides.iter().map(|side| gpu_label(side)).collect();
    let gpus = match gpus.iter().all(|gpu| *gpu == gpus[0]) {
        true => vec![gpus[0].clone()],
        false => gpus.iter().zip(&comparison.sides).map(|(gpu, side)| format!("{gpu} for {}", side.label)).collect(),
    };
    let paired = table.rows.iter().filter(|row| row.pair.is_some()).map(|row| {
        let names: Vec<&str> = row.names.iter().map(|&name| table.names[name].short.as_str()).collect();
        if let [alone] = names[..] { format!("{alone} by its exact name only") } else { names.join(" = ") }
    });
    let ranges = comparison
        .sides
        .iter()
        .filter_map(|side| Some(format!("{} ns for {}", side.runs.first()?.range.as_ref()?, side.label)));
    let skipped = format::counted(query.warmup.into(), "dispatch");
    let lines = [
        ("GPUs", list(gpus)),
        ("Filter", query.filter.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)),
        ("Hidden", list(comparison.hidden.iter().map(|row| row.short_name.clone()).collect())),
        ("Paired", list(paired.collect())),
        ("Warm-up left out", (query.warmup > 0).then(|| format!("{skipped} of each kernel"))),
        ("Rank", query.rank.map(|rank| rank.to_string())),
        ("Device", query.device.map(|device| device.to_string())),
        ("Time range", list(ranges.collect())),
        ("Times", query.gpu_time.then(|| "on the GPU".to_owned())),
    ];
    lines.into_iter().filter_map(|(name, value)| Some(ScopeLine { name: name.to_owned(), value: value? })).collect()
}
