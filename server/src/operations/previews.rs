//! What a link shows when it is pasted into a chat.

use profboard_api::{self as api, link};
use profboard_store::Store;

use super::{Error, Result, compare, runs, views};

pub struct Preview {
    pub title: String,
    pub summary: String,
}

/// For the page of a run, a comparison or a saved view.
pub fn preview(store: &Store, link: &str) -> Option<Preview> {
    let (path, query) = link.split_once('?').unwrap_or((link, ""));
    let preview = match path.trim_start_matches('/').split('/').collect::<Vec<_>>()[..] {
        ["runs", id, ..] => runs::detail(store, id, &Default::default())
            .map(|run| Preview { title: run.run.name, summary: run.overview.headline }),
        ["compare"] => comparison_preview(store, &link::parse(query).ok()?),
        ["v", id] => views::find(store, id).map(|view| {
            let target = preview(store, &view.link).map(|target| target.summary).unwrap_or_default();
            Preview { title: view.title, summary: format!("{} {target}", view.note).trim().to_owned() }
        }),
        _ => return None,
    };
    match preview {
        Err(Error::Deleted { name, .. }) => {
            Some(Preview { summary: format!("The run '{name}' was deleted."), title: name })
        }
        preview => preview.ok(),
    }
}

fn comparison_preview(store: &Store, query: &api::CompareQuery) -> Result<Preview> {
    // Skipping a warm-up reads every dispatch, and the page would wait for that twice.
    let comparison = compare::compare(store, &api::CompareQuery { warmup: 0, ..query.clone() })?;
    let mut summary = crate::report::headlines(&comparison).join(" ");
    if query.warmup > 0 {
        summary = format!("With the warm-up left in: {summary}");
    }
    summary = format!("{summary} {}", crate::report::scope(&comparison.scope));
    Ok(Preview { title: crate::report::title(&comparison), summary })
}
