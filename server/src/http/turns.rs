//! Who may work when. `docs/team.md` gives the rules.
//!
//! A request starts as light work. Once it claims much memory it needs a share of the budget; where none is free it is
//! stopped, waits without a thread, and starts again. So nothing that waits holds memory, and light requests never
//! queue behind heavy ones.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::http::StatusCode;
use profboard_api::format;
use profboard_store::{Store, Supervisor};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::timeout;

use super::error::Refusal;

/// What heavy requests share, and as much again for what is kept in memory. It holds two runs of a million regions.
const BUDGET_BYTES: u64 = 448 << 20;
/// Work that claims no more than this takes some tens of milliseconds at most.
const LIGHT_BYTES: u64 = 16 << 20;
/// Light work that takes longer after all makes room for the next.
const LIGHT_TIME: Duration = Duration::from_millis(100);
/// Bounds threads and connections to the store.
const MAX_LIGHT_REQUESTS: usize = 64;
const MEBIBYTE: u64 = 1 << 20;

pub struct Turns {
    /// As few as there are cores, so that readers leave an import its share of them.
    quick: Semaphore,
    light: Arc<Semaphore>,
    /// In mebibytes, as the next two.
    budget: Arc<Semaphore>,
    whole: u32,
    least_share: u32,
    max_bytes: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Unwanted,
    NoRoom,
    TooLarge,
}

#[derive(Default)]
struct Claims {
    bytes: u64,
    share: Option<OwnedSemaphorePermit>,
    light: Option<OwnedSemaphorePermit>,
    stop: Option<Stop>,
}

/// One try at one request.
struct Ticket {
    turns: Arc<Turns>,
    claims: Mutex<Claims>,
}

impl Ticket {
    fn claims(&self) -> MutexGuard<'_, Claims> {
        self.claims.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Supervisor for Ticket {
    fn allows(&self, bytes: u64, in_all: u64) -> bool {
        let (mut claims, turns) = (self.claims(), &self.turns);
        if claims.stop.is_some() {
            return false;
        }
        claims.bytes = claims.bytes.saturating_add(bytes);
        let held = claims.share.as_ref().map_or(0, |share| share.num_permits() as u32);
        let lacking = turns.share_for(claims.bytes).saturating_sub(held);
        if in_all > turns.max_bytes {
            claims.stop = Some(Stop::TooLarge);
        } else if claims.bytes > LIGHT_BYTES && lacking > 0 {
            match (Arc::clone(&turns.budget).try_acquire_many_owned(lacking), &mut claims.share) {
                (Ok(more), Some(share)) => share.merge(more),
                (Ok(first), none) => *none = Some(first),
                (Err(_), _) => claims.stop = Some(Stop::NoRoom),
            }
            claims.light = None;
        }
        claims.stop.is_none()
    }
}

/// A request whose client has left is dropped, and this with it.
struct Wanted(Arc<Ticket>);

impl Drop for Wanted {
    fn drop(&mut self) {
        self.0.claims().stop.get_or_insert(Stop::Unwanted);
    }
}

impl Turns {
    /// `max_bytes` is the most that the server may take.
    pub fn new(store: &Store, max_bytes: u64) -> Self {
        let (budget, cores) =
            (BUDGET_BYTES.min(max_bytes / 4), std::thread::available_parallelism().map_or(1, usize::from));
        store.remember_at_most(budget);
        let whole = (budget / MEBIBYTE).max(1) as u32;
        Self {
            quick: Semaphore::new(cores.max(2)),
            light: Arc::new(Semaphore::new(MAX_LIGHT_REQUESTS)),
            budget: Arc::new(Semaphore::new(whole as usize)),
            whole,
            least_share: (whole / (2 * cores).min(16) as u32).max(1),
            max_bytes,
        }
    }

    /// Work that needs more than the budget takes all of it, and so runs alone.
    fn share_for(&self, bytes: u64) -> u32 {
        bytes.div_ceil(MEBIBYTE).clamp(self.least_share.into(), self.whole.into()) as u32
    }

