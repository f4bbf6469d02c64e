//! Who may call what. It goes by path and method alone, so a new route is protected without doing anything.

use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use profboard_store::Token;

use super::error::Refusal;
use super::peer::Peer;
use super::{API, App, is_api, only_reads};
use crate::operations::{comments, tokens};

/// In the extensions of a request, and of its response. `None` for the server's own user, where no sign-in is asked for.
#[derive(Clone)]
pub struct Caller(pub Option<Token>);

impl Caller {
    pub fn name(self) -> Option<String> {
        self.0.map(|token| token.name).or_else(comments::own_user)
    }
}

pub async fn authorize(State(app): State<App>, request: Request, next: Next) -> Result<Response, Refusal> {
    let (mut head, body) = request.into_parts();
    let (method, path) = (head.method.clone(), head.uri.path());
    let is_session = path.strip_prefix(API) == Some("/session");
    let is_open = !is_api(path)
        || is_session && method == Method::POST
        || path.strip_prefix(API) == Some("/health") && only_reads(&method);
    let caller = if is_open { Caller(None) } else { identify(&app, &head).await? };
    let may_call = only_reads(&method) || is_session || caller.0.as_ref().is_none_or(|token| token.can_edit);
    head.extensions.insert(caller.clone());
    let mut response = match may_call {
        true => next.run(Request::from_parts(head, body)).await,
        false => {
            Refusal::new(StatusCode::FORBIDDEN, "this token can only view; changes need an editor's").into_response()
        }
    };
    response.extensions_mut().insert(caller);
    Ok(response)
}

/// Other users of a shared machine reach a loopback address too, so only the server's own needs no token.
pub async fn needs_token(app: &App, peer: Option<&ConnectInfo<Peer>>) -> bool {
    match peer {
        Some(peer) if !app.config.needs_sign_in => !peer.is_own_user().await,
        _ => true,
    }
}

pub async fn identify(app: &App, request: &Parts) -> Result<Caller, Refusal> {
    if !needs_token(app, request.extensions.get()).await {
        return Ok(Caller(None));
    }
    let headers = &request.headers;
    let authorization = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    // A proxy in front may use the header for a scheme of its own.
    let bearer =
        authorization.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, secret)| secret.to_owned());
    let (token, cause) = match (bearer, session_secret(app, headers)) {
        (Some(secret), _) => (app.glance(move |store| tokens::find(store, &secret)).await?, UNKNOWN_TOKEN),
        (None, Some(secret)) => (
            app.glance(move |store| tokens::find_by_session(store, &secret)).await?,
            "the session has ended; sign in again",
        ),
        (None, None) if app.config.needs_sign_in => (None, "sign in, or send a token as 'Authorization: Bearer TOKEN'"),
        (None, None) => (None, OTHER_USER),
    };
    token.map(|token| Caller(Some(token))).ok_or_else(|| Refusal::new(StatusCode::UNAUTHORIZED, cause))
}

const OTHER_USER: &str = "only the user who started this server gets in without a token; \
    sign in with one that they make with `profboard token create NAME`";
pub const UNKNOWN_TOKEN: &str = "the token is wrong, or has been revoked";

/// Browsers share cookies between the ports of a host, so each store names its own.
fn cookie_name(app: &App) -> String {
    format!("profboard_{}", &blake3::hash(app.store.folder().as_os_str().as_encoded_bytes()).to_hex()[..8])
}

pub fn session_secret(app: &App, headers: &HeaderMap) -> Option<String> {
    let lines = headers.get_all(COOKIE).into_iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let name = cookie_name(app);
    lines
        .flat_map(Cookie::split_parse)
        .flatten()
        .find(|cookie| cookie.name() == name)
        .map(|cookie| cookie.value().to_owned())
}

/// The value of a `Set-Cookie` header that starts a session, or without a secret ends it.
pub fn session_cookie(app: &App, secret: Option<&str>) -> String {
    let address = &app.config.address;
    Cookie::build((cookie_name(app), secret.unwrap_or_default()))
        .path(format!("{}/", address.prefix()))
        .http_only(true)
        .same_site(SameSite::Strict)
        .secure(address.public().is_some_and(|url| url.scheme() == "https"))
        .max_age(Duration::seconds(secret.map_or(0, |_| tokens::SESSION_SECONDS)))
        .to_string()
}
