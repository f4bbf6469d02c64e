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
mod routes;
mod selection;
mod site;
mod upload;

use std::sync::Arc;

pub use address::{Address, is_loopback, parse_base_url};
use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::{from_fn, from_fn_with_state, map_request_with_state, map_response};
use axum::response::{IntoResponse, Response};
pub use lifecycle::serve;
use profboard_import::Limits;
use profboard_store::Store;
use tokio::sync::Semaphore;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;

use self::error::Refusal;
use self::jobs::Jobs;
use self::selection::SelectedRun;
use crate::operations;
use crate::operations::view::RunView;

const API: &str = "/api/v1";
/// Further requests wait their turn, which bounds memory and connections to the store.
const MAX_OPERATIONS: usize = 16;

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
    turns: Arc<Semaphore>,
}

impl App {
    fn new(store: Store, config: Config) -> Self {
        Self { store, config: Arc::new(config), jobs: Arc::default(), turns: Arc::new(Semaphore::new(MAX_OPERATIONS)) }
    }

    /// Runs an operation off the async threads.
    async fn run<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&Store) -> operations::Result<T> + Send + 'static,
    ) -> Result<T, Refusal> {
        let turn = Arc::clone(&self.turns).acquire_owned().await;
        let store = self.store.clone();
        let outcome = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            operation(&store)
        });
        Ok(outcome.await.map_err(Refusal::fault)??)
    }

    /// Like [`Self::run`], and answers with the result as JSON.
    async fn answer<T: serde::Serialize>(
        &self,
        operation: impl FnOnce(&Store) -> operations::Result<T> + Send + 'static,
    ) -> routes::Answer {
        self.run(|store| Ok(axum::Json(operation(store)?).into_response())).await
    }

    /// Like [`Self::answer`], for an operation on the run and the selection that the request names.
    async fn answer_about<T: serde::Serialize>(
        &self,
        run: SelectedRun,
        operation: impl FnOnce(&RunView) -> operations::Result<T> + Send + 'static,
    ) -> routes::Answer {
        self.answer(move |store| operation(&RunView::open(store, &run.id, &run.selection)?)).await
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
        Some(link) => app.run(move |store| Ok(operations::previews::preview(store, &link))).await.unwrap_or_default(),
        None => None,
    };
    let page = tokio::task::spawn_blocking(move || {
        site::respond(request.uri.path(), app.config.address.prefix(), preview.as_ref(), &request.headers)
    });
    page.await.map_err(Refusal::fault).into_response()
}
