//! What counters say. The pages of runs, kernels, comparisons and architectures share these views.

pub mod device;
mod explanation;
pub mod findings;
mod formulas;
pub mod overview;
pub mod panels;
pub mod roofline;

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Metric, MetricGpu, MetricQuery, Metrics, RunDetail, Selection, link};

use crate::components::{Command, Empty, Scope, narrowed};

/// With fewer counters most of a kernel's analysis, and most of any one panel, would be unknown.
pub const MANY_COUNTERS: u64 = 12;

/// A run, or one of its kernels.
#[derive(Clone)]
pub struct Target {
    pub run: Arc<RunDetail>,
    /// Its key.
    pub kernel: Option<String>,
}

impl Target {
    /// `route` is `metrics` or `metrics/series`.
    fn route(&self, route: &str, query: MetricQuery) -> String {
        let route = link::with_query(format!("runs/{}/{route}", self.run.run.id), &link::query(&query));
        let selection = Selection { kernel: Vec::from_iter(self.kernel.clone()), ..Selection::default() };
        narrowed(link::selected(route, &selection))
    }
}

/// A section for each kind of GPU, under its name where there are several.
fn by_gpu(metrics: &Metrics, show: &dyn Fn(&MetricGpu, Vec<Metric>) -> AnyView) -> AnyView {
    let section = |gpu: &MetricGpu| {
        let own = metrics.items.iter().filter(|metric| metric.gpu == gpu.label).cloned().collect();
        let only = if metrics.gpus.len() > 1 { gpu.label.as_str() } else { "" };
        view! {
            {(metrics.gpus.len() > 1).then(|| view! { <h2 class="section">{gpu.label.clone()}</h2> })}
            {Scope::current().line("Only the GPU", only).around(|| show(gpu, own))}
        }
    };
    metrics.gpus.iter().map(section).collect_view().into_any()
}

fn needs_counters(title: &'static str, hint: &'static str) -> AnyView {
    view! {
        <Empty title>
            <p>{hint}</p>
            <Command label="AMD" text="rocprof-compute profile -n results -- ./app" />
            <Command label="Hygon" text="hipprof --pmc --pmc-type 3 ./app" />
        </Empty>
    }
    .into_any()
}

/// Opens the metric with this id in its panel.
fn metric_link(id: &str) -> String {
    format!("?tab=metrics&search=&panel={}&open={id}", id.split('.').next().unwrap_or_default())
}

fn titled(name: &str, value: impl Into<String>) -> (String, String) {
    (name.to_owned(), value.into())
}
