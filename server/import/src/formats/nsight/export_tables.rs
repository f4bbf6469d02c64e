//! Reads an export's tables. Versions leave out empty tables and add columns, so everything is selected by name.

use rusqlite::Row;

use crate::error::Result;
use crate::read::database::Database;
use crate::read::sqlite::integer;

pub(super) const ON_GPU: &str = "start end correlationId globalPid deviceId streamId";
pub(super) const ON_HOST: &str = "start end correlationId globalTid deviceId streamId";

/// The columns that every event has, from [`ON_GPU`] or [`ON_HOST`].
pub(super) struct ExportEvent {
    pub start: Option<i64>,
    pub end: Option<i64>,
    pub correlation: Option<i64>,
    /// The process is in bits 24 to 47, and the thread below.
    pub global_id: Option<i64>,
    pub device: Option<i64>,
    pub stream: Option<i64>,
}

impl ExportEvent {
    pub const COLUMNS: usize = 6;

    fn of(row: &Row) -> Self {
        let [start, end, correlation, global_id, device, stream] = std::array::from_fn(|at| integer(row, at));
        Self { start, end, correlation, global_id, device, stream }
    }

    pub fn pid(&self) -> Option<i64> {
        self.global_id.map(|id| id >> 24 & 0xff_ffff)
    }
}

/// `parse` finds the table's own columns from [`ExportEvent::COLUMNS`] on.
pub(super) fn events<T: Send>(
    export: &Database,
    table: &str,
    (shared, own): (&str, &str),
    parse: impl Fn(&Row) -> T + Sync,
    mut take: impl FnMut(ExportEvent, T) -> Result<()>,
) -> Result<()> {
    if !export.has(table) {
        return Ok(());
    }
    let select = export.select(table, &format!("{shared} {own}"))?;
    export.scan(table, &select, |row| (ExportEvent::of(row), parse(row)), |(event, own)| take(event, own))
}

pub(super) fn string(export: &Database, id: Option<i64>) -> Result<Option<String>> {
    export.text("select value from StringIds where id = ?", [id])
}
