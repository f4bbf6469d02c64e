//! Hardware counters.

use serde::{Deserialize, Serialize};

use crate::{CounterId, DispatchIndex};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counter {
    /// The hardware's name, without a tool's prefix or an instance number.
    pub name: String,
    /// The 3 of `TCC_HIT[3]`.
    pub instance: Option<u32>,
    pub unit: Option<String>,
    /// False for percentages and averages, whose sum over dispatches means nothing.
    pub additive: bool,
}

/// Derived counters that count something, though they are spelt like the ones that average.
const DERIVED_COUNTS: [&str; 6] = ["Wavefronts", "FetchSize", "WriteSize", "MemWrites32B", "MfmaFlops", "ValuIops"];
/// Words that mark a ratio in a name spelt like a raw counter's.
const RATIO_WORDS: [&str; 10] =
    ["UTIL", "UTILIZATION", "PCT", "PERCENT", "RATE", "RATIO", "OCCUPANCY", "BANDWIDTH", "AVG", "MEAN"];

impl Counter {
    /// Takes the instance, the unit and whether it adds up from the way AMD's tools name counters.
    pub fn named(spelling: &str) -> Self {
        let spelling = spelling.trim();
        let indexed = spelling.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
        let (name, instance) = match indexed.and_then(|(name, index)| Some((name, index.parse().ok()?))) {
            Some((name, index)) => (name, Some(index)),
            None => (spelling, None),
        };
        let kibibytes = ["FETCH_SIZE", "WRITE_SIZE", "FetchSize", "WriteSize"].contains(&name);
        Self { name: name.to_owned(), instance, unit: kibibytes.then(|| "KiB".to_owned()), additive: adds_up(name) }
    }
}

/// Raw counters are in capitals and count events. Derived ones are in mixed case, and most are ratios.
fn adds_up(name: &str) -> bool {
    let stem = name.strip_suffix("_sum").or_else(|| name.strip_suffix("_avr")).unwrap_or(name);
    if stem.bytes().any(|byte| byte.is_ascii_lowercase()) {
        DERIVED_COUNTS.iter().any(|count| stem.starts_with(count))
    } else {
        !stem.split('_').any(|word| RATIO_WORDS.contains(&word))
    }
}

/// Values of one counter for some dispatches, in any order. No dispatch has two values of a counter.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CounterColumn {
    pub counter: CounterId,
    pub dispatches: Vec<DispatchIndex>,
    pub values: Vec<f64>,
}

/// A run's counter values, wherever they are kept.
pub trait Counters {
    type Error;

    /// The counter's value for each of these dispatches, which rise. Unknown is NaN.
    fn values(&self, counter: CounterId, dispatches: &[DispatchIndex]) -> Result<Vec<f64>, Self::Error>;
}

impl<C: Counters> Counters for &C {
    type Error = C::Error;

    fn values(&self, counter: CounterId, dispatches: &[DispatchIndex]) -> Result<Vec<f64>, Self::Error> {
        C::values(self, counter, dispatches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_add_and_ratios_do_not() {
        for name in ["SQ_WAVES", "SQ_WAVES_sum", "TCC_HIT[3]", "FETCH_SIZE", "Wavefronts", "TCP_TCP_LATENCY_sum"] {
            assert!(Counter::named(name).additive, "{name}");
        }
        for name in ["VALUBusy", "L2CacheHit", "MemUnitStalled", "VALUInsts", "GPU_UTIL", "TA_BUSY_max"] {
            assert!(!Counter::named(name).additive, "{name}");
        }
    }

    #[test]
    fn an_instance_is_split_from_the_name() {
        let counter = Counter::named("TCC_HIT[3]");
        assert_eq!((counter.name.as_str(), counter.instance), ("TCC_HIT", Some(3)));
    }
}
