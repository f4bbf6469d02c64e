//! Reading chunks of events. One thread has the connection, and others decode ahead of it.

use std::ops::RangeInclusive;

use profboard_pipeline::in_order;
use rusqlite::{OptionalExtension, params};

use crate::chunks::events::Chunk;
use crate::error::Result;
use crate::{RunReader, tables};

/// A chunk's first row, and its number of rows.
pub(crate) type Rows = (usize, usize);

impl RunReader {
    /// With a window of time, those that lie wholly outside it are left out.
    pub(crate) fn chunks(&self, kind: &str, window_ns: Option<RangeInclusive<i64>>) -> Result<Vec<Rows>> {
        let query = "SELECT first_row, rows FROM event_chunks
                     WHERE dataset = ?1 AND kind = ?2 AND (?3 IS NULL OR (max_ns >= ?3 AND min_ns <= ?4))
                     ORDER BY first_row";
        let (from, to) = window_ns.map(RangeInclusive::into_inner).unzip();
        let key = params![self.record().dataset, kind, from, to];
        tables::select(&self.snapshot, query, key, |row| Ok(row.try_into()?))
    }

    pub(crate) fn fetch_chunk<const COLUMNS: usize>(
        &self,
        kind: &str,
        (first_row, rows): Rows,
        names: [&str; COLUMNS],
    ) -> Result<Chunk<COLUMNS, Option<Vec<u8>>>> {
        let query = "SELECT data FROM event_columns WHERE dataset = ? AND kind = ? AND first_row = ? AND name = ?";
        let (mut query, mut columns) = (self.snapshot.prepare_cached(query)?, [const { None }; COLUMNS]);
        for (column, name) in columns.iter_mut().zip(names) {
            let key = params![self.record().dataset, kind, first_row, name];
            *column = query.query_row(key, |row| row.get(0)).optional()?;
        }
        Ok(Chunk { first_row, rows, columns })
    }

    /// `convert` runs on the decoding threads, and `take` gets its results on this one, in order.
    pub(crate) fn scan_chunks<const COLUMNS: usize, T: Send>(
        &self,
        kind: &str,
        chunks: Vec<Rows>,
        names: [&str; COLUMNS],
        convert: impl Fn(Chunk<COLUMNS>) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let decode = |packed: Chunk<COLUMNS, Option<Vec<u8>>>| convert(packed.decode()?);
        if chunks.len() < 2 {
            return chunks.into_iter().try_for_each(|rows| take(decode(self.fetch_chunk(kind, rows, names)?)?));
        }
        in_order(
            |give| chunks.into_iter().try_for_each(|rows| give(self.fetch_chunk(kind, rows, names)?)),
            decode,
            |converted| take(converted?),
        )
    }
}
