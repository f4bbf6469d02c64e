//! Numbers as people read them, to three digits. Pages, charts, the terminal and reports all use these.

use std::borrow::Cow;

/// Stands for a value that is not known.
pub const UNKNOWN: &str = "–";

pub fn or_unknown<T>(value: Option<T>, format: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| UNKNOWN.to_owned(), format)
}

/// Three significant digits, and never fewer than the whole part has.
pub fn three_digits(value: f64) -> String {
    let size = value.abs();
    let text = match size {
        _ if !size.is_finite() => return UNKNOWN.to_owned(),
        0.0 => return "0".to_owned(),
        ..0.0001 => format!("{size:.2e}"),
        999.5.. => count(size.round() as u64),
        _ => {
            // Rounding can add a digit, as in 9.996, so the place is taken from the rounded value.
            let rounded: f64 = format!("{size:.2e}").parse().unwrap_or(size);
            format!("{size:.*}", (2.0 - rounded.log10().floor()).max(0.0) as usize)
        }
    };
    if value < 0.0 { format!("−{text}") } else { text }
}

fn scaled(value: f64, base: f64, units: &[&str]) -> String {
    if !value.is_finite() {
        return UNKNOWN.to_owned();
    }
    let (mut value, mut step) = (value, 0);
    while value.abs() >= 999.5 && step + 1 < units.len() {
        (value, step) = (value / base, step + 1);
    }
    let is_exact = step == 0 && value.fract() == 0.0;
    let digits = if is_exact { value.to_string().replace('-', "−") } else { three_digits(value) };
    format!("{}{}", if value == 0.0 { "0" } else { &digits }, units[step])
}

pub fn duration(ns: f64) -> String {
    scaled(ns, 1000.0, &[" ns", " µs", " ms", " s"])
}

pub fn nanoseconds(ns: Option<i64>) -> String {
    or_unknown(ns, |ns| duration(ns as f64))
}

/// A value with its sign, plus included.
pub fn signed(value: f64, format: fn(f64) -> String) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, format(value))
}

/// A difference of durations.
pub fn change(ns: f64) -> String {
    signed(ns, duration)
}

pub fn bytes(bytes: f64) -> String {
    scaled(bytes, 1024.0, &[" B", " KiB", " MiB", " GiB", " TiB"])
}

pub fn bandwidth(bytes_per_second: f64) -> String {
    scaled(bytes_per_second, 1000.0, &[" B/s", " kB/s", " MB/s", " GB/s", " TB/s"])
}

pub fn flops(per_second: f64) -> String {
    scaled(per_second, 1000.0, &[" FLOP/s", " kFLOP/s", " MFLOP/s", " GFLOP/s", " TFLOP/s", " PFLOP/s"])
}

/// A measured quantity of any size.
pub fn quantity(value: f64) -> String {
    scaled(value, 1000.0, &["", " k", " M", " G", " T", " P"])
}

/// A metric's value: whole numbers stay whole, up to a million.
pub fn figure(value: f64) -> String {
    match value.abs() {
        1e6.. => quantity(value),
        _ if value.fract() == 0.0 && value >= 0.0 => count(value as u64),
        _ => three_digits(value),
    }
}

/// A metric's value with its unit, scaled to suit.
pub fn measure(value: f64, unit: &str) -> String {
    match unit.trim_end_matches(" per kernel") {
        "%" => percent(value / 100.0),
        "bytes" => bytes(value),
        "ns" => duration(value),
        "GB/s" => bandwidth(value * 1e9),
        "GFLOP/s" => flops(value * 1e9),
        unit => format!("{} {unit}", figure(value)).trim_end().to_owned(),
    }
}

/// An exact count, with its thousands set apart.
pub fn count(value: u64) -> String {
    let digits = value.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// A mean of counts, which need not be whole.
pub fn mean_count(value: f64) -> String {
    if value.fract() == 0.0 && value >= 0.0 { count(value as u64) } else { three_digits(value) }
}

pub fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// For a title that goes on a sentence.
pub fn uncapitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}

/// A name within a sentence, where pages and reports set it as code.
pub fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "'"))
}

/// `1 kernel`, `2 kernels`, `3 dispatches`.
pub fn counted(value: u64, noun: &str) -> String {
    let ending = match value {
        1 => "",
        _ if noun.ends_with("ch") || noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(value))
}

/// `step`, or `decode step` for that class of steps.
pub fn step_noun(class: &str) -> String {
    if class == "step" { class.to_owned() } else { format!("{class} step") }
}

