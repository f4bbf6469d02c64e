//! Reads whole numbers straight from the pages of an SQLite table, ten times as fast as a query does.
//!
//! This is only a shortcut. It knows the plain case of <https://sqlite.org/fileformat2.html>, and gives `None` for
//! anything else, be it text in a column, a long row or damage. The caller then asks SQLite, whose answer or error
//! stands.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use rusqlite::Connection;

/// Stands for null, at half the size of an `Option`. No id, size or time is this low.
pub(crate) const NULL: i64 = i64::MIN;

const INTERIOR: u8 = 5;
const LEAF: u8 = 13;
/// SQLite's own limit. It also ends a walk through pages that point to each other.
const MAX_DEPTH: usize = 20;
/// A row that leaves less than this of a page goes on in others.
const LEAF_OVERHEAD: usize = 35;

/// Where a table lies, and which of its columns are wanted.
#[derive(Clone)]
pub(crate) struct Layout {
    root: u32,
    /// For each column of the table, its place among the values that are read.
    places: Vec<Option<usize>>,
    /// The column that is another name for the row id.
    pub id_column: Option<String>,
}

impl Layout {
    /// A wanted column that the table lacks is left unread.
    pub fn of(connection: &Connection, table: &str, wanted: &[(&str, usize)]) -> Option<Self> {
        let query = "select rootpage, (select count(*) from pragma_index_list(?1) where origin = 'pk') \
                     from sqlite_master where type = 'table' and name = ?1";
        let (root, key_indexes): (u32, u32) = connection.query_row(query, [table], |row| row.try_into()).ok()?;
        let mut columns = connection.prepare("select name, pk, hidden from pragma_table_xinfo(?1)").ok()?;
        let mut layout = Self { root, places: Vec::new(), id_column: None };
        for column in columns.query_map([table], |row| <(String, bool, bool)>::try_from(row)).ok()? {
            let (name, is_key, is_generated) = column.ok()?;
            let place = wanted.iter().find(|(own, _)| name.eq_ignore_ascii_case(own)).map(|(_, place)| *place);
            // Neither a key's value nor a generated one need be in the row.
            if is_generated || (is_key && place.is_some()) || name.eq_ignore_ascii_case("rowid") {
                return None;
            }
            layout.places.push(place);
            if is_key && key_indexes == 0 {
                layout.id_column = Some(name);
            }
        }
        Some(layout)
    }
}

/// A page of a table's tree.
#[derive(Default)]
struct Page {
    number: u32,
    /// With spare ones at the end, so that a number of any length can be read as eight.
    bytes: Vec<u8>,
    /// The row id of each cell, rising, and where the cell starts.
    cells: Vec<(i64, usize)>,
}

/// Finds rows by id. It keeps the pages that led to the last, so going through the table in order reads each once.
pub(crate) struct Cursor {
    file: File,
    page_bytes: usize,
    usable_bytes: usize,
    layout: Layout,
    path: Vec<Page>,
    /// The depth of the current leaf, and the cell in it.
    place: Option<(usize, usize)>,
    shape: RowShape,
}

/// What a row's header says. Most rows have the same as the one before.
#[derive(Default)]
struct RowShape {
    header: Vec<u8>,
    /// The wanted columns: each one's place among the values, and where it starts in the row.
    columns: Vec<(usize, usize, Stored)>,
    row_bytes: usize,
}

#[derive(Clone, Copy)]
enum Stored {
    /// Null, 0 and 1 take no bytes.
    Constant(i64),
    Bytes(u8),
}

impl RowShape {
    fn learn(&mut self, header: &[u8], places: &[Option<usize>]) -> Option<()> {
        self.header.clear();
        self.columns.clear();
        self.row_bytes = header.len();
        let mut types = header;
        varint(&mut types)?;
        for place in places {
            let kind = varint(&mut types)?;
            let length = match kind {
                0..12 => [0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0][kind as usize],
                _ => usize::try_from((kind - 12) / 2).ok()?,
            };
            if let Some(place) = *place {
                let stored = match kind {
                    0 => Stored::Constant(NULL),
                    1..=6 => Stored::Bytes(length as u8),
                    8 | 9 => Stored::Constant(kind as i64 - 8),
                    _ => return None,
                };
                self.columns.push((place, self.row_bytes, stored));
            }
            self.row_bytes = self.row_bytes.checked_add(length)?;
        }
        types.is_empty().then(|| self.header.extend(header))
    }
}

