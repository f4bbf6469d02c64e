//! Functions that the bundled SQLite lacks.

use profboard_analysis::statistics::quantile;
use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::{Connection, Error, Result};

/// A function of one number, and its name.
type Unary = (&'static str, fn(f64) -> f64);

const UNARY: [Unary; 7] = [
    ("ceil", f64::ceil),
    ("exp", f64::exp),
    ("floor", f64::floor),
    ("ln", f64::ln),
    ("log10", f64::log10),
    ("log2", f64::log2),
    ("sqrt", f64::sqrt),
];

pub(super) fn register(connection: &Connection) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    for (name, function) in UNARY {
        connection
            .create_scalar_function(name, 1, flags, move |context| Ok(finite(number(context, 0)?.map(function))))?;
    }
    connection.create_scalar_function("pow", 2, flags, |context| {
        Ok(finite(number(context, 0)?.zip(number(context, 1)?).map(|(base, power)| base.powf(power))))
    })?;
    connection.create_aggregate_function("median", 1, flags, Percentile)?;
    connection.create_aggregate_function("percentile", 2, flags, Percentile)?;
    connection.create_aggregate_function("stddev", 1, flags, StandardDeviation)
}

fn refusal(cause: &str) -> Error {
    Error::UserFunctionError(cause.into())
}

fn number(context: &Context, argument: usize) -> Result<Option<f64>> {
    context.get(argument).map_err(|_| refusal("a function of numbers was given text; use CAST(... AS REAL)"))
}

fn finite(value: Option<f64>) -> Option<f64> {
    value.filter(|value| value.is_finite())
}

struct Percentile;

impl Aggregate<(f64, Vec<f64>), Option<f64>> for Percentile {
    fn init(&self, context: &mut Context<'_>) -> Result<(f64, Vec<f64>)> {
        let percent = if context.len() > 1 { number(context, 1)? } else { Some(50.0) };
        let percent = percent.filter(|percent| (0.0..=100.0).contains(percent));
        Ok((percent.ok_or_else(|| refusal("the second argument of percentile must be from 0 to 100"))?, Vec::new()))
    }

    fn step(&self, context: &mut Context<'_>, (_, values): &mut (f64, Vec<f64>)) -> Result<()> {
        values.extend(number(context, 0)?);
        Ok(())
    }

    fn finalize(&self, _: &mut Context<'_>, gathered: Option<(f64, Vec<f64>)>) -> Result<Option<f64>> {
        let (percent, mut values) = gathered.unwrap_or_default();
        values.sort_unstable_by(f64::total_cmp);
        Ok(quantile(&values, percent / 100.0))
    }
}

/// Of a sample, by Welford's method.
struct StandardDeviation;

#[derive(Default)]
struct Moments {
    count: f64,
    mean: f64,
    squared_deviations: f64,
}

impl Aggregate<Moments, Option<f64>> for StandardDeviation {
    fn init(&self, _: &mut Context<'_>) -> Result<Moments> {
        Ok(Moments::default())
    }

    fn step(&self, context: &mut Context<'_>, moments: &mut Moments) -> Result<()> {
        if let Some(value) = number(context, 0)? {
            let deviation = value - moments.mean;
            moments.count += 1.0;
            moments.mean += deviation / moments.count;
            moments.squared_deviations += deviation * (value - moments.mean);
        }
        Ok(())
    }

    fn finalize(&self, _: &mut Context<'_>, moments: Option<Moments>) -> Result<Option<f64>> {
        let moments = moments.filter(|moments| moments.count > 1.0);
        Ok(moments.map(|moments| (moments.squared_deviations / (moments.count - 1.0)).sqrt()))
    }
}
