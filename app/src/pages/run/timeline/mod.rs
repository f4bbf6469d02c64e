//! A run's events on a time axis.

mod keys;
mod layout;
mod paint;
mod path;
mod pointer;
mod range;
mod sampled;
mod search;
mod selection;
mod shown;
mod slices;
mod split;
mod tracks;
mod viewer;
mod window;

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::RunDetail;
use profboard_api::timeline::{TimeSplit, Timeline};

use self::viewer::Viewer;
use crate::address::Address;
use crate::client::{self, Remote};
use crate::components::{Card, Headline, Icon, Notes, icon_button, loaded, redrawn};

/// The parameter that gives the tracks the whole window.
const FULL: &str = "full";

pub fn view(detail: Arc<RunDetail>) -> AnyView {
    // Every time on the page changes with the alignment, so it is drawn anew.
    let align = Address::current().watch("align");
    redrawn(move || {
        let is_aligned = align.get() == "true";
        untrack(|| timeline(Arc::clone(&detail), is_aligned))
    })
    .into_any()
}

fn timeline(detail: Arc<RunDetail>, is_aligned: bool) -> AnyView {
    let [outline, split] = ["", "/split"].map(|part| viewer::route(&detail.run.id, part, is_aligned));
    let outline = Remote::<Timeline>::new(move || outline.clone());
    let split = Remote::<TimeSplit>::new(move || split.clone());
    loaded(outline, move |outline| {
        let viewer = Viewer::new(&detail.run, Arc::clone(&outline), is_aligned);
        let headline = move || split.value().map(|split| view! { <Headline text=split.headline.clone() /> });
        let below = loaded(
            split,
            move |split| view! { {split::cards(viewer, &split, false)}<Notes notes=split.notes.clone() /> },
        );
        let full = viewer.address.watch(FULL);
        let leave = window_event_listener(leptos::ev::keydown, move |event| {
            if event.key() == "Escape"
                && !full.read_untracked().is_empty()
                && document().query_selector("dialog[open]").ok().flatten().is_none()
            {
                viewer.address.set(&[(FULL, "")]);
            }
        });
        on_cleanup(move || leave.remove());
        view! {
            <div class="timeline-lead">{redrawn(headline)}</div>
            <div class:whole-window=move || !full.read().is_empty()>
                <Card title="Timeline" tools=move || tools(viewer)>{tracks::view(viewer)}{sampled::view(viewer)}{selection::view(viewer)}</Card>
            </div>
            <Notes notes=outline.notes.clone() />
            {range::tables(viewer)}
            {below}
        }
    })
}

fn tools(viewer: Viewer) -> impl IntoView {
    // Times in the address are of the other clocks.
    let align = move |event| {
        let align = if event_target_checked(&event) { "true" } else { "" };
        viewer.address.set(&[("align", align), ("range", ""), ("event", "")]);
    };
    let is_full = move || viewer.address.get(FULL).is_some();
    view! {
        {shown::choice(viewer)}
        {viewer.outline.read_value().can_align.then(|| view! {
            <label class="check" title="Shift the ranks' clocks so that their collectives end together">
                <input type="checkbox" prop:checked=viewer.is_aligned on:change=align />"Align on collectives"
            </label>
        })}
        {search::view(viewer)}
        {icon_button("Zoom out", "subtract", move || viewer.zoom(4.0, 0.5))}
        {icon_button("Zoom in", "add", move || viewer.zoom(0.25, 0.5))}
        {button("Whole run", move || viewer.show_all())}
        <button class="small" aria-pressed=move || is_full().to_string() on:click=move |_| viewer.address.set(&[(FULL, if untrack(is_full) { "" } else { "true" })])>
            <Icon name="expand" />"Full window"
        </button>
        <a class="button quiet small" rel="external" download href=client::url(&viewer.route("trace")) title="Download the whole run; Perfetto opens it">
            <Icon name="download" />"Chrome trace"
        </a>
    }
}

fn button(label: &'static str, action: impl Fn() + Send + 'static) -> AnyView {
    view! { <button class="small" on:click=move |_| action()>{label}</button> }.into_any()
}
