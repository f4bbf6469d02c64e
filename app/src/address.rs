//! The page's address, which holds all view state.

use std::rc::Rc;

use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::{use_location, use_navigate};
use profboard_api::{CompareQuery, PageLink, link};
use serde::de::DeserializeOwned;

type Pairs = Vec<(String, String)>;
type Navigate = Rc<dyn Fn(&str, NavigateOptions)>;

/// The path that the server is mounted under, without a final slash.
pub fn prefix() -> String {
    let base = document().query_selector("base").ok().flatten().and_then(|base| base.get_attribute("href"));
    base.unwrap_or_default().trim_end_matches('/').to_owned()
}

/// Links are relative to the server's root, as in `runs/ID`; the page's `<base>` resolves them.
#[derive(Clone, Copy)]
pub struct Address {
    path: Memo<String>,
    pairs: Memo<Pairs>,
    navigate: StoredValue<Navigate, LocalStorage>,
}

impl Address {
    /// Call once, inside the router.
    pub fn provide() -> Self {
        let (location, prefix) = (use_location(), prefix());
        let address = Self {
            path: Memo::new(move |_| {
                let path = location.pathname.get();
                path.strip_prefix(&prefix).unwrap_or(&path).trim_start_matches('/').to_owned()
            }),
            pairs: Memo::new(move |_| link::parse(&location.search.get()).unwrap_or_default()),
            navigate: StoredValue::new_local(Rc::new(use_navigate())),
        };
        provide_context(address);
        address
    }

    pub fn current() -> Self {
        expect_context()
    }

    pub fn path(self) -> String {
        self.path.get()
    }

    pub fn link(self) -> PageLink {
        PageLink { path: self.path.get(), parameters: self.pairs.get() }
    }

    pub fn get(self, name: &str) -> Option<String> {
        self.all(name).into_iter().next()
    }

    pub fn all(self, name: &str) -> Vec<String> {
        self.pairs.with(|pairs| pairs.iter().filter(|pair| pair.0 == name).map(|pair| pair.1.clone()).collect())
    }

    /// One parameter, for views that should not redraw when another changes. Empty when absent.
    pub fn watch(self, name: impl Into<String>) -> Memo<String> {
        let name = name.into();
        Memo::new(move |_| self.get(&name).unwrap_or_default())
    }

    /// The number of rows before the page that the parameter `page` names.
    pub fn offset(self, page_rows: u64) -> u64 {
        let page: u64 = self.get("page").and_then(|page| page.parse().ok()).unwrap_or(1);
        page.saturating_sub(1).saturating_mul(page_rows)
    }

    pub fn parse<T: DeserializeOwned>(self) -> Result<T, String> {
        self.pairs.with(|pairs| link::parse(&link::encode(pairs)))
    }

    /// The link to this page with some parameters changed. A name given several times keeps all its values, and an
    /// empty value removes it.
    pub fn with(self, changes: &[(&str, &str)]) -> String {
        let mut pairs = self.pairs.get();
        pairs.retain(|pair| changes.iter().all(|change| change.0 != pair.0));
        let given = changes.iter().filter(|change| !change.1.is_empty());
        pairs.extend(given.map(|change| (change.0.to_owned(), change.1.to_owned())));
        match (self.path(), link::encode(&pairs)) {
            (path, query) if !query.is_empty() => format!("{path}?{query}"),
            (path, _) if path.is_empty() => "./".to_owned(),
            (path, _) => path,
        }
    }

    /// Changes the view, as a step that Back undoes.
    pub fn set(self, changes: &[(&str, &str)]) {
        self.open(&untrack(|| self.with(changes)), false, false);
    }

    /// Changes the view with no step in the history, as for each letter typed.
    pub fn replace(self, changes: &[(&str, &str)]) {
        self.open(&untrack(|| self.with(changes)), true, false);
    }

    pub fn set_all(self, name: &str, values: &[String]) {
        self.set(&values.iter().map(|value| (name, value.as_str())).chain([(name, "")]).collect::<Vec<_>>());
    }

    /// Adds a value to a repeated parameter, or takes it out if it is there.
    pub fn toggle(self, name: &str, value: &str) {
        let mut values = untrack(|| self.all(name));
        match values.iter().position(|known| known == value) {
            Some(index) => drop(values.remove(index)),
            None => values.push(value.to_owned()),
        }
        self.set_all(name, &values);
    }

    /// Follows a link. One that starts with `?` changes those parameters of this page, and keeps the others.
    pub fn go(self, link: &str) {
        if let Some(changes) = link.strip_prefix('?').and_then(|query| link::parse::<Pairs>(query).ok()) {
            return self.set(&changes.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect::<Vec<_>>());
        }
        let is_other_page = link.split('?').next() != Some(&self.path.get_untracked());
        self.open(link, false, is_other_page);
    }

    /// Goes on to another page, which takes this one's place in the history.
    pub fn forward(self, link: &str) {
        self.open(link, true, true);
    }

    fn open(self, link: &str, replace: bool, scroll: bool) {
        let target = format!("{}/{}", prefix(), link.trim_start_matches("./"));
        let options = NavigateOptions { resolve: false, replace, scroll, ..NavigateOptions::default() };
        self.navigate.get_value()(&target, options);
    }
}

/// The comparison of these sides, with no selection.
pub fn compare_link(base: &str, candidates: &[String]) -> String {
    link::compare(&CompareQuery { base: base.to_owned(), candidate: candidates.to_vec(), ..CompareQuery::default() })
}
