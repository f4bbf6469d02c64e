//! A run's loops over their iterations.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{LoopSeries, Page, RunDetail, Selection, format};
use profboard_charts::{Axis, Ink, Line, Plot, Point, Series, Tip, Trace, Unit};

use crate::address::Address;
use crate::client::Remote;
use crate::components::table::{Cell, Columns, TableCard};
use crate::components::{ChartCard, Choice, Headline, Scope, loaded, narrowed_by, not_recorded, redrawn};

/// With more blocks than this, dots would hide the line.
const DOTTED_BLOCKS: usize = 80;

pub fn view(detail: Arc<RunDetail>) -> AnyView {
    let (id, asked) = (StoredValue::new(detail.run.id.clone()), Address::current().watch("series"));
    let route = move || narrowed_by(Selection::PLACE, format!("runs/{}/series", id.get_value()));
    loaded(Remote::<Page<LoopSeries>>::new(route), move |page| {
        if page.items.is_empty() {
            return not_recorded("No loop was measured here", &[("Caliper", "CALI_CONFIG=spot,timeseries ./app")]);
        }
        let options: Vec<_> = page.items.iter().map(|series| (label(series), label(series))).collect();
        let page = StoredValue::new(page);
        let chosen = move || {
            let all = &page.read_value().items;
            all.iter().find(|series| label(series) == asked.get()).unwrap_or(&all[0]).clone()
        };
        let body = move || {
            let series = chosen();
            let chart = Arc::new(plot(&series, Ink::of(&id.get_value())));
            Scope::current().line("Series", label(&series)).around(|| {
                view! { <ChartCard title="Over iterations" chart />{table(&page.read_value().items, &series)} }
            })
        };
        view! {
            {redrawn(move || view! { <Headline text=chosen().headline /> })}
            <div class="actions roomy"><Choice param="series" label="Series" options /></div>
            {redrawn(body)}
        }
        .into_any()
    })
}

fn label(series: &LoopSeries) -> String {
    format!("{} · {}", series.title, series.name)
}

fn plot(series: &LoopSeries, ink: Ink) -> Plot {
    let unit = if series.is_time { Unit::Nanoseconds } else { Unit::Quantity };
    let radius = if series.points.len() <= DOTTED_BLOCKS { 3.0 } else { 0.0 };
    let point = |&[x, y]: &[f64; 2]| {
        let lines = vec![(series.title.clone(), unit.format(y))];
        let title = format!("From iteration {}", format::mean_count(x));
        Point { x, y, range: None, radius, tip: Some(Tip { title, lines, link: None }) }
    };
    let points = series.points.iter().map(point).collect();
    Plot {
        x: Axis::linear("First iteration of the block", Unit::Count),
        y: Axis::linear(&series.title, unit),
        height: 220.0,
        traces: vec![Trace { series: Series::new(&series.name, ink), line: Line::Solid, points }],
    }
}

/// Everything that was measured in the chosen series' blocks.
fn table(all: &[LoopSeries], chosen: &LoopSeries) -> AnyView {
    let mut table = Columns::new(&chosen.points);
    table.add("First iteration", &|block| Cell::number(Some(block[0]), format::mean_count));
    for series in all.iter().filter(|series| series.name == chosen.name) {
        let text = if series.is_time { format::duration } else { format::quantity };
        let find = |first: f64| series.points.binary_search_by(|point| point[0].total_cmp(&first)).ok();
        table.add(&series.title, &|block| Cell::number(find(block[0]).map(|at| series.points[at][1]), text));
    }
    let Columns { headings, rows, .. } = table;
    view! { <TableCard id="blocks" title="Blocks" headings rows /> }.into_any()
}
