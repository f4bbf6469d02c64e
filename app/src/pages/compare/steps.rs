//! A typical step of each side, one above the other.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use profboard_api::timeline::{EventKind, Timeline, TimelineWindow, WindowQuery};
use profboard_api::{Comparison, Per, Selection, StepQuery, Steps, format, link};
use profboard_charts::{Block, Ink, Strip, Strips, Tip, pairs};

use crate::client::{self, Failure};
use crate::components::{ChartCard, Notes, narrowed_by, redrawn};

const MAX_ROWS: usize = 4;
/// Shorter neighbours are drawn as one.
const RESOLUTION: u32 = 1200;
/// The other two are for communication and copies, as on the timeline.
const NAME_INKS: [usize; 6] = [0, 2, 6, 4, 7, 3];

pub fn view(comparison: &Comparison) -> Option<AnyView> {
    let change = comparison.outcomes.first()?.elapsed.as_ref().filter(|change| change.per == Per::Step)?;
    let class = link::query(&StepQuery { class: Some(change.name.clone()) });
    let whole_runs = comparison.sides.iter().map(|side| side.runs.first().filter(|run| run.range.is_none()));
    let routes = |run: &profboard_api::Run| {
        (run.id.clone(), narrowed_by(Selection::OF_STEPS, format!("runs/{}/steps?{class}", run.id)))
    };
    let runs: Vec<(String, String)> = whole_runs.map(|run| run.map(routes)).collect::<Option<_>>()?;
    let (noun, drawn) = (change.noun(), RwSignal::new(None::<Result<Vec<Strip>, Failure>>));
    spawn_local(async move {
        let all = async {
            let mut all = Vec::new();
            for (letter, (run, steps)) in ('A'..).zip(runs) {
                all.extend(strips(letter, &run, &steps).await?);
            }
            Ok(all)
        };
        drawn.try_set(Some(all.await));
    });
    let title = format!("A typical {noun} of each");
    Some(redrawn(move || match drawn.get() {
        None => view! { <div aria-busy="true"></div> }.into_any(),
        Some(Err(failure)) => {
            view! { <p class="muted">{format!("The steps cannot be drawn: {}", failure.message)}</p> }.into_any()
        }
        Some(Ok(strips)) if strips.is_empty() => ().into_any(),
        Some(Ok(strips)) => {
            let chart = Arc::new(Strips { title: format!("Time from the start of the {noun}"), strips });
            let notes = vec!["The median step of each side's first run, on its first GPU. A kernel has the same colour on all sides; click one to open the timeline.".to_owned()];
            untrack(|| view! { <ChartCard title=title.clone() chart><Notes notes /></ChartCard> }.into_any())
        }
    }))
}

/// One for each row of the GPU that has work in the step.
async fn strips(letter: char, run: &str, steps: &str) -> Result<Vec<Strip>, Failure> {
    let Some(step) = client::get::<Steps>(steps).await?.typical else { return Ok(Vec::new()) };
    let (range, outline) = (step.range, client::get::<Timeline>(&format!("runs/{run}/timeline")).await?);
    let on_gpu = outline.tracks.iter().filter(|track| matches!(track.kind, EventKind::Kernel | EventKind::Copy));
    let process = range.process.or_else(|| on_gpu.clone().next()?.process);
    let own = on_gpu.filter(|track| track.process == process);
    let rows = Vec::from_iter(
        own.flat_map(|track| (track.first_row..track.first_row + track.rows).map(move |row| (row, track))).take(64),
    );
    let numbers = Vec::from_iter(rows.iter().map(|(row, _)| row.to_string())).join(",");
    let query = WindowQuery {
        from: range.from_ns,
        to: Some(range.to_ns),
        width: Some(RESOLUTION),
        rows: Some(numbers),
        q: None,
    };
    let window: TimelineWindow = client::get(&format!("runs/{run}/timeline/window?{}", link::query(&query))).await?;
    let block = |&[start_ns, duration_ns, events, _, name]: &[i64; 5]| {
        let (name, from_ns, to_ns) =
            (window.names.get(name as usize)?, start_ns.max(range.from_ns), (start_ns + duration_ns).min(range.to_ns));
        let ink = match name.kind {
            EventKind::Communication => 5,
            EventKind::Copy => 1,
            _ => {
                NAME_INKS[name.short_name.bytes().fold(0, |sum, byte| (31 * sum + usize::from(byte)) % 1009)
                    % NAME_INKS.len()]
            }
        };
        let lines = pairs([(
            if events > 1 { format!("{events} events") } else { "Duration".to_owned() }.as_str(),
            format::duration(duration_ns as f64),
        )]);
        let tip = Tip { title: name.short_name.clone(), lines, link: Some(link::timeline_range(run, range)) };
        (from_ns < to_ns).then(|| Block {
            from_ns: (from_ns - range.from_ns) as f64,
            to_ns: (to_ns - range.from_ns) as f64,
            ink: Ink::Series(ink),
            tip,
        })
    };
    let strips = rows.iter().filter_map(|(row, track)| {
        let blocks = Vec::from_iter(window.rows.iter().find(|own| own.row == *row)?.slices.iter().filter_map(block));
        let length_ns = (range.to_ns - range.from_ns) as f64;
        (!blocks.is_empty()).then(|| Strip { label: format!("{letter}: {}", track.label), length_ns, blocks })
    });
    let busy = |strip: &Strip| strip.blocks.iter().map(|block| block.to_ns - block.from_ns).sum::<f64>();
    let mut strips = Vec::from_iter(strips);
    strips.sort_by(|a, b| busy(b).total_cmp(&busy(a)));
    strips.truncate(MAX_ROWS);
    Ok(strips)
}
