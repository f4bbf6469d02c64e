//! The routes that take a query and answer with one operation's result.

use profboard_analysis::tree;
use profboard_api::{CounterQuery, LinkQuery, ListLimit, Paging, Selection};
use profboard_model::SpanKind;

use super::question::{NoQuery, Question, Route};
use crate::operations::groups::GroupedBy;
use crate::operations::view::RunView;
use crate::operations::{
    benchmarks, campaigns, check, collectives, devices, efficiency, ensembles, find, findings, kernel, kinds, listings,
    metrics, search, steps, timeline, trees, trends, views, work_models,
};

pub fn all() -> impl Iterator<Item = Route> {
    [about_the_store(), across_runs(), tables_of_a_run(), one_kernel(), analyses_of_a_run(), timeline_of_a_run()]
        .into_iter()
        .flatten()
}

fn about_the_store() -> Vec<Route> {
    vec![
        Question::new("/runs", "Searches, filters and sorts the runs.").of_store(search::list),
        Question::new("/facets", "The values that runs can be filtered by.")
            .of_store(|store, _: &NoQuery| search::facets(store)),
        Question::new("/fields", "The measures, tags and metadata that the chosen runs have.").of_store(search::fields),
        Question::new("/find", "A few runs, kernels and saved views that have all the words.").of_store(find::find),
        Question::new("/devices", "The catalogue of GPU models, with their peaks and sources.")
            .of_store(|store, paging: &Paging| Ok(paging.page(devices::catalogue(store)?.0))),
        Question::new("/kind-corrections", "The team's corrections of kernels' kinds, the oldest first.")
            .of_store(|store, paging: &Paging| Ok(paging.page(kinds::list(store)?))),
        Question::new("/work-models", "The team's models of FLOPs and bytes, the oldest first.")
            .of_store(|store, paging: &Paging| Ok(paging.page(work_models::list(store)?))),
        Question::new("/views", "The saved views, the latest first.")
            .of_store(|store, paging: &Paging| Ok(paging.page(views::list(store)?))),
        Question::new("/missing-runs", "The runs that a page's address needs, and that were deleted or purged.")
            .of_store(|store, query: &LinkQuery| views::missing_runs(store, &query.link)),
        Question::new("/architectures/sets", "Sets of runs that look like one workload on several GPUs.")
            .of_store(|store, paging: &Paging| Ok(paging.page(findings::run_sets(store)?))),
    ]
}

fn across_runs() -> Vec<Route> {
    vec![
        Question::new("/check", "Holds a candidate to its baseline and budget. A failed check is a successful answer.")
            .selects_by(Selection::ALL)
            .of_store(check::check),
        Question::new("/roofline", "The kernels of one or more runs under the ceilings of their GPUs.")
            .selects_by(Selection::ALL)
            .of_store(findings::roofline),
        Question::new("/architectures", "One workload across GPUs.")
            .selects_by(Selection::ALL)
            .of_store(findings::architectures),
        Question::new("/benchmarks", "Benchmarks side by side: winners, geometric means and coverage.")
            .of_store(benchmarks::side_by_side),
        Question::new("/campaigns", "Attempts at the same work, the best first.").of_store(campaigns::campaign),
        Question::new("/next-steps", "The comparisons, rankings and trends that the chosen runs are good for.")
            .of_store(campaigns::next_steps),
        Question::new("/trends", "A time or a metric over many runs, with its lasting changes.")
            .selects_by(Selection::OF_MANY_RUNS)
            .of_store(trends::trend),
        Question::new("/ensembles", "A figure of many runs against one of their fields, with facets and scaling.")
            .selects_by(Selection::OF_MANY_RUNS)
            .of_store(ensembles::ensemble),
    ]
}

