//! Distributions of durations, alone or laid over each other.

use profboard_api::{Bin, format};

use crate::axis::{FOOT, Frame};
use crate::canvas::{self, Align, Font, Legend};
use crate::{Axis, Chart, Figure, Ink, Series, Tip, Unit, sheet};

#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    /// All on the same bins.
    pub series: Vec<(Series, Vec<Bin>)>,
    /// Named durations to mark, such as the median.
    pub marks: Vec<(String, f64)>,
}

const HEIGHT: f64 = 180.0;

impl Chart for Histogram {
    fn draw(&self, width: f64) -> Figure {
        let bins = self.series.first().map_or(&[][..], |(_, bins)| bins);
        let length = |bin: &Bin| bin.to_ns - bin.from_ns;
        let bins_grow = bins.first().zip(bins.last()).is_some_and(|(first, last)| length(last) > 1.5 * length(first));
        let across = Axis { logarithmic: bins_grow, ..Axis::linear("Duration", Unit::Nanoseconds) };
        // Sides differ in their number of dispatches, so laid over each other they show shares.
        let is_overlay = self.series.len() > 1;
        let (title, unit) =
            if is_overlay { ("Share of dispatches", Unit::Percent) } else { ("Dispatches", Unit::Count) };
        let upright = Axis::linear(title, unit);
        let opacity = if is_overlay { 0.6 } else { 1.0 };
        let heights = |bins: &[Bin]| -> Vec<f64> {
            let whole =
                if is_overlay { bins.iter().map(|bin| bin.count).sum::<u64>().max(1) as f64 / 100.0 } else { 1.0 };
            bins.iter().map(|bin| bin.count as f64 / whole).collect()
        };
        let legend = Legend::new(self.series.iter().map(|(series, _)| series), width);
        let (top, bottom) = (legend.height + Frame::HEAD, legend.height + Frame::HEAD + HEIGHT);
        canvas::draw(width, bottom + FOOT, |canvas| {
            legend.draw(canvas);
            let x = across.scale(bins.iter().flat_map(|bin| [bin.from_ns, bin.to_ns]), 0.02, (0.0, width));
            let y =
                upright.scale(self.series.iter().flat_map(|(_, bins)| heights(bins)).chain([0.0]), 0.12, (bottom, top));
            let Frame { x, y } = Frame::draw(canvas, x, y, width);
            for (series, bins) in &self.series {
                let heights = heights(bins);
                for (bin, &height) in bins.iter().zip(&heights).filter(|(bin, _)| bin.count > 0) {
                    // A lone outlier must stay visible beside thousands.
                    let corner = (x.place(bin.from_ns), y.place(height).min(bottom - 2.0));
                    canvas.rectangle(corner, (x.place(bin.to_ns) - 1.0, bottom), series.ink, opacity);
                }
                let peak = bins.iter().zip(&heights).max_by(|a, b| a.1.total_cmp(b.1));
                if let (Some(letter), Some((bin, &height))) = (series.letter, peak) {
                    let at = ((x.place(bin.from_ns) + x.place(bin.to_ns)) / 2.0, y.place(height) - 8.0);
                    canvas.text(&letter.to_string(), at, Align::Middle, Font::Label, Ink::Text);
                }
            }
            let mut free_from = f64::MIN;
            for (name, value) in self.marks.iter().filter(|(_, value)| across.can_show(*value)) {
                let at = x.place(*value);
                if at > free_from {
                    canvas.dashes([(at, top), (at, bottom)], Ink::Text);
                    free_from = at + Font::Label.width(name) + 6.0;
                    let (offset, align) = if free_from > width { (-4.0, Align::End) } else { (4.0, Align::Start) };
                    canvas.text(name, (at + offset, top + 4.0), align, Font::Label, Ink::Text);
                }
            }
            for (index, bin) in bins.iter().enumerate() {
                let counts = self.series.iter().filter_map(|(series, bins)| {
                    Some((series.label(), format::counted(bins.get(index)?.count, "dispatch")))
                });
                let title = format!("{} to {}", format::duration(bin.from_ns), format::duration(bin.to_ns));
                let tip = Tip { title, lines: counts.collect(), link: None };
                canvas.hotspot((x.place(bin.from_ns), top), (x.place(bin.to_ns), bottom), tip);
            }
        })
    }

    fn csv(&self) -> String {
        let rows = self.series.iter().flat_map(|(series, bins)| {
            bins.iter().map(|bin| (vec![&series.name], [bin.from_ns, bin.to_ns, bin.count as f64].map(Some).into()))
        });
        sheet::csv(["Series", "From (ns)", "To (ns)", "Dispatches"], rows)
    }
}
