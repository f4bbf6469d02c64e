//! How dispatches and spans are split into named columns. A column added here reads as unknown in older chunks.

use profboard_model::{Dispatch, KernelId, LabelId, LaneId, LaunchId, Span, SpanKind};

use super::codec::{self, Column};
use crate::error::Result;

pub(crate) const DISPATCHES: &str = "dispatch";
pub(crate) const SPANS: &str = "span";
pub(crate) const KERNEL: &str = "kernel";
/// Append only: a kind is stored as its position here.
const SPAN_KINDS: [SpanKind; 3] = [SpanKind::Copy, SpanKind::HostCall, SpanKind::Marker];

pub(crate) struct EventChunk {
    pub kind: &'static str,
    pub rows: usize,
    pub min_ns: Option<i64>,
    pub max_ns: Option<i64>,
    pub columns: Vec<(&'static str, Vec<u8>)>,
}

impl EventChunk {
    fn new(kind: &'static str, times: impl ExactSizeIterator<Item = (Option<i64>, Option<i64>)> + Clone) -> Self {
        let end = |(start, duration): (Option<i64>, Option<i64>)| Some(start?.saturating_add(duration.unwrap_or(0)));
        let min_ns = times.clone().filter_map(|(start, _)| start).min();
        Self { kind, rows: times.len(), min_ns, max_ns: times.filter_map(end).max(), columns: Vec::new() }
    }

    fn with<E>(mut self, name: &'static str, events: &[E], value: impl Fn(&E) -> Option<i64>) -> Self {
        self.columns.extend(codec::encode(events.iter().map(value)).map(|blob| (name, blob)));
        self
    }

    pub fn of_dispatches(events: &[Dispatch]) -> Self {
        Self::new(DISPATCHES, events.iter().map(|event| (event.start_ns, event.duration_ns)))
            .with(KERNEL, events, |event| Some(event.kernel.0.into()))
            .with("launch", events, |event| Some(event.launch.0.into()))
            .with("lane", events, |event| Some(event.lane.0.into()))
            .with("start_ns", events, |event| event.start_ns)
            .with("duration_ns", events, |event| event.duration_ns)
            .with("source_id", events, |event| event.source_id)
            .with("correlation", events, |event| event.correlation)
    }

    pub fn of_spans(events: &[Span]) -> Self {
        Self::new(SPANS, events.iter().map(|event| (event.start_ns, event.duration_ns)))
            .with("kind", events, |event| SPAN_KINDS.iter().position(|kind| *kind == event.kind).map(|at| at as i64))
            .with("label", events, |event| Some(event.label.0.into()))
            .with("lane", events, |event| Some(event.lane.0.into()))
            .with("start_ns", events, |event| event.start_ns)
            .with("duration_ns", events, |event| event.duration_ns)
            .with("bytes", events, |event| event.bytes)
            .with("correlation", events, |event| event.correlation)
    }
}

fn id(column: &Column, row: usize) -> u32 {
    column.get(row).unwrap_or_default() as u32
}

/// Given a chunk's kernel column and a way to load the others, returns what makes a dispatch of a row.
pub(crate) fn dispatch_rows(
    kernel: Column,
    load: impl Fn(&str) -> Result<Column>,
) -> Result<impl Fn(usize) -> Dispatch> {
    let (launch, lane, start, duration) = (load("launch")?, load("lane")?, load("start_ns")?, load("duration_ns")?);
    let (source_id, correlation) = (load("source_id")?, load("correlation")?);
    Ok(move |row| Dispatch {
        kernel: KernelId(id(&kernel, row)),
        launch: LaunchId(id(&launch, row)),
        lane: LaneId(id(&lane, row)),
        start_ns: start.get(row),
        duration_ns: duration.get(row),
        source_id: source_id.get(row),
        correlation: correlation.get(row),
    })
}

/// Like [`dispatch_rows`]. A row of no known kind gives `None`.
pub(crate) fn span_rows(load: impl Fn(&str) -> Result<Column>) -> Result<impl Fn(usize) -> Option<Span>> {
    let (kind, label, lane, start) = (load("kind")?, load("label")?, load("lane")?, load("start_ns")?);
    let (duration, bytes, correlation) = (load("duration_ns")?, load("bytes")?, load("correlation")?);
    Ok(move |row| {
        Some(Span {
            kind: *SPAN_KINDS.get(kind.get(row)? as usize)?,
            label: LabelId(id(&label, row)),
            lane: LaneId(id(&lane, row)),
            start_ns: start.get(row),
            duration_ns: duration.get(row),
            bytes: bytes.get(row),
            correlation: correlation.get(row),
        })
    })
}
