//! Starting the server, its background work, and stopping it.

use std::net::TcpListener;
use std::time::Duration;

use anyhow::Result;
use profboard_store::Store;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use super::peer::Peer;
use super::{App, Config, Webhook, log};
use crate::operations::regressions;
use crate::operations::watch::Watcher;

/// How long requests and imports get to finish after a signal, and then how long to clear up once cancelled.
const GRACE: Duration = Duration::from_secs(20);
const CLEARING_UP: Duration = Duration::from_secs(5);
const PURGE_INTERVAL: Duration = Duration::from_secs(10 * 60);
const WATCH_INTERVAL: Duration = Duration::from_secs(1);
/// A project is searched unasked only once its runs have been left alone this long, and so not in the midst of an import.
const SETTLING_SECONDS: i64 = 10;

/// Serves until SIGINT or SIGTERM. `on_ready` is called once a signal would be handled.
pub fn serve(
    listener: TcpListener,
    store: Store,
    config: Config,
    watchers: Vec<Watcher>,
    webhook: Option<Webhook>,
    on_ready: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let outcome = runtime.block_on(async {
        let mut signals = [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let app = App::new(store, config);
        let mut background: Vec<_> = watchers.into_iter().map(|watcher| tokio::spawn(watch(watcher))).collect();
        background.push(tokio::spawn(purge(app.store.clone())));
        background.push(tokio::spawn(follow_histories(app.store.clone(), webhook)));
        let (stop, stopped) = oneshot::channel::<()>();
        let service = app.clone().into_router().into_make_service_with_connect_info::<Peer>();
        let server = axum::serve(listener, service).with_graceful_shutdown(async { drop(stopped.await) });
        let server = tokio::spawn(server.into_future());
        on_ready()?;

        any_signal(&mut signals).await;
        tracing::info!("stopping once requests and imports have finished; another signal cancels them");
        drop(stop);
        background.iter().for_each(|task| task.abort());
        let finished = async {
            let _ = server.await;
            app.jobs.finish().await;
        };
        tokio::select! {
            _ = timeout(GRACE, finished) => {}
            () = any_signal(&mut signals) => {}
        }
        app.jobs.cancel_all();
        Ok(())
    });
    runtime.shutdown_timeout(CLEARING_UP);
    outcome
}

async fn any_signal([interrupt, terminate]: &mut [Signal; 2]) {
    tokio::select! {
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
    }
}

async fn purge(store: Store) {
    loop {
        sleep(PURGE_INTERVAL).await;
        let store = store.clone();
        if let Ok(Err(error)) = spawn_blocking(move || store.purge()).await {
            tracing::error!(%error, "old data could not be cleared");
        }
    }
}

/// Other processes import and edit too, and nobody need have a page open.
async fn follow_histories(store: Store, mut webhook: Option<Webhook>) {
    // The first visitor then does not wait for every run's record to be read.
    let reader = store.clone();
    let _ = spawn_blocking(move || reader.runs()).await;
    loop {
        let store = store.clone();
        let round = spawn_blocking(move || {
            let settled = profboard_store::now() - SETTLING_SECONDS;
            let searched = regressions::refresh(&store, |project| project.changed_at <= settled);
            let announced = webhook.iter_mut().try_for_each(|webhook| webhook.announce(&store));
            (announced.and(searched.map_err(Into::into)), webhook)
        });
        let Ok((outcome, same)) = round.await else { return tracing::error!("regressions are no longer followed") };
        webhook = same;
        let outcome = outcome.inspect_err(|error| tracing::error!(%error, "regressions could not be followed"));
        sleep(if outcome.is_ok() { WATCH_INTERVAL } else { PURGE_INTERVAL }).await;
    }
}

async fn watch(mut watcher: Watcher) {
    loop {
        let poll = spawn_blocking(move || {
            if let Err(error) = watcher.poll(|report| log::import(&report)) {
                tracing::error!(%error, "a watched folder could not be imported");
            }
            watcher
        });
        match poll.await {
            Ok(same) => watcher = same,
            Err(error) => return tracing::error!(%error, "a folder is no longer watched"),
        }
        sleep(WATCH_INTERVAL).await;
    }
}
