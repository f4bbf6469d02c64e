//! Evaluates formulas a column at a time. Unknown is NaN, which arithmetic carries along by itself.

use std::borrow::Cow;

use profboard_model::KernelId;
use rustc_hash::FxHashMap;

use super::formula::{CounterRef, Expr, Function, Instances};
use super::samples::LAUNCH_PROPERTIES;
use super::{Formula, Samples};

const UNKNOWN: f64 = f64::NAN;

enum Value<'a> {
    Same(f64),
    Each(Cow<'a, [f64]>),
}

impl<'a> Value<'a> {
    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        match self {
            Self::Same(value) => Self::Same(function(value)),
            Self::Each(Cow::Borrowed(values)) => Self::Each(values.iter().map(|value| function(*value)).collect()),
            Self::Each(Cow::Owned(mut values)) => {
                values.iter_mut().for_each(|value| *value = function(*value));
                Self::Each(values.into())
            }
        }
    }

    fn zip(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        match (self, other) {
            (left, Self::Same(b)) => left.map(|a| function(a, b)),
            (Self::Same(a), right) => right.map(|b| function(a, b)),
            (Self::Each(Cow::Borrowed(left)), Self::Each(right)) => {
                Self::Each(left.iter().zip(right.iter()).map(|(a, b)| function(*a, *b)).collect())
            }
            (Self::Each(Cow::Owned(mut left)), Self::Each(right)) => {
                left.iter_mut().zip(right.iter()).for_each(|(a, b)| *a = function(*a, *b));
                Self::Each(left.into())
            }
        }
    }

    fn combine(self, other: Self, function: Function) -> Self {
        // Most metrics lack a counter in most runs, and should cost nothing there.
        let is_unknown = |value: &Self| matches!(value, Self::Same(value) if value.is_nan());
        if function != Function::First && (is_unknown(&self) || is_unknown(&other)) {
            return Self::Same(UNKNOWN);
        }
        // `f64::min` and `f64::max` would take the known one of the two.
        let both = |a: f64, b: f64, value: f64| if a.is_nan() || b.is_nan() { UNKNOWN } else { value };
        match function {
            // That is the usual normalisation.
            Function::Divide if matches!(other, Self::Same(1.0)) => self,
            Function::Add => self.zip(other, |a, b| a + b),
            Function::Subtract => self.zip(other, |a, b| a - b),
            Function::Multiply => self.zip(other, |a, b| a * b),
            Function::Divide => self.zip(other, |a, b| if b == 0.0 { UNKNOWN } else { a / b }),
            Function::Mod => self.zip(other, f64::rem_euclid),
            Function::Min => self.zip(other, |a, b| both(a, b, a.min(b))),
            Function::Max => self.zip(other, |a, b| both(a, b, a.max(b))),
            Function::First => self.zip(other, |a, b| if a.is_nan() { b } else { a }),
            Function::Floor | Function::Round | Function::Mean | Function::Zero => self,
        }
    }

    /// May be empty where every row is unknown.
    fn into_column(self, rows: usize) -> Cow<'a, [f64]> {
        match self {
            Self::Same(value) if value.is_nan() => Cow::default(),
            Self::Same(value) => vec![value; rows].into(),
            Self::Each(values) => values,
        }
    }
}

pub(super) fn known(value: f64) -> Option<f64> {
    // Adding zero turns -0 into 0.
    value.is_finite().then_some(value + 0.0)
}

/// One sum would make each addition wait for the last.
const LANES: usize = 8;

/// The plain and the weighted mean in one quick pass, where every value and weight is known.
fn means_if_all_known(values: &[f64], weights: &[f64]) -> Option<(f64, f64)> {
    let [mut sums, mut products, mut totals] = [[0.0; LANES]; 3];
    in_lanes(values, weights, |lane, value, weight| {
        sums[lane] += value;
        products[lane] += value * weight;
        totals[lane] += weight;
    });
    let [sum, product, total] = [sums, products, totals].map(|lanes| lanes.iter().sum::<f64>());
    known(sum / values.len() as f64).zip(known(product / total))
}

#[inline(always)]
fn in_lanes(values: &[f64], weights: &[f64], mut add: impl FnMut(usize, f64, f64)) {
    let ((rows, rest), weights) = (values.as_chunks::<LANES>(), weights[..values.len()].as_chunks::<LANES>());
    for (values, weights) in rows.iter().zip(weights.0) {
        (0..LANES).for_each(|lane| add(lane, values[lane], weights[lane]));
    }
    rest.iter().zip(weights.1).for_each(|(value, weight)| add(0, *value, *weight));
}

/// Of the known values. Unknown if one of them has an unknown weight.
fn weighted_mean(values: &[f64], weights: &[f64]) -> Option<f64> {
    let (mut sums, mut totals) = ([0.0; LANES], [0.0; LANES]);
    in_lanes(values, weights, |lane, value, weight| {
        let is_known = value.abs() < f64::INFINITY;
        sums[lane] += if is_known { value * weight } else { 0.0 };
        totals[lane] += if is_known { weight } else { 0.0 };
    });
    known(sums.iter().sum::<f64>() / totals.iter().sum::<f64>())
}

