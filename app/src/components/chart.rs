//! Shows a chart at the width of its card, with hover, keyboard access and downloads.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::{ev, html};
use profboard_charts::{Chart, Figure, Hotspot};
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;

use super::{Card, Facts, Icon, Scope, redrawn};
use crate::address::Address;
use crate::browser;

const TIP_WIDTH: f64 = 320.0;

#[component]
pub fn ChartCard(
    #[prop(into)] title: String,
    chart: Arc<dyn Chart + Send + Sync>,
    #[prop(optional, into)] tools: ViewFn,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let (container, chart) = (NodeRef::<html::Div>::new(), StoredValue::new(chart));
    let (width, least_width) = (width_of(container), format!("{:.0}px", chart.read_value().least_width()));
    let figure = Memo::new_with_compare(
        move |_| (width.get() > 0.0).then(|| Arc::new(chart.read_value().draw(width.get()))),
        |_, _| true,
    );
    let (address, scope, name) =
        (Address::current(), StoredValue::new(Scope::current()), StoredValue::new(title.clone()));
    let save_svg = move |_| {
        let Some(figure) = figure.get_untracked() else { return };
        let (title, width) = (name.get_value(), width.get_untracked());
        let file_name = format!("{}.svg", browser::slug(&title));
        let svg = move |lines: Vec<_>| figure.captioned_svg(width, &title, &lines);
        scope.get_value().save(address, file_name, "image/svg+xml", svg);
    };
    let save_csv = move |_| scope.get_value().save_csv(address, &name.get_value(), chart.read_value().csv());
    let tools = move || {
        view! {
            {tools.run()}
            <button class="quiet small" title="Download the chart" on:click=save_svg><Icon name="download" />"SVG"</button>
            <button class="quiet small" title="Download its numbers" on:click=save_csv><Icon name="download" />"CSV"</button>
        }
    };
    view! {
        <Card title=title.clone() tools>
            <div class="chart-room">
                <div class="chart" style=("--least-width", least_width) node_ref=container>{redrawn(move || figure.get().map(|figure| view! { <Drawing figure title=title.clone() width=width.get_untracked() /> }))}</div>
            </div>
            {children.map(|children| children())}
        </Card>
    }
}

/// Follows an element's width. It is zero until the element has been laid out.
pub fn width_of(element: NodeRef<html::Div>) -> Memo<f64> {
    length_of(element, web_sys::Element::client_width)
}

pub fn height_of(element: NodeRef<html::Div>) -> Memo<f64> {
    length_of(element, web_sys::Element::client_height)
}

fn length_of(element: NodeRef<html::Div>, measure: fn(&web_sys::Element) -> i32) -> Memo<f64> {
    let length = RwSignal::new(0.0);
    Effect::new(move || {
        let Some(element) = element.get() else { return };
        length.set(f64::from(measure(&element)));
        let measured = element.clone();
        let on_resize = Closure::<dyn Fn()>::new(move || {
            // In the next frame, since redrawing changes the height that is being observed.
            let now = f64::from(measure(&measured));
            request_animation_frame(move || {
                length.try_set(now);
            });
        });
        if let Ok(observer) = web_sys::ResizeObserver::new(on_resize.as_ref().unchecked_ref()) {
            observer.observe(&element);
            StoredValue::new_local(Observer { observer, _callback: on_resize });
        }
    });
    Memo::new(move |_| length.get())
}

struct Observer {
    observer: web_sys::ResizeObserver,
    _callback: Closure<dyn Fn()>,
}

impl Drop for Observer {
    fn drop(&mut self) {
        self.observer.disconnect();
    }
}

/// Of the hotspots under the pointer, the one whose centre is nearest.
fn hotspot_at(hotspots: &[Hotspot], x: f64, y: f64) -> Option<usize> {
    let is_under = |spot: &Hotspot| {
        (spot.left..spot.left + spot.width).contains(&x) && (spot.top..spot.top + spot.height).contains(&y)
    };
    let distance = |spot: &Hotspot| (spot.left + spot.width / 2.0 - x).hypot(spot.top + spot.height / 2.0 - y);
    let under = hotspots.iter().enumerate().filter(|(_, spot)| is_under(spot));
    under.min_by(|a, b| distance(a.1).total_cmp(&distance(b.1))).map(|(index, _)| index)
}

#[component]
fn Drawing(figure: Arc<Figure>, title: String, width: f64) -> impl IntoView {
    let (address, svg, figure) = (Address::current(), figure.themed_svg(), StoredValue::new(figure));
    // The hotspot in focus, and how far across the pointer is.
    let focus = RwSignal::new(None::<(usize, f64)>);
    let spot = Memo::new(move |_| figure.read_value().hotspots.get(focus.get()?.0).cloned());
    let point = move |event: ev::MouseEvent| {
        let (x, y) = (f64::from(event.offset_x()), f64::from(event.offset_y()));
        focus.set(hotspot_at(&figure.read_value().hotspots, x, y).map(|index| (index, x)));
    };
    let follow = move || {
        if let Some(link) = spot.get_untracked().and_then(|spot| spot.tip.link) {
            address.go(&link);
        }
    };
    let press = move |event: ev::KeyboardEvent| {
        let index = match (event.key().as_str(), focus.get_untracked()) {
            ("Enter", _) => return follow(),
            ("ArrowDown" | "ArrowRight", now) => now.map_or(0, |now| now.0 + 1),
            ("ArrowUp" | "ArrowLeft", now) => now.map_or(0, |now| now.0.saturating_sub(1)),
            _ => return,
        };
        event.prevent_default();
        if let Some(spot) = figure.read_value().hotspots.get(index) {
            focus.set(Some((index, spot.left + spot.width / 2.0)));
        }
    };
    let pixels = |value: f64| format!("{value}px");
    let overlay = move || {
        let Hotspot { left, top, width: across, height, tip } = spot.get()?;
        let is_flipped = move || focus.get().is_some_and(|(_, x)| x + TIP_WIDTH + 16.0 >= width);
        let beside = move |x: f64| if is_flipped() { (x - TIP_WIDTH - 16.0).max(0.0) } else { x + 16.0 };
        let tip_left = move || pixels(focus.get().map_or(0.0, |(_, x)| beside(x)));
        Some(view! {
            <div class="highlight" style:left=pixels(left) style:top=pixels(top) style:width=pixels(across) style:height=pixels(height)></div>
            <div class="tip" class:flipped=is_flipped style:left=tip_left style:top=pixels(top + height.min(32.0))>
                <div role="status"><strong>{tip.title}</strong><Facts facts=tip.lines /></div>
            </div>
        })
    };
    view! {
        <div class="drawing" role="img" aria-label=format!("{title}. Arrow keys step through its values.") tabindex="0" inner_html=svg
            class:clickable=move || spot.with(|spot| spot.as_ref().is_some_and(|spot| spot.tip.link.is_some()))
            on:mousemove=point on:mouseleave=move |_| { focus.try_set(None); } on:blur=move |_| { focus.try_set(None); }
            on:click=move |event| { point(event); follow() } on:keydown=press></div>
        {overlay}
    }
}
