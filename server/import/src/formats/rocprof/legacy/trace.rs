//! v1's database, and the host calls of v2.

use profboard_model::{Interval, SpanKind, direction};
use rusqlite::Row;

use super::dispatches;
use crate::error::Result;
use crate::formats::rocprof::event::{Place, Timed};
use crate::formats::rocprof::recorder::Recorder;
use crate::formats::rocprof::rows::Sheet;
use crate::input::InputFile;
use crate::read::database::Database;
use crate::read::sqlite::{integer, text};

pub(super) const SPAN_TABLES: [(&str, SpanKind); 3] =
    [("COPY", SpanKind::Copy), ("HIP", SpanKind::HostCall), ("HSA", SpanKind::HostCall)];

pub(super) fn read_database(file: &InputFile, with_kernels: bool, out: &mut Recorder) -> Result<()> {
    out.set_file(file)?;
    let mut database = Database::open(file, "")?;
    database.will_scan(&SPAN_TABLES.map(|(table, _)| table));
    // Both tables can list the same launches.
    for table in ["KERN", "OPS"] {
        if with_kernels && database.has_rows(table)? {
            dispatches::read_table(&database, table, out)?;
            break;
        }
    }
    for (table, kind) in SPAN_TABLES.into_iter().filter(|(table, _)| database.has(table)) {
        let select = database.select(table, "Name BeginNs EndNs pid tid dev-id stream-id Index")?;
        let parse = |row: &Row| {
            let [start, end, pid, thread, gpu, stream, index] = std::array::from_fn(|column| integer(row, column + 1));
            let place = Place { pid, gpu, stream, queue: None, thread: thread.filter(|_| kind != SpanKind::Copy) };
            // Each table numbers its own rows, and only HIP's are the ids that GPU work refers to.
            let correlation = index.filter(|_| table == "HIP" || gpu.is_some());
            let event = Timed { place, time: Interval::between(start, end), bytes: None, correlation };
            (text(row, 0).unwrap_or_default(), event)
        };
        database.scan(table, &select, parse, |(name, event)| {
            let label = out.builder.label(if kind == SpanKind::Copy { direction::from_text(&name) } else { &name });
            out.span(kind, label, event)
        })?;
    }
    Ok(())
}

pub(super) fn read_calls(sheet: &Sheet, out: &mut Recorder) -> Result<()> {
    let [name, start, end, correlation] =
        ["Function", "Start_Timestamp", "End_Timestamp", "Correlation_ID"].map(|name| sheet.header.column(name));
    sheet.read(name, out, |row, out| {
        let (time, correlation) = (row.interval(start, end)?, row.integer(correlation)?);
        let label = out.builder.label(row.text(name));
        out.span(SpanKind::HostCall, label, Timed { place: Place::default(), time, bytes: None, correlation })
    })
}