impl Samples<'_> {
    /// The formula's value in each row. It must have been [loaded](Self::load).
    pub fn values(&self, formula: &Formula) -> Vec<Option<f64>> {
        let column = self.column(&formula.expr, None);
        (0..self.calls.len()).map(|row| known(*column.get(row)?)).collect()
    }

    /// The mean over dispatches.
    pub fn mean(&self, formula: &Formula) -> Option<f64> {
        self.mean_over_rows(&formula.expr)
    }

    /// The time-weighted mean of each kernel for which there is one.
    pub fn by_kernel(&self, formula: &Formula) -> impl Iterator<Item = (KernelId, f64)> {
        let values = self.column(&formula.expr, None);
        let mut sums: FxHashMap<KernelId, (f64, f64)> = FxHashMap::default();
        for ((kernel, value), weight) in self.kernels.iter().zip(values.iter()).zip(&self.times) {
            if (value * weight).is_finite() {
                let (sum, total) = sums.entry(*kernel).or_default();
                (*sum, *total) = (*sum + value * weight, *total + weight);
            }
        }
        sums.into_iter().filter_map(|(kernel, (sum, total))| Some((kernel, known(sum / total)?)))
    }

    /// The value of a formula over device facts alone.
    pub fn constant(&self, formula: &Formula) -> Option<f64> {
        self.evaluate(&formula.expr, None).into_column(1).first().copied().and_then(known)
    }

    pub(super) fn mean_over_rows(&self, expr: &Expr) -> Option<f64> {
        match expr {
            Expr::Fact(name) => self.fact(name),
            _ if self.has_dispatches() => match self.evaluate(expr, None) {
                Value::Same(value) => known(value),
                Value::Each(values) => self.mean_of(&values),
            },
            _ => self.mean_of(&self.column(expr, None)),
        }
    }

    pub(super) fn mean_of(&self, values: &[f64]) -> Option<f64> {
        weighted_mean(values, &self.counts)
    }

    /// The mean over dispatches, and the mean over time.
    pub(super) fn means_of(&self, values: &[f64]) -> (Option<f64>, Option<f64>) {
        if self.has_dispatches()
            && let Some((plain, weighted)) = means_if_all_known(values, &self.times)
        {
            return (Some(plain), Some(weighted));
        }
        (self.mean_of(values), weighted_mean(values, &self.times))
    }

    /// The value in each row, for one channel where the formula is by channel.
    pub(super) fn column(&self, expr: &Expr, channel: Option<u32>) -> Cow<'_, [f64]> {
        let mut values = self.evaluate(expr, channel).into_column(self.calls.len());
        // Sums over an unknown number of dispatches give their ratios, but not their counts.
        if !self.has_dispatches() && expr.growth() != 0 {
            let rows = values.to_mut().iter_mut().zip(&self.calls);
            rows.filter(|(_, calls)| calls.is_nan()).for_each(|(value, _)| *value = UNKNOWN);
        }
        values
    }

    fn evaluate(&self, expr: &Expr, channel: Option<u32>) -> Value<'_> {
        let column = match expr {
            Expr::Number(value) => return Value::Same(*value),
            Expr::Fact(name) => return Value::Same(self.fact(name).unwrap_or(UNKNOWN)),
            Expr::Term(_, formula) => return self.evaluate(&formula.expr, channel),
            Expr::Call(function, arguments) => return self.call(*function, arguments, channel),
            Expr::Launch(name) => LAUNCH_PROPERTIES.iter().zip(&self.launches).find(|p| p.0 == name).map(|p| p.1),
            Expr::Counter(counter) if counter.instances == Instances::Each => {
                channel.and_then(|index| self.columns.get(&counter.with(Instances::One(index))))
            }
            Expr::Counter(counter) => self.columns.get(counter),
        };
        column.map_or(Value::Same(UNKNOWN), |values| Value::Each(values.into()))
    }

    fn call(&self, function: Function, arguments: &[Expr], channel: Option<u32>) -> Value<'_> {
        let values = arguments.iter().map(|argument| self.evaluate(argument, channel));
        let value = values.reduce(|left, right| left.combine(right, function)).unwrap_or(Value::Same(UNKNOWN));
        match function {
            Function::Floor => value.map(f64::floor),
            Function::Round => value.map(f64::round_ties_even),
            Function::Zero => value.map(|value| if value == 0.0 { 0.0 } else { UNKNOWN }),
            Function::Mean => Value::Same(self.mean_of(&value.into_column(self.calls.len())).unwrap_or(UNKNOWN)),
            _ => value,
        }
    }

    /// The inputs that are unknown in every row, and that no alternative makes up for.
    pub(super) fn lacking<'a>(&self, expr: &'a Expr) -> Vec<&'a Expr> {
        let is_known = || match self.evaluate(expr, None) {
            Value::Same(value) => value.is_finite(),
            Value::Each(values) => values.iter().any(|value| value.is_finite()),
        };
        match expr {
            Expr::Term(_, formula) => self.lacking(&formula.expr),
            Expr::Call(Function::First, _) if is_known() => Vec::new(),
            Expr::Call(Function::First, alternatives) => {
                alternatives.iter().find(|expr| !is_by_product(expr)).map_or_else(Vec::new, |expr| self.lacking(expr))
            }
            Expr::Call(_, arguments) => arguments.iter().flat_map(|argument| self.lacking(argument)).collect(),
            Expr::Counter(CounterRef { name, instances: Instances::Each }) => {
                let is_channel =
                    |known: &CounterRef| known.name == *name && matches!(known.instances, Instances::One(_));
                if self.columns.keys().any(is_channel) { Vec::new() } else { vec![expr] }
            }
            _ if is_known() => Vec::new(),
            _ => vec![expr],
        }
    }
}

/// A count from the pass of an accumulated counter, which cannot be asked for by itself.
pub(super) fn is_by_product(expr: &Expr) -> bool {
    matches!(expr, Expr::Counter(counter) if counter.name.ends_with("_ACCUM_PASS"))
}