    /// `work` must change nothing that matters, since it may be stopped and run again.
    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        store: &Store,
        work: impl Fn(&Store) -> Result<T, Refusal> + Send + Sync + 'static,
    ) -> Result<T, Refusal> {
        let (work, mut share) = (Arc::new(work), None);
        loop {
            let (mut claims, mut quick) = (Claims::default(), None);
            match share {
                Some(share) => claims.share = Arc::clone(&self.budget).acquire_many_owned(share).await.ok(),
                None => {
                    (quick, claims.light) =
                        (self.quick.acquire().await.ok(), Arc::clone(&self.light).acquire_owned().await.ok())
                }
            }
            let wanted = Wanted(Arc::new(Ticket { turns: Arc::clone(self), claims: Mutex::new(claims) }));
            let mut answer = start(store, Arc::clone(&wanted.0), Arc::clone(&work));
            let early = timeout(LIGHT_TIME, &mut answer).await;
            drop(quick);
            let outcome = match early {
                Ok(outcome) => outcome,
                Err(_) => answer.await,
            };
            let claims = wanted.0.claims();
            match claims.stop {
                // Each try loses some work, so there are three at most.
                Some(Stop::NoRoom) => share = Some(share.map_or(self.share_for(claims.bytes), |_| self.whole)),
                Some(Stop::TooLarge) => return Err(self.too_large()),
                _ => return outcome.map_err(|_| Refusal::fault("the operation panicked"))?,
            }
        }
    }

    fn too_large(&self) -> Refusal {
        let limit = format::bytes(self.max_bytes as f64);
        let cause = format!(
            "the answer would take more than {limit} of memory, which is the limit (--max-memory); select a part of the run, or set a `limit`"
        );
        Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, cause)
    }
}

/// Gives back a ticket's turn when the work ends in any way. What the work returns may keep the ticket itself.
struct Working(Arc<Ticket>);

impl Drop for Working {
    fn drop(&mut self) {
        let (share, _light) = {
            let mut claims = self.0.claims();
            (claims.share.take(), claims.light.take())
        };
        if share.is_some() {
            profboard_pipeline::release_freed_memory();
        }
    }
}

fn start<T: Send + 'static>(
    store: &Store,
    ticket: Arc<Ticket>,
    work: Arc<impl Fn(&Store) -> T + Send + Sync + 'static>,
) -> oneshot::Receiver<T> {
    let (store, (sender, answer)) = (store.supervised_by(ticket.clone()), oneshot::channel());
    tokio::task::spawn_blocking(move || {
        let _working = Working(ticket);
        let _ = sender.send(work(&store));
    });
    answer
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::sync::mpsc;

    use super::*;
    use crate::operations::Error;

    fn claim(store: &Store, bytes: u64) -> Result<(), Refusal> {
        Ok(store.claim(bytes).map_err(Error::from)?)
    }

    #[tokio::test]
    async fn heavy_work_waits_its_turn_and_ends_with_its_client_while_light_work_goes_on() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).unwrap();
        let turns = Arc::new(Turns::new(&store, 4 * BUDGET_BYTES));
        type Work = Box<dyn Fn(&Store) -> Result<(), Refusal> + Send + Sync>;
        let spawn = |work: Work| {
            let (turns, store) = (Arc::clone(&turns), store.clone());
            tokio::spawn(async move { turns.read(&store, work).await })
        };
        let (report, events) = mpsc::channel();
        let events = Arc::new(Mutex::new(events));
        let next = async || {
            let events = Arc::clone(&events);
            tokio::task::spawn_blocking(move || events.lock().unwrap().recv().unwrap()).await.unwrap()
        };
        let endless = spawn(Box::new({
            let report = report.clone();
            move |store| {
                claim(store, 2 * BUDGET_BYTES)?;
                report.send("began").unwrap();
                while claim(store, 0).is_ok() {
                    std::thread::yield_now();
                }
                Ok(())
            }
        }));
        assert_eq!(next().await, "began");
        let done = Arc::new(AtomicUsize::new(0));
        let waiting = [(); 2 * MAX_LIGHT_REQUESTS].map(|()| {
            let (report, done) = (report.clone(), Arc::clone(&done));
            spawn(Box::new(move |store| {
                claim(store, 2 * LIGHT_BYTES).inspect_err(|_| report.send("put off").unwrap())?;
                done.fetch_add(1, SeqCst);
                Ok(())
            }))
        });
        for _ in &waiting {
            assert_eq!(next().await, "put off");
        }
        turns.read(&store, |store| claim(store, LIGHT_BYTES)).await.unwrap();
        let refusal = turns.read(&store, |store| claim(store, 5 * BUDGET_BYTES)).await.unwrap_err();
        assert!(format!("{refusal:?}").contains("--max-memory"));
        assert_eq!(done.load(SeqCst), 0);

        endless.abort();
        for request in waiting {
            request.await.unwrap().unwrap();
        }
        assert_eq!(done.load(SeqCst), 2 * MAX_LIGHT_REQUESTS);
    }
}
