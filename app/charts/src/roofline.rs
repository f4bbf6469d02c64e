//! Kernels under the ceilings of their GPUs, on logarithmic axes.

use std::sync::Arc;

use profboard_api::sheet::{Sheet, SheetCell};
use profboard_api::{Ceiling, CeilingOrigin, Roofline, RooflineGpu, RooflinePoint, format};

use crate::axis::{FOOT, Frame};
use crate::canvas::{self, Align, Canvas, Font, Legend, Position};
use crate::{Axis, Chart, Figure, Ink, Series, Tip, Unit, pairs};

const HEIGHT: f64 = 380.0;
const NAMED_KERNELS: usize = 10;
const NAME_WIDTH: f64 = 190.0;
const LINE: f64 = 14.0;
const GIGA: f64 = 1e9;

/// Gives the address that a kernel's dot leads to.
type Linker = Box<dyn Fn(&RooflineGpu, &RooflinePoint) -> String + Send + Sync>;

pub struct RooflineChart {
    pub roofline: Arc<Roofline>,
    pub link: Linker,
}

/// Places texts where no other text or dot is.
struct Labels {
    /// Left, right and middle.
    taken: Vec<(f64, f64, f64)>,
    within: (f64, f64),
}

impl Labels {
    /// At the first of these starts that is free, or nowhere.
    fn write(&mut self, canvas: &Canvas, text: &str, starts: &[Position]) {
        let width = Font::Code.width(text);
        let is_free = |&&(x, y): &&Position| {
            let is_clear = |&(left, right, middle): &(f64, f64, f64)| {
                x >= right || x + width <= left || (y - middle).abs() >= LINE - 1.0
            };
            x >= self.within.0 && x + width <= self.within.1 && self.taken.iter().all(is_clear)
        };
        if let Some(&(x, y)) = starts.iter().find(is_free) {
            canvas.text(text, (x, y), Align::Start, Font::Code, Ink::Text);
            self.taken.push((x, x + width, y));
        }
    }
}

struct Roof<'a> {
    gpu: &'a RooflineGpu,
    ceiling: &'a Ceiling,
    /// Whether it is a bandwidth.
    is_slope: bool,
    ink: Ink,
    label: String,
}

/// Their labels stand in the margin on the right, where they cover no kernel.
fn draw_roofs(roofs: &[Roof], canvas: &Canvas, frame: &Frame, [xs, ys]: [[f64; 2]; 2]) {
    let place = |x: f64, y: f64| (frame.x.place(x), frame.y.place(y));
    let (margin, mut lowest) = (frame.x.pixels.1, 0.0_f64);
    for (index, Roof { gpu, ceiling, is_slope, ink, label }) in roofs.iter().enumerate() {
        let stroke = |ends: [Position; 2]| match ceiling.origin {
            CeilingOrigin::Measured => canvas.line(ends, *ink, 2),
            _ => canvas.dashes(ends, *ink),
        };
        let rate = ceiling.value * GIGA;
        if *is_slope {
            let top = gpu.compute.iter().map(|ceiling| ceiling.value * GIGA).reduce(f64::max).unwrap_or(ys[1]);
            stroke([xs[0].max(ys[0] / rate), xs[1].min(top / rate)].map(|x| place(x, x * rate)));
            lowest = (lowest + LINE).max(frame.y.pixels.0 - LINE * (roofs.len() - index) as f64);
            stroke([(margin + 3.0, lowest + 4.0), (margin + 15.0, lowest - 4.0)]);
        } else {
            let ridge = gpu.bandwidth.as_ref().map_or(xs[0], |bandwidth| ceiling.value / bandwidth.value);
            let ends = [ridge, xs[1]].map(|x| place(x, rate));
            stroke(ends);
            lowest = (lowest + LINE).max(ends[1].1);
            canvas.line([ends[1], (margin + 15.0, lowest)], *ink, 1);
        }
        canvas.text(label, (margin + 19.0, lowest), Align::Start, Font::Label, Ink::Muted);
    }
}

fn span(values: impl Iterator<Item = f64>, below: f64, above: f64) -> [f64; 2] {
    let (low, high) =
        values.fold((f64::MAX, f64::MIN_POSITIVE), |(low, high), value| (low.min(value), high.max(value)));
    [low.min(high) / below, high * above]
}

impl RooflineChart {
    fn series(&self) -> Vec<Series> {
        let gpus = &self.roofline.gpus;
        let inks = Ink::distinct(gpus.iter().map(|gpu| gpu.run.as_str()));
        let series = |((gpu, ink), letter): ((&RooflineGpu, Ink), char)| Series {
            name: gpu.label.clone(),
            ink,
            letter: (gpus.len() > 1).then_some(letter),
        };
        gpus.iter().zip(inks).zip('A'..).map(series).collect()
    }

