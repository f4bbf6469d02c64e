//! What the name of a numeric attribute says about its values.

use profboard_model::Counter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quantity {
    HostTime,
    GpuTime,
    Visits,
    /// Kernel launches or copies.
    Calls,
    /// Snapshots or samples behind a record.
    Records,
    Bytes,
    Counter,
    Repetitions,
    BytesPerRepetition,
    FlopsPerRepetition,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Statistic {
    Total,
    /// Of each rank's total, over the ranks that entered the region.
    RankMean,
    RankMin,
    RankMax,
    /// Of single visits or calls.
    Mean,
    Min,
    Max,
    Any,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Metric {
    pub quantity: Quantity,
    pub statistic: Statistic,
    pub inclusive: bool,
    /// Multiplied by a factor that the file does not hold.
    pub scaled: bool,
    /// Aggregation steps; none for a single measurement.
    pub steps: usize,
    /// The name without its prefixes.
    pub base: String,
    /// Known only by an alias, as the columns of newer JSON are.
    pub labelled: bool,
}

const SUMS: [&str; 5] = ["sum", "inclusive", "scale", "iscale", "scount"];
const OTHER_PREFIXES: [&str; 9] =
    ["min", "max", "avg", "any", "variance", "ratio", "iratio", "percent_total", "ipercent_total"];
/// Readings of a level, which mean nothing when added.
const GAUGES: [&str; 4] = ["memstat.", "variorum.", "topdown.", "alloc.region.highwatermark"];

impl Metric {
    pub fn named(name: &str, alias: Option<&str>) -> Self {
        let spelt_out = spell_out(name, alias);
        let mut base = spelt_out.as_deref().unwrap_or(name);
        let mut prefixes = Vec::new();
        while let Some((prefix, rest)) = base.split_once('#')
            && (SUMS.contains(&prefix) || OTHER_PREFIXES.contains(&prefix))
        {
            prefixes.push(prefix);
            base = rest;
        }
        let has = |wanted: &[&str]| prefixes.iter().any(|prefix| wanted.contains(prefix));
        let is_sampled = has(&["scount"]) || base == "scount";
        let mut quantity = match (quantity(base), alias) {
            (Quantity::Other | Quantity::Records, Some("time")) if is_sampled => Quantity::HostTime,
            (Quantity::Other, Some("time (gpu)")) => Quantity::GpuTime,
            (quantity, _) => quantity,
        };
        let statistic = statistic(&prefixes, base, quantity);
        let is_sum_of_statistics = statistic == Statistic::Total && has(&OTHER_PREFIXES);
        if is_sum_of_statistics || has(&["variance", "ratio", "iratio", "percent_total", "ipercent_total"]) {
            quantity = Quantity::Other;
        }
        Self {
            quantity,
            statistic,
            inclusive: has(&["inclusive", "iscale", "iratio", "ipercent_total"]) || base.starts_with("time.inclusive"),
            scaled: is_sampled || has(&["scale", "iscale"]),
            steps: prefixes.len(),
            base: base.to_owned(),
            labelled: spelt_out.is_some(),
        }
    }

    pub fn is_time(&self) -> bool {
        matches!(self.quantity, Quantity::HostTime | Quantity::GpuTime)
    }

    /// A level, such as the memory in use. A region's is not the sum of those below it.
    pub fn is_gauge(&self) -> bool {
        self.base.starts_with("memstat.") || self.base.contains("highwatermark")
    }

    /// The hardware counter that this would be, going by its name.
    pub fn counter(&self) -> Counter {
        let name = ["rocm.", "cupti.event."].iter().find_map(|prefix| self.base.strip_prefix(prefix));
        let mut counter = Counter::named(name.unwrap_or(&self.base));
        // CUPTI's events are all counts, though spelt in lower case.
        counter.additive |= self.base.starts_with("cupti.event.");
        counter
    }
}

fn quantity(base: &str) -> Quantity {
    match base {
        "time" | "time.duration" | "time.duration.ns" | "time.inclusive.duration" | "time.inclusive.duration.ns" => {
            Quantity::HostTime
        }
        "rocm.host.duration" | "cupti.host.duration" => Quantity::HostTime,
        "rocm.activity.duration" | "cupti.activity.duration" | "gpu.time" => Quantity::GpuTime,
        "t.gpu.r" | "t.gpu.c" | "t.gputime" | "dmin" | "davg" | "dmax" => Quantity::GpuTime,
        "rc.count" | "region.count" => Quantity::Visits,
        "rocm.activity.count" | "cupti.activity.count" | "act_count" => Quantity::Calls,
        "count" | "aggregate.count" => Quantity::Records,
        "rocm.bytes" | "rocm.activity.bytes" | "cupti.memcpy.bytes" | "cupti.uvm.bytes" => Quantity::Bytes,
        "Reps" => Quantity::Repetitions,
        "Bytes/Rep" => Quantity::BytesPerRepetition,
        "Flops/Rep" => Quantity::FlopsPerRepetition,
        // The ROCm services' own attributes are in lower case, and AMD's counters start with a capital.
        _ if base.strip_prefix("rocm.").is_some_and(|name| name.starts_with(char::is_uppercase)) => Quantity::Counter,
        _ if base.starts_with("cupti.event.") => Quantity::Counter,
        _ => Quantity::Other,
    }
}

fn statistic(prefixes: &[&str], base: &str, quantity: Quantity) -> Statistic {
    let over_totals = prefixes.len() > 1 && prefixes[1..].iter().all(|prefix| SUMS.contains(prefix));
    match (prefixes.first().copied(), over_totals) {
        (Some("avg"), true) => Statistic::RankMean,
        (Some("min"), true) => Statistic::RankMin,
        (Some("max"), true) => Statistic::RankMax,
        (Some("min"), false) => Statistic::Min,
        (Some("max"), false) => Statistic::Max,
        (Some("avg" | "ratio" | "iratio" | "variance"), _) => Statistic::Mean,
        (Some("any"), _) => Statistic::Any,
        (Some(_), _) => Statistic::Total,
        (None, _) => {
            let has_word = |wanted: &str| base.split([' ', '(', ')']).any(|word| word.eq_ignore_ascii_case(wanted));
            if quantity == Quantity::Repetitions || base.ends_with("/Rep") || base.ends_with("Size") {
                Statistic::Any
            } else if has_word("min") {
                Statistic::Min
            } else if has_word("max") {
                Statistic::Max
            } else if has_word("avg") || base.contains('/') || GAUGES.iter().any(|gauge| base.starts_with(gauge)) {
                Statistic::Mean
            } else {
                Statistic::Total
            }
        }
    }
}

/// A prefixed name that means what this alias does in the built-in configurations.
fn spell_out(name: &str, alias: Option<&str>) -> Option<String> {
    let fixed = match name {
        "time" | "time (exc)" | "Time (E)" => "sum#time",
        "time (inc)" | "Time (I)" => "inclusive#time",
        "time (gpu)" | "GPU time (E)" => "sum#gpu.time",
        "GPU time (I)" => "inclusive#gpu.time",
        "min time/inst" => "min#gpu.time",
        "avg time/inst" => "avg#gpu.time",
        "max time/inst" => "max#gpu.time",
        "instances" => "sum#act_count",
        // Without the alias this is the plain count of records.
        "count" if alias == Some("count") => "sum#act_count",
        "bytes (total)" => "sum#rocm.bytes",
        "Calls" | "Calls (total)" => "sum#rc.count",
        "Calls/rank (avg)" => "avg#sum#rc.count",
        _ => return spell_out_rank_statistic(name),
    };
    Some(fixed.to_owned())
}

fn spell_out_rank_statistic(name: &str) -> Option<String> {
    let (first, rest) = name.split_once(' ')?;
    let statistic = match first {
        "Min" => "min",
        "Max" => "max",
        "Avg" => "avg",
        "Total" => "sum",
        _ => return None,
    };
    let inner = match rest.replace("/rank", "").as_str() {
        "time" => "inclusive#time",
        "time (exc)" => "sum#time",
        "GPU time" | "GPU time (I)" => "inclusive#gpu.time",
        "GPU time (E)" => "sum#gpu.time",
        _ => return None,
    };
    Some(format!("{statistic}#{inner}"))
}
