//! The memory hierarchy as boxes and arrows, with the traffic between its levels.

use profboard_api::sheet::{Sheet, SheetCell};
use profboard_api::{Metric, format};

use crate::canvas::{self, Align, Canvas, Font};
use crate::{Chart, Figure, Ink, Tip, pairs};

const ROW: f64 = 100.0;
const GAP: f64 = 10.0;
const LINE: f64 = 16.0;

/// A label, and the id of the metric that it stands for.
type Figures = &'static [(&'static str, &'static str)];

struct Level {
    title: &'static str,
    column: usize,
    rows: (f64, f64),
    figures: Figures,
    /// The metrics whose shares of their peak add up to how busy it is.
    load: &'static [&'static str],
}

const LEVELS: [Level; 7] = [
    Level {
        title: "Compute units",
        column: 0,
        rows: (0.0, 4.0),
        figures: &[
            ("Active CUs", "2.1.active-cus"),
            ("Waves per CU", "3.1.wavefront-occupancy"),
            ("Wavefronts", "3.1.wavefronts"),
            ("Workgroups", "3.1.workgroups"),
            ("VGPRs", "3.1.vgpr"),
            ("AGPRs", "7.1.agprs"),
            ("SGPRs", "3.1.sgpr"),
            ("LDS", "3.1.lds-allocation"),
            ("Scratch", "3.1.scratch-allocation"),
        ],
        load: &[],
    },
    Level {
        title: "LDS",
        column: 1,
        rows: (0.0, 1.0),
        figures: &[("Conflicts/access", "2.1.lds-bank-conflicts-access"), ("Latency", "3.1.lds-latency")],
        load: &["2.1.theoretical-lds-bandwidth"],
    },
    Level {
        title: "Vector L1",
        column: 1,
        rows: (1.0, 2.0),
        figures: &[("Hit rate", "2.1.vl1d-cache-hit-rate"), ("Coalescing", "3.1.vl1-coalesce")],
        load: &["2.1.vl1d-cache-bw"],
    },
    Level {
        title: "Scalar cache",
        column: 1,
        rows: (2.0, 3.0),
        figures: &[("Hit rate", "2.1.sl1d-cache-hit-rate")],
        load: &["2.1.sl1d-cache-bw"],
    },
    Level {
        title: "Instruction cache",
        column: 1,
        rows: (3.0, 4.0),
        figures: &[("Hit rate", "2.1.l1i-hit-rate"), ("Latency", "2.1.l1i-fetch-latency")],
        load: &["2.1.l1i-bw"],
    },
    Level {
        title: "L2",
        column: 2,
        rows: (1.0, 4.0),
        figures: &[
            ("Hit rate", "2.1.l2-cache-hit-rate"),
            ("Reads", "3.1.l2-rd"),
            ("Writes", "3.1.l2-wr"),
            ("Atomics", "3.1.l2-atomic"),
            ("Traffic", "2.1.l2-cache-bw"),
        ],
        load: &["17.1.peak-bandwidth"],
    },
    Level {
        title: "Fabric and memory",
        column: 3,
        rows: (1.0, 4.0),
        figures: &[
            ("Read delay", "2.1.l2-fabric-read-latency"),
            ("Write delay", "2.1.l2-fabric-write-latency"),
            ("Local reads", "17.2.hbm-read-traffic"),
            ("Local writes", "17.2.hbm-write-and-atomic-traffic"),
        ],
        load: &["2.1.l2-fabric-read-bw", "2.1.l2-fabric-write-bw"],
    },
];

/// The column that it starts from, its row, whether it has a head on the left and on the right, and the figures above
/// and below it.
const ARROWS: [(usize, f64, [bool; 2], Figures); 9] = [
    (0, 0.5, [true, true], &[("", "12.2.theoretical-bandwidth"), ("", "2.1.theoretical-lds-bandwidth")]),
    (0, 1.5, [true, true], &[("", "16.3.cache-bw"), ("", "2.1.vl1d-cache-bw")]),
    (0, 2.5, [true, false], &[("", "3.1.sl1d-rd"), ("", "2.1.sl1d-cache-bw")]),
    (0, 3.5, [true, false], &[("", "3.1.il1-fetch"), ("", "2.1.l1i-bw")]),
    (1, 1.5, [true, true], &[("", "16.3.l1-l2-bw")]),
    (1, 2.5, [true, false], &[("", "3.1.sl1d-l2-rd")]),
    (1, 3.5, [true, false], &[("", "3.1.il1-l2-rd")]),
    (2, 2.0, [true, false], &[("Read ", "17.2.read-bw"), ("", "2.1.l2-fabric-read-bw")]),
    (2, 3.0, [false, true], &[("Write ", "17.2.write-and-atomic-bw"), ("", "2.1.l2-fabric-write-bw")]),
];

pub struct MemoryChart {
    /// Of one kind of GPU, for each dispatch.
    pub metrics: Vec<Metric>,
    /// The page that explains the metric with this id.
    pub link: fn(&str) -> String,
}

/// Counts are those of a mean dispatch; rates and shares are weighted by time.
fn value(metric: &Metric) -> Option<f64> {
    if metric.unit.ends_with(" per kernel") { metric.mean } else { metric.value() }
}