/// A share from 0 to 1, as a percentage. Neither nothing nor all is claimed by rounding.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        value if !value.is_finite() => UNKNOWN.to_owned(),
        0.0 => "0%".to_owned(),
        value if (0.0..0.05).contains(&value) => "<0.1%".to_owned(),
        value if (99.95..100.0 - 1e-9).contains(&value) => ">99.9%".to_owned(),
        value if value.abs() >= 99.95 => format!("{}%", three_digits(value)),
        value => format!("{value:.1}%").replace('-', "−"),
    }
}

/// A bare factor. One between two runs always gets a direction, from [`time_ratio`] or its like.
pub fn ratio(ratio: f64) -> String {
    format!("{}×", three_digits(ratio))
}

/// Of a time over another: `2.00× slower` for 2, and `2.00× faster` for 0.5. What rounds to 1 is neither.
pub fn time_ratio(ratio: f64) -> String {
    with_direction(ratio, ["faster", "slower"])
}

/// The same for a figure that is no time, where more is worse.
pub fn cost_ratio(ratio: f64) -> String {
    with_direction(ratio, ["better", "worse"])
}

/// The same for any figure, where neither way need be better.
pub fn size_ratio(ratio: f64) -> String {
    with_direction(ratio, ["lower", "higher"])
}

/// Of a [`time_ratio`]: `1.04× to 1.08× slower`, or `1.02× faster to 1.03× slower`.
pub fn time_interval([low, high]: [f64; 2]) -> String {
    match (low >= 1.0, high <= 1.0) {
        (true, _) => format!("{} to {}", ratio(low), time_ratio(high)),
        (_, true) => format!("{} to {}", ratio(high.recip()), time_ratio(low)),
        _ => format!("{} to {}", time_ratio(low), time_ratio(high)),
    }
}

fn with_direction(factor: f64, [below, above]: [&str; 2]) -> String {
    match ratio(factor.max(1.0 / factor)) {
        _ if factor == 0.0 => "to zero".to_owned(),
        _ if !(factor.is_normal() && factor > 0.0) => UNKNOWN.to_owned(),
        same if same == ratio(1.0) => same,
        size => format!("{size} {}", if factor > 1.0 { above } else { below }),
    }
}

/// `2.00× faster` for 2.
pub fn speedup(factor: f64) -> String {
    time_ratio(factor.recip())
}

/// The order in which people list names: in either case, and 27 before 125.
pub fn natural_order<'a>(a: &'a str, b: &'a str) -> std::cmp::Ordering {
    let lower = |text: &'a str| {
        if text.contains(char::is_uppercase) { Cow::Owned(text.to_lowercase()) } else { Cow::Borrowed(text) }
    };
    alphanumeric_sort::compare_str(lower(a), lower(b))
}

/// Each long text as what all have before, its own part, and what all have after. What they share is cut short.
pub fn differing_parts(texts: &[&str]) -> Vec<[String; 3]> {
    const WHOLE_UP_TO: usize = 40;
    const CONTEXT: usize = 14;
    let all = Vec::from_iter(texts.iter().map(|text| Vec::from_iter(text.chars())));
    let long = Vec::from_iter(all.iter().filter(|own| own.len() > WHOLE_UP_TO));
    let shortest =
        if long.iter().any(|own| *own != long[0]) { long.iter().map(|own| own.len()).min().unwrap_or(0) } else { 0 };
    let start = (0..shortest).take_while(|&at| long.iter().all(|own| own[at] == long[0][at])).count();
    let from_end = |own: &Vec<char>, back: usize| own[own.len() - 1 - back];
    let end = (0..shortest - start)
        .take_while(|&back| long.iter().all(|own| from_end(own, back) == from_end(long[0], back)))
        .count();
    let parts = |own: &Vec<char>| {
        let (start, end) = if own.len() > WHOLE_UP_TO { (start, own.len() - end) } else { (0, own.len()) };
        let (from, to) = (start.saturating_sub(CONTEXT), (end + CONTEXT).min(own.len()));
        let gap = |is_cut: bool| is_cut.then_some(&'…');
        [
            String::from_iter(gap(from > 0).into_iter().chain(&own[from..start])),
            String::from_iter(&own[start..end]),
            String::from_iter(own[end..to].iter().chain(gap(to < own.len()))),
        ]
    };
    all.iter().map(parts).collect()
}

