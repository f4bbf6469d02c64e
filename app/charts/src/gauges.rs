//! Bars that fill a track: how much of a peak each thing reaches.

use profboard_api::format;
use profboard_api::sheet::{Sheet, SheetCell};

use crate::axis::FOOT;
use crate::canvas::{self, Align, Font, RowLabels};
use crate::{Axis, Chart, Figure, Ink, Tip, Unit};

const PITCH: f64 = 22.0;
const SHARE_WIDTH: f64 = 62.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Gauges {
    /// What the shares are of.
    pub title: String,
    pub rows: Vec<Gauge>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gauge {
    pub label: String,
    /// From 0 to 1. The bar of one beyond that ends with the track.
    pub share: f64,
    /// The value itself, with its unit.
    pub caption: String,
    /// It is then grey, and has a question mark.
    pub is_doubtful: bool,
    pub details: Vec<(String, String)>,
    pub link: Option<String>,
}

impl Chart for Gauges {
    fn draw(&self, width: f64) -> Figure {
        let labels = RowLabels::new(self.rows.iter().map(|row| row.label.as_str()), Font::Label, width);
        let captions = self.rows.iter().map(|row| Font::Label.width(&row.caption)).fold(0.0, f64::max).min(width / 4.0);
        let (right, bottom) = (width - captions - SHARE_WIDTH - 8.0, PITCH * self.rows.len() as f64);
        let axis = Axis::linear(&self.title, Unit::Percent);
        let scale = axis.scale([0.0, 100.0], 0.0, (labels.right, right));
        canvas::draw(width, bottom + FOOT, |canvas| {
            scale.draw_across(canvas, 0.0, bottom);
            for (position, row) in self.rows.iter().enumerate() {
                let (top, middle) = (PITCH * position as f64, PITCH * (position as f64 + 0.5));
                let bar = |share: f64, ink| {
                    let end = scale.place(100.0 * share).max(labels.right + 1.0);
                    canvas.rectangle((labels.right, middle - 6.0), (end, middle + 6.0), ink, 1.0);
                };
                bar(1.0, Ink::Grid);
                if row.share > 0.0 {
                    bar(row.share.min(1.0), if row.is_doubtful { Ink::Neutral } else { Ink::Series(0) });
                }
                labels.draw(canvas, &row.label, middle);
                let share = format::percent(row.share) + if row.is_doubtful { " ?" } else { "" };
                canvas.text(&share, (right + SHARE_WIDTH - 4.0, middle), Align::End, Font::Label, Ink::Text);
                let caption = Font::Label.fit(&row.caption, captions);
                canvas.text(&caption, (width, middle), Align::End, Font::Label, Ink::Muted);
                let lines = [(self.title.clone(), share)].into_iter().chain(row.details.iter().cloned()).collect();
                let tip = Tip { title: row.label.clone(), lines, link: row.link.clone() };
                canvas.hotspot((0.0, top), (width, top + PITCH), tip);
            }
        })
    }

    fn csv(&self) -> String {
        let mut sheet = Sheet::with_header(["Name", &self.title, "Value"]);
        for row in &self.rows {
            sheet.row([SheetCell::Text(&row.label), SheetCell::Number(Some(row.share)), SheetCell::Text(&row.caption)]);
        }
        sheet.into_csv()
    }
}
