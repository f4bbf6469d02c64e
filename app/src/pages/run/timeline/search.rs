//! Finds events by name, and steps through them.

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use leptos::task::spawn_local;
use profboard_api::timeline::{MatchQuery, TimelineMatch};
use profboard_api::{format, link};

use super::viewer::Viewer;
use crate::client::{self, Remote};
use crate::components::{SearchBox, Toasts, icon_button};

/// From the selected event, or else from the window's edge.
fn step(viewer: Viewer, toasts: Toasts, backward: bool) {
    let (selected, window) = (viewer.selected.get_untracked(), viewer.window.get_untracked().range());
    let at = selected.map_or(if backward { window.to_ns } else { window.from_ns }, |(_, start)| start);
    let row = selected.map(|(row, _)| row);
    // Unlike in a link, row 0 differs here from no row.
    let query = link::query(&MatchQuery { q: viewer.search.get_untracked(), at, row: None, backward });
    let route = viewer.route(&format!("search?{query}{}", row.map(|row| format!("&row={row}")).unwrap_or_default()));
    spawn_local(async move {
        match client::get::<TimelineMatch>(&route).await {
            Ok(TimelineMatch { found: Some(place), .. }) if !viewer.window.is_disposed() => viewer.go_to(place),
            Ok(_) => {}
            Err(failure) => toasts.complain(failure.message),
        }
    });
}

pub fn view(viewer: Viewer) -> AnyView {
    let (toasts, is_empty) = (Toasts::current(), move || viewer.search.read().trim().is_empty());
    let found = Remote::<TimelineMatch>::when(move || {
        let query = MatchQuery { q: viewer.search.get(), ..MatchQuery::default() };
        (!is_empty()).then(|| viewer.route(&format!("search?{}", link::query(&query))))
    });
    let count = move || found.value().filter(|_| !is_empty()).map(|found| format::counted(found.matches, "match"));
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Enter" {
            step(viewer, toasts, event.shift_key());
        }
    };
    view! {
        <span class="muted number matches" role="status">{count}</span>
        <span on:keydown=on_key><SearchBox param="find" label="Find events" /></span>
        {icon_button("Previous match", "back", move || step(viewer, toasts, true))}
        {icon_button("Next match", "open", move || step(viewer, toasts, false))}
    }
    .into_any()
}
