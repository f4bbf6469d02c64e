//! Which dispatches a metric is taken over.

use std::ops::RangeInclusive;

use profboard_api::MetricQuery;
use profboard_model::{DeviceId, Dispatch, KernelId, Run};

use crate::names;
use crate::views::{device_label, find_kernel};

const LISTED: usize = 12;

/// A choice that names nothing. The message lists what could have been chosen.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SelectionError(pub String);

/// Each part that is left empty selects everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    pub kernels: Vec<KernelId>,
    /// The profiler's own ids.
    pub dispatch_ids: Vec<RangeInclusive<i64>>,
    pub devices: Vec<DeviceId>,
}

impl Selection {
    pub fn of(query: &MetricQuery, run: &Run) -> Result<Self, SelectionError> {
        let ranges = query.dispatch.iter().flat_map(|list| list.split(','));
        Ok(Self {
            kernels: query.kernel.iter().map(|text| kernel(run, text)).collect::<Result<_, _>>()?,
            dispatch_ids: ranges.map(range).collect::<Result<_, _>>()?,
            devices: query.device.iter().map(|&index| device(run, index)).collect::<Result<_, _>>()?,
        })
    }

    pub(super) fn has(&self, kernel: KernelId, device: Option<DeviceId>) -> bool {
        (self.kernels.is_empty() || self.kernels.contains(&kernel))
            && (self.devices.is_empty() || device.is_some_and(|device| self.devices.contains(&device)))
    }

    pub(super) fn has_id(&self, id: Option<i64>) -> bool {
        self.dispatch_ids.is_empty() || id.is_some_and(|id| self.dispatch_ids.iter().any(|ids| ids.contains(&id)))
    }

    /// Fails where one of the ids or ranges matches none of these dispatches.
    pub(super) fn check_ids<'a>(&self, among: impl Iterator<Item = &'a Dispatch>) -> Result<(), SelectionError> {
        if self.dispatch_ids.is_empty() {
            return Ok(());
        }
        let mut ids: Vec<i64> = among.filter_map(|dispatch| dispatch.source_id).collect();
        ids.sort_unstable();
        ids.dedup();
        let Some(absent) = self.dispatch_ids.iter().find(|range| !ids.iter().any(|id| range.contains(id))) else {
            return Ok(());
        };
        let runs = ids.chunk_by(|a, b| a.checked_add(1) == Some(*b)).map(|run| span(&(run[0]..=run[run.len() - 1])));
        Err(SelectionError(format!("the selection has no dispatch {}; it has {}", span(absent), listed(runs))))
    }
}

fn span(ids: &RangeInclusive<i64>) -> String {
    if ids.start() == ids.end() { ids.start().to_string() } else { format!("{}-{}", ids.start(), ids.end()) }
}

fn listed(items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    match items.len() {
        0 => "none".to_owned(),
        1..=LISTED => items.join(", "),
        count => format!("{} and {} more", items[..LISTED].join(", "), count - LISTED),
    }
}

fn range(text: &str) -> Result<RangeInclusive<i64>, SelectionError> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err(SelectionError(format!("'{text}' is not a dispatch id or a range like 10-20"))),
    }
}

fn device(run: &Run, index: u32) -> Result<DeviceId, SelectionError> {
    if (index as usize) < run.devices.len() {
        return Ok(DeviceId(index));
    }
    let known = (0..run.devices.len() as u32).map(|index| format!("{index} ({})", device_label(run, DeviceId(index))));
    Err(SelectionError(format!("the run has no device {index}; it has {}", listed(known))))
}

fn kernel(run: &Run, text: &str) -> Result<KernelId, SelectionError> {
    if let Some(id) = find_kernel(run, text).or_else(|| find_kernel(run, &names::key(text))) {
        return Ok(id);
    }
    let full: Vec<&str> = run.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
    let short = names::short_names(&full);
    let matching = |is_match: &dyn Fn(usize) -> bool| (0..full.len()).filter(|&at| is_match(at)).collect::<Vec<_>>();
    let exact = matching(&|at| short[at] == text || run.kernels[at].source_names.iter().any(|name| name == text));
    let found = if exact.is_empty() { matching(&|at| full[at].contains(text)) } else { exact };
    let entry = |at: usize| format!("{} ({})", short[at], names::key(full[at]));
    Err(SelectionError(match found[..] {
        [only] => return Ok(KernelId(only as u32)),
        [] => format!("the run has no kernel '{text}'; it has {}", listed((0..full.len()).map(entry))),
        _ => format!("'{text}' fits several kernels; give a key: {}", listed(found.into_iter().map(entry))),
    }))
}
