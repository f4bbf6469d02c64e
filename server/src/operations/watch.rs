//! Imports what appears in a folder, once it is finished.
//!
//! Each subfolder is a bundle, and so are the loose files whose names start alike. A bundle is finished when none of
//! its files has changed for a while, none is open for writing, and none has a transfer's temporary name.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use profboard_api as api;
use profboard_import::{Grouping, Inputs, Limits, Plan};
use profboard_store::Store;

use super::Result;
use super::import::{self, Import, Options};

const TEMPORARY_ENDINGS: [&str; 5] = [".part", ".partial", ".filepart", ".crdownload", ".tmp"];

type Files = Vec<(String, PathBuf)>;

pub struct Watcher {
    store: Store,
    folder: PathBuf,
    limits: Limits,
    settle: Duration,
    /// By key, the fingerprint with which a bundle or a run was last imported.
    done: HashMap<String, String>,
    /// By key, a waiting bundle's fingerprint and since when it has had it.
    waiting: HashMap<String, (String, Instant)>,
}

impl Watcher {
    pub fn new(store: &Store, folder: &Path, limits: Limits, settle: Duration) -> Result<Self> {
        let unreadable = |cause| profboard_store::Error::File { path: folder.to_owned(), cause };
        let folder = fs::read_dir(folder).and_then(|_| folder.canonicalize()).map_err(unreadable)?;
        Ok(Self { store: store.clone(), folder, limits, settle, done: store.watched()?, waiting: HashMap::new() })
    }

    /// Looks at the folder once, and imports what has been finished since the last look.
    pub fn poll(&mut self, mut on_report: impl FnMut(api::ImportReport)) -> Result<()> {
        let mut waited = std::mem::take(&mut self.waiting);
        let mut being_written = None;
        for (key, paths) in self.bundles() {
            let files = Inputs::list(&paths, &self.limits).0;
            let state = fingerprint(&files);
            if files.is_empty() || self.done.get(&key) == Some(&state) {
                continue;
            }
            let since = waited.remove(&key).filter(|(before, _)| *before == state).map(|(_, since)| since);
            let is_finished = since.is_some_and(|since| since.elapsed() >= self.settle)
                && !files.iter().any(|(path, _)| is_temporary(path))
                && !is_any_among(&files, being_written.get_or_insert_with(files_open_for_writing));
            if is_finished {
                self.import(key, &paths, files, state, &mut on_report)?;
            } else {
                self.waiting.insert(key, (state, since.unwrap_or_else(Instant::now)));
            }
        }
        Ok(())
    }

    fn bundles(&self) -> BTreeMap<String, Vec<PathBuf>> {
        let mut bundles: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            if name.starts_with('.') || self.store.folder().starts_with(&path) {
                continue;
            }
            let stem = name.split(['_', '.']).next().unwrap_or_default();
            let key = if path.is_dir() { format!("{name}/") } else { format!("{stem}*") };
            bundles.entry(format!("{}/{key}", self.folder.display())).or_default().push(path);
        }
        bundles
    }

    fn import(
        &mut self,
        key: String,
        paths: &[PathBuf],
        files: Files,
        state: String,
        on_report: &mut impl FnMut(api::ImportReport),
    ) -> Result<()> {
        let import = Import::begin(&self.store, self.limits)?;
        let mut plan = import.plan_files(files.clone(), Grouping::Auto);
        let mut is_complete = true;
        for run in std::mem::take(&mut plan.runs) {
            // A run whose own files are as before is left alone, so that one which was deleted stays deleted.
            let own_paths: HashSet<&str> = run.paths().into_iter().collect();
            let own: Files = files.iter().filter(|(path, _)| own_paths.contains(path.as_str())).cloned().collect();
            let run_key = format!("{key}\n{}", run.paths().first().unwrap_or(&""));
            let run_state = if own.len() == own_paths.len() { fingerprint(&own) } else { state.clone() };
            if self.done.get(&run_key) == Some(&run_state) {
                continue;
            }
            let is_unchanged = || fingerprint(&Inputs::list(paths, &self.limits).0) == state;
            let report = import.publish(Plan { runs: vec![run], ..Plan::default() }, &Options::default(), is_unchanged);
            if report.failed.is_empty() {
                self.store.set_watched(&run_key, &run_state)?;
                self.done.insert(run_key, run_state);
            } else {
                is_complete = false;
            }
            on_report(report);
        }
        // What failed is tried again when it changes, and after a restart.
        if is_complete && plan.failed.is_empty() {
            self.store.set_watched(&key, &state)?;
        }
        self.done.insert(key, state);
        on_report(import::report(plan));
        Ok(())
    }
}

/// rsync writes `name` as `.name.XXXXXX`.
fn is_temporary(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_rsyncs = name.starts_with('.')
        && name.matches('.').count() > 2
        && name.rsplit('.').next().is_some_and(|end| end.len() == 6);
    is_rsyncs || TEMPORARY_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn fingerprint(files: &Files) -> String {
    let mut hasher = blake3::Hasher::new();
    for (path, location) in files {
        let state = location.metadata().ok().map(|file| (file.len(), file.mtime(), file.mtime_nsec()));
        hasher.update(format!("{path:?}{state:?}").as_bytes());
    }
    hasher.finalize().to_string()
}

fn is_any_among(files: &Files, paths: &HashSet<PathBuf>) -> bool {
    files.iter().any(|(_, location)| location.canonicalize().is_ok_and(|location| paths.contains(&location)))
}

/// As far as /proc shows them: those of this user's processes on this machine.
fn files_open_for_writing() -> HashSet<PathBuf> {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let descriptors = entries("/proc".into()).flat_map(|process| entries(process.path().join("fd")));
    // A descriptor's link carries the mode that the file was opened in.
    let writable = descriptors.filter(|link| link.metadata().is_ok_and(|link| link.permissions().mode() & 0o200 != 0));
    writable.filter_map(|link| fs::read_link(link.path()).ok()).collect()
}
