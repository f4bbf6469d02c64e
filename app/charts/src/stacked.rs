//! Horizontal bars, each made of the same parts.

use profboard_api::format;

use crate::axis::FOOT;
use crate::canvas::{self, Align, Font, Legend, RowLabels};
use crate::{Axis, Chart, Figure, Ink, Series, Tip, sheet};

const PITCH: f64 = 28.0;
const TOTAL_WIDTH: f64 = 64.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Stacked {
    pub axis: Axis,
    /// The bars' labels.
    pub bars: Vec<String>,
    /// Each with its size in every bar, and where a click on it leads.
    pub parts: Vec<(Series, Vec<f64>, Option<String>)>,
}

impl Chart for Stacked {
    fn draw(&self, width: f64) -> Figure {
        let series = Vec::from_iter(self.parts.iter().map(|part| part.0.clone()));
        let (legend, labels) =
            (Legend::new(&series, width), RowLabels::new(self.bars.iter().map(String::as_str), Font::Code, width));
        let totals =
            Vec::from_iter((0..self.bars.len()).map(|bar| self.parts.iter().map(|part| part.1[bar]).sum::<f64>()));
        let scale = self.axis.scale(totals.iter().copied().chain([0.0]), 0.0, (labels.right, width - TOTAL_WIDTH));
        let bottom = legend.height + PITCH * self.bars.len() as f64;
        canvas::draw(width, bottom + FOOT, |canvas| {
            legend.draw(canvas);
            scale.draw_across(canvas, legend.height, bottom);
            for (bar, (label, &total)) in self.bars.iter().zip(&totals).enumerate() {
                let (top, mut before) = (legend.height + PITCH * bar as f64, 0.0);
                labels.draw(canvas, label, top + PITCH / 2.0);
                for (series, sizes, link) in self.parts.iter().filter(|part| part.1[bar] > 0.0) {
                    let [left, right] = [before, before + sizes[bar]].map(|value| scale.place(value));
                    canvas.rectangle((left, top + 4.0), ((right - 1.0).max(left), top + PITCH - 4.0), series.ink, 1.0);
                    let size =
                        format!("{}, {}", self.axis.unit.format(sizes[bar]), format::percent(sizes[bar] / total));
                    let tip = Tip { title: series.label(), lines: vec![(label.clone(), size)], link: link.clone() };
                    canvas.hotspot((left, top), (right, top + PITCH), tip);
                    before += sizes[bar];
                }
                let end = (scale.place(total) + 6.0, top + PITCH / 2.0);
                canvas.text(&self.axis.unit.format(total), end, Align::Start, Font::Label, Ink::Muted);
            }
        })
    }

    fn csv(&self) -> String {
        let columns = self.parts.iter().map(|part| self.axis.column(&part.0.label()));
        let row = |(bar, label)| {
            (vec![label], Vec::from_iter(self.parts.iter().map(|(_, sizes, _)| sizes.get(bar).copied())))
        };
        sheet::csv(["Name".to_owned()].into_iter().chain(columns), self.bars.iter().enumerate().map(row))
    }
}
