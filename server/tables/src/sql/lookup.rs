//! Finds the rows that may meet some equalities. SQLite checks each row again, so too many rows are merely slow.
//!
//! SQLite builds no index on a virtual table: a join asks the inner table again for every outer row. So rows that are
//! asked for a second time are kept in memory and indexed here.

use std::hash::Hasher;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHasher};

use crate::table::{Block, Blocks, Value};
use crate::{Error, Result, Source, Table};

/// For each table of a query. Past it, rows are read from the store every time.
const MAX_KEPT_ROWS: usize = 4_000_000;

pub(super) type Found = Box<dyn Iterator<Item = Result<(Rc<Block>, usize)>>>;

/// What all the tables of one query share.
pub(super) struct Runs {
    all: Vec<Arc<Source>>,
    by_id: FxHashMap<String, usize>,
    deadline: Instant,
}

impl Runs {
    pub fn new(sources: Vec<Source>, deadline: Instant) -> Self {
        let by_id = sources.iter().enumerate().map(|(at, source)| (source.record.id.clone(), at)).collect();
        Self { all: sources.into_iter().map(Arc::new).collect(), by_id, deadline }
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// SQLite's own check does not come round while blocks are being loaded.
    fn check_time(&self) -> Result<()> {
        if Instant::now() < self.deadline { Ok(()) } else { Err(Error::Refused("the time is up".to_owned())) }
    }
}

/// The equalities that decide which blocks are loaded at all.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Narrowing {
    run: Option<usize>,
    counter: Option<String>,
}

/// Rows in the order of the hash of some columns, each as that hash, a block and a row of it.
type Index = Rc<Vec<(u64, u32, u32)>>;

struct Kept {
    blocks: Rc<Vec<Rc<Block>>>,
    indexes: FxHashMap<Vec<usize>, Index>,
}

enum State {
    ReadOnce,
    TooLarge,
    Kept(Kept),
}

pub(super) struct Lookup {
    pub table: &'static Table,
    pub runs: Arc<Runs>,
    states: FxHashMap<Narrowing, State>,
    kept_rows: usize,
    block_ids: FxHashMap<(*const Source, usize), i64>,
}

impl Lookup {
    pub fn new(table: &'static Table, runs: Arc<Runs>) -> Self {
        Self { table, runs, states: FxHashMap::default(), kept_rows: 0, block_ids: FxHashMap::default() }
    }

    /// Each equality is a column's number and a value of that column's kind.
    pub fn find(&mut self, equalities: &[(usize, Value)]) -> Result<Found> {
        let mut narrowing = Narrowing::default();
        for (column, value) in equalities {
            match (self.table.columns[*column].name, value) {
                (_, Value::Null) => return Ok(Box::new(std::iter::empty())),
                ("run", Value::Text(id)) => match self.runs.by_id.get(id.as_ref()) {
                    Some(&position) => narrowing.run = Some(position),
                    None => return Ok(Box::new(std::iter::empty())),
                },
                ("counter", Value::Text(name)) if self.table.is_by_counter() => {
                    narrowing.counter = Some(name.clone().into_owned())
                }
                _ => {}
            }
        }
        match self.states.get(&narrowing) {
            None => drop(self.states.insert(narrowing.clone(), State::ReadOnce)),
            Some(State::ReadOnce) => self.keep(&narrowing)?,
            Some(_) => {}
        }
        match self.states.get_mut(&narrowing) {
            Some(State::Kept(kept)) => kept.find(equalities, &self.runs),
            _ => Ok(Box::new(self.load(&narrowing).flat_map(rows_of))),
        }
    }

    /// The same for a row however it was found: SQLite tells rows apart by it in an OR and in a RIGHT JOIN.
    pub fn row_id(&mut self, block: &Block, row: usize) -> i64 {
        let next = self.block_ids.len() as i64;
        (*self.block_ids.entry((Arc::as_ptr(&block.source), block.number)).or_insert(next) << 32) | row as i64
    }

    fn load(&self, narrowing: &Narrowing) -> Blocks {
        let (table, runs, counter) = (self.table, Arc::clone(&self.runs), narrowing.counter.clone());
        let positions = narrowing.run.map_or(0..runs.count(), |position| position..position + 1);
        Box::new(positions.flat_map(move |position| {
            let runs = Arc::clone(&runs);
            let blocks = runs.check_time().and_then(|()| (table.load)(&runs.all[position], counter.as_deref()));
            let blocks = blocks.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));
            blocks.map(move |block| runs.check_time().and(block))
        }))
    }

    fn keep(&mut self, narrowing: &Narrowing) -> Result<()> {
        let (mut blocks, mut rows) = (Vec::new(), 0);
        for block in self.load(narrowing) {
            let block = block?;
            rows += block.rows;
            if rows > MAX_KEPT_ROWS {
                self.states.insert(narrowing.clone(), State::TooLarge);
                return Ok(());
            }
            blocks.push(Rc::new(block));
        }
        if self.kept_rows + rows > MAX_KEPT_ROWS {
            self.states.retain(|_, state| !matches!(state, State::Kept(_)));
            self.kept_rows = 0;
        }
        self.kept_rows += rows;
        self.states
            .insert(narrowing.clone(), State::Kept(Kept { blocks: Rc::new(blocks), indexes: FxHashMap::default() }));
        Ok(())
    }
}

fn rows_of(block: Result<Block>) -> Found {
    match block.map(Rc::new) {
        Ok(block) => Box::new((0..block.rows).map(move |row| Ok((Rc::clone(&block), row)))),
        Err(error) => Box::new(std::iter::once(Err(error))),
    }
}

impl Kept {
    fn find(&mut self, equalities: &[(usize, Value)], runs: &Runs) -> Result<Found> {
        let columns: Vec<usize> = equalities.iter().map(|(column, _)| *column).collect();
        if !self.indexes.contains_key(&columns) {
            let index = self.index(&columns, runs)?;
            self.indexes.insert(columns.clone(), index);
        }
        let (index, blocks) = (Rc::clone(&self.indexes[&columns]), Rc::clone(&self.blocks));
        let wanted = hash(equalities.iter().map(|(_, value)| value.clone()));
        let first = index.partition_point(|entry| entry.0 < wanted);
        Ok(Box::new((first..).map_while(move |at| {
            let &(_, block, row) = index.get(at).filter(|entry| entry.0 == wanted)?;
            Some(Ok((Rc::clone(&blocks[block as usize]), row as usize)))
        })))
    }

    fn index(&self, columns: &[usize], runs: &Runs) -> Result<Index> {
        let mut entries = Vec::new();
        for (number, block) in (0..).zip(self.blocks.iter()) {
            runs.check_time()?;
            let entry = |row: usize| (hash(columns.iter().map(|&column| block.value(row, column))), number, row as u32);
            entries.extend((0..block.rows).map(entry));
        }
        entries.sort_unstable();
        Ok(Rc::new(entries))
    }
}

fn hash<'a>(values: impl Iterator<Item = Value<'a>>) -> u64 {
    let mut hasher = FxHasher::default();
    for value in values {
        match value {
            Value::Integer(integer) => hasher.write_i64(integer),
            Value::Text(text) => hasher.write(text.as_bytes()),
            Value::Null | Value::Real(_) => hasher.write_u8(1),
        }
    }
    hasher.finish()
}