impl MemoryChart {
    /// The ids of the metrics that it draws, some of them twice.
    pub fn ids() -> impl Iterator<Item = &'static str> {
        let figures = LEVELS.iter().map(|level| level.figures).chain(ARROWS.iter().map(|arrow| arrow.3));
        figures.flatten().map(|figure| figure.1).chain(LEVELS.iter().flat_map(|level| level.load).copied())
    }

    fn metric(&self, id: &str) -> Option<&Metric> {
        self.metrics.iter().find(|metric| metric.id == id && metric.mean.is_some())
    }

    /// Whether any traffic is known.
    pub fn has_traffic(&self) -> bool {
        ARROWS.iter().flat_map(|arrow| arrow.3).any(|figure| self.metric(figure.1).is_some())
    }

    /// Counts go without their unit where they stand `beside_label`.
    fn text(&self, id: &str, beside_label: bool) -> String {
        let Some((metric, value)) = self.metric(id).and_then(|metric| Some((metric, value(metric)?))) else {
            return format::UNKNOWN.to_owned();
        };
        let unit = metric.unit.trim_end_matches(" per kernel");
        let is_plain = beside_label && !["%", "bytes", "GB/s", "cycles"].contains(&unit);
        format::measure(value, if is_plain { "" } else { unit }) + if metric.doubt.is_some() { " ?" } else { "" }
    }

    fn explain(&self, canvas: &mut Canvas, id: &str, (left, right): (f64, f64), y: f64) {
        let Some(metric) = self.metric(id) else { return };
        let lines = [("Value", Some(self.text(id, false))), ("Meaning", Some(metric.meaning.clone()))];
        let lines = pairs(lines.into_iter().chain([("Doubt", metric.doubt.clone())]));
        let tip = Tip { title: metric.name.clone(), lines, link: Some((self.link)(id)) };
        canvas.hotspot((left, y - LINE / 2.0), (right, y + LINE / 2.0), tip);
    }

    fn draw_level(&self, canvas: &mut Canvas, level: &Level, (left, right): (f64, f64)) {
        let (top, bottom) = (level.rows.0 * ROW + 1.0, level.rows.1 * ROW - GAP);
        canvas.rectangle((left, top), (right, bottom), Ink::Grid, 0.45);
        canvas.line([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], Ink::Neutral, 1);
        let (left, right) = (left + 8.0, right - 8.0);
        canvas.text(level.title, (left, top + 13.0), Align::Start, Font::Label, Ink::Text);
        for (line, (label, id)) in level.figures.iter().enumerate() {
            let y = top + 32.0 + LINE * line as f64;
            let text = self.text(id, true);
            canvas.text(label, (left, y), Align::Start, Font::Label, Ink::Muted);
            canvas.text(&text, (right, y), Align::End, Font::Label, Ink::Text);
            self.explain(canvas, id, (left, right), y);
        }
        let load: Option<f64> = level.load.iter().map(|id| self.metric(id)?.of_peak).sum();
        if let Some(load) = load.filter(|_| !level.load.is_empty()) {
            canvas.text("Of rated peak", (left, bottom - 22.0), Align::Start, Font::Label, Ink::Muted);
            canvas.text(&format::percent(load), (right, bottom - 22.0), Align::End, Font::Label, Ink::Text);
            for (share, ink, opacity) in [(1.0, Ink::Neutral, 0.3), (load.clamp(0.0, 1.0), Ink::Series(0), 1.0)] {
                canvas.rectangle((left, bottom - 13.0), (left + (right - left) * share, bottom - 7.0), ink, opacity);
            }
        }
    }
}

impl Chart for MemoryChart {
    fn least_width(&self) -> f64 {
        860.0
    }

    fn draw(&self, width: f64) -> Figure {
        let box_width = (width * 0.16).min(230.0);
        let pitch = (width - box_width - 2.0) / 3.0;
        let sides = |column: usize| (1.0 + pitch * column as f64, 1.0 + pitch * column as f64 + box_width);
        canvas::draw(width, 4.0 * ROW, |canvas| {
            LEVELS.iter().for_each(|level| self.draw_level(canvas, level, sides(level.column)));
            for (column, row, heads, figures) in ARROWS {
                let (left, right, y) = (sides(column).1 + 4.0, sides(column + 1).0 - 4.0, row * ROW - GAP / 2.0);
                let is_used = self.metric(figures[0].1).and_then(value).is_some_and(|amount| amount > 0.0);
                let ink = if is_used { Ink::Series(0) } else { Ink::Neutral };
                for (ends, _) in [[right, left], [left, right]].into_iter().zip(heads).filter(|(_, has)| *has) {
                    canvas.arrow(((ends[0] + ends[1]) / 2.0, y), (ends[1], y), ink);
                }
                canvas.line([(left + 4.0, y), (right - 4.0, y)], ink, 1);
                for ((label, id), (y, ink)) in figures.iter().zip([(y - 12.0, Ink::Text), (y + 13.0, Ink::Muted)]) {
                    let text = format!("{label}{}", self.text(id, false));
                    canvas.text(&text, ((left + right) / 2.0, y), Align::Middle, Font::Label, ink);
                    self.explain(canvas, id, (left, right), y);
                }
            }
        })
    }

    fn csv(&self) -> String {
        let mut sheet = Sheet::with_header(["Id", "Metric", "Value", "Unit"]);
        for metric in self.metrics.iter().filter(|metric| Self::ids().any(|id| id == metric.id)) {
            let [id, name, unit] = [&metric.id, &metric.name, &metric.unit].map(|text| SheetCell::Text(text));
            sheet.row([id, name, SheetCell::Number(value(metric)), unit]);
        }
        sheet.into_csv()
    }
}
