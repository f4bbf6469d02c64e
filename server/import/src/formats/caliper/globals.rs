//! A run's metadata, date, architecture and name, from Caliper's and Adiak's globals.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use profboard_model::Arch;
use regex::regex;

use crate::input::InputFile;

pub(super) const VERSION: &str = "cali.caliper.version";

/// Configurations that come with Caliper, whose units are therefore known.
const BUILT_IN: [&str; 12] = [
    "spot",
    "runtime-profile",
    "runtime-report",
    "hatchet-region-profile",
    "hatchet-sample-profile",
    "sample-profile",
    "sample-report",
    "rocm-activity-profile",
    "rocm-activity-report",
    "cuda-activity-profile",
    "cuda-activity-report",
    "event-trace",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Globals(pub BTreeMap<String, String>);

impl Globals {
    pub fn new(values: Vec<(String, String)>) -> Self {
        let kept = values.into_iter().filter(|(name, value)| !is_private(name, value));
        Self(kept.map(|(name, value)| (name, normalised(value))).collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.parse().ok()
    }

    pub fn is_built_in(&self) -> bool {
        self.get("cali.channel").is_some_and(|channel| BUILT_IN.contains(&channel))
    }

    pub fn is_spot(&self) -> bool {
        self.get("cali.channel") == Some("spot") || self.get("spot.format.version").is_some()
    }

    pub fn version(&self) -> Option<(u32, u32)> {
        let mut parts = self.get(VERSION)?.split(['.', '-']).map(str::parse);
        Some((parts.next()?.ok()?, parts.next()?.ok()?))
    }

    pub fn world_size(&self) -> Option<u32> {
        self.number("mpi.world.size").filter(|size| *size > 0)
    }

    /// In Unix seconds.
    pub fn date(&self) -> Option<i64> {
        let is_date = |seconds: &i64| *seconds > 0 && jiff::Timestamp::from_second(*seconds).is_ok();
        ["launchdate", "starttime.sec", "launchday"].iter().find_map(|name| self.number(name).filter(is_date))
    }

    /// When the process's time offsets start, in Unix nanoseconds.
    pub fn start_ns(&self) -> Option<i64> {
        self.number::<i64>("starttime.sec")?.checked_mul(1_000_000_000)?.checked_add(self.number("starttime.nsec")?)
    }

    /// The one GPU architecture that the globals name. What a build was tuned for says nothing of where it ran.
    pub fn arch(&self) -> Option<Arch> {
        if self.get("variant").is_some_and(|variant| variant.ends_with("_Seq") || variant.ends_with("_OpenMP")) {
            return None;
        }
        let stated = self.0.iter().filter_map(|(name, value)| {
            let name = name.to_ascii_lowercase();
            let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
            if !has(&["arch", "gpu"]) || has(&["tuning", "cmake", "build", "compile", "flags"]) {
                return None;
            }
            value.parse().ok().or_else(|| format!("sm_{value}").parse().ok().filter(|_| name.ends_with("cuda_arch")))
        });
        let mut stated: BTreeSet<Arch> = stated.collect();
        stated.pop_first().filter(|_| stated.is_empty())
    }

    fn executable(&self) -> Option<&str> {
        let first_argument = || self.get("cmdline")?.trim_start_matches(['[', '{']).split([',', ' ', ']', '}']).next();
        let path = self.get("executable").or_else(|| self.get("executablepath")).or_else(first_argument)?;
        path.rsplit('/').next().filter(|name| !name.is_empty())
    }

    /// What ran, where and when; None if the globals do not say what or where.
    pub fn description(&self) -> Option<String> {
        let variant = self.get("variant").map(|variant| match self.get("tuning") {
            Some(tuning) => format!("{variant}-{tuning}"),
            None => variant.to_owned(),
        });
        let program = variant.or_else(|| self.executable().map(str::to_owned));
        let place = self.get("cluster").or_else(|| self.get("hostname"));
        if program.is_none() && place.is_none() {
            return None;
        }
        let size = self.get("ProblemSizeRunParam").or_else(|| self.get("problem_size"));
        let ranks = self.world_size().or_else(|| self.number("jobsize")).filter(|ranks| *ranks > 1);
        let date = self.date().and_then(|date| jiff::Timestamp::from_second(date).ok());
        let parts = [
            program,
            self.get("compiler").map(str::to_owned),
            size.map(|size| format!("size {size}")),
            ranks.map(|ranks| format!("{ranks} ranks")),
            place.map(str::to_owned),
            date.map(|date| date.strftime("%Y-%m-%d %H:%M:%S").to_string()),
        ];
        let short = |part: String| part.chars().filter(|c| !c.is_control()).take(60).collect::<String>();
        Some(parts.into_iter().flatten().map(short).collect::<Vec<_>>().join(", "))
    }
}

/// Personal details, and the process environment with whatever keys it holds.
fn is_private(name: &str, value: &str) -> bool {
    let environment_name = regex!(r"(?i)(^|[._: ])env(iron|ironment|vars?)?($|[._:# ])");
    let environment_list = regex!(r#"(^|[\[{(,\s"])(PATH|HOME|SHELL|PWD)[=,]"#);
    let is_login = value.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    name == "uid"
        || (name == "user" && !is_login)
        || environment_name.is_match(name)
        || environment_list.is_match(value)
}

/// One spelling for a number that Caliper wrote as a double. A version such as `2.10` is not one.
fn normalised(value: String) -> String {
    let double = regex!(r"^-?([0-9]+\.[0-9]{6}|[0-9](\.[0-9]+)?e\+[01][0-9])$");
    match value.parse::<f64>() {
        Ok(number) if double.is_match(&value) => number.to_string(),
        _ => value,
    }
}

pub(super) fn stem(file: &InputFile) -> &str {
    let is_ending = |ending: &str| ["cali", "json", "txt"].iter().any(|known| known.eq_ignore_ascii_case(ending));
    let split = file.name().rsplit_once('.').filter(|(stem, ending)| !stem.is_empty() && is_ending(ending));
    split.map_or(file.name(), |(stem, _)| stem)
}

/// The file's own name where a person chose it, and otherwise what the globals say.
pub(super) fn run_name(file: &InputFile, globals: &Globals, needs_ending: bool) -> String {
    let stem = stem(file);
    if !is_generated(stem) && !is_generic(stem) {
        return if needs_ending { file.name() } else { stem }.to_owned();
    }
    globals.description().unwrap_or_else(|| match file.folder().rsplit('/').next() {
        None | Some("") => stem.to_owned(),
        Some(folder) => format!("{folder}/{stem}"),
    })
}

fn is_generated(stem: &str) -> bool {
    let stamped = regex!(r"^\d{6}-\d{6,}(_\d+_[[:alnum:]]{12})?$");
    let token = regex!(r"^c[[:alnum:]_-]{16}_\d+$");
    stamped.is_match(stem) || (token.is_match(stem) && stem.contains(char::is_uppercase))
}

fn is_generic(stem: &str) -> bool {
    const WORDS: [&str; 20] = [
        "activity", "cali", "caliper", "cuda", "data", "event", "hatchet", "out", "output", "profile", "rank",
        "region", "report", "results", "rocm", "runtime", "sample", "spot", "stdout", "trace",
    ];
    let is_plain = |word: &str| WORDS.contains(&word.to_ascii_lowercase().as_str());
    stem.bytes().all(|byte| byte.is_ascii_digit()) || stem.split(['-', '_', '.']).all(is_plain)
}
