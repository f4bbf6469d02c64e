//! Horizontal bars: a row for each name, and in it a bar for each series.

use profboard_api::format;

use crate::axis::FOOT;
use crate::canvas::{self, Align, Font, Legend, RowLabels};
use crate::{Axis, Chart, Figure, Ink, Series, Tip, sheet};

#[derive(Clone, Debug, PartialEq)]
pub struct Bars {
    pub axis: Axis,
    pub series: Vec<Series>,
    pub rows: Vec<BarRow>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BarRow {
    pub label: String,
    /// One for each series. An unknown value gets a dash and no bar.
    pub values: Vec<Option<f64>>,
    /// Written after the first value.
    pub remark: Option<String>,
    /// More names and values for the hover.
    pub details: Vec<(String, String)>,
    pub link: Option<String>,
}

impl BarRow {
    /// For a chart of one series.
    pub fn single(label: &str, value: Option<f64>, link: Option<String>) -> Self {
        Self { label: label.to_owned(), values: vec![value], link, ..Self::default() }
    }
}

impl Bars {
    pub fn single(axis: Axis, series: Series, rows: impl Iterator<Item = BarRow>) -> Self {
        Self { axis, series: vec![series], rows: rows.collect() }
    }

    fn caption(&self, row: &BarRow, index: usize) -> String {
        let letter = self.series.get(index).map(Series::prefix).unwrap_or_default();
        let remark =
            row.remark.as_ref().filter(|_| index == 0).map(|remark| format!(" · {remark}")).unwrap_or_default();
        format!("{letter}{}{remark}", format::or_unknown(row.values[index], |value| self.axis.unit.format(value)))
    }
}

impl Bars {
    fn caption_width(&self) -> f64 {
        let captions = self.rows.iter().flat_map(|row| (0..row.values.len()).map(|index| self.caption(row, index)));
        captions.map(|caption| Font::Label.width(&caption)).fold(20.0, f64::max)
    }
}

impl Chart for Bars {
    fn least_width(&self) -> f64 {
        self.caption_width() + 230.0
    }

    fn draw(&self, width: f64) -> Figure {
        let (thickness, gap) = if self.series.len() > 1 { (13.0, 10.0) } else { (17.0, 7.0) };
        let pitch = thickness * self.series.len() as f64 + gap;
        let legend = Legend::new(&self.series, width);
        let bottom = legend.height + pitch * self.rows.len() as f64;
        let labels = RowLabels::new(self.rows.iter().map(|row| row.label.as_str()), Font::Code, width);
        let right = width - self.caption_width() - 8.0;
        let values = self.rows.iter().flat_map(|row| row.values.iter().flatten().copied());
        let scale = self.axis.scale(values.chain([0.0]), 0.0, (labels.right, right));
        canvas::draw(width, bottom + FOOT, |canvas| {
            legend.draw(canvas);
            scale.draw_across(canvas, legend.height, bottom);
            let zero = scale.place(0.0);
            for (position, row) in self.rows.iter().enumerate() {
                let top = legend.height + pitch * position as f64;
                labels.draw(canvas, &row.label, top + pitch / 2.0);
                let mut lines = Vec::new();
                for (index, (value, series)) in row.values.iter().zip(&self.series).enumerate() {
                    let y = top + gap / 2.0 + thickness * index as f64;
                    let end = value.map_or(zero, |value| {
                        if value > 0.0 { scale.place(value).max(zero + 1.0) } else { scale.place(value) }
                    });
                    canvas.rectangle((zero, y), (end, y + thickness - 2.0), series.ink, 1.0);
                    let at = (end.max(zero) + 6.0, y + thickness / 2.0 - 1.0);
                    canvas.text(&self.caption(row, index), at, Align::Start, Font::Label, Ink::Muted);
                    lines.push((series.label(), format::or_unknown(*value, |value| self.axis.unit.format(value))));
                }
                lines.extend(row.details.iter().cloned());
                let tip = Tip { title: row.label.clone(), lines, link: row.link.clone() };
                canvas.hotspot((0.0, top), (width, top + pitch), tip);
            }
        })
    }

    fn csv(&self) -> String {
        let columns = self.series.iter().map(|series| self.axis.column(&series.label()));
        let rows = self.rows.iter().map(|row| (vec![&row.label], row.values.clone()));
        sheet::csv(["Name".to_owned()].into_iter().chain(columns), rows)
    }
}
