//! A run's kernels, grouped by the operator or the module that launched them, or by their kind.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use profboard_api::{GroupedKernel, KernelGroup, KernelGroups, UNATTRIBUTED, format};
use profboard_model::{KernelId, OperatorId, Run, SpanKind, Summary};

use crate::kinds::{self, Kind};
use crate::names;
use crate::statistics::{grouped, known_sum, share};

/// Below this share of the time, kernels without an operator are not worth a sentence.
pub(crate) const NOTABLE_UNATTRIBUTED: f64 = 0.01;

/// Some dispatches of one kernel, and the group that they count towards.
#[derive(Clone, Copy)]
pub(crate) struct GroupMember<'a> {
    pub group: &'a str,
    pub inputs: Option<&'a str>,
    pub kernel: KernelId,
    pub kind: Kind,
    pub dispatches: Option<u64>,
    pub operator_calls: Option<u64>,
    pub total_ns: Option<i64>,
}

/// `counted_under` gives the operator that another's kernels count towards: itself, or one around it.
pub(crate) fn by_operator<'a>(
    run: &'a Run,
    summary: &Summary,
    counted_under: impl Fn(OperatorId) -> OperatorId,
) -> Vec<GroupMember<'a>> {
    let kinds = kinds::of_run(run);
    let members = summary.operators.iter().map(|row| {
        let id = row.operator.map(&counted_under);
        let operator = id.map(|id| &run.operators[id.index()]);
        GroupMember {
            group: operator.map_or(UNATTRIBUTED, |operator| &operator.name),
            inputs: operator.and_then(|operator| operator.inputs.as_deref()),
            kernel: row.kernel,
            kind: kinds[row.kernel.index()],
            dispatches: Some(row.dispatches),
            operator_calls: row.operator.and_then(|own| row.calls_at(run.outwards(own).position(|at| Some(at) == id)?)),
            total_ns: row.total_ns,
        }
    });
    members.collect()
}

pub(crate) fn by_kind(run: &Run, summary: &Summary) -> Vec<GroupMember<'static>> {
    let (kinds, wholes) = (kinds::of_run(run), summary.kernels.iter());
    let members = wholes.map(|row| {
        let (kernel, kind) = (row.kernel, kinds[row.kernel.index()]);
        let (dispatches, total_ns) = (row.stats.calls, row.stats.total_ns);
        GroupMember { group: kind.name(), inputs: None, kernel, kind, dispatches, operator_calls: None, total_ns }
    });
    members.collect()
}

pub(crate) fn by_module<'a>(run: &'a Run, summary: &Summary) -> Vec<GroupMember<'a>> {
    let members = by_operator(run, summary, |id| id).into_iter().zip(summary.operators.iter());
    let members = members.map(|(member, row)| {
        let group = row.module.map_or(UNATTRIBUTED, |id| &run.modules[id.index()]);
        GroupMember { group, inputs: None, operator_calls: None, ..member }
    });
    members.collect()
}

pub(crate) fn split<'a, K: Ord>(
    members: &[GroupMember<'a>],
    key: impl Fn(&GroupMember<'a>) -> K,
) -> BTreeMap<K, Vec<GroupMember<'a>>> {
    grouped(members.iter().map(|member| (key(member), *member)))
}

pub(crate) fn total_ns(members: &[GroupMember]) -> Option<i64> {
    known_sum(members.iter().map(|member| member.total_ns))
}

pub(crate) fn dispatches(members: &[GroupMember]) -> Option<u64> {
    known_sum(members.iter().map(|member| member.dispatches))
}

pub(crate) fn operator_calls(members: &[GroupMember]) -> Option<u64> {
    known_sum(members.iter().map(|member| member.operator_calls)).filter(|calls| *calls > 0)
}

/// The kind that has most of their time.
pub(crate) fn main_kind(members: &[GroupMember]) -> Kind {
    let kinds = grouped(members.iter().map(|member| (member.kind, member.total_ns))).into_iter();
    kinds.max_by_key(|(_, times)| known_sum(times.iter().copied())).map_or(Kind::Other, |(kind, _)| kind)
}

/// Null for a run without operators.
pub(crate) fn unattributed_share(summary: &Summary) -> Option<f64> {
    let without = summary.operators.iter().filter(|row| row.operator.is_none()).map(|row| row.total_ns);
    share(known_sum(without), summary.kernel_time_ns).filter(|_| !summary.operators.is_empty())
}

