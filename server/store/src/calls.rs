//! A run's dispatches by kernel. On disk they lie in the order of time, so one kernel's are spread over every chunk.

use std::sync::Arc;

use profboard_model::{Calls, Dispatch, DispatchIndex, KernelId};

use crate::RunReader;
use crate::chunks::events::{self, CALL_COLUMNS, DISPATCH_COLUMNS, DISPATCHES};
use crate::error::{Error, Result};

/// A larger run's calls are not kept, and each request reads those of its one kernel.
const MAX_KEPT_CALLS: u64 = 25_000_000;
/// Keeps a damaged chunk from claiming all memory.
const MAX_KERNELS: usize = 1 << 24;

type ByKernel = Vec<Arc<Calls>>;

impl RunReader {
    /// The first call reads every kernel's, and later ones find them in memory.
    pub fn calls(&self, kernel: KernelId) -> Result<Arc<Calls>> {
        let all = match self.record().dispatches {
            Some(count) if count > MAX_KEPT_CALLS => Arc::new(self.read_calls(Some(kernel))?),
            _ => self.remember(|| {
                let all = self.read_calls(None)?;
                let bytes = all.iter().map(|calls| calls.bytes()).sum();
                Ok::<_, Error>((all, bytes))
            })?,
        };
        Ok(all.get(kernel.index()).cloned().unwrap_or_default())
    }

    fn read_calls(&self, only: Option<KernelId>) -> Result<ByKernel> {
        let mut all: Vec<Calls> = Vec::new();
        self.scan_chunks(DISPATCHES, self.chunks(DISPATCHES, None)?, CALL_COLUMNS, Ok, |chunk| {
            for (kernel, call, duration_ns) in events::calls(&chunk) {
                if kernel.index() >= all.len() {
                    let count = Some(kernel.index() + 1).filter(|count| *count <= MAX_KERNELS);
                    all.resize(count.ok_or_else(|| Error::damaged("a dispatch is of no kernel"))?, Calls::default());
                }
                if only.is_none_or(|only| only == kernel) {
                    all[kernel.index()].push(call, duration_ns);
                }
            }
            Ok(())
        })?;
        Ok(all.into_iter().map(Arc::new).collect())
    }

    /// These dispatches, in the order given. Only the chunks that hold one are read.
    pub fn dispatches_at(&self, indices: &[DispatchIndex]) -> Result<Vec<Dispatch>> {
        let mut wanted: Vec<(usize, usize)> = indices.iter().map(|index| index.index()).zip(0..).collect();
        wanted.sort_unstable();
        let within = |first_row: usize, rows: usize| {
            let [from, to] = [first_row, first_row + rows].map(|edge| wanted.partition_point(|(row, _)| *row < edge));
            &wanted[from..to]
        };
        let mut chunks = self.chunks(DISPATCHES, None)?;
        chunks.retain(|&(first_row, rows)| !within(first_row, rows).is_empty());
        let mut found = vec![None; indices.len()];
        self.scan_chunks(DISPATCHES, chunks, DISPATCH_COLUMNS, Ok, |chunk| {
            for &(row, place) in within(chunk.first_row, chunk.rows) {
                found[place] = Some(events::dispatch(&chunk, row - chunk.first_row));
            }
            Ok(())
        })?;
        found.into_iter().collect::<Option<_>>().ok_or_else(|| Error::damaged("a dispatch is missing"))
    }
}
