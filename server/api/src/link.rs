//! Addresses of pages, relative to the server's root. What a released version wrote must keep its meaning.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use crate::timeline::TimeRange;
use crate::{ArchitectureQuery, BenchmarkQuery, CampaignQuery, CompareQuery, Selection, TrendQuery};

/// Links carry this as `v`. One without it is of version 1.
pub const VERSION: u32 = 1;

/// A proxy may not let a link with more run ids through.
pub const MAX_RUNS: usize = 300;

/// What a query string must escape. Commas stay, so that lists of runs can be read.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b',').remove(b'-').remove(b'.').remove(b'_').remove(b'*');

/// Names and values, without what is empty or has its default: that is what an absent parameter means.
pub fn pairs<T: Serialize + Default>(parameters: &T) -> Vec<(String, String)> {
    let pairs_of = |one: &T| parse::<Vec<(String, String)>>(&serde_html_form::to_string(one).ok()?).ok();
    let defaults = pairs_of(&T::default()).unwrap_or_default();
    let all = pairs_of(parameters).into_iter().flatten();
    all.filter(|pair| !pair.1.is_empty() && !defaults.contains(pair)).collect()
}

/// The query string of [`pairs`].
pub fn query<T: Serialize + Default>(parameters: &T) -> String {
    encode(&pairs(parameters))
}

/// A query string with exactly these names and values.
pub fn encode(pairs: &[(String, String)]) -> String {
    let escape = |text| utf8_percent_encode(text, ESCAPED);
    Vec::from_iter(pairs.iter().map(|(name, value)| format!("{}={}", escape(name), escape(value)))).join("&")
}

/// A link or a route with a selection added.
pub fn selected(link: String, selection: &Selection) -> String {
    with_query(link, &query(selection))
}

pub fn with_query(link: String, query: &str) -> String {
    if query.is_empty() { link } else { format!("{link}{}{query}", if link.contains('?') { '&' } else { '?' }) }
}

/// The parameters that a query string holds, whatever else it has.
pub fn parse<T: serde::de::DeserializeOwned>(query: &str) -> Result<T, String> {
    serde_html_form::from_str(query.trim_start_matches('?')).map_err(|error| error.to_string())
}

pub fn run(id: &str) -> String {
    format!("runs/{id}")
}

pub fn run_comments(id: &str) -> String {
    format!("runs/{id}?comments=run")
}

pub fn kernel(run: &str, key: &str) -> String {
    format!("runs/{run}/kernels/{key}")
}

/// A run's timeline, with a range in view and selected.
pub fn timeline_range(run: &str, range: TimeRange) -> String {
    let window = TimeRange { process: None, ..range };
    format!("runs/{run}?tab=timeline&window={window}&range={range}")
}

/// The same for one event's time, with what comes before and after it in view.
pub fn timeline_around(run: &str, range: TimeRange) -> String {
    let margin = range.to_ns - range.from_ns;
    let window = TimeRange { from_ns: (range.from_ns - margin).max(0), to_ns: range.to_ns + margin, process: None };
    format!("runs/{run}?tab=timeline&window={window}&range={range}")
}

/// The same, on the timeline whose clocks are aligned.
pub fn aligned_range(run: &str, range: TimeRange) -> String {
    let margin = (range.to_ns - range.from_ns) / 4;
    let window = TimeRange { from_ns: (range.from_ns - margin).max(0), to_ns: range.to_ns + margin, process: None };
    format!("runs/{run}?tab=timeline&align=true&window={window}&range={range}")
}

/// The same, with the range's critical path drawn. `page` is a link to the run.
pub fn critical_path(page: String, range: TimeRange) -> String {
    with_query(page, &format!("tab=timeline&window={}&range={range}&path=true", TimeRange { process: None, ..range }))
}

pub fn compare(comparison: &CompareQuery) -> String {
    format!("compare?{}", query(comparison))
}

pub fn architectures(runs: &ArchitectureQuery) -> String {
    format!("architectures?{}", query(runs))
}

pub fn trends(trend: &TrendQuery) -> String {
    format!("trends?{}", query(trend))
}

pub fn campaign(campaign: &CampaignQuery) -> String {
    format!("campaigns?{}", query(campaign))
}

/// A project's own page.
pub fn project(name: &str) -> String {
    format!("./?{}", encode(&[("project".to_owned(), name.to_owned())]))
}

pub fn regression(id: i64) -> String {
    format!("regressions/{id}")
}

pub fn benchmarks(benchmarks: &BenchmarkQuery) -> String {
    format!("benchmarks?{}", query(benchmarks))
}

/// The ensemble of these runs. Of too many for a link, that of all runs.
pub fn ensemble(ids: &[String]) -> String {
    if ids.len() > MAX_RUNS { "ensembles".to_owned() } else { format!("ensembles?runs={}", ids.join(",")) }
}

pub fn saved_view(id: &str) -> String {
    format!("v/{id}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comparison_survives_its_link() {
        let comparison = CompareQuery {
            base: "a1,a2".into(),
            candidate: vec!["b".into(), "c".into()],
            pair: vec!["k1.k2".into()],
            selection: Selection { filter: Some("0".into()), ..Selection::default() },
            ..CompareQuery::default()
        };
        let link = compare(&comparison);
        assert_eq!(link, "compare?base=a1,a2&candidate=b&candidate=c&pair=k1.k2&filter=0");
        assert_eq!(parse(link.strip_prefix("compare").unwrap()), Ok(comparison));
    }

    #[test]
    fn a_zero_that_is_not_the_default_is_kept() {
        assert_eq!(query(&Selection { dispatch: "0".parse().ok(), ..Selection::default() }), "dispatch=0");
        assert_eq!(query(&CompareQuery { base: "0".into(), ..CompareQuery::default() }), "base=0");
    }
}
