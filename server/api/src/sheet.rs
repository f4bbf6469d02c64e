//! CSV that is safe to open in a spreadsheet.

/// Rows of cells, as CSV text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheet(String);

pub enum SheetCell<'a> {
    Text(&'a str),
    /// An unknown number is an empty cell.
    Number(Option<f64>),
    /// Exact past 2^53, which timestamps exceed.
    Integer(i64),
}

impl Sheet {
    pub fn with_header<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut sheet = Self::default();
        sheet.row(names.into_iter().map(SheetCell::Text));
        sheet
    }

    pub fn row<'a>(&mut self, cells: impl IntoIterator<Item = SheetCell<'a>>) {
        let cells = cells.into_iter().map(|cell| match cell {
            SheetCell::Number(number) => number.map(|number| number.to_string()).unwrap_or_default(),
            SheetCell::Integer(integer) => integer.to_string(),
            SheetCell::Text(text) => {
                // A spreadsheet would run such a cell as a formula.
                let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
                format!("\"{guard}{}\"", text.replace('"', "\"\""))
            }
        });
        self.0 += &(cells.collect::<Vec<_>>().join(",") + "\n");
    }

    pub fn into_csv(self) -> String {
        self.0
    }
}

/// Adds columns at the end of a sheet's CSV. Each has a name, and one value for every row.
pub fn with_constant_columns(csv: &str, columns: &[(String, String)]) -> String {
    if columns.is_empty() {
        return csv.to_owned();
    }
    let names = Sheet::with_header(columns.iter().map(|(name, _)| name.as_str())).0;
    let values = Sheet::with_header(columns.iter().map(|(_, value)| value.as_str())).0;
    let (mut widened, mut ending, mut is_quoted) = (String::new(), &names, false);
    for character in csv.chars() {
        is_quoted ^= character == '"';
        if character == '\n' && !is_quoted {
            widened.push(',');
            widened.push_str(ending);
            ending = &values;
        } else {
            widened.push(character);
        }
    }
    widened
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constant_columns_end_each_row_and_no_line_inside_a_cell() {
        let mut sheet = Sheet::with_header(["kernel"]);
        sheet.row([SheetCell::Text("a\"\nb")]);
        let csv = with_constant_columns(&sheet.into_csv(), &[("Filter".into(), "=mm".into())]);
        assert_eq!(csv, "\"kernel\",\"Filter\"\n\"a\"\"\nb\",\"'=mm\"\n");
    }

    #[test]
    fn text_stays_text_and_unknown_stays_empty() {
        let mut sheet = Sheet::with_header(["kernel", "ns"]);
        sheet.row([SheetCell::Text("=cmd(\"a\",1)"), SheetCell::Number(None), SheetCell::Number(Some(-2.0))]);
        assert_eq!(sheet.into_csv(), "\"kernel\",\"ns\"\n\"'=cmd(\"\"a\"\",1)\",,-2\n");
    }
}
