//! Points and lines on two axes.

use profboard_api::Bucket;
use profboard_api::format;

use crate::axis::{FOOT, Frame};
use crate::canvas::{self, Canvas, Legend};
use crate::{Axis, Chart, Figure, Series, Tip, Unit, sheet};

#[derive(Clone, Debug, PartialEq)]
pub struct Plot {
    pub x: Axis,
    pub y: Axis,
    /// Of the marks alone, in pixels.
    pub height: f64,
    pub traces: Vec<Trace>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    pub series: Series,
    pub line: Line,
    pub points: Vec<Point>,
}

impl Trace {
    pub fn new(series: Series, line: Line, points: impl IntoIterator<Item = Point>) -> Self {
        Self { series, line, points: points.into_iter().collect() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    None,
    Solid,
    Dashed,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// The lowest and highest of the values that it stands for.
    pub range: Option<[f64; 2]>,
    /// Of its dot, in pixels; zero for none.
    pub radius: f64,
    pub tip: Option<Tip>,
}

impl Plot {
    /// A value over a kernel's dispatches.
    pub fn over_dispatches(y: Axis, series: Series, buckets: &[Bucket]) -> Self {
        let y = y.fitting(buckets.iter().flat_map(|bucket| [bucket.min, bucket.max]));
        let is_bucketed = buckets.iter().any(|bucket| bucket.last > bucket.first);
        let points = buckets.iter().map(|bucket| {
            let (first, last) = (format::count(bucket.first), format::count(bucket.last));
            let line = |name: &str, value| (name.to_owned(), y.unit.format(value));
            let (title, lines) = match is_bucketed {
                true => (
                    format!("Dispatches {first} to {last}"),
                    vec![line("Max", bucket.max), line("Median", bucket.median), line("Min", bucket.min)],
                ),
                false => (format!("Dispatch {first}"), vec![line(&y.title, bucket.median)]),
            };
            let radius = match buckets.len() {
                _ if is_bucketed => 0.0,
                ..40 => 4.0,
                _ => 2.0,
            };
            let x = (bucket.first + bucket.last) as f64 / 2.0;
            let range = is_bucketed.then_some([bucket.min, bucket.max]);
            Point { x, y: bucket.median, range, radius, tip: Some(Tip { title, lines, link: None }) }
        });
        let trace = Trace::new(series, if is_bucketed { Line::Solid } else { Line::None }, points);
        let title = if is_bucketed { "Dispatch (line: median; band: min to max)" } else { "Dispatch" };
        Self { x: Axis::linear(title, Unit::Count), y, height: 180.0, traces: vec![trace] }
    }

    fn draw_trace(&self, canvas: &mut Canvas, frame: &Frame, trace: &Trace) {
        let ink = trace.series.ink;
        let points: Vec<&Point> =
            trace.points.iter().filter(|point| self.x.can_show(point.x) && self.y.can_show(point.y)).collect();
        let place = |x: f64, y: f64| (frame.x.place(x), frame.y.place(y));
        let edge = |end: usize| points.iter().filter_map(move |point| Some(place(point.x, point.range?[end])));
        if edge(0).next().is_some() {
            canvas.polygon(edge(0).chain(edge(1).rev()), ink, 0.25);
        }
        let path = points.iter().map(|point| place(point.x, point.y));
        match trace.line {
            Line::None => {}
            Line::Solid => canvas.line(path, ink, 2),
            Line::Dashed => canvas.dashes(path, ink),
        }
        for point in points {
            let (x, y) = place(point.x, point.y);
            if point.radius > 0.0 {
                canvas.dot((x, y), point.radius, ink, 0.85);
            }
            if let Some(tip) = &point.tip {
                let reach = point.radius.max(3.0) + 3.0;
                let [low, high] = point.range.map_or([y, y], |range| range.map(|end| frame.y.place(end)));
                canvas.hotspot((x - reach, high - reach), (x + reach, low + reach), tip.clone());
            }
        }
    }
}

impl Chart for Plot {
    fn draw(&self, width: f64) -> Figure {
        let legend = Legend::new(self.traces.iter().map(|trace| &trace.series), width);
        let (top, bottom) = (legend.height + Frame::HEAD, legend.height + Frame::HEAD + self.height);
        let points = || self.traces.iter().flat_map(|trace| &trace.points);
        canvas::draw(width, bottom + FOOT, |canvas| {
            legend.draw(canvas);
            let x = self.x.scale(points().map(|point| point.x), 0.03, (0.0, width));
            let y = self.y.scale(points().flat_map(|point| point.range.unwrap_or([point.y; 2])), 0.08, (bottom, top));
            let frame = Frame::draw(canvas, x, y, width);
            self.traces.iter().for_each(|trace| self.draw_trace(canvas, &frame, trace));
        })
    }

    fn csv(&self) -> String {
        let (x, y) = (self.x.column(&self.x.title), self.y.column(&self.y.title));
        let rows = self.traces.iter().flat_map(|trace| {
            trace.points.iter().map(|point| {
                let [min, max] = point.range.map_or([None; 2], |range| range.map(Some));
                (vec![&trace.series.name], vec![Some(point.x), Some(point.y), min, max])
            })
        });
        sheet::csv(["Series", &x, &y, "Min", "Max"], rows)
    }
}
