//! What a table is, and the macro that defines one.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use profboard_model::Run;

use crate::{Result, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Integer,
    Real,
    Text,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Integer => "integer",
            Self::Real => "real",
            Self::Text => "text",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Value<'_> {
            fn from(integer: $integer) -> Self {
                i64::try_from(integer).map_or(Self::Null, Self::Integer)
            }
        }
    )*};
}

integers!(u64, usize);

impl From<i64> for Value<'_> {
    fn from(integer: i64) -> Self {
        Self::Integer(integer)
    }
}

impl From<u32> for Value<'_> {
    fn from(integer: u32) -> Self {
        Self::Integer(integer.into())
    }
}

impl From<f64> for Value<'_> {
    fn from(real: f64) -> Self {
        if real.is_finite() { Self::Real(real) } else { Self::Null }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> From<&'a String> for Value<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

pub(crate) struct Column {
    pub name: &'static str,
    pub kind: Kind,
    pub description: &'static str,
}

/// Every table's first column.
pub(crate) const RUN: Column = Column { name: "run", kind: Kind::Text, description: "The run's id." };

pub struct Table {
    pub name: &'static str,
    pub(crate) description: &'static str,
    pub(crate) columns: &'static [Column],
    /// Of a typical run. It orders joins.
    pub(crate) typical_rows: u32,
    /// Given a counter's name, it may leave out the blocks of other counters.
    pub(crate) load: fn(&Arc<Source>, Option<&str>) -> Result<Blocks>,
}

impl Table {
    /// Whether naming a counter spares `load` the others.
    pub(crate) fn is_by_counter(&self) -> bool {
        self.name.starts_with("counter_")
    }
}

pub(crate) type Blocks = Box<dyn Iterator<Item = Result<Block>>>;

/// Some of the rows that one run has in a table.
pub(crate) struct Block {
    pub source: Arc<Source>,
    /// Tells the run's blocks apart, whichever of them are loaded.
    pub number: usize,
    pub rows: usize,
    cells: Box<dyn Cells>,
}

impl Block {
    pub fn value(&self, row: usize, column: usize) -> Value<'_> {
        match column.checked_sub(1) {
            None => Value::from(&self.source.record.id),
            Some(own) => self.cells.value(row, own),
        }
    }
}

trait Cells {
    fn value(&self, row: usize, column: usize) -> Value<'_>;
}

pub(crate) type Getter<Row> = for<'a> fn(&'a Run, &'a Row) -> Value<'a>;

struct TypedCells<Row: 'static> {
    run: Rc<Run>,
    rows: Vec<Row>,
    getters: &'static [Getter<Row>],
}

impl<Row> Cells for TypedCells<Row> {
    fn value(&self, row: usize, column: usize) -> Value<'_> {
        self.getters[column](&self.run, &self.rows[row])
    }
}

type Numbered<Row> = Result<(usize, Vec<Row>)>;

/// A run's rows in numbered blocks, which are read as they are asked for, and the run that their ids refer to.
pub(crate) struct Rows<Row> {
    run: Rc<Run>,
    blocks: Box<dyn Iterator<Item = Numbered<Row>>>,
}

impl<Row: 'static> Rows<Row> {
    pub fn in_blocks(run: Rc<Run>, blocks: impl Iterator<Item = Numbered<Row>> + 'static) -> Self {
        Self { run, blocks: Box::new(blocks) }
    }

    /// For a few rows that stand by themselves.
    pub fn listed(rows: impl IntoIterator<Item = Row>) -> Self {
        Self::in_blocks(Rc::default(), std::iter::once(Ok((0, rows.into_iter().collect()))))
    }

    pub fn into_blocks(self, source: &Arc<Source>, getters: &'static [Getter<Row>]) -> Blocks {
        let (source, run) = (Arc::clone(source), self.run);
        Box::new(self.blocks.map(move |block| {
            let (number, rows) = block?;
            let (source, run) = (Arc::clone(&source), Rc::clone(&run));
            Ok(Block { source, number, rows: rows.len(), cells: Box::new(TypedCells { run, rows, getters }) })
        }))
    }
}

/// Defines a [`Table`]. The doc comments are the descriptions that users read. `load` gives a run's [`Rows`].
macro_rules! table {
    (
        $(#[doc = $description:literal])+
        $constant:ident { name: $name:literal, typical_rows: $typical_rows:literal, load: $load:expr }
        |$run:ident, $row:ident: $Row:ty| {
            $($(#[doc = $column_description:literal])+ $column:ident: $kind:ident = $value:expr,)*
        }
    ) => {
        pub(super) static $constant: $crate::Table = {
            use $crate::table::{Column, Getter, Kind, RUN, Rows, Value};
            type Load = fn(&$crate::Source, Option<&str>) -> $crate::Result<Rows<$Row>>;
            const LOAD: Load = $load;
            const GETTERS: &[Getter<$Row>] = &[$(|$run, $row| {
                let _ = $run;
                Value::from($value)
            }),*];
            $crate::Table {
                name: $name,
                description: concat!($($description),+).trim_ascii(),
                columns: &[RUN, $(Column {
                    name: stringify!($column),
                    kind: Kind::$kind,
                    description: concat!($($column_description),+).trim_ascii(),
                }),*],
                typical_rows: $typical_rows,
                load: |source, counter| Ok(LOAD(source, counter)?.into_blocks(source, GETTERS)),
            }
        };
    };
}

pub(crate) use table;
