//! Keeps other web sites from using a visitor's browser against the server.

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use url::Url;

use super::error::Refusal;
use super::{Address, App, only_reads};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
    img-src 'self' data: blob:; connect-src 'self'; font-src 'self'; base-uri 'self'; form-action 'self'; \
    frame-ancestors 'none'";

pub async fn admit(State(app): State<App>, request: Request, next: Next) -> Result<Response, Refusal> {
    let (address, headers) = (&app.config.address, request.headers());
    let host = text(headers, "host").unwrap_or_default();
    if !host.parse::<Authority>().is_ok_and(|host| address.goes_by(host.host())) {
        let cause = "this server does not go by that host name; start it with --public-url to give it one";
        return Err(Refusal::new(StatusCode::FORBIDDEN, cause));
    }
    if !only_reads(request.method()) && is_cross_site(headers, host, address) {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "another site cannot make changes on this server"));
    }
    Ok(next.run(request).await)
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Browsers send at least one of these headers with every write, and scripts send neither.
fn is_cross_site(headers: &HeaderMap, host: &str, address: &Address) -> bool {
    let is_ours = |origin: &str| {
        origin.split_once("://").is_some_and(|(_, own)| own.eq_ignore_ascii_case(host))
            || address.public().map(Url::origin).is_some_and(|public| public.ascii_serialization() == origin)
    };
    match text(headers, "sec-fetch-site") {
        Some(site) => !["same-origin", "none"].contains(&site),
        None => text(headers, "origin").is_some_and(|origin| !is_ours(origin)),
    }
}

pub async fn add_security_headers(mut response: Response) -> Response {
    let headers = [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in headers {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
