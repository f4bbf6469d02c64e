//! Small plots of the same series on shared axes.

use profboard_api::sheet::{Sheet, SheetCell};

use crate::axis::{FOOT, Scale};
use crate::canvas::{self, Align, Canvas, Font, Legend, Position};
use crate::{Axis, Chart, Figure, Ink, Series, Tip};

const NARROWEST: f64 = 270.0;
const GAP: f64 = 28.0;
const LINE: f64 = 22.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Panels {
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    pub panels: Vec<Panel>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Panel {
    pub title: String,
    /// One for each series. A line has a gap where a mark is absent or struck out.
    pub lines: Vec<Vec<Option<Mark>>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mark {
    pub x: f64,
    pub y: f64,
    pub range: Option<[f64; 2]>,
    pub is_struck_out: bool,
    pub tip: Tip,
}

/// Each series has a shape too, so that colour never stands alone.
fn draw_shape(canvas: &Canvas, (x, y): Position, series: usize, ink: Ink) {
    let corners: &[Position] = match series % 5 {
        0 => return canvas.dot((x, y), 4.0, ink, 1.0),
        1 => &[(-4.0, -4.0), (4.0, -4.0), (4.0, 4.0), (-4.0, 4.0)],
        2 => &[(0.0, -5.0), (5.0, 4.0), (-5.0, 4.0)],
        3 => &[(0.0, -5.0), (5.0, 0.0), (0.0, 5.0), (-5.0, 0.0)],
        _ => &[(0.0, 5.0), (5.0, -4.0), (-5.0, -4.0)],
    };
    canvas.polygon(corners.iter().map(|(right, down)| (x + right, y + down)), ink, 1.0);
}

impl Panels {
    pub(crate) fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.panels.iter().flat_map(|panel| &panel.lines).flatten().flatten()
    }

    fn draw_line(&self, canvas: &mut Canvas, [x, y]: [&Scale; 2], series: usize, marks: &[Option<Mark>]) {
        let ink = self.series[series].ink;
        let place = |mark: &Mark| (x.place(mark.x), y.place(mark.y));
        let can_show = |mark: &&Mark| self.x.can_show(mark.x) && self.y.can_show(mark.y);
        for joined in marks.split(|mark| mark.as_ref().filter(can_show).is_none_or(|mark| mark.is_struck_out)) {
            if joined.len() > 1 {
                canvas.line(joined.iter().flatten().map(place), ink, 2);
            }
        }
        for mark in marks.iter().flatten().filter(can_show) {
            let (left, top) = place(mark);
            if let Some(range) = mark.range {
                let end = |value| if self.y.can_show(value) { y.place(value) } else { y.pixels.0 };
                canvas.line(range.map(|value| (left, end(value))), ink, 1);
            }
            if mark.is_struck_out {
                canvas.line([(left - 5.0, top - 5.0), (left + 5.0, top + 5.0)], ink, 2);
                canvas.line([(left - 5.0, top + 5.0), (left + 5.0, top - 5.0)], ink, 2);
            } else {
                draw_shape(canvas, (left, top), series, ink);
            }
            canvas.hotspot((left - 8.0, top - 8.0), (left + 8.0, top + 8.0), mark.tip.clone());
        }
    }
}

impl Chart for Panels {
    fn draw(&self, width: f64) -> Figure {
        let (legend, count) = (Legend::new(&self.series, width), self.panels.len().max(1));
        let rows = count.div_ceil(((width / (NARROWEST + GAP)) as usize).max(1));
        let (columns, height) = (count.div_ceil(rows), if rows > 1 { 190.0 } else { 270.0 });
        let (head, pitch) = (legend.height + LINE, LINE + height + FOOT + 6.0);
        let mut x = self.x.scale(self.marks().map(|mark| mark.x), 0.05, (0.0, width));
        let values = self.marks().flat_map(|mark| mark.range.into_iter().flatten().chain([mark.y]));
        let mut y = self.y.scale(values, 0.06, (height, 0.0));
        let (start, ticks) = (y.label_width(), y.ticks(40.0));
        let across = (width - start) / columns as f64;
        canvas::draw(width, head + pitch * rows as f64, |canvas| {
            legend.draw_with(canvas, |at, series, ink| draw_shape(canvas, at, series, ink));
            canvas.text(&self.y.full_title(), (0.0, head - LINE / 2.0), Align::Start, Font::Label, Ink::Muted);
            for (at, panel) in self.panels.iter().enumerate() {
                let (left, top) = (start + across * (at % columns) as f64, head + pitch * (at / columns) as f64 + LINE);
                let right = left + across - GAP;
                (x.pixels, y.pixels) = ((left, right), (top + height, top));
                let title = Font::Label.fit(&panel.title, right - left);
                canvas.text(&title, ((left + right) / 2.0, top - LINE / 2.0), Align::Middle, Font::Label, Ink::Text);
                for (down, label) in &ticks {
                    canvas.line([(left, top + down), (right, top + down)], Ink::Grid, 1);
                    if at % columns == 0 {
                        canvas.text(label, (left - 7.0, top + down), Align::End, Font::Label, Ink::Muted);
                    }
                }
                x.draw_across(canvas, top, top + height);
                canvas.line([(left, top), (left, top + height), (right, top + height)], Ink::Neutral, 1);
                for (series, marks) in panel.lines.iter().enumerate() {
                    self.draw_line(canvas, [&x, &y], series, marks);
                }
            }
        })
    }

    fn csv(&self) -> String {
        let (x, y) = (self.x.column(&self.x.title), self.y.column(&self.y.title));
        let mut sheet = Sheet::with_header(["Panel", "Series", "Name", &x, &y]);
        for panel in &self.panels {
            for (series, marks) in self.series.iter().zip(&panel.lines) {
                for mark in marks.iter().flatten().filter(|mark| !mark.is_struck_out) {
                    let names = [&panel.title, &series.name, &mark.tip.title].map(|name| SheetCell::Text(name));
                    sheet.row(names.into_iter().chain([mark.x, mark.y].map(|value| SheetCell::Number(Some(value)))));
                }
            }
        }
        sheet.into_csv()
    }
}