fn tables_of_a_run() -> Vec<Route> {
    vec![
        Question::new("/runs/{id}", "A run's overview.")
            .selects_by(Selection::ALL)
            .of_run(|view, limit: &ListLimit| listings::detail(view, *limit)),
        Question::new("/runs/{id}/kernels", "A run's kernels, largest total first.")
            .selects_by(Selection::ALL)
            .of_run(listings::kernel_page),
        Question::new("/runs/{id}/markers", "A run's marked ranges by name, largest total first.")
            .selects_by(Selection::ALL)
            .of_run(|view, query| listings::calls(view, SpanKind::Marker, query)),
        Question::new("/runs/{id}/host-calls", "A run's host calls by name, largest total first.")
            .selects_by(Selection::ALL)
            .of_run(|view, query| listings::calls(view, SpanKind::HostCall, query)),
        Question::new("/runs/{id}/counters", "A run's hardware counters, by kernel.")
            .selects_by(Selection::ALL)
            .of_run(|view, paging: &Paging| Ok(paging.page(listings::counters(view)?))),
        Question::new("/runs/{id}/operators/counters", "A run's hardware counters, by framework operator.")
            .selects_by(Selection::ALL)
            .of_run(|view, paging: &Paging| Ok(paging.page(view.operator_counters()?))),
        Question::new("/runs/{id}/copies", "A run's copies, by direction.")
            .selects_by(Selection::PLACE_AND_TIME)
            .of_run(|view, paging: &Paging| Ok(paging.page(listings::copies(view)?))),
        Question::new("/runs/{id}/regions", "A run's call tree, parents before their children.")
            .selects_by(Selection::PLACE)
            .of_run(listings::regions),
        Question::new("/runs/{id}/operators", "Kernel time by innermost framework operator, largest total first.")
            .selects_by(Selection::ALL)
            .of_run(|view, query| GroupedBy::Operator.groups(view, query)),
        Question::new("/runs/{id}/operators/{key}/kernels", "The kernels of one operator, largest total first.")
            .selects_by(Selection::ALL)
            .of_key(|view, key, query| GroupedBy::Operator.members(view, key, query)),
        Question::new("/runs/{id}/kinds", "Kernel time by kind of kernel, largest total first.")
            .selects_by(Selection::ALL)
            .of_run(|view, query| GroupedBy::Kind.groups(view, query)),
        Question::new("/runs/{id}/kinds/{key}/kernels", "The kernels of one kind, largest total first.")
            .selects_by(Selection::ALL)
            .of_key(|view, key, query| GroupedBy::Kind.members(view, key, query)),
        Question::new("/runs/{id}/modules", "Kernel time by the class of the innermost module, largest total first.")
            .selects_by(Selection::ALL)
            .of_run(|view, query| GroupedBy::Module.groups(view, query)),
        Question::new("/runs/{id}/modules/{key}/kernels", "The kernels of one module, largest total first.")
            .selects_by(Selection::ALL)
            .of_key(|view, key, query| GroupedBy::Module.members(view, key, query)),
        Question::new("/runs/{id}/graph-places", "Kernel time by place in a replayed graph, largest total first.")
            .selects_by(Selection::PLACE_AND_TIME)
            .of_run(|view, query| GroupedBy::GraphPlace.groups(view, query)),
        Question::new("/runs/{id}/benchmarks", "Benchmark results, a row for each input, implementation and metric.")
            .of_run(|view, paging: &Paging| Ok(paging.page(benchmarks::rows(view)?))),
        Question::new("/runs/{id}/series", "What a run measured over the iterations of its loops.")
            .selects_by(Selection::PLACE)
            .of_run(|view: &RunView, paging: &Paging| Ok(paging.page(tree::series(view.run())))),
    ]
}

