//! Nsight Compute's metrics as counters, in units that do not change from row to row.

use profboard_model::Counter;

pub(super) const NANOSECONDS: &str = "ns";

/// In nanoseconds.
pub(super) fn time_unit(word: &str) -> Option<f64> {
    Some(match word.to_lowercase().as_str() {
        "ns" | "nsec" | "nsecond" => 1.0,
        "us" | "µs" | "μs" | "usec" | "usecond" => 1e3,
        "ms" | "msec" | "msecond" => 1e6,
        "s" | "sec" | "second" => 1e9,
        _ => return None,
    })
}

/// A unit without prefixes, and what converts a value to it.
pub(super) type Unit = (String, f64);

/// `Gbyte/second` is `byte/s`, times 10^9.
pub(super) fn base_unit(unit: &str) -> Unit {
    let (above, below) = unit.split_once('/').map_or((unit, None), |(above, below)| (above, Some(below)));
    let prefixed = |(prefix, scale): (char, f64)| {
        let base = above.strip_prefix([prefix, prefix.to_ascii_lowercase()])?;
        Some((["byte", "hz"].into_iter().find(|known| known.eq_ignore_ascii_case(base))?, scale))
    };
    let scaled = [('K', 1e3), ('M', 1e6), ('G', 1e9), ('T', 1e12)].into_iter().find_map(prefixed);
    let (base, scale) = scaled.or(time_unit(above).map(|ns| (NANOSECONDS, ns))).unwrap_or((above, 1.0));
    match (below, below.and_then(time_unit)) {
        (_, Some(ns)) if base == "cycle" => ("hz".to_owned(), 1e9 / ns),
        (_, Some(ns)) => (format!("{base}/s"), scale * (1e9 / ns)),
        // Nsight Compute scales this one as if the prefix stood above the line.
        (Some("Kbyte"), None) if base == "%" => ("%/byte".to_owned(), 1e3),
        (Some(below), None) => (format!("{base}/{below}"), scale),
        (None, None) => (base.to_owned(), scale),
    }
}

/// False for a base unit with a stray mark, or with a scale left in it, as `cycle/nsecond.` and `Kibyte` have.
pub(super) fn is_understood(unit: &str) -> bool {
    unit.split('/').all(|word| {
        let is_scaled = |base: &&str| word.len() > base.len() && word.to_ascii_lowercase().ends_with(*base);
        word.chars().all(|c| c.is_ascii_alphanumeric() || "%_ ".contains(c))
            && !["byte", "bytes", "second", "seconds", "hz"].iter().any(is_scaled)
    })
}

/// `name` is a raw name such as `dram__bytes.sum`, or a section and a label. `unit` is a base unit.
pub(in crate::formats) fn counter(name: &str, unit: Option<&str>) -> Counter {
    let unit = unit.filter(|unit| !unit.is_empty());
    let is_ratio = unit.is_some_and(|unit| unit == "%" || unit == "hz" || unit.contains('/'));
    let is_count = match name.split_once(": ") {
        // A section's charts give ratios in plain units, such as stalls for each instruction in `inst`.
        Some((_, label)) if label.contains(": ") => false,
        Some((_, label)) => {
            ["Duration", "Elapsed Cycles"].contains(&label)
                || label.starts_with("Total ")
                || unit == Some("inst") && !label.starts_with("Av")
        }
        None => name.ends_with(".sum") && !name.starts_with("profiler__"),
    };
    Counter { name: name.to_owned(), instance: None, unit: unit.map(str::to_owned), additive: is_count && !is_ratio }
}
