//! The roofline, of one run or of several over one another.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{MAX_SIDES, Roofline, RooflineGpu, RooflinePoint, RooflineQuery, RunDetail, format, link};
use profboard_charts::RooflineChart;

use super::titled;
use crate::address::Address;
use crate::client::Remote;
use crate::components::table::{Cell, Row, table_if_any};
use crate::components::{
    Card, ChartCard, Choice, Command, Diagnostics, Empty, Headline, Icon, RunPicker, Scope, loaded, narrowed, redrawn,
    selection_scope,
};

/// The runs of a roofline. The address's rank and device narrow the first of them, or all.
#[derive(Clone, Copy)]
struct Runs {
    ids: Signal<Vec<String>>,
    narrow_all: bool,
}

impl Runs {
    fn remote(self, kernel: Option<String>) -> Remote<Roofline> {
        let (address, Self { ids, narrow_all }) = (Address::current(), self);
        Remote::new(move || {
            let (level, precision, kernel) = (address.get("level"), address.get("precision"), kernel.clone());
            let query = RooflineQuery { run: ids.get(), kernel, level, precision, narrow_all, ..Default::default() };
            narrowed(format!("roofline?{}", link::query(&query)))
        })
    }

    fn scope(self) -> Scope {
        let ids = self.ids.get_untracked();
        let whose = if self.narrow_all || ids.len() == 1 { "" } else { " of the first run" };
        let scope = selection_scope(Scope::of_runs(ids), whose);
        scope.parameter("Memory level", "level").parameter("Precision", "precision")
    }

    fn link(self, gpu: &RooflineGpu, point: &RooflinePoint) -> String {
        let page = link::kernel(&gpu.run, &point.key);
        if self.narrow_all || self.ids.read_untracked().first() == Some(&gpu.run) { narrowed(page) } else { page }
    }
}

/// `None` where there is nothing to place, and no choice of the user's to blame.
fn card(runs: Runs, roofline: &Arc<Roofline>, list: Vec<profboard_api::Diagnostic>) -> Option<AnyView> {
    let address = Address::current();
    let is_first =
        |(index, (value, title)): (usize, (String, String))| (if index == 0 { String::new() } else { value }, title);
    let levels: Vec<_> = roofline.levels.iter().cloned().enumerate().map(is_first).collect();
    let precisions: Vec<_> = [titled("", "All precisions")].into_iter().chain(roofline.precisions.clone()).collect();
    let tools = move || {
        view! {
            <Choice param="level" label="Memory level" options=levels.clone() />
            <Choice param="precision" label="Precision" options=precisions.clone() />
        }
    };
    if roofline.gpus.iter().all(|gpu| gpu.points.is_empty()) {
        untrack(|| address.get("level").or(address.get("precision")))?;
        let nothing = "No kernel has both operations of this precision and traffic at this level.";
        return Some(view! { <Card title="Roofline" tools><p class="nothing">{nothing}</p></Card> }.into_any());
    }
    let link = Box::new(move |gpu: &RooflineGpu, point: &RooflinePoint| runs.link(gpu, point));
    let chart = Arc::new(RooflineChart { roofline: Arc::clone(roofline), link });
    let arrows = if roofline.gpus.len() > 1 { " Arrows lead from A to the same kernel in the others." } else { "" };
    let card = view! {
        <ChartCard title="Roofline" chart tools>
            <p class="muted">"A dot grows with its kernel's time. Solid ceilings were measured, and dashed ones are rated."{arrows}</p>
            <Diagnostics list />
        </ChartCard>
    };
    Some(card.into_any())
}

/// The chart alone, for a page that is about something else. Without kernels to place it takes no room.
pub fn beside(runs: Vec<String>, kernel: Option<String>) -> AnyView {
    let runs = Runs { ids: Signal::stored(runs), narrow_all: true };
    let remote = runs.remote(kernel.clone());
    // The page of a kernel names it, and the page's own run.
    let scope = if kernel.is_some() { Scope::current() } else { runs.scope() };
    let scope = scope.parameter("Memory level", "level").parameter("Precision", "precision");
    let show = move |roofline: Arc<Roofline>| untrack(|| card(runs, &roofline, roofline.diagnostics.to_vec()));
    scope.around(|| redrawn(move || remote.value().and_then(show)))
}

/// For the tab of a run.
pub fn of_run(run: Arc<RunDetail>) -> AnyView {
    let (address, id, is_picking) = (Address::current(), run.run.id.clone(), RwSignal::new(false));
    let overlays = Memo::new(move |_| address.all("overlay"));
    let runs = Runs { ids: Signal::derive(move || [vec![id.clone()], overlays.get()].concat()), narrow_all: false };
    let pick = Callback::new(move |ids: Vec<String>| address.set_all("overlay", &ids));
    let show = move |roofline: Arc<Roofline>| {
        let Some(card) = card(runs, &roofline, Vec::new()) else {
            let cause = roofline.headline.clone();
            return view! {
                <Empty title="There is no roofline">
                    <p>{cause}</p>
                    <Command label="AMD, from MI200" text="rocprof-compute profile -n results --roof-only -- ./app" />
                </Empty>
            }
            .into_any();
        };
        view! { <Headline text=roofline.headline.clone() /><Diagnostics list=roofline.diagnostics.to_vec() />{card}{table(runs, &roofline)} }.into_any()
    };
    let content = loaded(runs.remote(None), move |roofline| runs.scope().around(|| show(roofline)));
    view! {
        <div class="actions">
            <button on:click=move |_| is_picking.set(true)><Icon name="add" />"Overlay runs…"</button>
            <button hidden=move || overlays.read().is_empty() on:click=move |_| address.set_all("overlay", &[])>"Show this run alone"</button>
        </div>
        {content}
        <RunPicker title="Overlay runs" is_open=is_picking on_pick=pick max=MAX_SIDES - 1 hint="Arrows start at this run." />
    }
    .into_any()
}

fn table(runs: Runs, roofline: &Roofline) -> Option<AnyView> {
    let are_several = roofline.gpus.len() > 1;
    let row = |gpu: &RooflineGpu, point: &RooflinePoint| {
        let mut cells = vec![
            Cell::name(&point.short_name, &point.kernel, Some(runs.link(gpu, point))),
            Cell::duration(point.total_ns),
            Cell::number(Some(point.gflops * 1e9), format::flops),
            Cell::number(Some(point.intensity), format::three_digits),
            Cell::number(Some(point.gb_per_s * 1e9), format::bandwidth),
            Cell::share(point.of_roof),
            Cell::text(point.roof_in_words().as_deref().unwrap_or(format::UNKNOWN)),
        ];
        cells.extend(are_several.then(|| Cell::clipped(&gpu.label)));
        Row::from(cells)
    };
    let rows = roofline.gpus.iter().flat_map(|gpu| gpu.points.iter().map(move |point| row(gpu, point)));
    let mut titles = vec!["Kernel", "Total", "Rate", "FLOP per byte", "Traffic", "Of its roof", "Roof"];
    titles.extend(are_several.then_some("GPU"));
    table_if_any("roofline", "Kernels on the roofline", &titles, rows, 50)
}
