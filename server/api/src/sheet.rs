//! CSV that is safe to open in a spreadsheet.

use std::borrow::Cow;

/// Rows of cells, as text that is not yet quoted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheet(Vec<Vec<String>>);

pub enum SheetCell<'a> {
    Text(&'a str),
    /// An unknown number is an empty cell.
    Number(Option<f64>),
    /// Exact past 2^53, which timestamps exceed.
    Integer(i64),
}

impl<'a> SheetCell<'a> {
    pub fn into_field(self) -> Cow<'a, str> {
        match self {
            Self::Number(number) => number.map(|number| number.to_string()).unwrap_or_default().into(),
            Self::Integer(integer) => integer.to_string().into(),
            // A spreadsheet would run such a cell as a formula.
            Self::Text(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{text}").into(),
            Self::Text(text) => text.into(),
        }
    }
}

/// Also quotes text with a semicolon, where some spreadsheets would start a new cell, and so perhaps a formula.
pub fn writer<W: std::io::Write>(output: W) -> csv::Writer<W> {
    csv::WriterBuilder::new().flexible(true).comment(Some(b';')).from_writer(output)
}

impl Sheet {
    pub fn with_header<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut sheet = Self::default();
        sheet.row(names.into_iter().map(SheetCell::Text));
        sheet
    }

    pub fn row<'a>(&mut self, cells: impl IntoIterator<Item = SheetCell<'a>>) {
        self.0.push(cells.into_iter().map(|cell| cell.into_field().into_owned()).collect());
    }

    pub fn into_csv(self) -> String {
        let mut writer = writer(Vec::new());
        self.0.iter().try_for_each(|row| writer.write_record(row)).expect("writing to memory cannot fail");
        String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
    }
}

/// Adds columns at the end of a sheet's CSV. Each has a name, and one value for every row.
pub fn with_constant_columns(csv: &str, columns: &[(String, String)]) -> String {
    let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(csv.as_bytes());
    let widened = reader.into_records().flatten().enumerate().map(|(line, record)| {
        let added =
            columns.iter().map(|(name, value)| SheetCell::Text(if line == 0 { name } else { value }).into_field());
        record.iter().map(str::to_owned).chain(added.map(Cow::into_owned)).collect()
    });
    Sheet(widened.collect()).into_csv()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constant_columns_end_each_row_and_no_line_inside_a_cell() {
        let mut sheet = Sheet::with_header(["kernel"]);
        sheet.row([SheetCell::Text("a\"\nb")]);
        let csv = with_constant_columns(&sheet.into_csv(), &[("Filter".into(), "=mm".into())]);
        assert_eq!(csv, "kernel,Filter\n\"a\"\"\nb\",'=mm\n");
    }

    #[test]
    fn text_stays_text_and_unknown_stays_empty() {
        let mut sheet = Sheet::with_header(["kernel;=1", "ns"]);
        sheet.row([SheetCell::Text("=cmd(\"a\",1)"), SheetCell::Number(None), SheetCell::Number(Some(-2.0))]);
        assert_eq!(sheet.into_csv(), "\"kernel;=1\",ns\n\"'=cmd(\"\"a\"\",1)\",,-2\n");
    }
}
