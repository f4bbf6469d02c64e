//! Sampled quantities, such as power, as lines below the tracks.

use leptos::prelude::*;
use profboard_api::timeline::SampledTrack;
use profboard_api::{Page, format};

use super::viewer::Viewer;
use super::window::Window;
use crate::client::Remote;

pub fn view(viewer: Viewer) -> AnyView {
    // The address follows the window once that rests, so a drag makes no request for each step.
    let rested = viewer.address.watch("window");
    let tracks = Remote::<Page<SampledTrack>>::new(move || {
        let range = Window::parse(&rested.read()).unwrap_or(viewer.whole).range();
        viewer.route(&format!("samples?from={}&to={}", range.from_ns, range.to_ns))
    });
    let lines =
        move || tracks.value().map(|page| page.items.iter().map(|track| line(viewer, track.clone())).collect_view());
    view! { <div class="timeline sampled">{lines}</div> }.into_any()
}

fn line(viewer: Viewer, SampledTrack { label, unit, points, .. }: SampledTrack) -> AnyView {
    let values = || points.iter().map(|(_, value)| *value);
    let (lowest, highest) = (values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max));
    let span = format!("{} to {} {unit}", format::three_digits(lowest), format::three_digits(highest));
    let outline = move || {
        let window = viewer.window.get();
        // Heights count from zero, so that a small change looks small.
        let point =
            |&(time_ns, value): &(i64, f64)| format!("{},{}", window.share_of(time_ns), 1.0 - value / highest.max(1.0));
        points.iter().map(point).collect::<Vec<_>>().join(" ")
    };
    view! {
        <div title=label.clone()><span>{label.clone()}</span><span class="muted">{span.clone()}</span></div>
        <svg viewBox="0 -0.15 1 1.2" preserveAspectRatio="none" role="img" aria-label=format!("{label}: {span}")>
            <polyline points=outline />
        </svg>
    }
    .into_any()
}
