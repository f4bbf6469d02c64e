//! Finds runs, kernels and views by a few letters.

use leptos::ev;
use leptos::prelude::*;
use profboard_api::{FindQuery, Found, link};

use super::sections::SECTIONS;
use crate::address::Address;
use crate::client::Remote;

#[component]
pub fn Palette(is_open: RwSignal<bool>) -> impl IntoView {
    let (address, projects) = (Address::current(), crate::project::Projects::current());
    let (text, position) = (RwSignal::new(String::new()), RwSignal::new(0_usize));
    let open_run =
        untrack(|| address.path().strip_prefix("runs/").and_then(|rest| rest.split('/').next()).map(str::to_owned));
    let remote = Remote::<Vec<Found>>::new(move || {
        format!("find?{}", link::query(&FindQuery { q: text.get(), run: open_run.clone() }))
    });
    let found = Memo::new(move |_| {
        let wanted = text.get().trim().to_lowercase();
        let pages = SECTIONS.iter().map(|section| (section.title, section.link, section.purpose));
        let pages = pages.chain([("Import", "import", "Bring results in")]).map(|(title, link, purpose)| Found {
            kind: "page".to_owned(),
            title: title.to_owned(),
            remark: purpose.to_owned(),
            link: projects.within(link),
        });
        let places = projects.names().into_iter().filter(|_| !wanted.is_empty()).map(|name| Found {
            kind: "project".to_owned(),
            link: link::project(&name),
            title: name,
            remark: String::new(),
        });
        let own = pages.chain(places).filter(|found| found.title.to_lowercase().contains(&wanted));
        let mut found = Vec::from_iter(own.chain(remote.value().iter().flat_map(|found| found.iter().cloned())));
        found.sort_by_key(|found| Found::distance(&found.title, &wanted));
        found
    });
    let open = move |link: &str| {
        is_open.set(false);
        address.go(link);
    };
    // Enter must not open what was found for the letters before the last.
    let is_confirmed = RwSignal::new(false);
    Effect::new(move || {
        if is_confirmed.get() && !remote.is_loading.get() {
            is_confirmed.set(false);
            found.get_untracked().get(position.get_untracked()).iter().for_each(|item| open(&item.link));
        }
    });
    let press = move |event: ev::KeyboardEvent| {
        match event.key().as_str() {
            "ArrowDown" => position.update(|at| *at = (*at + 1).min(found.read_untracked().len().saturating_sub(1))),
            "ArrowUp" => position.update(|at| *at = at.saturating_sub(1)),
            "Enter" => is_confirmed.set(true),
            "Escape" => is_open.set(false),
            _ => return,
        }
        event.prevent_default();
        if let Some(item) = document().get_element_by_id(&format!("found-{}", position.get_untracked())) {
            crate::browser::reveal(&item);
        }
    };
    let items = move || {
        let items = found.get().into_iter().enumerate().map(|(index, item)| {
            view! {
                <li id=format!("found-{index}") class="choice" role="option" aria-selected=move || (position.get() == index).to_string() on:click=move |_| open(&item.link)>
                    <span class="chip">{item.kind}</span><span class="title">{item.title}</span><span class="clipped muted">{item.remark}</span>
                </li>
            }
        });
        items.collect_view()
    };
    view! {
        <div class="form">
            <input role="combobox" aria-label="Find a run, a kernel or a view" aria-expanded="true" aria-controls="found" placeholder="A run, a kernel or a view"
                aria-activedescendant=move || (!found.read().is_empty()).then(|| format!("found-{}", position.get())) autofocus spellcheck="false"
                on:keydown=press on:input=move |event| { text.set(event_target_value(&event)); position.set(0) } />
            <ul id="found" class="choices" role="listbox" aria-label="Found" tabindex="-1">{items}</ul>
            {move || match remote.answer.get()? {
                Err(failure) if failure.status == 401 => Some(view! { <p class="problem" role="alert">"You are signed out. Load the page again to sign in."</p> }.into_any()),
                Err(failure) => Some(view! { <p class="problem" role="alert">{failure.message}</p> }.into_any()),
                Ok(_) => found.read().is_empty().then(|| view! { <p class="muted">"Nothing matches."</p> }.into_any()),
            }}
        </div>
    }
}
