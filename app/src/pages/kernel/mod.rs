//! One kernel of one run.

mod counters;
mod dispatches;
mod durations;
mod hotspots;

use std::sync::Arc;

pub use counters::counter_row;
use leptos::prelude::*;
use profboard_api::{KernelDetail, RunDetail, format};

use super::analysis::{self, MANY_COUNTERS, Target};
use crate::client::Remote;
use crate::components::table::FIRST_ROWS;
use crate::components::{
    CopyButton, CopyLink, DeviceChips, Diagnostics, Headline, RunLink, Tab, Tile, follow_selection, loaded, narrowed,
    part_picker, part_scope, tabbed,
};

/// What the page's tabs draw from.
#[derive(Clone)]
struct Subject {
    run: Arc<RunDetail>,
    detail: Arc<KernelDetail>,
}

impl Subject {
    /// A route of the API below this kernel's.
    fn route(&self, rest: &str) -> String {
        narrowed(format!("runs/{}/kernels/{}/{rest}", self.run.run.id, self.detail.kernel.key))
    }

    fn target(&self) -> Target {
        Target { run: Arc::clone(&self.run), kernel: Some(self.detail.kernel.key.clone()) }
    }

    fn has_analysis(&self) -> bool {
        self.detail.counters.len() as u64 >= MANY_COUNTERS
    }
}

const TABS: &[Tab<Subject>] = &[
    Tab {
        id: "analysis",
        title: "Analysis",
        purpose: "What limits this kernel?",
        applies: Subject::has_analysis,
        view: |subject| analysis::overview::view(subject.target()),
    },
    Tab {
        id: "hotspots",
        title: "Hot spots",
        purpose: "Which lines and instructions stall?",
        applies: |subject| subject.detail.has_pc_samples,
        view: hotspots::view,
    },
    Tab {
        id: "durations",
        title: "Durations",
        purpose: "How much do its calls vary?",
        applies: |_| true,
        view: durations::view,
    },
    Tab {
        id: "metrics",
        title: "Metrics",
        purpose: "Figures derived from the hardware counters",
        applies: |subject| !subject.detail.counters.is_empty(),
        view: |subject| analysis::panels::view(subject.target()),
    },
    Tab {
        id: "counters",
        title: "Counters",
        purpose: "The hardware counters as recorded",
        applies: |_| true,
        view: counters::view,
    },
    Tab {
        id: "dispatches",
        title: "Dispatches",
        purpose: "Every single call",
        applies: |subject| subject.detail.listed_dispatches > 0,
        view: dispatches::view,
    },
];

#[component]
pub fn KernelPage() -> impl IntoView {
    let (id, key) = (super::path_part("id"), super::path_part("key"));
    let run = Remote::<RunDetail>::new(move || format!("runs/{}?limit=0", id.get()));
    let detail = Remote::<KernelDetail>::new(move || {
        follow_selection(format!("runs/{}/kernels/{}?limit={FIRST_ROWS}", id.get(), key.get()))
    });
    loaded(run, move |run| {
        let byline = view! { <div class="actions"><RunLink run=run.run.clone() /><DeviceChips run=run.run.clone() />{part_picker(&run.overview)}</div> };
        let body = loaded(detail, move |detail| {
            crate::browser::set_title(&detail.kernel.short_name);
            let (kernel, times) = (detail.kernel.clone(), detail.kernel.durations.clone());
            let figures = [
                ("Mean", times.mean_ns),
                ("Min", times.min_ns),
                ("Median", times.median_ns),
                ("p95", times.p95_ns),
                ("Max", times.max_ns),
            ];
            let figures = figures
                .into_iter()
                .filter(|(_, time)| time.is_some())
                .map(|(label, time)| view! { <Tile label value=format::nanoseconds(time) /> });
            let subject = Subject { run: Arc::clone(&run), detail: Arc::clone(&detail) };
            let findings = (!subject.has_analysis()).then(|| analysis::findings::of_kernel(&subject.target(), false));
            view! {
                <div class="page-head">
                    <h1 class="code">{kernel.short_name.clone()}</h1>
                    <CopyLink />
                </div>
                {(kernel.name != kernel.short_name).then(|| view! {
                    <details class="full-name byline">
                        <summary>"Full name"</summary>
                        <div class="command"><code>{kernel.name.clone()}</code><CopyButton text=kernel.name.clone() what="name" /></div>
                    </details>
                })}
                <Headline text=detail.headline.clone() />
                <Diagnostics list=run.run.diagnostics.clone() />
                {analysis::device::line(&run)}
                <dl class="tiles">
                    <Tile label="Dispatches" value=format::or_unknown(times.calls, format::count) />
                    <Tile label="Total" value=format::nanoseconds(times.total_ns) />
                    {figures.collect_view()}
                </dl>
                {findings}
                {part_scope(&run).line("Kernel", kernel.short_name.clone()).around(|| tabbed(TABS, subject))}
            }
        });
        view! { {byline}{body} }.into_any()
    })
}
