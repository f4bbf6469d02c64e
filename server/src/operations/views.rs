//! Saved views.

use profboard_api as api;
use profboard_store::{Store, View};
use url::form_urlencoded;

use super::{Error, Result, edit, runs, sides};

const MAX_NOTE_BYTES: usize = 10_000;
const MAX_LINK_BYTES: usize = 60_000;
const ID_LENGTH: usize = 10;

/// Saving the same view again makes no twin.
pub fn save(store: &Store, view: &api::NewView) -> Result<api::SavedView> {
    let title = edit::label("a view's title", &view.title)?;
    if view.note.len() > MAX_NOTE_BYTES {
        return Err(Error::Invalid(format!("a view's note cannot be longer than {MAX_NOTE_BYTES} bytes")));
    }
    let link = with_run_ids(store, own_page(&view.link)?)?;
    let id = &blake3::hash(format!("{link}\0{title}\0{}", view.note).as_bytes()).to_hex()[..ID_LENGTH];
    store.add_view(id, &title, &view.note, &link)?;
    find(store, id)
}

/// A short link must not lead to another site, or to a script.
fn own_page(link: &str) -> Result<&str> {
    let link = link.strip_prefix('/').unwrap_or(link);
    let path = link.split(['?', '#']).next().unwrap_or_default();
    let is_plain =
        |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let is_page =
        path.is_empty() || path.split('/').all(is_plain) && !path.starts_with("v/") && !path.starts_with("api/");
    if is_page && link.len() <= MAX_LINK_BYTES && !link.contains(char::is_control) {
        Ok(link)
    } else {
        Err(Error::Invalid("a view's link must be a page of this server, such as compare?base=…".to_owned()))
    }
}

/// Names and tags may mean other runs next month.
fn with_run_ids(store: &Store, link: &str) -> Result<String> {
    let Some(query) = link.strip_prefix("compare?") else { return Ok(link.to_owned()) };
    let fixed = query.split('&').map(|parameter| match form_urlencoded::parse(parameter.as_bytes()).next() {
        Some((name, side)) if name == "base" || name == "candidate" => {
            if let Some((reader, range)) = super::timeline::range_side(store, &side)? {
                return Ok(format!("{name}={}@{range}", reader.record().id));
            }
            Ok(format!("{name}={}", sides::ids(&sides::resolve(store, &side)?)))
        }
        _ => Ok(parameter.to_owned()),
    });
    Ok(format!("compare?{}", fixed.collect::<Result<Vec<_>>>()?.join("&")))
}

fn describe(View { id, title, note, link, created_at }: View) -> api::SavedView {
    api::SavedView { id, title, note, link, created_at: runs::rfc3339(created_at).unwrap_or_default() }
}

pub fn list(store: &Store) -> Result<Vec<api::SavedView>> {
    Ok(store.views()?.into_iter().map(describe).collect())
}

pub fn find(store: &Store, id: &str) -> Result<api::SavedView> {
    store.view(id)?.map(describe).ok_or_else(|| Error::NotFound(format!("there is no saved view '{id}'")))
}

pub fn delete(store: &Store, id: &str) -> Result<api::SavedView> {
    let view = find(store, id)?;
    store.delete_view(id)?;
    Ok(view)
}
