//! Limits on time, read from TOML.

use profboard_api::ComparedRow;
use profboard_model::elapsed::Phase;
use serde::Deserialize;

use crate::amount::Amount;
use crate::selection::NameFilter;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// Confirmed slowdowns up to this size pass.
    pub(super) tolerance: Share,
    /// So do those of kernels with less than this part of the total time.
    pub(super) min_share: Share,
    /// On the sum of the rows, such as kernel time.
    pub(super) total: TotalLimits,
    /// On the run, without its start-up.
    elapsed: TotalLimits,
    /// On a typical step of the class that takes the most time.
    step: TotalLimits,
    prefill: TotalLimits,
    decode: TotalLimits,
    mixed: TotalLimits,
    #[serde(alias = "region")]
    pub(super) kernel: Vec<RowLimits>,
    pub(super) measure: Vec<MeasureLimits>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MeasureLimits {
    pub name: String,
    pub max: Option<Amount>,
    pub min: Option<Amount>,
    /// By how much it may be worse than the baseline's, whichever way that is.
    pub max_worsening: Option<Share>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct TotalLimits {
    pub max_time: Option<Time>,
    pub max_increase: Option<Share>,
}

impl TotalLimits {
    pub fn are_given(&self) -> bool {
        self.max_time.is_some() || self.max_increase.is_some()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RowLimits {
    pub name: Pattern,
    pub max_time: Option<Time>,
    pub max_per_call: Option<Time>,
    pub max_calls: Option<u64>,
    pub max_increase: Option<Share>,
}

impl RowLimits {
    /// Whether the candidate has this row, under a name that matches.
    pub fn applies_to(&self, row: &ComparedRow) -> bool {
        let Some(Some(cell)) = row.cells.last() else { return false };
        [&row.name.kernel, &cell.short_name].iter().any(|name| self.name.filter.matches(name))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct BudgetError {
    line: usize,
    cause: String,
}

impl Budget {
    /// Each with the phase that it is on. That of the whole run has none.
    pub(super) fn on_elapsed_time(&self) -> impl Iterator<Item = (Option<Phase>, &TotalLimits)> {
        let of_steps = Phase::ALL.map(Some).into_iter().zip([&self.step, &self.prefill, &self.decode, &self.mixed]);
        of_steps.chain([(None, &self.elapsed)]).filter(|(_, limits)| limits.are_given())
    }

    pub(super) fn tolerates(&self, ratio: Option<f64>) -> bool {
        ratio.is_some_and(|ratio| ratio > 1.0 && ratio - 1.0 <= self.tolerance.0)
    }

    pub fn parse(text: &str) -> Result<Self, BudgetError> {
        toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            BudgetError { line: before.matches('\n').count() + 1, cause: error.message().to_owned() }
        })
    }
}

fn amount(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0)
}

/// In nanoseconds.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Time(pub f64);

impl TryFrom<String> for Time {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        const UNITS: [(&str, f64); 5] = [("ns", 1.0), ("us", 1e3), ("µs", 1e3), ("ms", 1e6), ("s", 1e9)];
        let time = UNITS.iter().find_map(|(unit, ns)| Some(Self((amount(text.strip_suffix(unit)?)? * ns).round())));
        time.ok_or_else(|| format!("'{text}' is not a time; write it like \"1.5 ms\", in ns, us, ms or s"))
    }
}

/// 1 is 100%.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Share(pub f64);

impl TryFrom<String> for Share {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let share = text.strip_suffix('%').and_then(amount).map(|percent| Self(percent / 100.0));
        share.ok_or_else(|| format!("'{text}' is not a percentage; write it like \"5%\""))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Pattern {
    pub text: String,
    pub filter: NameFilter,
}

impl TryFrom<String> for Pattern {
    type Error = crate::compare::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self { filter: NameFilter::new(&text)?, text })
    }
}
