//! Which rows a comparison shows.

use profboard_api::CompareQuery;
use regex::{Regex, RegexBuilder};

use super::Error;
use super::suggestions::words;
use super::table::{Row, Table};
use crate::names;

const SETUP_WORDS: [&str; 14] = [
    "fill",
    "memset",
    "init",
    "initialize",
    "initialise",
    "setup",
    "warmup",
    "rand",
    "random",
    "curand",
    "rocrand",
    "hiprand",
    "rocclr",
    "distribution",
];

/// Text to find in a name, in either case, or a regular expression between slashes.
pub struct NameFilter(Regex);

impl NameFilter {
    pub fn new(text: &str) -> Result<Self, Error> {
        let pattern = text.strip_prefix('/').and_then(|rest| rest.strip_suffix('/'));
        let source = pattern.map_or_else(|| regex::escape(text), str::to_owned);
        RegexBuilder::new(&source).case_insensitive(pattern.is_none()).build().map(Self).map_err(|error| {
            let cause = error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned();
            Error::Pattern { pattern: text.to_owned(), cause }
        })
    }

    /// A pattern such as `^gemm` need not reckon with a return type.
    pub fn matches(&self, name: &str) -> bool {
        self.0.is_match(name) || self.0.is_match(names::without_parameters(name))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Shown,
    Hidden,
    Filtered,
}

pub(super) struct Selection<'a> {
    query: &'a CompareQuery,
    filter: Option<NameFilter>,
}

impl<'a> Selection<'a> {
    pub fn new(query: &'a CompareQuery) -> Result<Self, Error> {
        Ok(Self { query, filter: query.filter.as_deref().map(str::trim).map(NameFilter::new).transpose()? })
    }

    pub fn fate(&self, table: &Table, row: &Row) -> Fate {
        let names = || row.names.iter().map(|&name| &table.names[name]);
        if names().any(|name| self.query.hide.contains(&name.key))
            || self.query.hide_setup && names().all(|name| is_setup(&name.full))
        {
            Fate::Hidden
        } else if self.filter.as_ref().is_none_or(|filter| names().any(|name| filter.matches(&name.full))) {
            Fate::Shown
        } else {
            Fate::Filtered
        }
    }
}

/// Fills, the runtime's own copies, and generators of inputs and tables.
pub(super) fn is_setup(name: &str) -> bool {
    let words = words(names::base_name(name));
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    name.contains("FillFunctor") || has("twiddle") && has("gen") || SETUP_WORDS.into_iter().any(has) && !has("masked")
}
