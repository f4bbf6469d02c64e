//! Measures as people write them: `120ms`, `0.93:higher`, or `@figure_of_merit z/s` for a field of the run's metadata.

use std::collections::BTreeMap;

use profboard_analysis::amount::Amount;
use profboard_model::RunMeasure;

use super::{Error, Result, edit};

const FROM_METADATA: char = '@';

/// By name. `None` removes one.
pub type WrittenMeasures = BTreeMap<String, Option<String>>;

/// Splits `name=value`, and checks all that can be checked without the run.
pub fn split(text: &str) -> Result<(String, String)> {
    let (name, written) = text
        .split_once('=')
        .ok_or_else(|| Error::Invalid(format!("the measure '{text}' is not NAME=VALUE, as ttft=120ms is")))?;
    read(name, written, |_| Some("1"))?;
    Ok((name.trim().to_owned(), written.to_owned()))
}

pub fn of_run(
    written: &WrittenMeasures,
    metadata: &BTreeMap<String, String>,
) -> Result<BTreeMap<String, Option<RunMeasure>>> {
    let measure = |(name, written): (&String, &Option<String>)| {
        let read = |written: &String| read(name, written, |field| metadata.get(field).map(String::as_str));
        Ok((name.trim().to_owned(), written.as_ref().map(read).transpose()?))
    };
    written.iter().map(measure).collect()
}

fn read<'a>(name: &str, written: &str, metadata: impl Fn(&str) -> Option<&'a str>) -> Result<RunMeasure> {
    let name = edit::label("a measure's name", name)?;
    if name.contains(['=', '`']) || name.contains(char::is_control) {
        return Err(Error::invalid("a measure's name cannot contain '=', '`' or a line break"));
    }
    let refusal = |cause: String| Error::Invalid(format!("the measure {name}: {cause}"));
    let written = written.trim();
    let (amount, direction) = match written.rsplit_once(':').map(|(amount, word)| (amount, word.trim())) {
        Some((amount, "higher")) => (amount, Some(true)),
        Some((amount, "lower")) => (amount, Some(false)),
        _ => (written, None),
    };
    let amount = match amount.strip_prefix(FROM_METADATA).map(|rest| rest.split_once(' ').unwrap_or((rest, ""))) {
        Some((field, unit)) => {
            let value = metadata(field).ok_or_else(|| refusal(format!("the run's metadata has no '{field}'")))?;
            format!("{value} {unit}").trim().parse()
        }
        None => amount.parse::<Amount>(),
    };
    let amount = amount.map_err(refusal)?;
    let is_higher_better = direction.or(amount.is_higher_better()).ok_or_else(|| {
        refusal(format!("it is neither a time nor a rate, so say which is better: {written}:higher or {written}:lower"))
    })?;
    Ok(RunMeasure { name, unit: amount.unit, value: amount.value, is_higher_better })
}
