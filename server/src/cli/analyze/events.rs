//! A run's dispatches and counter values, held in memory for as long as they may be needed.

use std::convert::Infallible;

use profboard_model::{Batch, CounterColumn, CounterId, Counters, Dispatch, DispatchIndex, Sink, SinkError};

/// A trace without counters needs no single dispatches, so after this many without one they are let go.
const MAX_UNCOUNTED: usize = 100_000;

#[derive(Default)]
pub struct Events {
    pub dispatches: Vec<(DispatchIndex, Dispatch)>,
    /// By counter and dispatch, with NaN for unknown: a third smaller than values with their indices.
    values: Vec<Vec<f64>>,
    keeps_all: bool,
    pub is_dropped: bool,
}

impl Events {
    pub fn new(keeps_all: bool) -> Self {
        Self { keeps_all, ..Self::default() }
    }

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
}

impl Counters for Events {
    type Error = Infallible;

    fn values(&self, counter: CounterId, dispatches: &[DispatchIndex]) -> Result<Vec<f64>, Infallible> {
        let values = self.values.get(counter.index()).map_or(&[][..], Vec::as_slice);
        Ok(dispatches.iter().map(|dispatch| values.get(dispatch.index()).copied().unwrap_or(f64::NAN)).collect())
    }
}

impl Sink for Events {
    fn write(&mut self, batch: &Batch) -> Result<(), SinkError> {
        match batch {
            _ if self.is_dropped => {}
            Batch::Dispatches(_)
                if !self.keeps_all && self.values.is_empty() && self.dispatches.len() > MAX_UNCOUNTED =>
            {
                *self = Self { is_dropped: true, ..Self::default() };
            }
            Batch::Dispatches(all) => {
                let indices = (self.dispatches.len() as u32..).map(DispatchIndex);
                self.dispatches.extend(indices.zip(all.iter().copied()));
            }
            Batch::Counters(columns) => columns.iter().for_each(|column| self.add(column)),
            _ => {}
        }
        Ok(())
    }
}
