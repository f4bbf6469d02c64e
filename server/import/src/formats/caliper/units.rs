//! Which unit a time is in. Where the file does not settle it, the run says what was assumed.

use std::cell::RefCell;

use profboard_model::Cause;

use super::attribute::{Attribute, AttributeId, Attributes};
use super::globals::Globals;
use super::metric::Statistic;
use super::sums::{Entry, Sums};

const SECOND: f64 = 1e9;
const MICROSECOND: f64 = 1e3;

fn stated(attribute: &Attribute) -> Option<f64> {
    match attribute.unit.as_deref()?.to_ascii_lowercase().as_str() {
        "s" | "sec" | "second" | "seconds" => Some(SECOND),
        "ms" | "msec" | "milliseconds" => Some(1e6),
        "us" | "usec" | "microseconds" => Some(MICROSECOND),
        "ns" | "nsec" | "nanoseconds" => Some(1.0),
        _ => None,
    }
}

fn is_measured_in_ns(base: &str) -> bool {
    base.ends_with(".ns") || ["rocm.", "cupti.", "t.gpu."].iter().any(|prefix| base.starts_with(prefix))
}

/// Nanoseconds per unit of a single reading in a trace. Old timers wrote whole microseconds, or else seconds.
pub(super) fn of_reading(attribute: &Attribute, is_whole: bool) -> f64 {
    let usual = if is_whole { MICROSECOND } else { SECOND };
    stated(attribute).unwrap_or(if is_measured_in_ns(&attribute.metric.base) { 1.0 } else { usual })
}

pub(super) struct Units<'a> {
    attributes: &'a Attributes,
    globals: &'a Globals,
    /// Whether any time of unknown unit has decimals.
    has_fractions: bool,
    assumptions: RefCell<Vec<Cause>>,
}

impl<'a> Units<'a> {
    pub fn new<'s>(attributes: &'a Attributes, globals: &'a Globals, sums: impl Iterator<Item = &'s Sums>) -> Self {
        let has_fractions = sums.flat_map(Sums::iter).any(|entry| {
            let attribute = &attributes[entry.attribute];
            let metric = &attribute.metric;
            let is_open = metric.is_time() && !metric.scaled && !is_measured_in_ns(&metric.base);
            let is_mean = matches!(metric.statistic, Statistic::Mean | Statistic::RankMean);
            // A mean of whole microseconds has decimals too, but is never below one.
            is_open && stated(attribute).is_none() && entry.value.fract() != 0.0 && (!is_mean || entry.value < 1.0)
        });
        Self { attributes, globals, has_fractions, assumptions: RefCell::default() }
    }

    /// Nanoseconds per unit, and the reason if that is a guess.
    fn choose(&self, attribute: &Attribute) -> Option<(f64, Option<&'static str>)> {
        let metric = &attribute.metric;
        if let Some(unit) = stated(attribute) {
            return Some((unit, None));
        }
        let is_built_in = self.globals.is_built_in();
        Some(if !metric.is_time() {
            return None;
        } else if metric.scaled || ["dmin", "davg", "dmax", "t.gputime"].contains(&metric.base.as_str()) {
            (SECOND, (!is_built_in).then_some("seconds, which Caliper's own configurations scale to"))
        } else if is_measured_in_ns(&metric.base) {
            (1.0, None)
        } else if self.globals.is_spot() || (metric.labelled && is_built_in && self.has_fractions) {
            (SECOND, None)
        } else if self.has_fractions {
            (SECOND, Some("seconds, because the values have decimals"))
        } else if metric.labelled && self.globals.version().is_some_and(|version| version >= (2, 10)) {
            (1.0, Some("nanoseconds, because the values are whole numbers from a recent Caliper"))
        } else {
            (MICROSECOND, Some("microseconds, because the values are whole numbers"))
        })
    }

    pub fn ns_per_unit(&self, attribute: &Attribute) -> Option<f64> {
        self.choose(attribute).map(|(unit, _)| unit)
    }

    /// Notes what has to be assumed to build on this attribute.
    pub fn rely_on(&self, attribute: AttributeId) {
        let attribute = &self.attributes[attribute];
        let assume = |cause| {
            if !self.assumptions.borrow().contains(&cause) {
                self.assumptions.borrow_mut().push(cause);
            }
        };
        if let Some((_, Some(guess))) = self.choose(attribute) {
            assume(Cause::AssumedUnit { guess });
        }
        if attribute.name == "time" && !attribute.metric.inclusive && !self.globals.is_built_in() {
            assume(Cause::AssumedExclusive);
        }
    }

    /// A time in nanoseconds, or any other value as it is. A scaled time is rounded, so its exact sum is preferred.
    pub fn convert(&self, sums: &Sums, entry: Entry) -> f64 {
        let attribute = &self.attributes[entry.attribute];
        let Some(unit) = self.ns_per_unit(attribute) else { return entry.value };
        let rounded = entry.value * unit;
        // Six decimals up to Caliper 2.11, and six digits since.
        let rounding = entry.weight * unit * 1e-6 + rounded * 1e-5;
        let has_exact = attribute.metric.statistic == Statistic::Total && is_measured_in_ns(&attribute.metric.base);
        let exact = attribute.working_state.filter(|_| has_exact).and_then(|exact| sums.get(exact));
        exact.filter(|exact| (exact - rounded).abs() <= rounding).unwrap_or(rounded)
    }

    pub fn into_assumptions(self) -> Vec<Cause> {
        self.assumptions.into_inner()
    }
}
