//! The keyboard: letters anywhere on the page, as in Perfetto, and arrows on the canvas.

use gloo_timers::future::TimeoutFuture;
use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use web_sys::{Element, KeyboardEvent};

use super::slices::Slices;
use super::viewer::Viewer;

/// By their place on the keyboard, whatever its layout.
const MOVING_KEYS: [&str; 4] = ["KeyW", "KeyS", "KeyA", "KeyD"];
/// A tap moves as far as holding the key for this long.
const TAP_SECONDS: f64 = 0.08;
const DOUBLINGS_PER_SECOND: f64 = 5.0;
const WIDTHS_PER_SECOND: f64 = 1.2;

type Held = [bool; 4];

fn advance(viewer: Viewer, code: &str, seconds: f64) {
    let anchor = viewer.pointer.get_untracked().map_or(0.5, |(x, _)| x / viewer.width.get_untracked().max(1.0));
    match code {
        "KeyW" => viewer.zoom((-seconds * DOUBLINGS_PER_SECOND).exp2(), anchor),
        "KeyS" => viewer.zoom((seconds * DOUBLINGS_PER_SECOND).exp2(), anchor),
        "KeyA" => viewer.pan(-seconds * WIDTHS_PER_SECOND),
        _ => viewer.pan(seconds * WIDTHS_PER_SECOND),
    }
}

async fn move_while_held(viewer: Viewer, held: StoredValue<Held>, key: usize) {
    let mut seconds = TAP_SECONDS;
    while held.try_get_value().is_some_and(|held| held[key]) {
        let before = js_sys::Date::now();
        advance(viewer, MOVING_KEYS[key], seconds);
        TimeoutFuture::new(16).await;
        seconds = ((js_sys::Date::now() - before) / 1000.0).clamp(0.0, TAP_SECONDS);
    }
}

fn is_for_timeline(event: &KeyboardEvent) -> bool {
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    let field = target.and_then(|target| target.closest("input, select, textarea, dialog").ok().flatten());
    field.is_none() && !event.ctrl_key() && !event.meta_key() && !event.alt_key() && !event.repeat()
}

pub fn listen(viewer: Viewer) {
    let held = StoredValue::new(Held::default());
    let moving = |event: &KeyboardEvent| MOVING_KEYS.iter().position(|code| *code == event.code());
    let press = move |event: KeyboardEvent| match moving(&event) {
        _ if !is_for_timeline(&event) => {}
        Some(key) => {
            held.update_value(|held| held[key] = true);
            spawn_local(move_while_held(viewer, held, key));
        }
        None => untrack(|| command(viewer, &event.key().to_lowercase())),
    };
    let release = move |event| held.update_value(|held| moving(&event).into_iter().for_each(|key| held[key] = false));
    let listeners = [
        window_event_listener(ev::keydown, press),
        window_event_listener(ev::keyup, release),
        window_event_listener(ev::blur, move |_| held.set_value(Held::default())),
    ];
    on_cleanup(move || listeners.into_iter().for_each(WindowListenerHandle::remove));
}

fn command(viewer: Viewer, key: &str) {
    match (key, viewer.event(), viewer.range.get()) {
        ("f", Some(event), _) => viewer.show_event(event.place),
        ("f", None, Some(range)) => viewer.show_range(range),
        ("m", Some(event), _) => viewer.select(event.place, true),
        ("m", None, _) => viewer.select_range(Some(viewer.window.get().range())),
        ("0", ..) => viewer.show_all(),
        ("escape", Some(_), _) | ("escape", _, Some(_)) => viewer.step(&[("event", ""), ("range", "")]),
        _ => {}
    }
}

/// Selects the next slice in the row, or the nearest one in the next row that has any in view.
pub fn arrow(viewer: Viewer, slices: Slices, event: &KeyboardEvent) {
    let key = event.key();
    let Some(direction) = key.strip_prefix("Arrow").filter(|_| !event.alt_key() && !event.meta_key()) else { return };
    event.prevent_default();
    let found = untrack(|| {
        let (selected, window) = (viewer.selected.get(), viewer.window.get());
        let (row, at) = selected.unwrap_or((0, window.from as i64));
        let distance = |start: i64, end: i64| {
            let is_in_view = window.share_of(end) >= 0.0 && window.share_of(start) <= 1.0;
            is_in_view.then(|| start.saturating_sub(at).max(at.saturating_sub(end)).max(0) as f64)
        };
        let rows: Vec<u32> = slices.latest.read().rows.iter().map(|row| row.row).collect();
        let (mut rows, nearest) = (rows.into_iter(), |row| slices.best(row, &distance));
        match direction {
            _ if selected.is_none() => rows.find_map(nearest),
            "Left" => slices.best(row, &|start, _| (start < at).then_some(-start as f64)),
            "Right" => slices.best(row, &|start, _| (start > at).then_some(start as f64)),
            "Up" => rows.filter(|other| *other < row).rev().find_map(nearest),
            _ => rows.filter(|other| *other > row).find_map(nearest),
        }
    });
    match found {
        Some(slice) => viewer.go_to(slice.place),
        None if direction == "Left" => viewer.pan(-0.5),
        None if direction == "Right" => viewer.pan(0.5),
        None => {}
    }
}
