//! `.rpdb` packages: a folder of databases, with an index that lists them.

use glob::{MatchOptions, Pattern};
use profboard_model::Cause;
use yaml_rust2::{Yaml, YamlLoader};

use crate::formats::rocprof::source::Source;
use crate::input::InputFile;
use crate::plan::Planner;

/// Marks the sources that are in a package.
pub(super) fn bundle(planner: &mut Planner, sources: &mut [Source]) {
    let mut indexed = Vec::new();
    for (index, listed) in planner.take(listed_files) {
        let mut missing = Vec::new();
        let mut members = Vec::new();
        for entry in listed {
            let found = matching(sources, &index, &entry);
            if found.is_empty() {
                missing.push(entry);
            }
            members.extend(found);
        }
        let bundle = if index.folder().ends_with(".rpdb") { index.folder() } else { index.path() };
        for member in members {
            sources[member].bundle = Some(bundle.to_owned());
            if !missing.is_empty() {
                sources[member]
                    .doubts
                    .push((index.path().to_owned(), Cause::MissingFiles { files: missing.join(", ") }));
            }
        }
        match missing.is_empty() {
            true => planner.skip(index.path(), "a package's index; the databases that it lists make one run"),
            false => {
                planner.skip(index.path(), format!("lists files that are missing or empty: {}", missing.join(", ")))
            }
        }
        indexed.push(index.folder().to_owned());
    }
    for source in sources {
        let package = source.path().rfind(".rpdb/").map(|at| source.path()[..at + ".rpdb".len()].to_owned());
        if let Some(package) = package.filter(|package| !indexed.contains(package)) {
            source.bundle = Some(package);
        }
    }
}

/// The paths or patterns in an index, from its own folder.
fn listed_files(file: &InputFile) -> Option<Vec<String>> {
    let head = file.head();
    // Aliases let a small document expand without bound, and an index has none.
    if !head.contains("rocprofiler-sdk") || !head.contains("rocpd") || head.contains('&') {
        return None;
    }
    let documents = YamlLoader::load_from_str(head).ok()?;
    let package = &documents.first()?["rocprofiler-sdk"]["rocpd"];
    let folder = package["path"].as_str().unwrap_or(".");
    let entries = match &package["files"] {
        Yaml::Array(entries) => entries.iter().filter_map(Yaml::as_str).collect(),
        entry => vec![entry.as_str()?],
    };
    let placed = |entry: &str| {
        if entry.starts_with('/') || folder == "." { entry.to_owned() } else { format!("{folder}/{entry}") }
    };
    Some(entries.into_iter().map(placed).collect())
}

/// Only files of this import can match. An absolute path is from another machine, so its longest known tail counts.
fn matching(sources: &[Source], index: &InputFile, entry: &str) -> Vec<usize> {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let find = |pattern: String| -> Vec<usize> {
        let Ok(pattern) = Pattern::new(&pattern) else { return Vec::new() };
        (0..sources.len()).filter(|at| pattern.matches_with(sources[*at].path(), options)).collect()
    };
    let folder = Pattern::escape(index.folder());
    let is_part = |part: &&str| !["", "."].contains(part);
    let entry_parts: Vec<&str> = entry.split('/').filter(is_part).collect();
    let below_index = |tail: &[&str]| {
        let mut parts: Vec<&str> = folder.split('/').filter(is_part).collect();
        for &part in tail {
            match part {
                ".." => parts.truncate(parts.len().saturating_sub(1)),
                _ => parts.push(part),
            }
        }
        parts.join("/")
    };
    if !entry.starts_with('/') {
        return find(below_index(&entry_parts));
    }
    let tails = (0..entry_parts.len()).map(|first| &entry_parts[first..]);
    let patterns = tails.flat_map(|tail| [below_index(tail), tail.join("/")]);
    patterns.map(find).find(|found| !found.is_empty()).unwrap_or_default()
}
