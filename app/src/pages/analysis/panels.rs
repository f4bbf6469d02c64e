//! Every metric, a panel at a time or by search.

use leptos::prelude::*;
use profboard_api::{Metric, MetricGpu, MetricQuery, Metrics, Norm, format};

use super::{MANY_COUNTERS, Target, by_gpu, explanation, formulas, needs_counters, titled};
use crate::address::Address;
use crate::client::Remote;
use crate::components::table::{Cell, Row, TableCard, headings};
use crate::components::{Choice, Diagnostics, Icon, Scope, SearchBox, loaded, redrawn};

/// In place of a panel's id: the metrics of all panels that have a value.
const KNOWN: &str = "known";

/// The panel, search and normalisation that the address asks for.
#[derive(Clone, Copy)]
pub struct Choices {
    address: Address,
    default_panel: &'static str,
}

impl Choices {
    pub fn new(has_many_counters: bool) -> Self {
        Self { address: Address::current(), default_panel: if has_many_counters { "2" } else { KNOWN } }
    }

    /// `None` during a search, which looks through all.
    fn chosen(self) -> Option<String> {
        self.search().is_none().then(|| self.address.get("panel").unwrap_or_else(|| self.default_panel.to_owned()))
    }

    pub fn panel(self) -> Option<String> {
        self.chosen().filter(|panel| panel != KNOWN)
    }

    pub fn hides_unknown(self) -> bool {
        self.chosen().as_deref() == Some(KNOWN)
    }

    pub fn search(self) -> Option<String> {
        self.address.get("search").filter(|words| !words.trim().is_empty())
    }

    pub fn norm(self) -> Norm {
        let asked = self.address.get("norm");
        Norm::ALL.into_iter().find(|norm| Some(norm.name()) == asked.as_deref()).unwrap_or_default()
    }

    /// Adds these choices to what downloads say.
    pub fn scope(self, scope: Scope) -> Scope {
        scope.parameter("Search in the metrics", "search").parameter("Counts", "norm")
    }

    /// The controls and the list of panels, beside `content`.
    pub fn around(self, panels: Memo<Vec<(String, String)>>, content: AnyView) -> AnyView {
        let link = move |(id, name): (String, String)| {
            let target = id.clone();
            let href = move || self.address.with(&[("panel", &target), ("search", "")]);
            view! { <a href=href data-noscroll aria-current=move || (self.chosen().as_ref() == Some(&id)).then_some("true")>{name}</a> }
        };
        let links =
            move || panels.get().into_iter().chain([titled(KNOWN, "All that are known")]).map(link).collect_view();
        let norms = [("", "kernel"), ("per_wave", "wavefront"), ("per_cycle", "cycle"), ("per_second", "second")];
        view! {
            <div class="panels">
                <div class="panel-list">
                    <SearchBox param="search" label="Search metrics or counters" />
                    <Choice param="norm" label="What counts are divided by" options=norms.map(|(value, noun)| titled(value, format!("Counts per {noun}"))).to_vec() />
                    <nav aria-label="Panels">{redrawn(links)}</nav>
                </div>
                <div class="stack">{content}</div>
            </div>
        }
        .into_any()
    }
}

pub fn view(target: Target) -> AnyView {
    let choices = Choices::new(target.run.overview.counters >= MANY_COUNTERS);
    let target = StoredValue::new(target);
    let remote = Remote::<Metrics>::new(move || {
        let query = MetricQuery { panel: choices.panel(), search: choices.search(), ..MetricQuery::default() };
        target.read_value().route("metrics", MetricQuery { norm: choices.norm(), ..query })
    });
    let panels = Memo::new(move |_| remote.value().map(|metrics| metrics.panels.clone()).unwrap_or_default());
    let tables = loaded(remote, move |metrics| {
        if metrics.gpus.is_empty() {
            return nothing();
        }
        by_gpu(&metrics, &|gpu, mut metrics| {
            metrics.retain(|metric| metric.mean.is_some() || !choices.hides_unknown());
            choices.scope(Scope::current()).around(|| of_gpu(&target.read_value(), choices.norm(), gpu, &metrics))
        })
    });
    let formulas = Scope::current().parameter("Counts", "norm").around(|| formulas::view(target.get_value(), choices));
    choices.around(panels, view! { {formulas}{tables} }.into_any())
}

