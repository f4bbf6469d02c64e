//! Speed-ups as bars from 1×, on a scale where twice as fast and twice as slow are equally long.

use profboard_api::format;

use crate::axis::FOOT;
use crate::canvas::{self, Align, Font, Legend, RowLabels};
use crate::{Axis, Chart, Figure, Ink, Series, Tip, Unit, sheet};

#[derive(Clone, Debug, PartialEq)]
pub struct Ratios {
    pub title: String,
    pub series: Vec<Series>,
    pub rows: Vec<RatioRow>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RatioRow {
    pub label: String,
    /// One for each series.
    pub speedups: Vec<Option<Speedup>>,
    pub link: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Speedup {
    /// Above 1 is faster.
    pub factor: f64,
    pub interval: Option<[f64; 2]>,
    /// One that may be noise is drawn in grey.
    pub is_certain: bool,
}

impl Chart for Ratios {
    fn draw(&self, width: f64) -> Figure {
        const CAPTION: f64 = 104.0;
        let (thickness, gap) = if self.series.len() > 1 { (13.0, 10.0) } else { (17.0, 7.0) };
        let pitch = thickness * self.series.len() as f64 + gap;
        let legend = Legend::new(&self.series, width);
        let bottom = legend.height + pitch * self.rows.len() as f64;
        let labels = RowLabels::new(self.rows.iter().map(|row| row.label.as_str()), Font::Code, width - CAPTION);
        let axis = Axis::logarithmic(self.title.clone(), Unit::Ratio);
        let factors = self.rows.iter().flat_map(|row| row.speedups.iter().flatten().map(|speedup| speedup.factor));
        let scale = axis.scale(factors.chain([0.95, 1.05]), 0.08, (labels.right, width - CAPTION - 8.0));
        let place = |factor: f64| scale.place(factor).clamp(scale.pixels.0, scale.pixels.1.max(scale.pixels.0));
        canvas::draw(width, bottom + FOOT, |canvas| {
            legend.draw(canvas);
            scale.draw_across(canvas, legend.height, bottom);
            for (position, row) in self.rows.iter().enumerate() {
                let top = legend.height + pitch * position as f64;
                labels.draw(canvas, &row.label, top + pitch / 2.0);
                let mut lines = Vec::new();
                for (index, (speedup, series)) in row.speedups.iter().zip(&self.series).enumerate() {
                    let Some(speedup) = speedup.filter(|speedup| axis.can_show(speedup.factor)) else { continue };
                    let y = top + gap / 2.0 + thickness * index as f64;
                    let middle = y + thickness / 2.0 - 1.0;
                    let ink = match speedup.is_certain {
                        _ if self.series.len() > 1 => series.ink,
                        false => Ink::Neutral,
                        true if speedup.factor > 1.0 => Ink::Better,
                        true => Ink::Worse,
                    };
                    canvas.rectangle((place(1.0), y), (place(speedup.factor), y + thickness - 2.0), ink, 0.9);
                    lines.push((series.label(), format::speedup(speedup.factor)));
                    if let Some([low, high]) = speedup.interval {
                        canvas.line([(place(low), middle), (place(high), middle)], Ink::Text, 1);
                        let ends = format::time_interval([high.recip(), low.recip()]);
                        lines.push(("95% interval".to_owned(), ends));
                    }
                    let letter = if self.series.len() > 1 { series.prefix() } else { String::new() };
                    let caption = letter + &format::speedup(speedup.factor);
                    let text_ink = if speedup.is_certain { Ink::Text } else { Ink::Muted };
                    canvas.text(&caption, (width - CAPTION + 4.0, middle), Align::Start, Font::Label, text_ink);
                }
                let tip = Tip { title: row.label.clone(), lines, link: row.link.clone() };
                canvas.hotspot((0.0, top), (width, top + pitch), tip);
            }
            canvas.line([(place(1.0), legend.height), (place(1.0), bottom)], Ink::Neutral, 1);
        })
    }

    fn csv(&self) -> String {
        let rows = self.rows.iter().flat_map(|row| {
            row.speedups.iter().zip(&self.series).map(|(speedup, series)| {
                let [low, high] = speedup.and_then(|speedup| speedup.interval).map_or([None; 2], |ends| ends.map(Some));
                (vec![&row.label, &series.name], vec![speedup.map(|speedup| speedup.factor), low, high])
            })
        });
        sheet::csv(["Name", "Series", "Speed-up", "Low", "High"], rows)
    }
}
