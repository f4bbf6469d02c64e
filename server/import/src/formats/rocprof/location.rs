//! What a path says about a recording: `<result folder>/[pmc_N/][<host>/]<prefix>_<kind>.<ending>`.

use std::sync::LazyLock;

use regex::Regex;

use crate::input::InputFile;

/// Prefixes and folders that the tools choose by themselves.
const DEFAULT_NAMES: [&str; 7] = ["", "out", "output", "result", "results", "merged", "trace"];
const DEFAULT_FOLDERS: [&str; 2] = ["rocpd-output-data", "rocprofsys-output"];

static PASS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)^(?:pmc|pass)_(\d+)$").unwrap());
static PID: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(?:rocpd-)?(\d+)$").unwrap());
static RANK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)rank[_-]?(\d+)").unwrap());
static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d+").unwrap());
static CONTAINER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[0-9a-f]{12}$").unwrap());
static HOST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:(?:node|nid|host)-?\d+|[a-z][a-z0-9]*(?:-[a-z0-9]+){2,}-\d{1,3}|[\w-]+(?:\.[a-z][\w-]*){2,})$")
        .unwrap()
});

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Location {
    /// The folder that the user chose: above any pass and host folders.
    pub root: String,
    pub pass: Option<u32>,
    pub host_folder: Option<String>,
    /// The pid or the `-o` name.
    pub prefix: String,
}

impl Location {
    /// `host` is the one that the file itself names.
    pub fn new(file: &InputFile, prefix: &str, host: Option<&str>) -> Self {
        let mut folders: Vec<&str> = file.folder().split('/').collect();
        let pass_of = |folder: &str| PASS.captures(folder).and_then(|found| found[1].parse::<u32>().ok());
        let is_host = match folders.as_slice() {
            [.., above, _] if pass_of(above).is_some() => true,
            [.., _, last] => {
                host == Some(*last) || (PID.is_match(prefix) && (HOST.is_match(last) || is_container(last)))
            }
            _ => false,
        };
        let host_folder = folders.pop_if(|_| is_host).map(str::to_owned);
        let pass = folders.pop_if(|last| pass_of(last).is_some()).and_then(pass_of);
        Self { root: folders.join("/"), pass, host_folder, prefix: prefix.to_owned() }
    }

    pub fn pid(&self) -> Option<i64> {
        PID.captures(&self.prefix)?[1].parse().ok()
    }

    pub fn rank(&self) -> Option<u32> {
        RANK.captures(&self.prefix)?[1].parse().ok()
    }

    /// Whether the number in the prefix names a process, rather than an experiment as in `n512`.
    pub fn names_process(&self) -> bool {
        self.pid().is_some() || self.rank().is_some()
    }

    /// The prefix without its numbers, which the ranks of one job share.
    pub fn family(&self) -> String {
        NUMBER.replace_all(&self.prefix, "#").into_owned()
    }

    /// Orders `rank2` before `rank10`.
    pub fn numbers(&self) -> Vec<u64> {
        NUMBER.find_iter(&self.prefix).filter_map(|number| number.as_str().parse().ok()).collect()
    }

    /// What a person would call a run of this recording alone.
    pub fn name(&self) -> String {
        self.name_for(if self.pid().is_some() { "" } else { &self.prefix })
    }

    /// `prefix` if a person chose it, and else the result folder.
    pub fn name_for(&self, prefix: &str) -> String {
        let folder = self.root.rsplit('/').find(|folder| !DEFAULT_FOLDERS.contains(folder)).unwrap_or_default();
        let chosen = if DEFAULT_NAMES.contains(&prefix) { folder } else { prefix };
        [chosen, &self.prefix].into_iter().find(|name| !name.is_empty()).unwrap_or("rocprof").to_owned()
    }
}

/// A container gets a new host name each time it starts.
pub(super) fn is_container(host: &str) -> bool {
    CONTAINER.is_match(host)
}

/// The file's name without its ending, and without the first of `kinds` that it holds.
pub(super) fn prefix(file: &InputFile, kinds: &[&str]) -> String {
    let stem = file.name().rsplit_once('.').map_or(file.name(), |(stem, _)| stem);
    let lower = stem.to_ascii_lowercase();
    match kinds.iter().find_map(|kind| Some((lower.rfind(kind)?, kind.len()))) {
        Some((0, length)) => stem[length..].to_owned(),
        Some((at, length)) => format!("{}{}", stem[..at].trim_end_matches(['_', '.']), &stem[at + length..]),
        None => stem.to_owned(),
    }
}
