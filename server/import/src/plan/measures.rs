//! Which run a benchmark's result file belongs to.

use std::mem::take;
use std::path::Path;

use profboard_model::RunMeasure;

use super::{PlannedRun, Planner};
use crate::input::InputFile;

#[derive(Clone, Debug, Default)]
pub struct BenchmarkResult {
    pub measures: Vec<RunMeasure>,
    /// Why its figures cannot be trusted.
    pub flaw: Option<String>,
}

fn is_within(folder: &Path, file: &InputFile) -> bool {
    Path::new(file.path()).starts_with(folder)
}

/// Whether one name has all the words of the other, as `tp2.json` and `tp2.trace.json` do, and `tp2` and `tp21` do not.
fn are_namesakes(result: &InputFile, run: &PlannedRun) -> bool {
    let words = |name: &str| format!(" {} ", name.replace(|c: char| !c.is_alphanumeric(), " "));
    let (stem, name) = (words(result.stem()), words(&run.name));
    stem.contains(&name) || name.contains(&stem)
}

impl Planner {
    /// Keeps them for the run beside this file, which is known once all runs are.
    pub fn add_result(&mut self, file: InputFile, result: BenchmarkResult) {
        self.results.push((file, result));
    }

    pub(super) fn attach_measures(&mut self) {
        let results = take(&mut self.results);
        let owners = Vec::from_iter(results.iter().map(|(file, _)| self.owner(file, &results)));
        for ((file, result), owner) in results.into_iter().zip(&owners) {
            match owner {
                Ok(run) if owners.iter().filter(|other| *other == owner).count() == 1 => {
                    self.plan.runs[*run].result = result;
                }
                Ok(run) => {
                    let name = &self.plan.runs[*run].name;
                    let cause =
                        format!("several results of a serving benchmark fit the run '{name}'; keep only its own");
                    self.skip(file.path(), cause);
                }
                Err(cause) => self.skip(file.path(), cause),
            }
        }
    }

    /// The one run in the nearest folder that has any, or there the one that is named like the file.
    fn owner(&self, file: &InputFile, results: &[(InputFile, BenchmarkResult)]) -> Result<usize, String> {
        let runs = &self.plan.runs;
        let runs_in =
            |folder| Vec::from_iter((0..runs.len()).filter(|&at| runs[at].files().any(|own| is_within(folder, own))));
        let nearest = Path::new(file.folder()).ancestors().map(|folder| (folder, runs_in(folder)));
        let Some((folder, near)) = nearest.into_iter().find(|(_, near)| !near.is_empty()) else {
            return Err("the result of a serving benchmark, with no profile beside it; bring both together".to_owned());
        };
        let is_only_result = results.iter().filter(|(other, _)| is_within(folder, other)).count() == 1;
        let named = Vec::from_iter(near.iter().copied().filter(|&at| are_namesakes(file, &runs[at])));
        match (&near[..], &named[..]) {
            (_, &[run]) => Ok(run),
            (&[run], _) if is_only_result || folder == Path::new(file.folder()) => Ok(run),
            _ => Err("the result of a serving benchmark, but it is not clear of which run; put each result in the \
                      folder of its profile, or name them alike"
                .to_owned()),
        }
    }
}
