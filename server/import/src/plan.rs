//! Which files make which runs.

mod jobs;
mod measures;

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use profboard_model::{Cause, Diagnostic, ProcessId, Ranks, Run, RunBuilder, Sink};
use rayon::prelude::*;

pub use self::measures::BenchmarkResult;
use crate::error::Result;
use crate::input::{Content, InputFile};
use crate::read::text;
use crate::{Error, Progress};

/// How files are grouped where that is a guess.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grouping {
    #[default]
    Auto,
    /// Everything of one format is one run.
    OneRun,
    /// Every process is a run.
    Separate,
}

/// Something said about a file or a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub path: String,
    pub text: String,
}

impl Note {
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into() }
    }
}

#[derive(Default)]
pub struct Plan {
    pub runs: Vec<PlannedRun>,
    pub skipped: Vec<Note>,
    pub failed: Vec<Note>,
    /// Guesses that the user can overrule with another [`Grouping`].
    pub assumptions: Vec<Note>,
}

type ReadPart = Box<dyn Fn(&mut RunBuilder) -> Result<()> + Send + Sync>;

/// The smallest piece of a run that could be a run by itself: usually one process, with all its passes.
pub(crate) struct ImportPart {
    name: String,
    files: Vec<InputFile>,
    selection: Option<String>,
    read: ReadPart,
}

impl ImportPart {
    /// `files` are all that `read` uses, the main one first: their contents make the run's id. `name` is the run's
    /// if the part stands alone. Several parts may write to one builder.
    pub fn new(
        name: impl Into<String>,
        files: Vec<InputFile>,
        read: impl Fn(&mut RunBuilder) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), files, selection: None, read: Box::new(read) }
    }

    /// Names the share of its files that it reads, so that runs made from one file have different ids.
    pub fn selecting(self, selection: String) -> Self {
        Self { selection: Some(selection), ..self }
    }
}

pub struct PlannedRun {
    pub name: String,
    pub format: &'static str,
    /// From a file beside it. It takes no part in its id.
    pub result: BenchmarkResult,
    parts: Vec<ImportPart>,
    /// No other rank's folder can belong to it.
    is_whole_job: bool,
}

/// Hex digits in a run id. 64 bits keep links short, and a clash among a million runs below one in thirty million.
const ID_LENGTH: usize = 16;

/// As long as a run's id.
pub fn short_hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..ID_LENGTH].to_owned()
}

impl PlannedRun {
    fn files(&self) -> impl Iterator<Item = &InputFile> {
        self.parts.iter().flat_map(|part| &part.files)
    }

