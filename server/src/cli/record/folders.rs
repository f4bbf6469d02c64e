//! Where results are written.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use profboard_import::RankFolder;

use super::rank;
use crate::cli::output;

const DEFAULT_PARENT: &str = "profboard-results";

fn plain(text: &str) -> String {
    text.chars().map(|c| if c.is_ascii_alphanumeric() || "._-".contains(c) { c } else { '-' }).collect()
}

/// The program's name, or for an interpreter its script's.
fn title(command: &[OsString]) -> String {
    let mut words = command.iter().map(Path::new);
    let script = words.clone().find(|word| word.extension().is_some_and(|ending| ending == "py" || ending == "sh"));
    let stem = script.or_else(|| words.next()).and_then(Path::file_stem).unwrap_or_default();
    plain(&stem.to_string_lossy())
}

/// Absolute, since the program may change its working folder before the profiler writes.
fn checked(folder: &Path) -> Result<PathBuf> {
    let folder = std::path::absolute(folder).context("the folder for the results cannot be named")?;
    let is_usable = folder.to_str().is_some_and(|path| !path.contains('%'));
    ensure!(is_usable, "profilers cannot write to {}: its path must be UTF-8, and hold no %", folder.display());
    Ok(folder)
}

/// A folder that holds nothing yet: earlier results in it would be imported as part of these.
pub fn new_root(given: Option<&Path>, command: &[OsString]) -> Result<PathBuf> {
    let Some(folder) = given else {
        let name = format!("{}-{}-{}", title(command), Timestamp::now().strftime("%Y%m%d-%H%M%S"), std::process::id());
        return checked(&Path::new(DEFAULT_PARENT).join(name));
    };
    let is_empty = !folder.exists() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_empty, "{} is not an empty folder; give another --output", folder.display());
    checked(folder)
}

/// The one root that every rank of a job arrives at by itself.
pub fn shared_root(given: Option<&Path>, command: &[OsString]) -> Result<PathBuf> {
    let name = || format!("{}-{}", title(command), plain(rank::job_id().as_deref().unwrap_or("ranks")));
    checked(&given.map_or_else(|| Path::new(DEFAULT_PARENT).join(name()), Path::to_owned))
}

pub fn of_repeats(root: &Path, repeats: u32) -> Vec<PathBuf> {
    match repeats {
        1 => vec![root.to_owned()],
        _ => (1..=repeats).map(|number| root.join(format!("repeat-{number}"))).collect(),
    }
}

pub fn create(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("{} cannot be created", folder.display()))
}

/// Not an error: torchrun restarts its ranks with the same command.
pub fn warn_of_earlier_job(root: &Path, own: &RankFolder) {
    let entries = root.read_dir().into_iter().flatten().flatten();
    let mut earlier = entries.filter_map(|entry| RankFolder::parse(entry.file_name().to_str()?));
    if earlier.any(|folder| folder.seat() == own.seat()) {
        output::note(&format!(
            "warning: {} holds {} of an earlier job, so an import must guess which ranks belong together. \
             Give each job its own --output.",
            root.display(),
            own.seat()
        ));
    }
}
