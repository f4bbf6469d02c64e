//! Serves the embedded frontend. It needs no sign-in, so a page holds data only for a caller who may read runs.

use std::borrow::Cow;

use axum::http::header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use rust_embed::Embed;

use crate::operations::previews::Preview;
use crate::report::escape;

#[derive(Embed)]
#[folder = "$OUT_DIR/site"]
struct Compiled;

#[derive(Embed)]
#[folder = "../public"]
struct Public;

#[derive(Embed)]
#[folder = "../style"]
struct Style;

pub fn is_asset(path: &str) -> bool {
    asset_name(path).is_some()
}

fn asset_name(path: &str) -> Option<&str> {
    let (_version, name) = path.trim_start_matches('/').strip_prefix("assets/")?.split_once('/')?;
    Some(name)
}

/// Answers for `path`, which has had the server's `prefix` taken off. Every path but an asset's is a page.
pub fn respond(path: &str, prefix: &str, preview: Option<&Preview>, request_headers: &HeaderMap) -> Response {
    match asset_name(path) {
        Some(name) => asset(name, request_headers),
        None => page(prefix, preview),
    }
}

fn page(prefix: &str, preview: Option<&Preview>) -> Response {
    let shell = Public::get("index.html").map(|file| file.data).unwrap_or_default();
    let base = escape(&format!("{}/", prefix.trim_end_matches('/')));
    let html =
        String::from_utf8_lossy(&shell).replace("{assets}", &format!("assets/{}", version())).replace("{base}", &base);
    let html = html.replacen("</head>", &format!("{}</head>", preview.map(open_graph).unwrap_or_default()), 1);
    ([(CONTENT_TYPE, "text/html; charset=utf-8"), (CACHE_CONTROL, "no-cache")], html).into_response()
}

/// What a chat shows in place of a pasted link.
fn open_graph(Preview { title, summary }: &Preview) -> String {
    let properties = [("site_name", "profboard"), ("title", title), ("description", &summary.replace('`', ""))];
    properties.map(|(name, text)| format!("<meta property=\"og:{name}\" content=\"{}\" />\n", escape(text))).concat()
}

/// Part of every asset's address, which lets browsers keep assets for good.
fn version() -> String {
    fn add<E: Embed>(hasher: &mut blake3::Hasher) {
        for file in E::iter().filter_map(|name| E::get(&name)) {
            hasher.update(&file.metadata.sha256_hash());
        }
    }
    let mut hasher = blake3::Hasher::new();
    add::<Public>(&mut hasher);
    add::<Style>(&mut hasher);
    // A debug build hashes on every request, which is too slow for its large WebAssembly file.
    if cfg!(debug_assertions) {
        hasher.update(format!("{:?}", std::time::SystemTime::now()).as_bytes());
    } else {
        add::<Compiled>(&mut hasher);
    }
    hasher.finalize().to_hex()[..12].to_owned()
}

fn asset(name: &str, request_headers: &HeaderMap) -> Response {
    let accepted = request_headers.get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let mut encodings = ["br", "gzip"].into_iter().filter(|encoding| accepted.contains(encoding));
    let (encoding, compressed) =
        encodings.find_map(|encoding| Some((encoding, Compiled::get(&format!("{name}.{encoding}"))?.data))).unzip();
    let plain = || match name {
        "style.css" => Some(Cow::Owned(stylesheet())),
        _ => Compiled::get(name).or_else(|| Public::get(name)).map(|file| file.data),
    };
    let Some(body) = compressed.or_else(plain) else { return StatusCode::NOT_FOUND.into_response() };
    let content_type = match name.rsplit('.').next() {
        Some("wasm") => "application/wasm",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    let headers = [
        (CONTENT_TYPE, content_type),
        (CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (VARY, "accept-encoding"),
    ];
    let mut response = (headers, body).into_response();
    if let Some(encoding) = encoding {
        response.headers_mut().insert(CONTENT_ENCODING, HeaderValue::from_static(encoding));
    }
    response
}

/// All stylesheets as one, in the order of their names.
fn stylesheet() -> Vec<u8> {
    let mut names: Vec<_> = Style::iter().collect();
    names.sort();
    names.iter().filter_map(|name| Style::get(name)).flat_map(|file| file.data.into_owned()).collect()
}