    /// The paths of the files that it is read from.
    pub fn paths(&self) -> Vec<&str> {
        self.files().map(InputFile::path).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn bytes(&self) -> u64 {
        self.files().map(InputFile::size).sum()
    }

    /// Its one file, or the folder that holds them all.
    pub fn origin(&self) -> String {
        let shared = shared_path(self.paths());
        if shared.is_empty() {
            self.files().next().map(|file| file.path().to_owned()).unwrap_or_default()
        } else {
            shared
        }
    }

    /// A hash of the files' contents, and never of their paths. It may be worked out while the run is read.
    pub fn id(&self) -> Result<String> {
        let files: BTreeMap<&str, &InputFile> = self.files().map(|file| (file.path(), file)).collect();
        let mut digests = files.values().map(|file| Ok(*file.digest()?.as_bytes())).collect::<Result<Vec<_>>>()?;
        let selections = self.parts.iter().filter_map(|part| part.selection.as_ref());
        digests.extend(selections.map(|selection| *blake3::hash(selection.as_bytes()).as_bytes()));
        digests.sort_unstable();
        Ok(short_hash(digests.as_flattened()))
    }

    pub fn read(&self, sink: &mut dyn Sink) -> Result<Run> {
        Ok(self.read_parts(sink)?.0)
    }

    /// Also returns a hash of which rank each file was read as, where there are several. Paths decide that, and so the
    /// same files can make different jobs.
    pub fn read_seated(&self, sink: &mut dyn Sink) -> Result<(Run, Option<String>)> {
        let (run, processes) = self.read_parts(sink)?;
        if self.parts.len() < 2 {
            return Ok((run, None));
        }
        let ranks = Ranks::new(&run);
        let mut seats = BTreeSet::new();
        for (part, processes) in self.parts.iter().zip(processes) {
            let own: BTreeSet<u32> = processes.into_iter().filter_map(|process| ranks.of(Some(process))).collect();
            for file in &part.files {
                let digest = file.digest()?;
                seats.extend(own.iter().map(|rank| format!("{rank} {digest}\n")));
            }
        }
        Ok((run, Some(short_hash(String::from_iter(seats).as_bytes()))))
    }

    /// Also returns the processes that each part wrote.
    fn read_parts(&self, sink: &mut dyn Sink) -> Result<(Run, Vec<BTreeSet<ProcessId>>)> {
        let mut builder = RunBuilder::new(sink);
        let read_part = |part: &ImportPart| {
            builder.place =
                jobs::rank_folder(part.files.iter()).map(|(_, folder)| folder.process()).unwrap_or_default();
            (part.read)(&mut builder)?;
            Ok(builder.take_recent_processes())
        };
        let processes: Result<Vec<_>> = self.parts.iter().map(read_part).collect();
        for file in self.files() {
            let _ = file.report_progress(file.size());
            file.flaws().causes().into_iter().for_each(|cause| builder.report_in(file.path(), cause));
        }
        let processes = processes?;
        let mut run = builder.finish()?;
        run.diagnostics.extend(foreign_names(&run));
        Ok((run, processes))
    }

    /// What to report when reading it failed.
    pub fn failure(&self, error: Error) -> Note {
        error.into_note(&self.origin())
    }
}

fn foreign_names(run: &Run) -> Option<Diagnostic> {
    const SHOWN_CHARS: usize = 40;
    let kernels = run.kernels.iter().map(|kernel| kernel.name.as_str());
    let operators = run.operators.iter().map(|operator| operator.name.as_str());
    let regions = run.regions.sites().filter_map(|region| region.path.last());
    let name = kernels
        .chain(operators)
        .chain(regions)
        .chain(run.labels.iter().map(String::as_str))
        .find(|name| text::is_spelt_out(name))?;
    Some(Diagnostic::new(None, &Cause::NamesNotUtf8 { example: name.chars().take(SHOWN_CHARS).collect() }))
}

/// The items that share each key, in the order that they came.
pub(crate) fn grouped<K: Ord, T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> BTreeMap<K, Vec<T>> {
    let mut groups: BTreeMap<K, Vec<T>> = BTreeMap::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    groups
}

fn shared_path<'a>(paths: impl IntoIterator<Item = &'a str>) -> String {
    let parts = paths.into_iter().map(|path| path.split('/').collect::<Vec<_>>());
    let shared = parts
        .reduce(|shared, parts| shared.into_iter().zip(parts).take_while(|(a, b)| a == b).map(|(a, _)| a).collect());
    shared.unwrap_or_default().join("/")
}

/// What a format works with: it takes its files, and says which runs they make and which it passed over.
pub(crate) struct Planner {
    unclaimed: Vec<InputFile>,
    /// The paths that the user gave.
    roots: Vec<String>,
    pub grouping: Grouping,
    plan: Plan,
    results: Vec<(InputFile, BenchmarkResult)>,
}

const UNRECOGNISED: &str = "not a profiler result in a format that profboard reads";

impl Planner {
    /// `plan` has what was said of the files before they were opened.
    pub fn new(files: Vec<InputFile>, roots: Vec<String>, grouping: Grouping, plan: Plan) -> Self {
        Self { unclaimed: files, roots, grouping, plan, results: Vec::new() }
    }

    /// The files that no format has taken yet, sorted by path.
    pub fn unclaimed(&self) -> &[InputFile] {
        &self.unclaimed
    }

    /// Takes the files that `recognise` knows. Each must end in a run, or be skipped or failed.
    pub fn take<T: Send>(&mut self, recognise: impl Fn(&InputFile) -> Option<T> + Sync) -> Vec<(InputFile, T)> {
        let files = take(&mut self.unclaimed);
        let kinds: Vec<_> = files.par_iter().map(&recognise).collect();
        let mut taken = Vec::new();
        for (file, kind) in files.into_iter().zip(kinds) {
            match kind {
                Some(kind) => taken.push((file, kind)),
                None => self.unclaimed.push(file),
            }
        }
        taken
    }