pub fn nothing() -> AnyView {
    needs_counters("No metric to show", "Try another panel, or fewer words. Most metrics need counters such as these:")
}

fn of_gpu(target: &Target, norm: Norm, gpu: &MetricGpu, metrics: &[Metric]) -> impl IntoView + use<> {
    let are_several = gpu.dispatches != Some(1);
    let table = |metrics: &[Metric]| {
        let has_peaks = metrics.iter().any(|metric| metric.peak.is_some());
        let has_spread = are_several || metrics.iter().any(|metric| !metric.channels.is_empty());
        let mut titles = vec!["Metric", if are_several { "Time-weighted" } else { "Value" }, "Unit"];
        titles.extend(["Mean", "Min", "Max"].iter().filter(|_| has_spread));
        titles.extend(["Rated peak", "Of rated peak"].iter().filter(|_| has_peaks));
        let row = |metric: &Metric| {
            let mut cells = vec![name(metric), figure(metric.value(), metric.doubt.clone()), Cell::text(&metric.unit)];
            if has_spread {
                cells.extend([metric.mean, metric.min, metric.max].map(|value| figure(value, None)));
            }
            cells.extend([figure(metric.peak, None), Cell::share(metric.of_peak)].into_iter().filter(|_| has_peaks));
            let query = MetricQuery { panel: Some(metric.id.clone()), norm, ..MetricQuery::default() };
            let series = target.route("metrics/series", query);
            let (id, metric, gpu) = (metric.id.clone(), metric.clone(), gpu.clone());
            let detail = ViewFn::from(move || explanation::view(&metric, &gpu, series.clone()));
            Row { detail: Some((id, detail)), ..Row::from(cells) }
        };
        let title = format!("{} {}", metrics[0].table_id(), metrics[0].table);
        view! { <TableCard id="metrics" title headings=headings(&titles) rows=metrics.iter().map(row).collect() fixed=true /> }
    };
    let scope = gpu.dispatches.filter(|_| target.kernel.is_none()).map(|count| {
        let count = format::counted(count, "dispatch");
        view! { <p class="muted">"Over all kernels, in "{count}". Time-weighted figures let the long ones count for more; a kernel's page has its own."</p> }
    });
    view! {
        <Diagnostics list=gpu.diagnostics.to_vec() />
        {if metrics.is_empty() { nothing() } else { scope.into_any() }}
        {metrics.chunk_by(|a, b| a.table_id() == b.table_id()).map(table).collect_view()}
    }
}

fn name(metric: &Metric) -> Cell {
    let (address, Metric { id, name, meaning, lacks, .. }) = (Address::current(), metric.clone());
    let more = if lacks.len() > 1 { format!(" and {} more", lacks.len() - 1) } else { String::new() };
    let lack = lacks.first().map(|first| format!(" lacks {first}{more}"));
    Cell::text(&name).shown_as(move || {
        let id = id.clone();
        view! {
            <a class="metric" title=meaning.clone() href=move || address.with(&[("open", &id)]) data-noscroll>{name.clone()}</a>
            <small class="muted">{lack.clone()}</small>
        }
    })
}

/// A metric's value, marked where it is doubtful.
pub fn figure(value: Option<f64>, doubt: Option<String>) -> Cell {
    let cell = Cell::number(value, format::figure);
    let Some((value, doubt)) = value.zip(doubt) else { return cell };
    cell.shown_as(move || {
        view! { <span class="caution doubt" role="img" aria-label="Doubtful" title=doubt.clone()><Icon name="warning" /></span>{format::figure(value)} }
    })
}