/// Whether libraries launch all sorts of work under this function's name, so that only its template arguments tell what.
pub fn is_generic_kernel(function: &str) -> bool {
    const NAMES: [&str; 7] =
        ["Kernel", "Kernel2", "kernel", "device_kernel", "kentry", "kernel_func", "trampoline_kernel"];
    NAMES.contains(&function) || function.contains("elementwise_kernel")
}

/// Launch dimensions, without the trailing ones.
pub fn dimensions(sizes: [u64; 3]) -> String {
    let used = sizes.iter().rposition(|&size| size != 1).unwrap_or(0);
    sizes[..=used].iter().map(u64::to_string).collect::<Vec<_>>().join("×")
}

/// The day and minute of an RFC 3339 date.
pub fn date(rfc3339: &str) -> String {
    rfc3339.get(..16).unwrap_or(rfc3339).replace('T', " ")
}

/// The UTC day of a Unix time. Worked out here, since a date crate would be a large part of the frontend.
pub fn unix_day(seconds: i64) -> String {
    // Years are counted from March of the year 0, which puts each leap day at the end of its year.
    let days = seconds.div_euclid(86_400) + 719_468;
    let (era, in_era) = (days.div_euclid(146_097), days.rem_euclid(146_097));
    let year = (in_era - in_era / 1460 + in_era / 36_524 - in_era / 146_096) / 365;
    let in_year = in_era - (365 * year + year / 4 - year / 100);
    let month = (5 * in_year + 2) / 153;
    let day = in_year - (153 * month + 2) / 5 + 1;
    format!("{}-{:02}-{day:02}", era * 400 + year + i64::from(month >= 10), (month + 2) % 12 + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_have_three_digits_and_a_fitting_unit() {
        let shown = [0.0, 7.0, 999.0, 999.6, 1234.0, 9996.0, 45_600_000.0, 3.6e12, -1500.0].map(duration);
        assert_eq!(
            shown,
            ["0 ns", "7 ns", "999 ns", "1.00 µs", "1.23 µs", "10.0 µs", "45.6 ms", "3,600 s", "−1.50 µs"]
        );
        assert_eq!(nanoseconds(None), UNKNOWN);
        assert_eq!(duration(f64::NAN), UNKNOWN);
    }

    #[test]
    fn shares_never_round_to_nothing_or_all() {
        assert_eq!([0.0, 0.0001, 0.5, 0.9999, 1.0].map(percent), ["0%", "<0.1%", "50.0%", ">99.9%", "100%"]);
    }

    #[test]
    fn days_of_unix_times() {
        let days = [0, -1, 951_782_400, 1_613_606_400, 1_798_761_599].map(unix_day);
        assert_eq!(days, ["1970-01-01", "1969-12-31", "2000-02-29", "2021-02-18", "2026-12-31"]);
    }

    #[test]
    fn the_part_that_differs_stays_in_view() {
        let paths =
            ["clang-11", "gcc-8"].map(|own| format!("/usr/workspace/team/spack/opt/{own}/lulesh-2.0.3/bin/lulesh2.0"));
        let expected = [
            ["…eam/spack/opt/", "clang-11", "/lulesh-2.0.3/…"],
            ["…eam/spack/opt/", "gcc-8", "/lulesh-2.0.3/…"],
            ["", "–", ""],
        ];
        assert_eq!(differing_parts(&[&paths[0], &paths[1], UNKNOWN]), expected);
    }

    #[test]
    fn other_quantities() {
        assert_eq!(bytes(4_194_304.0), "4.00 MiB");
        let measures = [(1380.0, "GB/s"), (2048.0, "bytes per kernel"), (16.0, "cycles"), (0.5, "")];
        assert_eq!(measures.map(|(value, unit)| measure(value, unit)), ["1.38 TB/s", "2.00 KiB", "16 cycles", "0.500"]);
        assert_eq!(count(1_234_567), "1,234,567");
        assert_eq!(counted(2, "dispatch"), "2 dispatches");
        assert_eq!(dimensions([256, 4, 1]), "256×4");
        assert_eq!(ratio(0.012_345), "0.0123×");
        assert_eq!([2.0, 0.5, 0.999].map(speedup), ["2.00× faster", "2.00× slower", "1.00×"]);
        let intervals = ["1.04× to 1.08× slower", "2.00× to 4.00× faster", "1.25× faster to 1.10× slower"];
        assert_eq!([[1.04, 1.08], [0.25, 0.5], [0.8, 1.1]].map(time_interval), intervals);
        assert_eq!([1500.0, 0.0, -7.0].map(change), ["+1.50 µs", "0 ns", "−7 ns"]);
    }
}
