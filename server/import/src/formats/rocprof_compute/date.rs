//! The date in sysinfo.csv, which is written in the machine's locale.

use jiff::civil::{Date, Time};
use jiff::tz::Offset;

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Minutes east of UTC. Abbreviations with several meanings, such as CST and IST, are left out and read as UTC.
const ZONES: [(&str, i32); 17] = [
    ("HST", -600),
    ("PST", -480),
    ("PDT", -420),
    ("MST", -420),
    ("MDT", -360),
    ("CDT", -300),
    ("EST", -300),
    ("EDT", -240),
    ("BST", 60),
    ("CET", 60),
    ("CEST", 120),
    ("EET", 120),
    ("EEST", 180),
    ("JST", 540),
    ("KST", 540),
    ("AEST", 600),
    ("AEDT", 660),
];

/// Unix seconds from text like `Thu Sep 22 10:39:07 2022 (CDT)` or `Thu 21 Mar 2024 03:52:12 PM  (CDT)`.
pub(super) fn parse(text: &str) -> Option<i64> {
    let words: Vec<&str> = text.split([' ', '(', ')', ',']).filter(|word| !word.is_empty()).collect();
    let has = |wanted: &str| words.iter().any(|word| word.eq_ignore_ascii_case(wanted));
    let date = words.iter().find_map(|word| word.parse::<Date>().ok()).or_else(|| {
        // From the end, because a weekday can look like a month: `mar` is Tuesday in French and Spanish.
        let month = words.iter().rev().find_map(|word| MONTHS.iter().position(|m| word.eq_ignore_ascii_case(m)))?;
        let year = words.iter().find(|word| word.len() == 4 && word.parse::<i16>().is_ok())?.parse().ok()?;
        Date::new(year, month as i8 + 1, words.iter().find_map(|word| word.parse().ok())?).ok()
    })?;
    let time: Time = format!("{:0>8}", words.iter().find(|word| word.contains(':'))?).parse().ok()?;
    let hour = if has("AM") || has("PM") { time.hour() % 12 + 12 * i8::from(has("PM")) } else { time.hour() };
    let minutes = ZONES.iter().find(|(zone, _)| has(zone)).map_or(0, |(_, minutes)| *minutes);
    let local = date.at(hour, time.minute(), time.second(), 0);
    Some(Offset::from_seconds(minutes * 60).ok()?.to_timestamp(local).ok()?.as_second())
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn every_style_gives_the_same_instant() {
        for text in [
            "Thu Mar 21 15:52:12 2024 (CDT)",
            "Thu 21 Mar 2024 03:52:12 PM  (CDT)",
            "Thu 21 Mar 2024 21:52:12 CET (CET)",
            "Thu Mar 21 20:52:12 2024 ()",
            "2024-03-21 20:52:12",
        ] {
            assert_eq!(parse(text), Some(1_711_054_332), "{text}");
        }
        assert_eq!(parse("Thu 01 Jan 1970 12:00:05 AM  (UTC)"), Some(5));
        assert_eq!(parse("mar. 02 avril 2024 10:00:00 (CEST)"), None);
    }
}
