//! The numbers behind a chart.

use profboard_api::sheet::{Sheet, SheetCell};

/// Each row has names, and then numbers.
pub(crate) fn csv<'a>(
    header: impl IntoIterator<Item = impl AsRef<str>>,
    rows: impl Iterator<Item = (Vec<&'a String>, Vec<Option<f64>>)>,
) -> String {
    let mut sheet = Sheet::with_header(Vec::from_iter(header).iter().map(AsRef::as_ref));
    for (names, numbers) in rows {
        let names = names.into_iter().map(|name| SheetCell::Text(name));
        sheet.row(names.chain(numbers.into_iter().map(SheetCell::Number)));
    }
    sheet.into_csv()
}
