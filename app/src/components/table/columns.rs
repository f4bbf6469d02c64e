//! A table put together column by column, for data whose sources each give only some of the figures.

use profboard_api::sheet::SheetCell;

use super::{Cell, Row};

pub struct Columns<'a, T> {
    items: &'a [T],
    pub headings: Vec<String>,
    pub rows: Vec<Row>,
}

impl<'a, T> Columns<'a, T> {
    pub fn new(items: &'a [T]) -> Self {
        Self { items, headings: Vec::new(), rows: vec![Row::default(); items.len()] }
    }

    /// Leaves out a column that would say nothing.
    pub fn add(&mut self, heading: &str, cell: &dyn Fn(&T) -> Cell) {
        self.push(heading, self.items.iter().map(cell).collect());
    }

    pub fn push(&mut self, heading: &str, cells: Vec<Cell>) {
        let is_blank = |cell: &Cell| matches!(cell.exported(), SheetCell::Number(None) | SheetCell::Text(""));
        if self.headings.is_empty() || !cells.iter().all(is_blank) {
            self.headings.push(heading.to_owned());
            self.rows.iter_mut().zip(cells).for_each(|(row, cell)| row.cells.push(cell));
        }
    }
}