    pub fn take_if(&mut self, is_wanted: impl Fn(&InputFile) -> bool + Sync) -> Vec<InputFile> {
        self.take(|file| is_wanted(file).then_some(())).into_iter().map(|(file, ())| file).collect()
    }

    /// Lets `act` see only the wanted ones of the unclaimed files.
    pub fn among<T>(&mut self, is_wanted: impl Fn(&InputFile) -> bool + Sync, act: impl FnOnce(&mut Self) -> T) -> T {
        let others = self.take_if(|file| !is_wanted(file));
        let found = act(self);
        self.unclaimed.extend(others);
        self.unclaimed.sort_by(|a, b| a.path().cmp(b.path()));
        found
    }

    /// Takes the files that `recognise` knows, and fails the damaged ones.
    pub fn take_sound<T: Send>(&mut self, recognise: impl Fn(&InputFile) -> Option<Result<T>> + Sync) -> Vec<T> {
        let taken = self.take(recognise);
        taken.into_iter().filter_map(|(_, found)| found.map_err(|error| self.fail(error)).ok()).collect()
    }

    /// The folder's name for the only run in a folder that was brought whole, and otherwise the file's.
    pub fn run_name(&self, file: &InputFile, is_alone: bool) -> String {
        const ENDINGS: [&str; 6] = [".json", ".trace", ".pt", ".sqlite", ".csv", ".ncu"];
        let is_picked = |root: &String| root.trim_end_matches(".gz").trim_end_matches(".zst").ends_with(file.name());
        let folder = file.folder().rsplit('/').next().unwrap_or_default();
        if is_alone && !folder.is_empty() && !self.roots.iter().any(is_picked) {
            return folder.to_owned();
        }
        let stem = ENDINGS.iter().fold(file.name(), |name, ending| name.strip_suffix(ending).unwrap_or(name));
        if stem.is_empty() { file.name() } else { stem }.to_owned()
    }

    pub fn add_run(&mut self, name: impl Into<String>, format: &'static str, parts: Vec<ImportPart>) {
        if self.grouping == Grouping::Separate && parts.len() > 1 {
            parts.into_iter().for_each(|part| self.add_alone(format, part));
        } else {
            self.plan.runs.push(PlannedRun {
                name: name.into(),
                format,
                result: BenchmarkResult::default(),
                parts,
                is_whole_job: false,
            });
        }
    }

    /// Makes a run of one part, under the name of that part.
    pub fn add_alone(&mut self, format: &'static str, part: ImportPart) {
        self.add_run(part.name.clone(), format, vec![part]);
    }

    /// For a log, a valid file without events, or one that repeats another.
    pub fn skip(&mut self, path: &str, reason: impl Into<String>) {
        self.plan.skipped.push(Note::new(path, reason));
    }

    /// For a damaged file of a known format.
    pub fn fail(&mut self, error: Error) {
        self.plan.failed.push(error.into_note(""));
    }

    /// Reports a guess about grouping, unless the user has made the choice.
    pub fn assume(&mut self, path: &str, assumption: impl Into<String>) {
        if self.grouping == Grouping::Auto {
            self.plan.assumptions.push(Note::new(path, assumption));
        }
    }

    pub fn finish(mut self, progress: &Progress) -> Plan {
        for file in take(&mut self.unclaimed) {
            self.explain_unclaimed(&file);
        }
        self.join_ranks();
        if self.grouping == Grouping::OneRun {
            self.merge_runs();
        }
        self.tell_names_apart();
        self.attach_measures();
        let mut plan = self.plan;
        if plan.runs.is_empty() && plan.failed.is_empty() {
            plan.failed.push(nothing_found(&self.roots.join(", "), &plan.skipped));
        }
        plan.skipped.sort_by(|a, b| a.path.cmp(&b.path));
        let files: BTreeMap<&str, &InputFile> =
            plan.runs.iter().flat_map(PlannedRun::files).map(|file| (file.path(), file)).collect();
        files.values().for_each(|file| file.reset_progress());
        progress.start(files.values().map(|file| file.size()).sum());
        plan
    }

