//! The wheel, drags and clicks on the canvas.

use leptos::prelude::*;
use profboard_api::timeline::{EventKind, TimeRange};
use web_sys::{Element, MouseEvent, PointerEvent, WheelEvent};

use super::layout::RULER;
use super::slices::Slices;
use super::viewer::Viewer;
use super::window::Window;

/// A press that moves less is a click.
const CLICK_PIXELS: f64 = 4.0;
/// So much of the wheel doubles the window.
const DOUBLING_PIXELS: f64 = 200.0;
const LINE_PIXELS: f64 = 33.0;

fn point(event: &MouseEvent) -> (f64, f64) {
    (f64::from(event.offset_x()), f64::from(event.offset_y()))
}

pub fn wheel(viewer: Viewer, event: &WheelEvent) {
    // The page is being scrolled, and has brought the canvas under the pointer.
    if !event.cancelable() {
        return;
    }
    event.prevent_default();
    let unit = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { LINE_PIXELS };
    let (across, down, width) = (event.delta_x() * unit, event.delta_y() * unit, viewer.width.get_untracked().max(1.0));
    if event.shift_key() || across.abs() > down.abs() {
        viewer.pan((across + down) / width);
    } else {
        // A pinch comes as small turns of the wheel with Ctrl held.
        let down = if event.ctrl_key() && down.abs() < LINE_PIXELS { 4.0 * down } else { down };
        viewer.zoom((down / DOUBLING_PIXELS).clamp(-8.0, 8.0).exp2(), point(event).0 / width);
    }
}

#[derive(Clone, Copy)]
struct Press {
    point: (f64, f64),
    time: f64,
    scroll: f64,
    selects: bool,
    has_moved: bool,
}

#[derive(Clone, Copy)]
pub struct Drag {
    viewer: Viewer,
    slices: Slices,
    press: StoredValue<Option<Press>>,
}

impl Drag {
    pub fn new(viewer: Viewer, slices: Slices) -> Self {
        Self { viewer, slices, press: StoredValue::new(None) }
    }

    fn time_at(self, x: f64) -> f64 {
        self.viewer.window.get_untracked().at(x / self.viewer.width.get_untracked().max(1.0))
    }

    pub fn begin(self, event: &PointerEvent) {
        if event.button() == 0 {
            let _ = event_target::<Element>(event).set_pointer_capture(event.pointer_id());
            let (point, scroll) = (point(event), self.viewer.scroll.get_untracked());
            let selects = event.shift_key() || point.1 <= RULER;
            self.press.set_value(Some(Press { point, time: self.time_at(point.0), scroll, selects, has_moved: false }));
        }
    }

    pub fn follow(self, event: &PointerEvent) {
        let (viewer, (x, y)) = (self.viewer, point(event));
        let is_drag = |press: &Press| press.has_moved || (x - press.point.0).hypot(y - press.point.1) >= CLICK_PIXELS;
        let Some(press) = self.press.get_value().filter(is_drag) else { return viewer.pointer.set(Some((x, y))) };
        self.press.set_value(Some(Press { has_moved: true, ..press }));
        viewer.pointer.set(None);
        if press.selects {
            let [first, last] =
                [press.time, self.time_at(x)].map(|ns| ns.clamp(0.0, viewer.whole.length).round() as i64);
            let range = TimeRange { from_ns: first.min(last), to_ns: first.max(last), process: None };
            viewer.dragged.set((first != last).then_some(range));
        } else {
            viewer.pan((press.time - self.time_at(x)) / viewer.window.get_untracked().length);
            viewer.set_scroll(press.scroll + press.point.1 - y);
        }
    }

    pub fn end(self, event: &PointerEvent) {
        match self.press.get_value() {
            Some(Press { has_moved: false, .. }) => self.click(point(event)),
            Some(Press { selects: true, .. }) => self.viewer.select_range(self.viewer.dragged.get_untracked()),
            _ => {}
        }
        self.cancel();
    }

    pub fn cancel(self) {
        self.press.set_value(None);
        self.viewer.dragged.set(None);
    }

    fn click(self, point: (f64, f64)) {
        let viewer = self.viewer;
        match untrack(|| self.slices.at(point)) {
            Some(slice) if slice.events == 1 => viewer.select(slice.place, slice.name.kind == EventKind::Marker),
            Some(slice) => viewer.show(Window::around(slice.place.start_ns, slice.place.duration_ns, 0.5)),
            None if viewer.selected.get_untracked().is_some() => viewer.step(&[("event", "")]),
            None => {}
        }
    }
}
