//! A run that is read from its files into memory, and never stored.

use std::convert::Infallible;
use std::mem::take;
use std::sync::{Arc, OnceLock};

use profboard_analysis::Profile;
use profboard_analysis::{Intake, views, with_root_region};
use profboard_api as api;
use profboard_import::PlannedRun;
use profboard_model::timeline::Timeline;
use profboard_model::{
    Batch, CounterColumn, CounterId, CounterSummary, Dispatch, DispatchIndex, Sink, SinkError, Span,
};

use crate::operations::{Error, Result, diagnostics};

/// A trace without counters seldom needs single events, so past this many they are let go, and read again if it does.
const MAX_UNCOUNTED: usize = 100_000;

pub struct UnstoredRun {
    planned: PlannedRun,
    pub(super) profile: Arc<Profile>,
    pub(super) counter_summaries: Vec<CounterSummary>,
    /// Its clocks and tracks, without the rows.
    pub(super) timeline: Option<Timeline>,
    events: OnceLock<Events>,
}

impl UnstoredRun {
    /// `id` tells it from other runs. Its files must stay where they are for as long as it is used.
    pub fn read(planned: PlannedRun, id: String) -> Result<Self, profboard_import::Note> {
        let mut sinks = (Intake::default(), UnlessMany(Some(Events::default())));
        let mut run = planned.read(&mut sinks).map_err(|error| planned.failure(error))?;
        let (intake, UnlessMany(events)) = sinks;
        let (summarizer, builder) = intake.audit(&mut run);
        let Ok(built) = builder.finish(&run, &mut |_, _| Ok::<_, Infallible>(()));
        let (timeline, elapsed) = built.map(|built| (built.timeline, built.elapsed)).unzip();
        let mut summary = summarizer.finish(&run);
        summary.elapsed = with_root_region(&run, elapsed.flatten());
        let listed = api::Run {
            id,
            name: planned.name.clone(),
            format: planned.format.to_owned(),
            arch: views::architectures(&run.devices),
            products: views::products(&run.devices),
            tags: planned.result.flaw.iter().map(|flaw| (api::INVALID_TAG.to_owned(), flaw.clone())).collect(),
            measures: planned.result.measures.iter().map(views::measure).collect(),
            warnings: run.warnings(),
            diagnostics: run.diagnostics.iter().map(diagnostics::describe).collect(),
            ..views::with_totals(api::Run::default(), &summary)
        };
        let counter_summaries = take(&mut summary.counters);
        let events = events.map(OnceLock::from).unwrap_or_default();
        Ok(Self { planned, profile: Arc::new(Profile { listed, run, summary }), counter_summaries, timeline, events })
    }

    fn read_again<S: Sink>(&self, mut sink: S) -> Result<S> {
        self.planned.read(&mut sink).map_err(Error::invalid)?;
        Ok(sink)
    }

    pub(super) fn events(&self) -> Result<&Events> {
        if let Some(events) = self.events.get() {
            return Ok(events);
        }
        let events = self.read_again(Events::default())?;
        Ok(self.events.get_or_init(|| events))
    }

    /// As [`Self::events`], but a run without counters is not read again.
    pub(super) fn counted_events(&self) -> Result<&Events> {
        static NONE: Events = Events { dispatches: Vec::new(), spans: Vec::new(), values: Vec::new() };
        if self.profile.run.counters.is_empty() { Ok(&NONE) } else { self.events() }
    }
}

#[derive(Default)]
pub struct Events {
    pub(super) dispatches: Vec<(DispatchIndex, Dispatch)>,
    pub(super) spans: Vec<Span>,
    /// By counter and dispatch, with NaN for unknown: a third smaller than values with their indices.
    values: Vec<Vec<f64>>,
}

impl Events {
    fn add(&mut self, column: &CounterColumn) {
        self.values.resize_with(self.values.len().max(column.counter.index() + 1), Vec::new);
        let values = &mut self.values[column.counter.index()];
        if (values.len() as u32..).zip(&column.dispatches).fold(true, |follows, (next, own)| follows & (own.0 == next))
        {
            return values.extend_from_slice(&column.values);
        }
        let length = column.dispatches.iter().max().map_or(0, |last| last.index() + 1);
        values.resize(values.len().max(length), f64::NAN);
        column.dispatches.iter().zip(&column.values).for_each(|(dispatch, value)| values[dispatch.index()] = *value);
    }

    pub(super) fn column(&self, counter: CounterId) -> CounterColumn {
        let all = (0..).map(DispatchIndex).zip(self.values.get(counter.index()).into_iter().flatten().copied());
        let (dispatches, values) = all.filter(|(_, value)| !value.is_nan()).unzip();
        CounterColumn { counter, dispatches, values }
    }

    pub(super) fn values(&self, counter: CounterId, dispatches: &[DispatchIndex]) -> Vec<f64> {
        let values = self.values.get(counter.index()).map_or(&[][..], Vec::as_slice);
        dispatches.iter().map(|dispatch| values.get(dispatch.index()).copied().unwrap_or(f64::NAN)).collect()
    }
}

impl Sink for Events {
    fn write(&mut self, batch: &Batch) -> Result<(), SinkError> {
        match batch {
            Batch::Dispatches(all) => {
                let indices = (self.dispatches.len() as u32..).map(DispatchIndex);
                self.dispatches.extend(indices.zip(all.iter().copied()));
            }
            Batch::Counters(columns) => columns.iter().for_each(|column| self.add(column)),
            Batch::Spans(spans) => self.spans.extend_from_slice(spans),
            Batch::Samples(_) => {}
        }
        Ok(())
    }
}

struct UnlessMany(Option<Events>);

impl Sink for UnlessMany {
    fn write(&mut self, batch: &Batch) -> Result<(), SinkError> {
        self.0
            .take_if(|events| events.values.is_empty() && events.dispatches.len() + events.spans.len() > MAX_UNCOUNTED);
        self.0.as_mut().map_or(Ok(()), |events| events.write(batch))
    }
}
