//! hipprof's file names: a prefix that the user chose with `-o`, and endings appended to it blindly.

use crate::input::InputFile;

pub(super) fn strip_ending<'a>(name: &'a str, ending: &str) -> Option<&'a str> {
    let (stem, tail) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
    tail.eq_ignore_ascii_case(ending).then_some(stem)
}

pub(super) fn without<'a>(name: &'a str, ending: &str) -> &'a str {
    strip_ending(name, ending).unwrap_or(name)
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Splits `result_12` into `result` and 12.
pub(super) fn numbered(stem: &str) -> Option<(&str, u64)> {
    let (rest, number) = stem.rsplit_once('_').filter(|(_, number)| is_number(number))?;
    Some((rest, number.parse().ok()?))
}

/// `hip-prof-12.db` is the database of the default prefix `result_12`.
pub(super) fn database_prefix(name: &str) -> String {
    let stem = without(name, ".db");
    match stem.strip_prefix("hip-prof-").filter(|number| is_number(number)) {
        Some(number) => format!("result_{number}"),
        None => stem.to_owned(),
    }
}

pub(super) fn folder_name(folder: &str) -> &str {
    folder.rsplit('/').next().unwrap_or_default()
}

/// The prefix where the user chose it, and otherwise the folder's name. `alone` says that no other run shares the folder.
pub(super) fn run_name(file: &InputFile, prefix: &str, alone: bool) -> String {
    let prefix = [".csv", ".txt", ".json"].iter().fold(prefix, |prefix, ending| without(prefix, ending));
    let (stem, number) = numbered(prefix).map_or((prefix, None), |(stem, number)| (stem, Some(number)));
    let folder = folder_name(file.folder());
    if folder.is_empty() || !["", "result", "results", "pmc_results"].contains(&stem) {
        return if prefix.is_empty() { file.name() } else { prefix }.to_owned();
    }
    match number {
        Some(number) if !alone => format!("{folder} {number}"),
        _ => folder.to_owned(),
    }
}
