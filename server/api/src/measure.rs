//! What a value is of: its unit, its better direction, and how several values become one.

use serde::{Deserialize, Serialize};

use crate::format;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Measure {
    pub name: String,
    pub title: String,
    /// `ms`, `×`, or one to write after the number.
    pub unit: Option<String>,
    /// Null where neither is better, and there is no winner.
    pub is_higher_better: Option<bool>,
    pub combine: Combine,
}

impl Measure {
    pub fn is_time(&self) -> bool {
        self.unit.as_deref() == Some("ms")
    }

    /// Charts and downloads have every time in nanoseconds.
    pub fn in_base_unit(&self, value: f64) -> f64 {
        if self.is_time() { value * 1e6 } else { value }
    }

    pub fn base_unit(&self) -> Option<&str> {
        if self.is_time() { Some("ns") } else { self.unit.as_deref() }
    }

    /// A figure that rises as the value gets worse. Over the same work, a ratio of costs is a ratio of times.
    pub fn cost(&self, value: f64) -> Option<f64> {
        let cost = if self.is_higher_better? { value.recip() } else { self.in_base_unit(value) };
        Some(cost).filter(|cost| cost.is_normal() && *cost > 0.0)
    }

    pub fn format(&self, value: f64) -> String {
        match self.base_unit() {
            Some("ns") => format::duration(self.in_base_unit(value)),
            Some("×") => format::ratio(value),
            Some(unit) if value.abs() >= 1e6 => format!("{} {unit}", format::quantity(value)),
            Some(unit) => format!("{} {unit}", format::three_digits(value)),
            None => format::three_digits(value),
        }
    }
}

/// A figure that a run has one of, such as its time to first token.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct RunMeasure {
    pub name: String,
    pub value: f64,
    /// A time is in `ms`. May be empty.
    pub unit: String,
    pub is_higher_better: bool,
}

impl RunMeasure {
    pub fn measure(&self) -> Measure {
        Measure {
            name: self.name.clone(),
            title: self.name.clone(),
            unit: Some(self.unit.clone()).filter(|unit| !unit.is_empty()),
            is_higher_better: Some(self.is_higher_better),
            combine: Combine::Mean,
        }
    }

    /// Whether their values compare.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.name, &self.unit, self.is_higher_better) == (&other.name, &other.unit, other.is_higher_better)
    }

    /// Its value as people read it.
    pub fn text(&self) -> String {
        self.measure().format(self.value)
    }

    /// Its value as an edit takes it, with every digit.
    pub fn written(&self) -> String {
        let value = format!("{} {}", self.value, self.unit);
        format!("{}:{}", value.trim_end(), if self.is_higher_better { "higher" } else { "lower" })
    }
}

/// How the values of several rows, ranks or repeats become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Combine {
    #[default]
    Sum,
    Mean,
    /// For results at inputs of very different sizes, whose sum would be that of the largest.
    GeometricMean,
    Min,
    Max,
}

impl Combine {
    /// Unknown where there are no values.
    pub fn of(self, values: impl IntoIterator<Item = f64>) -> Option<f64> {
        let values = Vec::from_iter(values);
        let all = values.iter().copied();
        let combined = match self {
            // Logarithms would blur the last digits of a single value.
            _ if values.len() == 1 => values[0],
            Self::Sum => all.reduce(|a, b| a + b)?,
            Self::Mean => Self::Sum.of(all)? / values.len() as f64,
            Self::GeometricMean => Self::Mean.of(all.map(f64::ln))?.exp(),
            Self::Min => all.reduce(f64::min)?,
            Self::Max => all.reduce(f64::max)?,
        };
        combined.is_finite().then_some(combined)
    }
}