    fn points(&self) -> impl Iterator<Item = &RooflinePoint> {
        self.roofline.gpus.iter().flat_map(|gpu| &gpu.points)
    }

    /// The GPUs whose ceilings are drawn: those with kernels, and equal ceilings once.
    fn roofs(&self) -> Vec<(usize, &RooflineGpu)> {
        let mut roofs: Vec<(usize, &RooflineGpu)> = Vec::new();
        for (side, gpu) in self.roofline.gpus.iter().enumerate().filter(|(_, gpu)| !gpu.points.is_empty()) {
            if roofs.iter().all(|(_, other)| (&other.bandwidth, &other.compute) != (&gpu.bandwidth, &gpu.compute)) {
                roofs.push((side, gpu));
            }
        }
        roofs
    }

    /// Each ceiling that is drawn, with its GPU, colour and label. The bandwidths come last, and each kind by height.
    fn ceilings(&self) -> Vec<Roof<'_>> {
        let (roofs, series, mut all) = (self.roofs(), self.series(), Vec::new());
        for &(side, gpu) in &roofs {
            let letter = series[side].letter.filter(|_| roofs.len() > 1);
            let ink = if letter.is_some() { series[side].ink } else { Ink::Muted };
            let letter = letter.map(|letter| format!("{letter}: ")).unwrap_or_default();
            let kinds = gpu.compute.iter().map(|one| (one, false)).chain(gpu.bandwidth.iter().map(|one| (one, true)));
            for (ceiling, is_slope) in kinds {
                let value = format::measure(ceiling.value, if is_slope { "GB/s" } else { "GFLOP/s" });
                let origin = if ceiling.origin == CeilingOrigin::Measured { "measured" } else { "rated" };
                let label = format!("{letter}{} {value}, {origin}", ceiling.name);
                all.push(Roof { gpu, ceiling, is_slope, ink, label });
            }
        }
        all.sort_by(|a, b| a.is_slope.cmp(&b.is_slope).then(b.ceiling.value.total_cmp(&a.ceiling.value)));
        all
    }

    fn tip(&self, gpu: &RooflineGpu, point: &RooflinePoint) -> Tip {
        let roof = point.of_roof.zip(point.roof_in_words());
        let lines = [
            ("GPU", (self.roofline.gpus.len() > 1).then(|| gpu.label.clone())),
            ("Rate", Some(format::flops(point.gflops * GIGA))),
            ("FLOP per byte", Some(format::three_digits(point.intensity))),
            ("Traffic", Some(format::bandwidth(point.gb_per_s * GIGA))),
            ("Of its roof", roof.map(|(share, roof)| format!("{} ({roof})", format::percent(share)))),
            ("Time", Some(format::nanoseconds(point.total_ns))),
        ];
        Tip { title: point.short_name.clone(), lines: pairs(lines), link: Some((self.link)(gpu, point)) }
    }
}

