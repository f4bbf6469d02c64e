//! A [`Lookup`] as an SQLite virtual table.

// The two traits ask only that their types are `repr(C)` and start with SQLite's own struct.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_int};
use std::rc::Rc;
use std::sync::Arc;

use rusqlite::types::{Null, ValueRef};
use rusqlite::vtab::{
    Context, Filters, IndexConstraintOp, IndexInfo, Module, VTab, VTabConnection, VTabCursor, sqlite3_vtab,
    sqlite3_vtab_cursor,
};
use rusqlite::{Connection, Error, Result};

use super::lookup::{Found, Lookup, Runs};
use crate::Table;
use crate::table::{Block, Kind, Value};

type SharedLookup = Rc<RefCell<Lookup>>;

pub(super) fn register(connection: &Connection, table: &'static Table, runs: Arc<Runs>) -> Result<()> {
    const MODULE: Module<VirtualTable> = Module::eponymous_only_module();
    connection.create_module(table.name, &MODULE, Some((table, runs)))
}

fn failure(cause: impl ToString) -> Error {
    Error::ModuleError(cause.to_string())
}

#[repr(C)]
struct VirtualTable {
    base: sqlite3_vtab,
    lookup: SharedLookup,
}

unsafe impl VTab<'_> for VirtualTable {
    type Aux = (&'static Table, Arc<Runs>);
    type Cursor = Cursor;

    fn connect(
        _: &mut VTabConnection,
        rows: Option<&Self::Aux>,
        _module: &[u8],
        _database: &[u8],
        _table: &[u8],
        _arguments: &[&[u8]],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let (table, runs) = rows.ok_or_else(|| failure("the table was registered without its rows"))?;
        let lookup = Rc::new(RefCell::new(Lookup::new(table, Arc::clone(runs))));
        let columns: Vec<_> =
            table.columns.iter().map(|column| format!("\"{}\" {}", column.name, column.kind.name())).collect();
        let declaration = CString::new(format!("CREATE TABLE x({})", columns.join(", ")))?;
        Ok((declaration.into(), Self { base: sqlite3_vtab::default(), lookup }))
    }

    /// The plan is the numbers of the columns whose values `filter` gets.
    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        let lookup = self.lookup.borrow();
        let usable = info.constraints().enumerate().filter_map(|(at, constraint)| {
            let column = usize::try_from(constraint.column()).ok()?;
            let is_equality = constraint.operator() == IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_EQ;
            let is_exact = || lookup.table.columns[column].kind != Kind::Real && info.collation(at) == Ok("BINARY");
            (constraint.is_usable() && is_equality && is_exact()).then_some((at, column))
        });
        let usable: Vec<(usize, usize)> = usable.collect();
        let (runs, typical_rows) = (lookup.runs.count().max(2) as f64, f64::from(lookup.table.typical_rows));
        let mut rows = runs * typical_rows;
        for (argument, &(at, column)) in (1..).zip(&usable) {
            info.constraint_usage(at).set_argv_index(argument);
            rows /= match lookup.table.columns[column].name {
                "run" => runs,
                "dispatch" | "correlation" | "source_id" => 100_000.0,
                "counter" | "kernel" | "path" => 50.0,
                _ => 4.0,
            };
        }
        info.set_idx_str(&usable.iter().map(|(_, column)| column.to_string()).collect::<Vec<_>>().join(" "));
        info.set_estimated_rows(rows.ceil() as i64);
        info.set_estimated_cost(rows + 1.0);
        Ok(true)
    }

    fn open(&mut self) -> Result<Cursor> {
        let (base, lookup) = (sqlite3_vtab_cursor::default(), Rc::clone(&self.lookup));
        Ok(Cursor { base, lookup, later: Box::new(std::iter::empty()), current: None })
    }
}

#[repr(C)]
struct Cursor {
    base: sqlite3_vtab_cursor,
    lookup: SharedLookup,
    later: Found,
    current: Option<(Rc<Block>, usize)>,
}

/// `None` where SQLite would convert the value before comparing, as in `dispatch = '3'`.
fn of_kind(kind: Kind, value: ValueRef<'_>) -> Option<Value<'_>> {
    match (kind, value) {
        (_, ValueRef::Null) => Some(Value::Null),
        (Kind::Integer, ValueRef::Integer(integer)) => Some(Value::Integer(integer)),
        (Kind::Text, ValueRef::Text(text)) => str::from_utf8(text).ok().map(Value::from),
        _ => None,
    }
}

unsafe impl VTabCursor for Cursor {
    fn filter(&mut self, _: c_int, plan: Option<&str>, arguments: &Filters<'_>) -> Result<()> {
        let table = self.lookup.borrow().table;
        let columns = plan.unwrap_or_default().split(' ').filter_map(|column| column.parse::<usize>().ok());
        let equalities: Vec<(usize, Value)> = columns
            .zip(arguments.iter())
            .filter_map(|(column, value)| Some((column, of_kind(table.columns[column].kind, value)?)))
            .collect();
        self.later = self.lookup.borrow_mut().find(&equalities).map_err(failure)?;
        self.next()
    }

    fn next(&mut self) -> Result<()> {
        self.current = self.later.next().transpose().map_err(failure)?;
        Ok(())
    }

    fn eof(&self) -> bool {
        self.current.is_none()
    }

    fn column(&self, context: &mut Context, column: c_int) -> Result<()> {
        match self.current.as_ref().map_or(Value::Null, |(block, row)| block.value(*row, column as usize)) {
            Value::Null => context.set_result(Null),
            Value::Integer(integer) => context.set_result(integer),
            Value::Real(real) => context.set_result(real),
            Value::Text(text) => context.set_result(&*text),
        }
    }

    fn rowid(&self) -> Result<i64> {
        Ok(self.current.as_ref().map_or(-1, |(block, row)| self.lookup.borrow_mut().row_id(block, *row)))
    }
}