/// The number at the start of `bytes`, which it is taken from.
#[inline(always)]
fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let first = *bytes.split_off_first()?;
    if first < 0x80 {
        return Some(first.into());
    }
    let mut value = u64::from(first & 0x7f);
    for _ in 1..8 {
        let byte = *bytes.split_off_first()?;
        value = value << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value << 8 | u64::from(*bytes.split_off_first()?))
}

fn unsigned(bytes: &[u8], at: usize, length: usize) -> Option<usize> {
    Some(bytes.get(at..at + length)?.iter().fold(0, |value, &byte| value << 8 | usize::from(byte)))
}

impl Page {
    fn find_cells(&mut self) -> Option<()> {
        let kind = *self.bytes.first().filter(|kind| [INTERIOR, LEAF].contains(kind))?;
        let (count, pointers) = (unsigned(&self.bytes, 3, 2)?, if kind == LEAF { 8 } else { 12 });
        self.cells.clear();
        for cell in 0..count {
            let start = unsigned(&self.bytes, pointers + 2 * cell, 2).filter(|start| *start >= pointers + 2 * count)?;
            let mut bytes = self.bytes.get(if kind == LEAF { start } else { start + 4 }..)?;
            if kind == LEAF {
                varint(&mut bytes)?;
            }
            self.cells.push((varint(&mut bytes)? as i64, start));
        }
        (count > 0 && self.cells.is_sorted_by(|a, b| a.0 < b.0)).then_some(())
    }
}

impl Cursor {
    pub fn open(location: &Path, layout: Layout) -> Option<Self> {
        let (file, mut header) = (File::open(location).ok()?, [0; 21]);
        file.read_exact_at(&mut header, 0).ok()?;
        let page_bytes = unsigned(&header, 16, 2).map(|size| if size == 1 { 1 << 16 } else { size })?;
        let usable_bytes = page_bytes.checked_sub(header[20].into())?;
        Some(Self { file, page_bytes, usable_bytes, layout, path: Vec::new(), place: None, shape: RowShape::default() })
    }

    fn load(&mut self, depth: usize, number: u32) -> Option<&Page> {
        self.path.resize_with(self.path.len().max(depth + 1), Page::default);
        let (page, offset) = (&mut self.path[depth], u64::from(number.checked_sub(1)?) * self.page_bytes as u64);
        if page.number != number {
            page.number = 0;
            page.bytes.resize(self.usable_bytes + size_of::<i64>(), 0);
            self.file.read_exact_at(&mut page.bytes[..self.usable_bytes], offset).ok()?;
            page.find_cells()?;
            page.number = number;
        }
        Some(page)
    }

    /// Moves to the first row from this id on, and gives its id. The inner `None` is the end of the table.
    pub fn seek(&mut self, mut id: i64) -> Option<Option<i64>> {
        if let Some((depth, cell)) = self.place.take()
            && let Some(&[(current, _), (next, _)]) = self.path[depth].cells.get(cell..cell + 2)
            && current < id
            && id <= next
        {
            self.place = Some((depth, cell + 1));
            return Some(Some(next));
        }
        // After deletions a leaf may end below the id that leads to it. The row is then the next leaf's first.
        for _ in 0..2 {
            let (mut number, mut bound) = (self.layout.root, None);
            for depth in 0.. {
                let page = self.load(Some(depth).filter(|depth| *depth < MAX_DEPTH)?, number)?;
                let cell = page.cells.partition_point(|(key, _)| *key < id);
                match (page.bytes[0], page.cells.get(cell).copied()) {
                    (LEAF, Some((found, _))) => {
                        let is_in_bounds = page.cells.last().zip(bound).is_none_or(|(last, bound)| last.0 <= bound);
                        self.place = Some((depth, cell));
                        return is_in_bounds.then_some(Some(found));
                    }
                    (LEAF, None) => break,
                    (_, Some((key, start))) => (number, bound) = (unsigned(&page.bytes, start, 4)? as u32, Some(key)),
                    (_, None) => number = unsigned(&page.bytes, 8, 4)? as u32,
                }
            }
            match bound {
                Some(bound) => id = bound.checked_add(1)?,
                None => return Some(None),
            }
        }
        None
    }

