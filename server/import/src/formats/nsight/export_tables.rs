//! Reads an export's tables. Versions leave out empty tables and add columns, so everything is selected by name.

use rusqlite::{Connection, OptionalExtension, Row};

use crate::error::Result;
use crate::input::InputFile;
use crate::read::sqlite::{self, InFile, Scan, integer, text};

pub(super) const ON_GPU: [&str; 6] = ["start", "end", "correlationId", "globalPid", "deviceId", "streamId"];
pub(super) const ON_HOST: [&str; 6] = ["start", "end", "correlationId", "globalTid", "deviceId", "streamId"];

pub(super) struct Export<'a> {
    pub file: &'a InputFile,
    connection: Connection,
}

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
    pub const COLUMNS: usize = ON_GPU.len();

    fn of(row: &Row) -> Self {
        let [start, end, correlation, global_id, device, stream] = std::array::from_fn(|at| integer(row, at));
        Self { start, end, correlation, global_id, device, stream }
    }

    pub fn pid(&self) -> Option<i64> {
        self.global_id.map(|id| id >> 24 & 0xff_ffff)
    }
}

impl<'a> Export<'a> {
    pub fn open(file: &'a InputFile) -> Result<Self> {
        Ok(Self { file, connection: sqlite::open(file)? })
    }

    /// With null for a column that the table lacks. `None` where there is no such table.
    fn select(&self, table: &str, columns: &[&str]) -> Result<Option<String>> {
        if !self.file.tables().iter().any(|known| known == table) {
            return Ok(None);
        }
        let list = sqlite::select_list(&self.connection, table, columns.chunks(1)).in_file(self.file)?;
        Ok(Some(format!("select {list} from {table} t")))
    }

    pub fn all<T>(&self, table: &str, columns: &[&str], parse: impl Fn(&Row) -> T) -> Result<Vec<T>> {
        let Some(query) = self.select(table, columns)? else { return Ok(Vec::new()) };
        let mut statement = self.connection.prepare(&query).in_file(self.file)?;
        statement.query_map([], |row| Ok(parse(row))).and_then(Iterator::collect).in_file(self.file)
    }

    /// `parse` finds the `own` columns from [`ExportEvent::COLUMNS`] on.
    pub fn events<T: Send>(
        &self,
        table: &str,
        (shared, own): ([&str; ExportEvent::COLUMNS], &[&str]),
        parse: impl Fn(&Row) -> T + Sync,
        mut take: impl FnMut(ExportEvent, T) -> Result<()>,
    ) -> Result<()> {
        let Some(select) = self.select(table, &[&shared, own].concat())? else { return Ok(()) };
        let scan = Scan { file: self.file, table, select: &select, bytes_per_row: 60 };
        scan.run(|row| (ExportEvent::of(row), parse(row)), |(event, own)| take(event, own))
    }

    pub fn string(&self, id: Option<i64>) -> Result<Option<String>> {
        let mut query =
            self.connection.prepare_cached("select value from StringIds where id = ?").in_file(self.file)?;
        Ok(query.query_row([id], |row| Ok(text(row, 0))).optional().in_file(self.file)?.flatten())
    }
}
