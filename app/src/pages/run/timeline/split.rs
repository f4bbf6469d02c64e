//! Where each GPU's time went, and its longest gaps.

use leptos::prelude::*;
use profboard_api::format;
use profboard_api::timeline::{self as api, GpuTime, IdleGap, TimeRange, TimeSplit};

use super::viewer::Viewer;
use super::window::Window;
use crate::components::table::{Cell, Row, TableCard, headings};

/// A heading, the CSS variable of its colour, and its time.
type Part = (&'static str, &'static str, fn(&GpuTime) -> Option<i64>);

const PARTS: [Part; 4] = [
    ("Compute", "series-0", |gpu| Some(gpu.compute_ns)),
    ("Communication", "series-5", |gpu| Some(gpu.communication_ns)),
    ("Copies", "series-1", |gpu| gpu.copy_ns),
    ("Idle", "border", |gpu| Some(gpu.idle_ns)),
];

pub fn cards(viewer: Viewer, split: &TimeSplit, is_range: bool) -> AnyView {
    if split.gpus.is_empty() {
        return ().into_any();
    }
    let [(split_id, split_title), (gaps_id, gaps_title)] = match is_range {
        true => [("range-split", "Time split of the range"), ("range-gaps", "Longest gaps in the range")],
        false => [("split", "Time split"), ("gaps", "Longest gaps")],
    };
    let communicates = split.gpus.iter().any(|gpu| gpu.communication_ns + gpu.hidden_communication_ns > 0);
    let parts: Vec<Part> = PARTS.into_iter().filter(|part| communicates || part.0 != "Communication").collect();
    let titles: Vec<&str> = ["GPU", "Elapsed"].into_iter().chain(parts.iter().map(|part| part.0)).collect();
    let (titles, rows) = (headings(&titles), split.gpus.iter().map(|gpu| gpu_row(gpu, &parts)).collect());
    let legend = move || {
        let entries = parts.iter().map(|&(title, ink, _)| view! { <span class="legend"><i class="swatch" style:background=format!("var(--{ink})")></i>{title}</span> });
        entries.collect_view()
    };
    let several = split.gpus.len() > 1;
    let gaps: Vec<Row> = split.gaps.iter().map(|gap| gap_row(viewer, gap, several)).collect();
    let gap_titles = headings(&["Gap", "At", "Ended by", "GPU"][..if several { 4 } else { 3 }]);
    view! {
        <div class="time-split">
            <TableCard id=split_id title=split_title headings=titles rows tools=legend fixed=true />
            {(!gaps.is_empty()).then(|| view! { <TableCard id=gaps_id title=gaps_title headings=gap_titles rows=gaps fixed=true /> })}
        </div>
    }
    .into_any()
}

fn gpu_row(gpu: &GpuTime, parts: &[Part]) -> Row {
    let shown = gpu.clone();
    let elapsed = Cell::duration(Some(gpu.elapsed_ns)).shown_as(move || bar(&shown));
    let times = parts.iter().map(|(.., time)| Cell::duration(time(gpu)));
    Row::from([Cell::clipped(&gpu.gpu), elapsed].into_iter().chain(times).collect::<Vec<_>>())
}

fn bar(gpu: &GpuTime) -> impl IntoView + use<> {
    let pieces = PARTS.iter().filter_map(|(title, ink, time)| {
        let share = time(gpu).filter(|time| *time > 0)? as f64 / gpu.elapsed_ns as f64;
        let mut hover = format!("{title}: {}", format::percent(share));
        if *title == "Compute" && gpu.hidden_communication_ns > 0 {
            hover += &format!(", which hides {} of communication", format::duration(gpu.hidden_communication_ns as f64));
        }
        Some(view! { <i title=hover style:width=format!("{}%", 100.0 * share) style:background=format!("var(--{ink})")></i> })
    });
    view! { <div class="split"><span class="pieces">{pieces.collect_view()}</span><span>{format::duration(gpu.elapsed_ns as f64)}</span></div> }
}

fn gap_row(viewer: Viewer, gap: &IdleGap, names_gpu: bool) -> Row {
    let &IdleGap { row, start_ns, duration_ns, .. } = gap;
    let show = move |_| {
        viewer.move_to(Window::around(start_ns, duration_ns, 0.6));
        viewer.select_range(Some(TimeRange { from_ns: start_ns, to_ns: start_ns + duration_ns, process: None }));
        viewer.scroll_to(row);
        viewer.scroll_page();
    };
    let length = move || {
        view! { <button class="gap" title="Show on the timeline" on:click=show>{format::duration(duration_ns as f64)}</button> }
    };
    let after = gap.after.as_deref().unwrap_or(format::UNKNOWN);
    let mut cells = vec![
        Cell::duration(Some(duration_ns)).shown_as(length),
        Cell::duration(Some(start_ns)).shown_as(move || api::start_of(start_ns, duration_ns)),
        Cell::name(after, after, None),
    ];
    cells.extend(names_gpu.then(|| Cell::clipped(&gap.gpu)));
    cells.into()
}
