//! The selected range: its kernels, its time split, and its place in a comparison.

use leptos::prelude::*;
use profboard_api::timeline::{RangeKernels, TimeRange, TimeSplit};
use profboard_api::{MAX_SIDES, format};

use super::selection::fact;
use super::viewer::Viewer;
use super::{button, layout, split};
use crate::address::compare_link;
use crate::browser;
use crate::client::Remote;
use crate::components::table::{FIRST_ROWS, Served, ServedPage};
use crate::components::{Headline, RunPicker, Scope, Switch, Toasts, icon_button, loaded, redrawn};
use crate::pages::run::kernels;

/// The range that was kept as a baseline, and on a second line what to call it. Like a clipboard it belongs to the
/// browser, so that it is still there on another run's timeline.
const BASELINE: &str = "profboard.baseline-range";

pub fn line(viewer: Viewer, range: TimeRange) -> impl IntoView {
    let (toasts, is_picking, kept) =
        (Toasts::current(), RwSignal::new(false), RwSignal::new(browser::Kept::InBrowser.get(BASELINE)));
    let side = move || format!("{}@{range}", viewer.run.read_value().id);
    let keep = move || {
        let text = format!("{}\n{} ({})", side(), viewer.run.read_value().name, range.describe());
        browser::Kept::InBrowser.set(BASELINE, &text);
        kept.set(Some(text));
        toasts.say("Kept. Now select another range, of this run or another, and compare the two.".to_owned());
    };
    let against_kept = move || {
        let text = kept.get()?;
        let (base, title) = text.split_once('\n').filter(|(base, _)| *base != side())?;
        let (page, hover) = (compare_link(base, &[side()]), format!("The baseline is {title}"));
        Some(view! { <a class="button small primary" href=page title=hover>"Compare with baseline"</a> })
    };
    let on_pick = Callback::new(move |runs: Vec<String>| viewer.address.go(&compare_link(&side(), &runs)));
    view! {
        <div class="line" role="group" aria-label="Selected range">
            <span class="chip">"Range"</span>
            <span class="number">{range.describe()}</span>
            {fact("Length", format::duration((range.to_ns - range.from_ns) as f64))}
            {process_choice(viewer, range)}
            <div class="actions grow end">
                <Switch param="path" label="Critical path" />
                // A side of a comparison counts time on the clocks as they were recorded.
                {(!viewer.is_aligned).then(|| view! {
                    {against_kept}
                    {button("Keep as baseline", keep)}
                    {button("Compare with a run…", move || is_picking.set(true))}
                })}
                {button("Zoom to range", move || viewer.show_range(range))}
                {icon_button("Clear the range", "close", move || viewer.select_range(None))}
            </div>
        </div>
        <RunPicker title="Compare the range with" is_open=is_picking on_pick max=MAX_SIDES - 1 hint="The range is the baseline." />
    }
}

fn process_choice(viewer: Viewer, range: TimeRange) -> Option<AnyView> {
    let outline = viewer.outline.get_value();
    let options = layout::groups(&outline.tracks).filter_map(|group| {
        let process = group[0].process?;
        Some(view! { <option value=process.to_string() selected=range.process == Some(process)>{group[0].group.clone()}</option> })
    });
    let options: Vec<_> = options.collect();
    let choose = move |event| {
        viewer.select_range(Some(TimeRange { process: event_target_value(&event).parse().ok(), ..range }));
    };
    (options.len() > 1).then(|| {
        view! { <select aria-label="Whose kernels" on:change=choose><option value="">"All processes"</option>{options}</select> }.into_any()
    })
}

pub fn tables(viewer: Viewer) -> AnyView {
    let has_range = Memo::new(move |_| viewer.range.get().is_some());
    let route = move |part: &str| viewer.range.get().map(|range| viewer.route(&format!("{part}?range={range}")));
    let tables = move || {
        if !has_range.get() {
            return ().into_any();
        }
        let table = loaded(
            Remote::<RangeKernels>::when(move || Some(format!("{}&limit={FIRST_ROWS}", route("kernels")?))),
            move |table| {
                let [run, own] = [(); 2].map(|()| viewer.run.read_value().id.clone());
                let served =
                    Served::new(table.total, route("kernels").unwrap_or_default(), move |page: RangeKernels| {
                        ServedPage {
                            rows: page.kernels.iter().map(|kernel| kernels::kernel_row(&own, kernel)).collect(),
                            total: page.total,
                            offset: 0,
                        }
                    });
                view! {
                    <Headline text=table.headline.clone() />
                    {(!table.kernels.is_empty()).then(|| kernels::table("range", "Kernels in the range", &run, &table.kernels, served))}
                }
            },
        );
        let split =
            loaded(Remote::<TimeSplit>::when(move || route("split")), move |split| split::cards(viewer, &split, true));
        view! { {table}{split} }.into_any()
    };
    Scope::current().parameter("Range of time (ns)", "range").around(|| redrawn(tables))
}
