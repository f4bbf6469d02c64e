//! What the readers of the three database layouts share.

use rusqlite::{Connection, OptionalExtension, Params, Row};

use crate::error::Result;
use crate::input::InputFile;

use crate::read::sqlite::{self, InFile, Scan, integer, quoted};

/// The tables of a file that end in one suffix. Queries write them as `{name}`, without the suffix.
pub(super) struct Database<'a> {
    pub file: &'a InputFile,
    pub connection: Connection,
    suffix: &'a str,
    bytes_per_row: u64,
}

impl<'a> Database<'a> {
    pub fn open(file: &'a InputFile, suffix: &'a str) -> Result<Self> {
        Ok(Self { file, connection: sqlite::open(file)?, suffix, bytes_per_row: 0 })
    }

    /// Spreads the file's progress over the rows of the tables whose names start like these.
    pub fn will_scan(&mut self, bases: &[&str]) {
        let tables = self.file.tables().iter().filter(|table| bases.iter().any(|base| table.starts_with(base)));
        let last_id = |table: &String| {
            let query = format!("select max(rowid) from {}", quoted(table));
            self.connection.query_row(&query, [], |row| Ok(integer::<u64>(row, 0))).ok().flatten()
        };
        self.bytes_per_row = self.file.size() / tables.filter_map(last_id).fold(1, u64::saturating_add);
    }

    fn table(&self, base: &str) -> String {
        format!("{base}{}", self.suffix)
    }

    pub fn sql(&self, template: &str) -> String {
        let pieces = template.split(['{', '}']).enumerate();
        pieces
            .map(|(index, piece)| if index % 2 == 1 { quoted(&self.table(piece)) } else { piece.to_owned() })
            .collect()
    }

    pub fn has(&self, base: &str) -> bool {
        self.file.tables().contains(&self.table(base))
    }

    pub fn has_rows(&self, base: &str) -> Result<bool> {
        Ok(self.has(base) && self.first(&format!("select 1 from {{{base}}} limit 1"), [], |_| ())?.is_some())
    }

    pub fn columns(&self, base: &str) -> Result<Vec<String>> {
        sqlite::columns(&self.connection, &self.table(base)).in_file(self.file)
    }

    /// A select list of these columns of `t`, with null for those that this version of the table lacks.
    pub fn optional(&self, base: &str, names: &str) -> Result<String> {
        let present = self.columns(base)?;
        let column = |name: &str| match present.iter().any(|column| column.eq_ignore_ascii_case(name)) {
            true => format!("t.{}", quoted(name)),
            false => "null".to_owned(),
        };
        Ok(names.split_whitespace().map(column).collect::<Vec<_>>().join(", "))
    }

    pub fn first<T>(&self, query: &str, params: impl Params, parse: impl FnOnce(&Row) -> T) -> Result<Option<T>> {
        let mut statement = self.connection.prepare_cached(&self.sql(query)).in_file(self.file)?;
        statement.query_row(params, |row| Ok(parse(row))).optional().in_file(self.file)
    }

    pub fn each(&self, query: &str, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let mut statement = self.connection.prepare(&self.sql(query)).in_file(self.file)?;
        let mut rows = statement.query([]).in_file(self.file)?;
        while let Some(row) = rows.next().in_file(self.file)? {
            visit(row)?;
        }
        Ok(())
    }

    /// See [`Scan`].
    pub fn scan<T: Send>(
        &self,
        base: &str,
        select: &str,
        parse: impl Fn(&Row) -> T + Sync,
        consume: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let (table, select) = (self.table(base), self.sql(select));
        let scan = Scan { file: self.file, table: &table, select: &select, bytes_per_row: self.bytes_per_row };
        scan.run(parse, consume)
    }

    /// A row of `rocpd_string`, which is too large to load whole where it holds call arguments.
    pub fn string(&self, id: Option<i64>) -> Result<Option<String>> {
        Ok(self.first("select string from {rocpd_string} where id = ?1", [id], |row| sqlite::text(row, 0))?.flatten())
    }
}

/// Remembers what ids stand for.
pub(super) struct Cache<K, V>(rustc_hash::FxHashMap<K, V>);

impl<K: Eq + std::hash::Hash, V: Copy> Cache<K, V> {
    pub fn new() -> Self {
        Self(rustc_hash::FxHashMap::default())
    }

    pub fn get(&mut self, key: K, find: impl FnOnce() -> Result<V>) -> Result<V> {
        if let Some(&value) = self.0.get(&key) {
            return Ok(value);
        }
        let value = find()?;
        self.0.insert(key, value);
        Ok(value)
    }
}

/// Three columns of sizes. A zero among them means that none was recorded.
pub(super) fn axes(row: &Row, first: usize) -> Option<[u64; 3]> {
    Some([integer(row, first)?, integer(row, first + 1)?, integer(row, first + 2)?]).filter(|sizes| !sizes.contains(&0))
}
