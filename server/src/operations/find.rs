//! Searching runs, kernels and saved views at once.

use profboard_analysis::{names, views};
use profboard_api::{self as api, Found, link};
use profboard_store::Store;

use super::view::RunView;
use super::{Result, listings, search};

const OF_EACH_KIND: usize = 6;

pub fn find(store: &Store, query: &api::FindQuery) -> Result<Vec<Found>> {
    let text = query.q.to_lowercase();
    let words: Vec<&str> = text.split_whitespace().collect();
    let has_words = |text: &str| {
        let text = text.to_lowercase();
        words.iter().all(|word| text.contains(word))
    };
    let found = |kind: &str, title, remark, link| Found { kind: kind.to_owned(), title, remark, link };
    let mut all = Vec::new();

    // The page may be that of a run which is gone, and the rest is still worth finding.
    if let Some(view) = query.run.as_ref().and_then(|run| RunView::whole(store, run).ok()) {
        let named =
            api::TableQuery { q: Some(query.q.clone()), limit: Some(OF_EACH_KIND as u64), ..Default::default() };
        all.extend(listings::kernel_page(&view, &named)?.items.into_iter().map(|kernel| {
            found("kernel", kernel.short_name, "This run".to_owned(), link::kernel(&view.listed().id, &kernel.key))
        }));
    }
    let mut records = search::find(store, &api::RunQuery { q: Some(query.q.clone()), ..api::RunQuery::default() })?;
    records.sort_by_cached_key(|record| Found::distance(&record.name, text.trim()));
    all.extend(records.iter().take(OF_EACH_KIND).map(|record| {
        let remark = [views::architectures(&record.devices), vec![record.format.clone()]].concat().join(" · ");
        found("run", record.name.clone(), remark, link::run(&record.id))
    }));
    let mut saved = store.views()?;
    saved.retain(|view| has_words(&format!("{} {}", view.title, view.note)));
    saved.sort_by_cached_key(|view| Found::distance(&view.title, text.trim()));
    all.extend(
        saved
            .into_iter()
            .take(OF_EACH_KIND)
            .map(|view| found("view", view.title, view.note, link::saved_view(&view.id))),
    );

    if !words.is_empty() {
        let mut kernels = store.kernels_named(&words, 2 * OF_EACH_KIND)?;
        kernels.retain(|kernel| Some(&kernel.run_id) != query.run.as_ref());
        all.extend(kernels.into_iter().take(OF_EACH_KIND).map(|kernel| {
            let link = link::kernel(&kernel.run_id, &names::key(&kernel.name));
            found("kernel", names::short_names(&[&kernel.name]).concat(), kernel.run_name, link)
        }));
    }
    Ok(all)
}