fn one_kernel() -> Vec<Route> {
    vec![
        Question::new("/runs/{id}/kernels/{key}", "A kernel's distribution, launch shapes, resources and counters.")
            .selects_by(Selection::ALL)
            .of_key(|view, key, limit: &ListLimit| kernel::detail(view, key, *limit)),
        Question::new("/runs/{id}/kernels/{key}/shapes", "A kernel's launch shapes, largest total first.")
            .selects_by(Selection::ALL)
            .of_key(kernel::shapes),
        Question::new("/runs/{id}/kernels/{key}/dispatches", "A kernel's single dispatches.")
            .selects_by(Selection::ALL)
            .of_key(kernel::dispatches),
        Question::new("/runs/{id}/kernels/{key}/counter", "A counter over a kernel's dispatches.")
            .selects_by(Selection::ALL)
            .of_key(|view, key, query: &CounterQuery| kernel::counter(view, key, &query.name)),
        Question::new(
            "/runs/{id}/kernels/{key}/hotspots",
            "A kernel's hot instructions, source lines and stall reasons, from the PC samples of all its dispatches.",
        )
        .of_key(|view, key, _: &NoQuery| kernel::hotspots(view, key)),
    ]
}

fn analyses_of_a_run() -> Vec<Route> {
    vec![
        Question::new("/runs/{id}/gpus", "Each kind of GPU, with the facts that its metrics and peaks rest on.")
            .selects_by(Selection::ALL)
            .of_run(|view, paging: &Paging| Ok(paging.page(findings::gpus(view)?))),
        Question::new("/runs/{id}/efficiency", "FLOPs, bytes, share of peak and headroom, the most headroom first.")
            .selects_by(Selection::PLACE_AND_TIME)
            .of_run(efficiency::efficiency),
        Question::new("/runs/{id}/metrics", "Metrics derived from a run's counters, for each kind of GPU.")
            .selects_by(Selection::ALL)
            .of_run(metrics::metrics),
        Question::new(
            "/runs/{id}/metrics/series",
            "One metric, or the caller's formula, over the selected dispatches.",
        )
        .selects_by(Selection::ALL)
        .of_run(|view, query| Ok(Paging::default().page(metrics::series(view, query)?))),
        Question::new("/runs/{id}/tree", "Regions or marked ranges, with the kernels, copies and counters under each.")
            .selects_by(Selection::PLACE_AND_TIME)
            .of_run(trees::call_tree),
        Question::new("/runs/{id}/collectives", "Collectives split into waiting and transfer, and who is late.")
            .selects_by(Selection::TIME)
            .of_run(collectives::collectives),
    ]
}

fn timeline_of_a_run() -> Vec<Route> {
    vec![
        Question::new("/runs/{id}/timeline", "The tracks. A run without real start times has none, and answers 404.")
            .selects_by(Selection::OF_TRACKS)
            .of_run(|view, _: &NoQuery| timeline::outline(view)),
        Question::new("/runs/{id}/timeline/window", "A window's events, joined where they cannot be told apart.")
            .selects_by(&["align"])
            .of_run(timeline::window),
        Question::new("/runs/{id}/timeline/samples", "What was sampled during a window, such as each GPU's power.")
            .selects_by(&["align"])
            .of_run(|view, query| Ok(Paging::default().page(timeline::samples(view, query)?))),
        Question::new("/runs/{id}/timeline/search", "The next or the previous event whose name holds a text.")
            .selects_by(&["align"])
            .of_run(timeline::search),
        Question::new("/runs/{id}/timeline/event", "One event, and the other end of its launch.")
            .selects_by(&["align"])
            .of_run(timeline::event),
        Question::new("/runs/{id}/timeline/split", "Each GPU's compute, communication, copies, idle time and gaps.")
            .selects_by(Selection::PLACE_AND_TIME)
            .of_run(|view, _: &NoQuery| timeline::split(view)),
        Question::new("/runs/{id}/timeline/path", "The critical path of a range or a step.")
            .selects_by(Selection::PLACE_AND_TIME)
            .of_run(|view, _: &NoQuery| timeline::critical_path(view)),
        Question::new("/runs/{id}/steps", "A run's steps, with where each one's time went.")
            .selects_by(Selection::OF_STEPS)
            .of_run(steps::steps),
        Question::new("/runs/{id}/timeline/kernels", "The kernel table of the dispatches that start in a range.")
            .selects_by(Selection::ALL)
            .of_run(timeline::kernels),
    ]
}
