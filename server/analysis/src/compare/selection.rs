//! Which rows a comparison shows.

use profboard_api::CompareQuery;

use super::Error;
use super::table::{MatchedRow, MatchedRows};
use crate::Profile;
use crate::selection::{NameChoice, SelectionError, key_of, pair_keys};
use crate::views::find_kernel;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Shown,
    Hidden,
    Filtered,
}

/// One for each row of the table.
pub(super) fn fates(table: &MatchedRows, runs: &[&Profile], query: &CompareQuery) -> Result<Vec<Fate>, Error> {
    check_names(table, runs, query)?;
    let choice = NameChoice::new(&query.selection)?;
    let fate = |row: &MatchedRow| {
        let names: Vec<&str> = row.names.iter().map(|&name| table.names[name].full.as_str()).collect();
        match choice.keeps(&names) {
            true => Fate::Shown,
            false if choice.hides(&names) => Fate::Hidden,
            false => Fate::Filtered,
        }
    };
    Ok(table.rows.iter().map(fate).collect())
}

/// The row that has a name with this key, unless the query leaves it out.
pub(super) fn shown_row<'a>(
    table: &'a MatchedRows,
    runs: &[&Profile],
    query: &CompareQuery,
    key: &str,
) -> Result<Option<&'a MatchedRow>, Error> {
    let mut rows = table.rows.iter().zip(fates(table, runs, query)?);
    let has_key = |row: &MatchedRow| row.names.iter().any(|&name| table.names[name].key == key);
    Ok(rows.find(|(row, fate)| *fate == Fate::Shown && has_key(row)).map(|(row, _)| row))
}

/// A mistyped name would otherwise change nothing, and the result would pass for the one that was asked for.
fn check_names(table: &MatchedRows, runs: &[&Profile], query: &CompareQuery) -> Result<(), SelectionError> {
    let is_known =
        |key: &String| table.find(key).is_some() || runs.iter().any(|one| find_kernel(&one.run, key).is_some());
    let hidden = query.selection.hide.iter().map(|text| ("hide", text, vec![key_of(text)]));
    let paired = query.pair.iter().map(|text| ("pair", text, pair_keys(text)));
    match hidden.chain(paired).find(|(.., keys)| !keys.iter().all(is_known)) {
        Some((parameter, text, _)) => Err(SelectionError::Invalid(format!(
            "`{parameter}` names '{text}', but no side has a {} with that key or full name",
            table.subject.noun()
        ))),
        None => Ok(()),
    }
}
