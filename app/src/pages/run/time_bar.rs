//! Where a step's time goes, or else the run's, as one bar at the top of the page.

use leptos::prelude::*;
use profboard_api::timeline::TimeSplit;
use profboard_api::{RunDetail, Selection, Steps, TimeParts, format};
use profboard_charts::PART_INKS;

use crate::client::Remote;
use crate::components::{Sentence, chosen_selection, narrowed_by, redrawn};

/// Of the time. A part with less is in the bar and not in its legend.
const LISTED_SHARE: f64 = 0.005;
/// More is said of a part from this share on.
const NOTABLE_SHARE: f64 = 0.1;
/// The slowest step is named where the p95 is this multiple of the median.
const UNEVEN: f64 = 1.05;

fn colour(part: usize) -> String {
    format!("var(--{})", PART_INKS[part].name())
}

pub fn pieces(parts: &TimeParts) -> AnyView {
    let whole = parts.total_ns() as f64;
    let pieces = parts.times().into_iter().enumerate().filter(|(_, ns)| *ns > 0).map(|(at, ns)| {
        let share = ns as f64 / whole;
        let hover = format!("{}: {}, {}", TimeParts::TITLES[at], format::duration(ns as f64), format::percent(share));
        view! { <i title=hover style:width=format!("{}%", 100.0 * share) style:background=colour(at)></i> }
    });
    view! { <span class="pieces">{pieces.collect_view()}</span> }.into_any()
}

pub fn view(detail: &RunDetail) -> Option<AnyView> {
    let time = detail.overview.time.as_ref()?;
    let (title, parts) = match &time.classes[..] {
        [] => ("Elapsed time".to_owned(), time.parts?),
        [only] => ("A step".to_owned(), only.parts),
        [first, ..] => (format!("A {} step", first.name), first.parts),
    };
    let whole = Some(parts.total_ns() as f64).filter(|ns| *ns > 0.0)?;
    let listed = parts.times().into_iter().enumerate().filter(|(_, ns)| *ns as f64 >= LISTED_SHARE * whole);
    let legend = listed.map(|(at, ns)| {
        view! {
            <li title=TimeParts::MEANINGS[at]>
                <i class="swatch" style:background=colour(at)></i>{TimeParts::TITLES[at]}
                <b class="number">{format::duration(ns as f64)}</b>
            </li>
        }
    });
    let share = |ns: i64| ns as f64 / whole;
    let kernels = time.step_kernels.iter().filter(|_| share(parts.compute_ns) >= NOTABLE_SHARE);
    let kernels = kernels.map(|one| format!("{} ({})", format::quoted(&one.short_name), format::percent(one.share)));
    let kernels = Some(Vec::from_iter(kernels).join(", ")).filter(|names| !names.is_empty());
    let (run, class) = (&detail.run.id, time.classes.first());
    let is_of_all_steps = class.is_some() && untrack(chosen_selection).step.is_none();
    let split = format!("runs/{run}/timeline/split{}", if is_of_all_steps { "?step=steady" } else { "" });
    let is_idle = share(parts.idle.host_late_ns.max(parts.idle.unknown_ns)) >= NOTABLE_SHARE;
    let split =
        Remote::<TimeSplit>::when(move || is_idle.then(|| narrowed_by(Selection::PLACE_AND_TIME, split.clone())));
    let is_uneven = is_of_all_steps && class.is_some_and(|class| share(class.p95_ns) >= UNEVEN);
    let steps = format!("runs/{run}/steps");
    let steps = Remote::<Steps>::when(move || is_uneven.then(|| narrowed_by(Selection::OF_STEPS, steps.clone())));
    let spread = class.filter(|class| class.counted > 1).map(|class| {
        let text = format!("Median of {}; p95 {}", format::counted(class.counted, "step"), format::duration(class.p95_ns as f64));
        view! { <li class="spread"><a href=narrowed_by(Selection::OF_STEPS, format!("runs/{run}?tab=steps"))>{text}</a></li> }
    });
    let may_wait = detail.overview.has_balance && parts.communication_ns > 0;
    let straggler = may_wait.then(|| super::collectives::straggler(&detail.run.id));
    let bar = view! {
        <section class="time-bar" aria-label="Where the time goes">
            <div><strong>{title}</strong>{pieces(&parts)}</div>
            <ul>{legend.collect_view()}{spread}</ul>
            {kernels.map(|names| line(format!("The longest kernels, by their share of compute: {names}.")))}
            {redrawn(move || Some(line(split.value()?.why_idle.clone()?)))}
            {redrawn(move || Some(line(steps.value()?.slowest.as_ref()?.headline.clone())))}
            {straggler}
        </section>
    };
    Some(bar.into_any())
}

fn line(text: String) -> AnyView {
    view! { <p class="muted"><Sentence text /></p> }.into_any()
}
