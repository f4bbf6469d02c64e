//! A page's address taken apart, and the runs that it names.

use std::fmt;

use crate::{ALL_WORKLOADS, RUNS_OF_VIEW, link};

/// Names the saved view that a page was opened from.
pub const SAVED_PARAMETER: &str = "saved";

/// Where the reader is within a view, which does not make it another view.
const PLACE_PARAMETERS: [&str; 6] = ["v", SAVED_PARAMETER, "comments", "open", "pick", "page"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PageLink {
    pub path: String,
    pub parameters: Vec<(String, String)>,
}

impl PageLink {
    pub fn parse(text: &str) -> Self {
        let text = text.split('#').next().unwrap_or_default();
        let (path, query) = text.split_once('?').unwrap_or((text, ""));
        let path = path.trim_start_matches(['.', '/']).to_owned();
        Self { path, parameters: link::parse(query).unwrap_or_default() }
    }

    pub fn query<T: serde::de::DeserializeOwned>(&self) -> Result<T, String> {
        link::parse(&link::encode(&self.parameters))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(own, value)| own == name && !value.is_empty()).map(|(_, value)| value.as_str())
    }

    /// Gives a parameter these values in place of its own.
    pub fn set(&mut self, name: &str, values: impl IntoIterator<Item = String>) {
        self.parameters.retain(|(own, _)| own != name);
        self.parameters.extend(values.into_iter().map(|value| (name.to_owned(), value)));
    }

    /// Whether the two show the same, whichever row is open and whichever page of a table is in view.
    pub fn is_same_view(&self, other: &Self) -> bool {
        self.path == other.path && self.view_parameters() == other.view_parameters()
    }

    fn view_parameters(&self) -> Vec<&(String, String)> {
        let is_place = |name: &str| PLACE_PARAMETERS.contains(&name) || name.ends_with(".page");
        let mut kept: Vec<_> =
            self.parameters.iter().filter(|(name, value)| !is_place(name) && !value.is_empty()).collect();
        kept.sort_by_key(|(name, _)| name);
        kept
    }

    /// The run whose own page, or whose kernel's page, this is.
    pub fn own_run(&self) -> Option<&str> {
        self.path.strip_prefix("runs/")?.split('/').next()
    }

    /// The parameters of this page whose values are runs, or several joined by commas.
    pub fn run_parameters(&self) -> &'static [&'static str] {
        match self.path.as_str() {
            "compare" => &["base", "candidate"],
            "architectures" | "benchmarks" => &["run"],
            "trends" if self.get("workload") != Some(ALL_WORKLOADS) => &["workload"],
            "campaigns" => &["runs", "base"],
            "ensembles" if !self.get("runs").is_some_and(|runs| runs.starts_with(RUNS_OF_VIEW)) => &["runs"],
            _ if self.own_run().is_some() && self.get("tab") == Some("roofline") => &["overlay"],
            _ => &[],
        }
    }

    pub fn runs(&self) -> Vec<&str> {
        let names = self.run_parameters();
        let lists = self.parameters.iter().filter(|(name, _)| names.contains(&name.as_str()));
        let listed = lists.flat_map(|(_, list)| list.split(',')).map(run_of);
        self.own_run().into_iter().chain(listed).filter(|run| !run.is_empty()).collect()
    }

    /// The link with no more than what tells its runs.
    pub fn naming_part(&self) -> Self {
        let names = self.run_parameters();
        // Which runs share a trend's workload depends on most of its parameters.
        let is_needed =
            |name: &str| names.contains(&name) || ["tab", SAVED_PARAMETER].contains(&name) || self.path == "trends";
        let parameters = self.parameters.iter().filter(|(name, _)| is_needed(name)).cloned().collect();
        Self { path: self.path.clone(), parameters }
    }

    /// The link with these runs taken out of its parameters. That is no longer the view that was saved.
    pub fn without_runs(&self, gone: &[&str]) -> Self {
        let (names, mut rest) = (self.run_parameters(), self.clone());
        for (_, list) in rest.parameters.iter_mut().filter(|(name, _)| names.contains(&name.as_str())) {
            *list = list.split(',').filter(|entry| !gone.contains(&run_of(entry))).collect::<Vec<_>>().join(",");
        }
        rest.parameters.retain(|(name, value)| !value.is_empty() && name != SAVED_PARAMETER);
        rest
    }
}

/// A side of a comparison may be a range of a run, as `ID@FROM-TO`.
fn run_of(entry: &str) -> &str {
    entry.split('@').next().unwrap_or(entry).trim()
}

impl fmt::Display for PageLink {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.parameters.is_empty() {
            true => write!(out, "{}", self.path),
            false => write!(out, "{}?{}", self.path, link::encode(&self.parameters)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_page_that_names_runs_can_go_on_without_one() {
        for (text, runs, rest) in [
            ("compare?base=a,b&candidate=b%401-2&candidate=c", "a b b c", "compare?base=a&candidate=c"),
            ("architectures?run=a&run=b&saved=1", "a b", "architectures?run=a"),
            ("benchmarks?run=b&run=c&metric=b", "b c", "benchmarks?run=c&metric=b"),
            ("runs/a?tab=roofline&overlay=b", "a b", "runs/a?tab=roofline"),
            ("ensembles?runs=a,b,c", "a b c", "ensembles?runs=a,c"),
            ("trends?workload=b", "b", "trends"),
            ("trends?workload=all", "", "trends?workload=all"),
        ] {
            let link = PageLink::parse(text);
            assert_eq!([link.runs().join(" "), link.without_runs(&["b"]).to_string()], [runs, rest]);
        }
    }

    #[test]
    fn reading_a_view_does_not_change_it_but_filtering_or_swapping_does() {
        let saved = PageLink::parse("compare?base=a&candidate=b&candidate=c&v=1");
        let is_same = |text| saved.is_same_view(&PageLink::parse(text));
        assert!(is_same("compare?candidate=b&candidate=c&base=a&open=k&rows.page=2&saved=1"));
        assert!(!is_same("compare?base=a&candidate=c&candidate=b"));
        assert!(!is_same("compare?base=a&candidate=b&candidate=c&filter=mm"));
    }
}