    fn explain_unclaimed(&mut self, file: &InputFile) {
        let is_named =
            |endings: &[&str]| endings.iter().any(|ending| file.name().to_ascii_lowercase().ends_with(ending));
        if file.head().starts_with("version https://git-lfs") {
            let cause = "this is a Git LFS pointer, not the data; run `git lfs pull` and bring the real file";
            match is_named(&[".db", ".rpd", ".csv", ".json", ".cali", ".txt", ".sqlite", ".gz", ".zip", ".tar", ".zst"])
            {
                true => self.fail(file.error(cause)),
                false => self.skip(file.path(), cause),
            }
        } else if matches!(file.content(), Content::Empty) {
            self.skip(file.path(), "the file is empty");
        } else if is_named(&["_results.db", ".rpd"]) && !matches!(file.content(), Content::Sqlite(_)) {
            self.fail(file.error("the database is corrupt: it does not start with SQLite's header"));
        } else if is_named(&[".csv", ".json", ".cali", ".txt", ".log"]) && is_garbled(file) {
            self.skip(file.path(), text::NOT_TEXT);
        } else {
            self.skip(file.path(), UNRECOGNISED);
        }
    }

    fn merge_runs(&mut self) {
        for run in take(&mut self.plan.runs) {
            let Some(merged) = self.plan.runs.iter_mut().find(|merged| merged.format == run.format) else {
                self.plan.runs.push(run);
                continue;
            };
            merged.parts.extend(run.parts);
            let folder = shared_path(merged.paths());
            if let Some(name) = folder.rsplit('/').next().filter(|name| !name.is_empty()) {
                merged.name = name.to_owned();
            }
        }
        if self.plan.runs.len() > 1 {
            let text = "Different formats cannot be joined, so each made one run.";
            self.plan.assumptions.push(Note::new(shared_path(self.plan.runs.iter().flat_map(PlannedRun::paths)), text));
        }
    }

    /// Runs of one name get the folders in which they differ in front of it.
    fn tell_names_apart(&mut self) {
        let namesakes = grouped(&mut self.plan.runs, |run| run.name.clone());
        for runs in namesakes.into_values().filter(|runs| runs.len() > 1) {
            let folder = |run: &&mut PlannedRun| shared_path(run.files().map(InputFile::folder));
            let mut origins: Vec<String> = runs.iter().map(folder).collect();
            if origins.iter().collect::<BTreeSet<_>>().len() < origins.len() {
                origins = runs.iter().map(|run| run.origin()).collect();
            }
            let is_shared = |part: &str| origins.iter().all(|origin| origin.split('/').any(|other| other == part));
            for (run, origin) in runs.into_iter().zip(&origins) {
                let own: Vec<&str> = origin.split('/').filter(|part| !is_shared(part)).collect();
                if !own.is_empty() {
                    run.name = format!("{}/{}", own.join("/"), run.name);
                }
            }
        }
    }
}

/// The end of a file's head may lie within a character.
fn is_garbled(file: &InputFile) -> bool {
    matches!(file.content(), Content::Binary) || file.head().trim_end_matches('\u{fffd}').contains('\u{fffd}')
}

/// Says why, leading with what a format had to say.
fn nothing_found(roots: &str, skipped: &[Note]) -> Note {
    const SHOWN: usize = 3;
    let mut notes: Vec<&Note> = skipped.iter().collect();
    notes.sort_by_key(|note| note.text == UNRECOGNISED);
    let place =
        if roots.is_empty() { shared_path(notes.iter().map(|note| note.path.as_str())) } else { roots.to_owned() };
    match notes.as_slice() {
        [] => Note::new(place, "no profiler results were found: there are no files"),
        [only] => (*only).clone(),
        _ => {
            let causes: Vec<String> =
                notes.iter().take(SHOWN).map(|note| format!("{}: {}", note.path, note.text)).collect();
            let more =
                if notes.len() > SHOWN { format!("; and {} more files", notes.len() - SHOWN) } else { String::new() };
            Note::new(place, format!("no profiler results were found. {}{more}", causes.join("; ")))
        }
    }
}
