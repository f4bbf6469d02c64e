//! A number with its unit, as people write a measure or a limit on one.

use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

/// In milliseconds, which every time is kept in so that `120ms` and `0.13s` compare.
const TIMES: [(&str, f64); 9] = [
    ("ns", 1e-6),
    ("us", 1e-3),
    ("µs", 1e-3),
    ("μs", 1e-3),
    ("ms", 1.0),
    ("s", 1e3),
    ("sec", 1e3),
    ("min", 6e4),
    ("h", 3.6e6),
];
const RATE_ENDINGS: [&str; 7] = ["hz", "flops", "tops", "qps", "rps", "tps", "fps"];

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Written")]
pub struct Amount {
    pub value: f64,
    /// May be empty.
    pub unit: String,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a number, or a number with its unit such as \"120 ms\"")]
enum Written {
    Number(f64),
    Text(String),
}

impl TryFrom<Written> for Amount {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        match written {
            Written::Number(number) => number.to_string().parse(),
            Written::Text(text) => text.parse(),
        }
    }
}

impl FromStr for Amount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A unit starts with no digit or comma, so that `1,200ms` is not read as 1.
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)\s*(|[\pL%/$×][^\s:,]{0,39})$")
                .expect("the pattern is valid")
        });
        let refusal = || format!("'{text}' is not a number with a unit; write it like 120ms or 950.5tokens/s");
        let (_, [number, unit]) = FORM.captures(text.trim()).ok_or_else(refusal)?.extract();
        let (unit, scale) = TIMES.iter().find(|time| time.0 == unit).map_or((unit, 1.0), |time| ("ms", time.1));
        let value = number.parse::<f64>().map(|value| value * scale).ok().filter(|value| value.is_finite());
        Ok(Self { value: value.ok_or_else(refusal)?, unit: unit.to_owned() })
    }
}

impl Amount {
    /// A time is better when lower, and a rate when higher. Of anything else only its owner knows.
    pub fn is_higher_better(&self) -> Option<bool> {
        let is_time = |unit: &str| unit == "second" || TIMES.iter().any(|time| time.0 == unit);
        match self.unit.split_once('/') {
            Some((above, _)) if is_time(above) => Some(false),
            Some(_) => self.unit.split('/').any(is_time).then_some(true),
            None if is_time(&self.unit) => Some(false),
            None => RATE_ENDINGS.iter().any(|ending| self.unit.to_lowercase().ends_with(ending)).then_some(true),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_become_milliseconds_and_a_unit_tells_the_direction() {
        let read = |text: &str| text.parse::<Amount>().map(|it| (it.value, it.is_higher_better(), it.unit)).ok();
        let known = |value, direction, unit: &str| Some((value, direction, unit.to_owned()));
        assert_eq!(read("0.25 s"), known(250.0, Some(false), "ms"));
        assert_eq!(read("1e3tokens/s/GPU"), known(1000.0, Some(true), "tokens/s/GPU"));
        assert_eq!(read("12ms/token"), known(12.0, Some(false), "ms/token"));
        assert_eq!(read("3 TFLOPS"), known(3.0, Some(true), "TFLOPS"));
        assert_eq!(read("-0.5"), known(-0.5, None, ""));
        assert_eq!(["1,200ms", "1 200 ms", "ms", "", "1e999", "nan", "1.2.3"].map(read), [const { None }; 7]);
    }
}
