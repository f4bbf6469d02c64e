//! Importing the same files again, grouped another way, takes the place of the runs that the first try made.

use std::collections::BTreeSet;

use profboard_api::{Failed, ImportReport, format};

use crate::client;

/// What the imports of one set of files have done so far.
#[derive(Clone, Default)]
pub struct Regrouping {
    /// The runs that these imports brought to the store. No other run is ever deleted.
    made: BTreeSet<String>,
    /// Those of them that have not been replaced.
    standing: BTreeSet<String>,
    /// The first import's. A broken file fails however it is grouped.
    first_failures: Option<Vec<Failed>>,
    pub is_repeat: bool,
    /// What became of the earlier grouping's runs.
    pub outcome: Option<Result<String, String>>,
}

impl Regrouping {
    pub fn has_made(&self, run: &str) -> bool {
        self.made.contains(run)
    }

    /// Deletes the runs that this import replaces, if it has succeeded.
    pub async fn after(mut self, report: &ImportReport) -> Self {
        let now: BTreeSet<String> = report.runs.iter().map(|run| run.id.clone()).collect();
        let replaced: Vec<String> = self.standing.difference(&now).cloned().collect();
        let has_successors = !now.is_subset(&self.standing) || report.failed.is_empty() && !now.is_empty();
        self.made.extend(now.iter().filter(|id| report.known.iter().all(|known| known.id != **id)).cloned());
        self.standing.extend(now.intersection(&self.made).cloned());
        self.is_repeat = self.first_failures.is_some();
        let first_failures = self.first_failures.get_or_insert_with(|| report.failed.clone());
        let has_no_new_failure = report.failed.iter().all(|failure| first_failures.contains(failure));

        let count = format::counted(replaced.len() as u64, "run");
        self.outcome = match (replaced.is_empty(), has_successors && has_no_new_failure) {
            (true, _) => None,
            (false, false) => Some(Err(format!("This grouping did not succeed, so the earlier one is kept: {count}."))),
            (false, true) => {
                Some(self.delete(replaced).await.map(|()| format!("Deleted {count} of the earlier grouping.")))
            }
        };
        self
    }

    async fn delete(&mut self, runs: Vec<String>) -> Result<(), String> {
        for id in runs {
            match client::delete(&format!("runs/{id}")).await {
                Err(failure) if ![404, 410].contains(&failure.status) => {
                    return Err(format!("The runs of the earlier grouping could not be deleted: {}", failure.message));
                }
                _ => self.standing.remove(&id),
            };
        }
        Ok(())
    }
}
