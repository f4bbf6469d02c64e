//! The HTTP server: the JSON API below `/api/v1`, and the frontend on every other path.

mod address;
mod auth;
mod error;
mod extract;
mod guard;
mod jobs;
mod lifecycle;
mod log;
mod peer;
mod queries;
mod reply;
mod routes;
mod selection;
mod site;
mod turns;
mod upload;
mod webhook;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use address::{Address, is_loopback, parse_base_url};
use axum::Router;
use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::{from_fn, from_fn_with_state, map_request_with_state, map_response};
use axum::response::{IntoResponse, Response};
pub use lifecycle::serve;
use profboard_import::Limits;
use profboard_store::{Store, Topic};
use tokio::sync::Semaphore;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
pub use webhook::Webhook;

use self::error::Refusal;
use self::jobs::Jobs;
use self::reply::Reply;
use self::selection::SelectedRun;
use self::turns::Turns;
use crate::operations;
use crate::operations::view::RunView;

const API: &str = "/api/v1";
/// Further changes wait their turn.
const MAX_CHANGES: usize = 16;
/// An answer that took longer is kept in memory.
const WORTH_KEEPING: Duration = Duration::from_millis(10);
/// A page does not wait longer for what its link shows in a chat.
const PREVIEW_TIME: Duration = Duration::from_secs(3);

pub struct Config {
    pub address: Address,
    /// Even from the server's own user. Anyone else always needs a token.
    pub needs_sign_in: bool,
    pub limits: Limits,
    pub max_upload: u64,
}

/// What every route can reach.
#[derive(Clone)]
struct App {
    store: Store,
    config: Arc<Config>,
    jobs: Arc<Jobs>,
    turns: Arc<Turns>,
    changes: Arc<Semaphore>,
}

impl App {
    fn new(store: Store, config: Config) -> Self {
        let (turns, changes) = (Turns::new(&store, config.limits.memory_bytes), Semaphore::new(MAX_CHANGES));
        Self { store, config: Arc::new(config), jobs: Arc::default(), turns: turns.into(), changes: changes.into() }
    }

    /// Runs a look at a row or two off the async threads. It waits for nothing.
    async fn glance<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&Store) -> operations::Result<T> + Send + 'static,
    ) -> Result<T, Refusal> {
        let store = self.store.clone();
        Ok(tokio::task::spawn_blocking(move || operation(&store)).await.map_err(Refusal::fault)??)
    }

    /// Runs an operation that changes something. It goes on to its end, whether or not anyone waits.
    async fn change<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&Store) -> operations::Result<T> + Send + 'static,
    ) -> Result<T, Refusal> {
        let turn = Arc::clone(&self.changes).acquire_owned().await;
        self.glance(move |store| {
            let _turn = turn;
            operation(store)
        })
        .await
    }

    /// Like [`Self::change`], and answers with the result as JSON.
    async fn answer_change<T: serde::Serialize>(
        &self,
        operation: impl FnOnce(&Store) -> operations::Result<T> + Send + 'static,
    ) -> routes::Answer {
        self.change(|store| Ok(axum::Json(operation(store)?).into_response())).await
    }

    /// See [`Turns::read`].
    async fn read<T: Send + 'static>(
        &self,
        operation: impl Fn(&Store) -> Result<T, Refusal> + Send + Sync + 'static,
    ) -> Result<T, Refusal> {
        self.turns.read(&self.store, operation).await
    }

    /// Like [`Self::read`], and answers with the result as JSON.
    async fn answer<T: serde::Serialize>(
        &self,
        operation: impl Fn(&Store) -> operations::Result<T> + Send + Sync + 'static,
    ) -> routes::Answer {
        Ok(self.read(move |store| Ok(Reply::json(store, &operation(store)?)?)).await?.into_json_response())
    }

    /// Like [`Self::answer`], for an operation that depends on nothing but the request, its run and the catalogue of GPUs.
    async fn answer_about<T: serde::Serialize>(
        &self,
        run: SelectedRun,
        operation: impl Fn(&RunView) -> operations::Result<T> + Send + Sync + 'static,
    ) -> routes::Answer {
        let reply = self.read(move |store| {
            let name = format!("{} with {}", run.uri, operations::devices::edition(store)?);
            let (topic, began) = (Topic::new([operations::runs::open(store, &run.id)?.record()], name), Instant::now());
            if let Some(kept) = store.recall::<Bytes>(&topic) {
                return Ok(Reply::InMemory(Bytes::clone(&kept)));
            }
            let reply = Reply::json(store, &operation(&RunView::open(store, &run.id, &run.selection)?)?)?;
            if let Reply::InMemory(bytes) = &reply
                && began.elapsed() > WORTH_KEEPING
            {
                store.remember::<_, operations::Error>(topic, 0, || Ok((bytes.clone(), bytes.len() as u64)))?;
            }
            Ok(reply)
        });
        Ok(reply.await?.into_json_response())
    }

    /// A request passes the layers from the last to the first.
    fn into_router(self) -> Router {
        let api = routes::router()
            .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
            .fallback(page)
            .layer(from_fn_with_state(self.clone(), auth::authorize))
            .with_state(self.clone());
        // A router's own layers come after its routing, so the prefix is taken off by one around it.
        Router::new()
            .fallback_service(api)
            .layer(map_response(error::ensure_json))
            .layer(map_request_with_state(self.clone(), address::strip_prefix))
            .layer(from_fn_with_state(self, guard::admit))
            .layer(map_response(guard::add_security_headers))
            .layer(from_fn(log::request))
    }
}

fn is_api(path: &str) -> bool {
    path == "/api" || path.starts_with("/api/")
}

fn only_reads(method: &Method) -> bool {
    [Method::GET, Method::HEAD].contains(method)
}

async fn page(State(app): State<App>, request: Request) -> Response {
    let (request, _) = request.into_parts();
    if is_api(request.uri.path()) {
        return Refusal::new(StatusCode::NOT_FOUND, format!("there is no such route; {API}/openapi.json lists them"))
            .into_response();
    }
    if !only_reads(&request.method) {
        return StatusCode::METHOD_NOT_ALLOWED.into_response();
    }
    let may_read = !site::is_asset(request.uri.path()) && auth::identify(&app, &request).await.is_ok();
    let link = request.uri.path_and_query().map(ToString::to_string).filter(|_| may_read);
    let preview = match link {
        Some(link) => {
            let preview = app.read(move |store| Ok(operations::previews::preview(store, &link)));
            tokio::time::timeout(PREVIEW_TIME, preview).await.ok().and_then(Result::ok).flatten()
        }
        None => None,
    };
    let page = tokio::task::spawn_blocking(move || {
        site::respond(request.uri.path(), app.config.address.prefix(), preview.as_ref(), &request.headers)
    });
    page.await.map_err(Refusal::fault).into_response()
}