    /// Puts the wanted columns of the current row in their places.
    pub fn read(&mut self, values: &mut [i64]) -> Option<()> {
        let (depth, cell) = self.place?;
        let page = &self.path[depth];
        let mut row = page.bytes.get(page.cells[cell].1..)?;
        let length = usize::try_from(varint(&mut row)?).ok()?;
        varint(&mut row)?;
        let header = row.get(..usize::try_from(varint(&mut &*row)?).ok().filter(|bytes| *bytes > 0)?)?;
        if header != self.shape.header {
            self.shape.learn(header, &self.layout.places)?;
        }
        let room = row.len().checked_sub(size_of::<i64>())?.min(self.usable_bytes.checked_sub(LEAF_OVERHEAD)?);
        if length != self.shape.row_bytes || length > room {
            return None;
        }
        for &(place, start, stored) in &self.shape.columns {
            values[place] = match stored {
                Stored::Constant(value) => value,
                Stored::Bytes(length) => i64::from_be_bytes(*row[start..].first_chunk()?) >> (64 - 8 * length),
            };
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small pages make a deep tree. The values have every width, and the deletions leave gaps in the ids.
    const TABLE: &str = "
        pragma page_size = 512;
        create table t (id integer primary key, note text, a bigint, b integer);
        with recursive n(i) as (select -50 union all select i + 1 from n where i < 5000)
        insert into t select i, substr('some words', abs(i) % 9), (i % 3 - 1) * ((1 << abs(i) % 63) + i), nullif(i % 4, 2) from n;
        delete from t where id % 7 = 0 or id between 900 and 1400;";

    type Rows = Vec<(i64, i64, i64)>;

    fn database(changes: &str) -> (tempfile::NamedTempFile, Connection) {
        let file = tempfile::NamedTempFile::new().unwrap();
        let connection = Connection::open(&file).unwrap();
        connection.execute_batch(&format!("{TABLE} {changes}")).unwrap();
        (file, connection)
    }

    fn layout(connection: &Connection) -> Option<Layout> {
        Layout::of(connection, "t", &[("B", 1), ("a", 0), ("absent", 2)])
    }

    fn rows(location: &Path, layout: Layout) -> Option<Rows> {
        let (mut cursor, mut rows, mut from) = (Cursor::open(location, layout)?, Rows::new(), i64::MIN);
        while let Some(id) = cursor.seek(from)? {
            let mut values = [NULL; 2];
            cursor.read(&mut values)?;
            rows.push((id, values[0], values[1]));
            from = id.checked_add(1)?;
        }
        Some(rows)
    }

    #[test]
    fn rows_are_those_that_sqlite_gives() {
        let (file, connection) = database("");
        let mut query = connection.prepare("select id, a, ifnull(b, ?) from t").unwrap();
        let expected: Rows = query.query_map([NULL], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
        let layout = layout(&connection).unwrap();
        assert_eq!(layout.id_column.as_deref(), Some("id"));
        assert_eq!(rows(file.path(), layout.clone()).as_ref(), Some(&expected));

        let mut cursor = Cursor::open(file.path(), layout).unwrap();
        for id in (0..3000).map(|turn| turn * 2311 % 5200 - 100) {
            assert_eq!(cursor.seek(id), Some(expected.iter().map(|row| row.0).find(|found| *found >= id)));
        }
    }

    #[test]
    fn anything_but_the_plain_case_is_left_to_sqlite() {
        for changes in [
            "update t set a = 'text' where id = 3000",
            "update t set a = 0.5 where id = 3000",
            "update t set note = zeroblob(600) where id = 3000",
            "alter table t add column c default 7",
            "alter table t add column c as (a + 1)",
        ] {
            let (file, connection) = database(changes);
            assert_eq!(layout(&connection).and_then(|layout| rows(file.path(), layout)), None, "{changes}");
        }
    }

    #[test]
    fn damage_ends_in_an_answer_or_none() {
        let (file, connection) = database("delete from t where id > 150; vacuum");
        let (layout, whole) = (layout(&connection).unwrap(), std::fs::read(&file).unwrap());
        let mut refused = 0;
        for (at, &byte) in whole.iter().enumerate().step_by(3) {
            file.as_file().write_all_at(&[!byte], at as u64).unwrap();
            refused += usize::from(rows(file.path(), layout.clone()).is_none());
            file.as_file().write_all_at(&[byte], at as u64).unwrap();
        }
        assert!(refused > 100, "{refused}");
    }
}
