//! Imports that go on after their upload has been answered.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use profboard_api as api;
use profboard_import::Progress;
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;

use super::log;
use crate::operations::{import, tokens};

/// Each import uses several cores already; the others wait.
const MAX_RUNNING: u32 = 3;
const REPORT_LIFETIME: Duration = Duration::from_secs(60 * 60);

pub struct Job {
    id: String,
    progress: Arc<Progress>,
    outcome: OnceLock<(api::JobState, api::ImportReport, Instant)>,
}

impl Job {
    pub fn describe(&self) -> api::Job {
        let (done_bytes, total_bytes) = self.progress.bytes();
        let outcome = self.outcome.get();
        api::Job {
            id: self.id.clone(),
            state: outcome.map_or(api::JobState::Running, |(state, ..)| *state),
            done_bytes,
            total_bytes: (total_bytes > 0).then_some(total_bytes),
            report: outcome.map(|(_, report, _)| report.clone()),
        }
    }

    /// Runs that it has published by now stay.
    pub fn cancel(&self) {
        self.progress.cancel();
    }
}

pub struct Jobs {
    by_id: Mutex<HashMap<String, Arc<Job>>>,
    turns: Semaphore,
}

impl Default for Jobs {
    fn default() -> Self {
        Self { by_id: Mutex::default(), turns: Semaphore::new(MAX_RUNNING as usize) }
    }
}

impl Jobs {
    fn all(&self) -> MutexGuard<'_, HashMap<String, Arc<Job>>> {
        self.by_id.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, id: &str) -> Option<Arc<Job>> {
        self.all().get(id).cloned()
    }

    /// The work goes on whether or not anyone waits for the handle.
    pub fn start(
        self: &Arc<Self>,
        progress: Arc<Progress>,
        work: impl FnOnce() -> api::ImportReport + Send + 'static,
    ) -> (Arc<Job>, JoinHandle<()>) {
        let job = Arc::new(Job { id: tokens::random_secret()[..16].to_owned(), progress, outcome: OnceLock::new() });
        let mut all = self.all();
        all.retain(|_, job| job.outcome.get().is_none_or(|(.., ended)| ended.elapsed() < REPORT_LIFETIME));
        all.insert(job.id.clone(), Arc::clone(&job));
        let (jobs, own) = (Arc::clone(self), Arc::clone(&job));
        let task = tokio::spawn(async move {
            let _turn = jobs.turns.acquire().await;
            let report = tokio::task::spawn_blocking(work).await;
            let report =
                report.unwrap_or_else(|_| import::refusal("", "the import panicked, which is a fault in profboard"));
            log::import(&report);
            let was_cut_short = own.progress.is_cancelled() && !report.failed.is_empty();
            let state = if was_cut_short { api::JobState::Cancelled } else { api::JobState::Done };
            let _ = own.outcome.set((state, report, Instant::now()));
        });
        (job, task)
    }

    pub fn cancel_all(&self) {
        self.all().values().for_each(|job| job.cancel());
    }

    /// Turns are given in order, so this returns once every job that was started has ended.
    pub async fn finish(&self) {
        let _ = self.turns.acquire_many(MAX_RUNNING).await;
    }
}
