//! Where the bulky parts of a run go while it is read.

use std::convert::Infallible;

use rustc_hash::FxHashMap;

use crate::{CounterColumn, CounterId, Counters, Dispatch, DispatchIndex, Sample, Span};

/// A bounded piece of a run. Counter values always follow the dispatches that they belong to.
#[derive(Clone, Debug, PartialEq)]
pub enum Batch {
    /// Continues the run's numbering of dispatches.
    Dispatches(Vec<Dispatch>),
    Counters(Vec<CounterColumn>),
    Spans(Vec<Span>),
    Samples(Vec<Sample>),
}

/// Why a sink could not go on. It is never the input's fault.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SinkError(pub String);

pub trait Sink {
    fn write(&mut self, batch: &Batch) -> Result<(), SinkError>;

    /// More take more memory, and so more time.
    fn counter_values_per_batch(&self) -> usize {
        1 << 20
    }
}

/// Feeds both.
impl<A: Sink, B: Sink> Sink for (A, B) {
    fn write(&mut self, batch: &Batch) -> Result<(), SinkError> {
        self.0.write(batch)?;
        self.1.write(batch)
    }

    fn counter_values_per_batch(&self) -> usize {
        self.0.counter_values_per_batch().max(self.1.counter_values_per_batch())
    }
}

/// Keeps everything in memory.
#[derive(Debug, Default, PartialEq)]
pub struct Collector {
    pub dispatches: Vec<Dispatch>,
    pub counters: Vec<CounterColumn>,
    pub spans: Vec<Span>,
    pub samples: Vec<Sample>,
}

impl Sink for Collector {
    fn write(&mut self, batch: &Batch) -> Result<(), SinkError> {
        match batch {
            Batch::Dispatches(dispatches) => self.dispatches.extend_from_slice(dispatches),
            Batch::Counters(columns) => self.counters.extend_from_slice(columns),
            Batch::Spans(spans) => self.spans.extend_from_slice(spans),
            Batch::Samples(samples) => self.samples.extend_from_slice(samples),
        }
        Ok(())
    }
}

impl Counters for Collector {
    type Error = Infallible;

    fn values(&self, counter: CounterId, dispatches: &[DispatchIndex]) -> Result<Vec<f64>, Infallible> {
        let columns = self.counters.iter().filter(|column| column.counter == counter);
        let known: FxHashMap<_, _> = columns.flat_map(|column| column.dispatches.iter().zip(&column.values)).collect();
        Ok(dispatches.iter().map(|dispatch| known.get(dispatch).map_or(f64::NAN, |value| **value)).collect())
    }
}