impl Chart for RooflineChart {
    fn draw(&self, width: f64) -> Figure {
        let (series, roofs) = (self.series(), self.ceilings());
        let margin = roofs.iter().map(|roof| Font::Label.width(&roof.label)).fold(0.0, f64::max).min(width / 2.0);
        let legend = Legend::new(&series, width);
        let (top, bottom) = (legend.height + Frame::HEAD, legend.height + Frame::HEAD + HEIGHT);
        let ceilings = || roofs.iter().filter(|roof| !roof.is_slope).map(|roof| (roof.gpu, roof.ceiling.value));
        let ridges = ceilings().filter_map(|(gpu, value)| Some(value / gpu.bandwidth.as_ref()?.value));
        let xs = span(self.points().map(|point| point.intensity).chain(ridges), 5.0, 10.0);
        let rates = self.points().map(|point| point.gflops).chain(ceilings().map(|(_, value)| value));
        let ys = span(rates.map(|rate| rate * GIGA), 5.0, 2.5);
        let level = self.roofline.level.replace("Memory", "memory");
        let across = Axis::logarithmic(format!("FLOP per byte of {level} traffic"), Unit::Quantity);
        let up = Axis::logarithmic("FLOP/s", Unit::Quantity);
        let longest = self.points().filter_map(|point| point.total_ns).max().unwrap_or(1).max(1) as f64;
        let radius = |point: &RooflinePoint| 3.0 + 8.0 * (point.total_ns.unwrap_or(0).max(0) as f64 / longest).sqrt();
        canvas::draw(width, bottom + FOOT, |canvas| {
            legend.draw(canvas);
            let (x, y) = (across.scale(xs, 0.0, (0.0, width)), up.scale(ys, 0.0, (bottom, top)));
            let frame = Frame::draw(canvas, x, y, width - margin);
            let place = |point: &RooflinePoint| (frame.x.place(point.intensity), frame.y.place(point.gflops * GIGA));
            let dot = |point: &RooflinePoint| {
                let ((x, y), radius) = (place(point), radius(point));
                (x - radius, x + radius, y)
            };
            let mut labels = Labels { taken: self.points().map(dot).collect(), within: frame.x.pixels };
            draw_roofs(&roofs, canvas, &frame, [xs, ys]);
            for (gpu, series) in self.roofline.gpus.iter().zip(&series) {
                for (rank, point) in gpu.points.iter().enumerate() {
                    let ((x, y), size) = (place(point), radius(point));
                    let baseline = point.baseline.and_then(|at| self.roofline.gpus[0].points.get(at as usize));
                    if let Some(from) = baseline.map(place) {
                        let length = (x - from.0).hypot(y - from.1);
                        let part = 1.0 - (size + 1.0) / length;
                        if length > size + 8.0 {
                            let edge = (from.0 + (x - from.0) * part, from.1 + (y - from.1) * part);
                            canvas.arrow(from, edge, series.ink);
                        }
                    }
                    canvas.dot((x, y), size, series.ink, 0.75);
                    let reach = size + 3.0;
                    canvas.hotspot((x - reach, y - reach), (x + reach, y + reach), self.tip(gpu, point));
                    if rank < NAMED_KERNELS {
                        // Its arrow tells which kernel a candidate's dot is.
                        let name = baseline.is_none().then(|| Font::Code.fit(&point.short_name, NAME_WIDTH));
                        let text = Vec::from_iter(series.letter.map(String::from).into_iter().chain(name)).join(" ");
                        let length = Font::Code.width(&text);
                        let sides = [x + reach, x - length / 2.0, x - reach - length];
                        let starts = [0.0, LINE + 4.0, -LINE - 4.0].map(|down| sides.map(|x| (x, y + down)));
                        labels.write(canvas, &text, starts.as_flattened());
                    }
                }
            }
        })
    }

    fn csv(&self) -> String {
        let mut sheet =
            Sheet::with_header(["GPU", "Kernel", "FLOP per byte", "GFLOP/s", "Of roof", "Time (ns)", "Roof"]);
        for gpu in &self.roofline.gpus {
            for point in &gpu.points {
                let time = point.total_ns.map(|ns| ns as f64);
                let numbers = [Some(point.intensity), Some(point.gflops), point.of_roof, time].map(SheetCell::Number);
                let roof = point.roof_in_words().unwrap_or_default();
                let [gpu, kernel, roof] = [&gpu.label, &point.kernel, &roof].map(|text| SheetCell::Text(text));
                sheet.row([gpu, kernel].into_iter().chain(numbers).chain([roof]));
            }
        }
        sheet.into_csv()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_faster_candidate_lies_higher_and_each_dot_leads_to_its_kernel() {
        let ceiling = |name: &str, value, origin| Ceiling { name: name.into(), value, origin };
        let gpu = |run: &str, gflops, baseline| RooflineGpu {
            run: run.into(),
            label: run.into(),
            bandwidth: Some(ceiling("Memory", 1380.0, CeilingOrigin::Measured)),
            compute: vec![ceiling("FP32 vector", 22_600.0, CeilingOrigin::Rated)],
            points: vec![RooflinePoint {
                key: "k".into(),
                short_name: "gemm".into(),
                gflops,
                intensity: 8.0,
                baseline,
                ..RooflinePoint::default()
            }],
        };
        let roofline = Roofline { gpus: vec![gpu("a", 500.0, None), gpu("b", 5000.0, Some(0))], ..Roofline::default() };
        let link: Linker = Box::new(|gpu, point| profboard_api::link::kernel(&gpu.run, &point.key));
        let figure = RooflineChart { roofline: Arc::new(roofline), link }.draw(900.0);
        let [base, candidate] = &figure.hotspots[..] else { panic!("{:?}", figure.hotspots) };
        assert!(candidate.top < base.top && candidate.left == base.left);
        assert_eq!(candidate.tip.link.as_deref(), Some("runs/b/kernels/k"));
        for text in ["Memory 1.38 TB/s, measured", "FP32 vector 22.6 TFLOP/s, rated", "A gemm", "<polygon"] {
            assert_eq!(figure.svg.matches(text).count(), 1, "{text}");
        }
    }
}