/// The share of kernel time whose kind is "other" only because no rule knows the kernel.
pub(crate) fn unknown_kind_share(run: &Run, summary: &Summary) -> Option<f64> {
    let mut members = by_kind(run, summary);
    members.retain(|member| member.kind == Kind::Other && run.kernels[member.kernel.index()].corrected_kind.is_none());
    share(total_ns(&members), summary.kernel_time_ns)
}

pub(crate) fn is_graph_launch(call: &str) -> bool {
    call.contains("GraphLaunch")
}

pub(crate) fn has_graphs(summary: &Summary) -> bool {
    summary.spans_of(SpanKind::HostCall).any(|call| is_graph_launch(&call.label))
}

/// By innermost operator. Empty for a run without any.
pub fn operators(run: &Run, summary: &Summary) -> KernelGroups {
    let mut groups = attributed(rows(run, summary, &by_operator(run, summary, |id| id)), "operator");
    groups.unattributed_share = unattributed_share(summary);
    if groups.unattributed_share >= Some(NOTABLE_UNATTRIBUTED) && has_graphs(summary) {
        groups.headline += " A replayed graph has operators only with a trace of its capture. The rows by kind, or by \
                            place in the graph, need none.";
    }
    groups
}

/// By the class of the innermost module. Empty for a run without any.
pub fn modules(run: &Run, summary: &Summary) -> KernelGroups {
    let members = if run.modules.is_empty() { Vec::new() } else { by_module(run, summary) };
    attributed(rows(run, summary, &members), "module")
}

fn attributed(items: Vec<KernelGroup>, noun: &str) -> KernelGroups {
    let top = items.iter().find(|row| row.name != UNATTRIBUTED).and_then(|row| Some((&row.name, row.share?)));
    let rest = match items.iter().find(|row| row.name == UNATTRIBUTED) {
        None => format!(" Every kernel has its {noun}."),
        Some(row) => row.share.map(|share| format!(" {} has no {noun}.", format::percent(share))).unwrap_or_default(),
    };
    let headline = top.map_or_else(
        || format!("No kernel's time is tied to any {noun}."),
        |(name, share)| format!("{} has the most kernel time, {}.{rest}", format::quoted(name), format::percent(share)),
    );
    KernelGroups { headline, unattributed_share: None, total: items.len() as u64, items }
}

pub fn kernel_kinds(run: &Run, summary: &Summary) -> KernelGroups {
    let items = rows(run, summary, &by_kind(run, summary));
    let shares = items.iter().take(3).filter_map(|row| Some(format!("{} {}", format::percent(row.share?), row.name)));
    let headline = match shares.collect::<Vec<_>>().join(", ") {
        text if text.is_empty() => "The files give no kernel times.".to_owned(),
        text => format!("Kernel time is {text}, based on the kernels' names."),
    };
    KernelGroups { headline, unattributed_share: None, total: items.len() as u64, items }
}

pub(crate) fn rows(run: &Run, summary: &Summary, members: &[GroupMember]) -> Vec<KernelGroup> {
    let short_names = names::of_run(run);
    let kernel = |((inputs, kernel), members): ((Option<&str>, KernelId), Vec<GroupMember>)| GroupedKernel {
        key: names::key(&run.kernels[kernel.index()].name),
        short_name: short_names[kernel.index()].clone(),
        inputs: inputs.map(str::to_owned),
        calls: dispatches(&members),
        total_ns: total_ns(&members),
    };
    let row = |(name, members): (&str, Vec<GroupMember>)| {
        let mut kernels: Vec<_> =
            split(&members, |member| (member.inputs, member.kernel)).into_iter().map(kernel).collect();
        kernels.sort_by_key(|kernel| Reverse((kernel.total_ns, kernel.calls)));
        KernelGroup {
            key: names::key(name),
            name: name.to_owned(),
            kind: main_kind(&members).name().to_owned(),
            calls: dispatches(&members),
            operator_calls: operator_calls(&members),
            total_ns: total_ns(&members),
            share: share(total_ns(&members), summary.kernel_time_ns),
            total_kernels: kernels.len() as u64,
            kernels,
        }
    };
    let mut rows: Vec<KernelGroup> = split(members, |member| member.group).into_iter().map(row).collect();
    rows.sort_by_key(|row| Reverse((row.total_ns, row.calls)));
    rows
}
