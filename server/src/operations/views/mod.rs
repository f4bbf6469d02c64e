//! Saved views.

mod missing;
mod pin;

pub use missing::missing_runs;
pub use pin::Time;
use profboard_api::{self as api, PageLink, link};
use profboard_store::{Store, View};

use self::pin::Pinned;
use super::{Error, Result, edit, runs};

const MAX_NOTE_BYTES: usize = 10_000;
const MAX_LINK_BYTES: usize = 60_000;
const ID_LENGTH: usize = 10;
/// In the store, the link of a trend or an ensemble is followed by this and the ids of the runs that it had.
const RUNS_MARK: &str = "#runs=";

/// Saving the same view again makes no twin.
pub fn save(store: &Store, view: &api::NewView) -> Result<api::SavedView> {
    let title = edit::label("a view's title", &view.title)?;
    if view.note.len() > MAX_NOTE_BYTES {
        return Err(Error::Invalid(format!("a view's note cannot be longer than {MAX_NOTE_BYTES} bytes")));
    }
    let Pinned { mut link, runs } = pin::pinned(store, PageLink::parse(own_page(&view.link)?))?;
    let stored = |link: &PageLink| match &runs {
        Some(runs) => format!("{link}{RUNS_MARK}{}", runs.join(",")),
        None => link.to_string(),
    };
    let id = &blake3::hash(format!("{}\0{title}\0{}", stored(&link), view.note).as_bytes()).to_hex()[..ID_LENGTH];
    shorten(&mut link, id);
    store.add_view(id, &title, &view.note, &stored(&link))?;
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

/// An ensemble of too many runs for a link names its view in their place.
fn shorten(link: &mut PageLink, view: &str) {
    if link.path == "ensembles" && link.runs().len() > link::MAX_RUNS {
        link.set("runs", [format!("{}{view}", api::RUNS_OF_VIEW)]);
    }
}

fn describe(View { id, title, note, link, created_at, comments }: View) -> api::SavedView {
    let link = link.split(RUNS_MARK).next().unwrap_or_default().to_owned();
    api::SavedView { id, title, note, link, created_at: runs::rfc3339(created_at).unwrap_or_default(), comments }
}

pub fn list(store: &Store) -> Result<Vec<api::SavedView>> {
    Ok(store.views()?.into_iter().map(describe).collect())
}

pub fn find(store: &Store, id: &str) -> Result<api::SavedView> {
    Ok(describe(with_runs(store, id)?.0))
}

/// The ids of the runs that a saved trend or ensemble had when it was saved.
pub fn runs_of(store: &Store, id: &str) -> Result<Vec<String>> {
    Ok(with_runs(store, id)?.1)
}

/// A view that was stored without its runs is pinned to those that the store had on its day.
fn with_runs(store: &Store, id: &str) -> Result<(View, Vec<String>)> {
    let view = store.view(id)?.ok_or_else(|| Error::NotFound(format!("there is no saved view '{id}'")))?;
    if let Some((_, ids)) = view.link.split_once(RUNS_MARK) {
        let ids = ids.split_terminator(',').map(str::to_owned).collect();
        return Ok((view, ids));
    }
    match pin::pinned_at(store, PageLink::parse(&view.link), Time::At(view.created_at)) {
        Ok(Pinned { mut link, runs: Some(runs) }) => {
            shorten(&mut link, id);
            Ok((View { link: link.to_string(), ..view }, runs))
        }
        // What is wrong with a link is for its page to say.
        Ok(_) | Err(Error::Invalid(_) | Error::NotFound(_)) => Ok((view, Vec::new())),
        Err(error) => Err(error),
    }
}

pub fn delete(store: &Store, id: &str) -> Result<api::SavedView> {
    let view = find(store, id)?;
    store.delete_view(id)?;
    Ok(view)
}
