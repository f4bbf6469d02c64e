//! Scales, ticks and their labels.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;
use profboard_api::format;

use crate::Ink;
use crate::canvas::{Align, Canvas, Font};

/// Room below a horizontal axis for its ticks and title.
pub(crate) const FOOT: f64 = 42.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unit {
    Nanoseconds,
    /// Whole things, so ticks fall on whole numbers.
    Count,
    #[default]
    Quantity,
    Ratio,
    /// From 0 to 100.
    Percent,
    /// Unix seconds.
    Date,
}

impl Unit {
    pub fn format(self, value: f64) -> String {
        match self {
            Self::Nanoseconds => format::duration(value),
            Self::Count => format::count(value.round() as u64),
            Self::Quantity => format::quantity(value),
            Self::Ratio => format::ratio(value),
            Self::Date => format::unix_day(value as i64),
            Self::Percent => format::percent(value / 100.0),
        }
    }

    /// A round value with all its digits: on a narrow axis three would not tell the ticks apart.
    fn tick(self, value: f64, magnitude: f64) -> String {
        let suffixes: &[&str] = match self {
            Self::Nanoseconds => &[" ns", " µs", " ms", " s"],
            Self::Date => return self.format(value),
            Self::Count if magnitude < 10_000.0 && value >= 0.0 => return self.format(value),
            Self::Count | Self::Quantity => &["", " k", " M", " G", " T", " P"],
            Self::Ratio => &["×"],
            Self::Percent => &["%"],
        };
        let step = ((magnitude.abs().log10() + 1e-9) / 3.0).clamp(0.0, suffixes.len() as f64 - 1.0) as usize;
        let digits = format!("{:.9}", value / 1000_f64.powi(step as i32));
        match digits.trim_end_matches('0').trim_end_matches('.') {
            "0" | "-0" => "0".to_owned(),
            digits => format!("{}{}", digits.replace('-', "−"), suffixes[step]),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Axis {
    pub title: String,
    pub unit: Unit,
    pub logarithmic: bool,
    /// Names for the values 0, 1, 2 and so on, where the axis has no numbers.
    pub categories: Vec<String>,
    /// Values that get the ticks, in order, if their labels have room.
    pub stops: Vec<f64>,
    /// Whether it reaches zero, unless it is logarithmic.
    pub has_zero: bool,
    /// The least range that it covers, as a part of its values, unless it is logarithmic.
    pub least_span: f64,
}

impl Axis {
    pub fn linear(title: impl Into<String>, unit: Unit) -> Self {
        Self { title: title.into(), unit, ..Self::default() }
    }

    pub fn logarithmic(title: impl Into<String>, unit: Unit) -> Self {
        Self { logarithmic: true, ..Self::linear(title, unit) }
    }

    /// Logarithmic where the largest values would flatten the rest. 1, 2, 4 and 8 are just wide enough.
    pub fn fitting(self, values: impl IntoIterator<Item = f64>) -> Self {
        let is_wide = |(low, high): (f64, f64)| low > 0.0 && high / low >= 8.0;
        Self { logarithmic: extremes(values).is_some_and(is_wide), ..self }
    }

    /// The heading of a CSV column of its values, which are not scaled there.
    pub(crate) fn column(&self, name: &str) -> String {
        if self.unit == Unit::Nanoseconds { format!("{name} (ns)") } else { name.to_owned() }
    }

    pub(crate) fn can_show(&self, value: f64) -> bool {
        value.is_finite() && (value > 0.0 || !self.logarithmic)
    }

    /// Spreads the range of `values` over the pixels, with `margin` of it to spare at each end that is not zero.
    pub(crate) fn scale(&self, values: impl IntoIterator<Item = f64>, margin: f64, pixels: (f64, f64)) -> Scale<'_> {
        let values = values.into_iter().chain(self.has_zero.then_some(0.0));
        let warped = values.filter(|value| self.can_show(*value)).map(|value| self.warp(value));
        let (low, high) = extremes(warped).unwrap_or((0.0, 1.0));
        let widening =
            if self.logarithmic { 0.0 } else { (self.least_span * high.abs() - (high - low)).max(0.0) / 2.0 };
        let (low, high) = (low - widening, high + widening);
        let spare = match high - low {
            0.0 if self.logarithmic || self.unit == Unit::Count || low == 0.0 => 1.0,
            0.0 if self.unit == Unit::Date => 86_400.0,
            0.0 => low.abs() * 0.1,
            span => span * margin,
        };
        let floor = if low >= 0.0 && !self.logarithmic { 0.0 } else { f64::MIN };
        Scale { axis: self, low: (low - spare).max(floor), high: high + spare, pixels }
    }

    fn warp(&self, value: f64) -> f64 {
        if self.logarithmic { value.ln() } else { value }
    }

    pub(crate) fn full_title(&self) -> String {
        if self.logarithmic { format!("{} (log scale)", self.title) } else { self.title.clone() }
    }
}

/// The lowest and the highest value.
fn extremes(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    values.into_iter().map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

pub(crate) struct Scale<'a> {
    axis: &'a Axis,
    low: f64,
    high: f64,
    pub pixels: (f64, f64),
}

impl Scale<'_> {
    pub fn place(&self, value: f64) -> f64 {
        self.pixels.0 + (self.axis.warp(value) - self.low) / (self.high - self.low) * (self.pixels.1 - self.pixels.0)
    }

    pub fn ticks(&self, spacing: f64) -> Vec<(f64, String)> {
        let most = (((self.pixels.1 - self.pixels.0).abs() / spacing) as usize).max(2) + 1;
        let unit = self.axis.unit;
        let (low, high) = if self.axis.logarithmic {
            (self.low.exp().max(1e-300), self.high.exp().min(1e300))
        } else {
            (self.low, self.high)
        };
        if !self.axis.categories.is_empty() {
            let every = self.axis.categories.len().div_ceil(most);
            let room = (self.place(every as f64) - self.place(0.0)).abs().min(200.0) - 6.0;
            let named = self.axis.categories.iter().enumerate().step_by(every);
            return named.map(|(index, name)| (self.place(index as f64), Font::Label.fit(name, room))).collect();
        }
        let stops: Vec<_> = self.axis.stops.iter().map(|&stop| (self.place(stop), unit.format(stop))).collect();
        let has_room = |pair: &[(f64, String)]| pair[1].0 - pair[0].0 >= Font::Label.width(&pair[1].1) + 6.0;
        if !stops.is_empty() && stops.windows(2).all(has_room) {
            return stops;
        }
        if unit == Unit::Date {
            return self.days(low, high, most * 2 / 3);
        }
        if self.axis.logarithmic && high / low > 3.9 {
            let decades = low.log10().floor() as i32..=high.log10().ceil() as i32;
            let round = |leads: &[f64], every: usize| -> Vec<f64> {
                let values = decades
                    .clone()
                    .filter(|decade| decade % every as i32 == 0)
                    .flat_map(|decade| leads.iter().map(move |lead| lead * 10_f64.powi(decade)));
                values.filter(|value| (low..=high).contains(value)).collect()
            };
            let choices = [round(&[1.0, 2.0, 5.0], 1), round(&[1.0, 3.0], 1)]
                .into_iter()
                .chain((1..100).map(|every| round(&[1.0], every)));
            let ticks = choices.into_iter().find(|ticks| ticks.len() <= most).unwrap_or_default();
            return ticks.into_iter().map(|tick| (self.place(tick), unit.tick(tick, tick))).collect();
        }
        // plotters' search for round numbers does not end on a range that floats cannot resolve.
        if !(high - low).is_normal() || high - low < high.abs().max(1.0) * 1e-11 {
            return vec![(self.place(low), unit.format(low))];
        }
        let ticks = RangedCoordf64::from(low..high).key_points(most).into_iter();
        let ticks = ticks
            .filter(|tick| self.axis.can_show(*tick) && (unit != Unit::Count || (tick - tick.round()).abs() < 1e-6));
        ticks.map(|tick| (self.place(tick), unit.tick(tick, low.abs().max(high.abs())))).collect()
    }

    /// Midnights, or the middle of a range that holds none.
    fn days(&self, low: f64, high: f64, most: usize) -> Vec<(f64, String)> {
        const DAY: f64 = 86_400.0;
        let (first, last) = ((low / DAY).ceil() as i64, (high / DAY).floor() as i64);
        let every = (last.saturating_sub(first).max(1) as usize).div_ceil(most.max(1));
        let midnights: Vec<f64> = (first..=last).step_by(every).map(|day| day as f64 * DAY).collect();
        let ticks = if midnights.is_empty() { vec![(low + high) / 2.0] } else { midnights };
        ticks.into_iter().map(|tick| (self.place(tick), Unit::Date.format(tick))).collect()
    }

    /// Draws it as the horizontal axis, with grid lines from `top` to `bottom`.
    pub fn draw_across(&self, canvas: &Canvas, top: f64, bottom: f64) {
        for (x, label) in self.ticks(72.0) {
            canvas.line([(x, top), (x, bottom + 3.0)], Ink::Grid, 1);
            let half = Font::Label.width(&label) / 2.0;
            let x = x.min(canvas.width() - half).max(half);
            canvas.text(&label, (x, bottom + 13.0), Align::Middle, Font::Label, Ink::Muted);
        }
        let middle = (self.pixels.0 + self.pixels.1) / 2.0;
        canvas.text(&self.axis.full_title(), (middle, bottom + 32.0), Align::Middle, Font::Label, Ink::Muted);
    }

    /// The room that it needs as the vertical axis.
    pub fn label_width(&self) -> f64 {
        self.ticks(40.0).iter().map(|(_, label)| Font::Label.width(label)).fold(12.0, f64::max) + 10.0
    }

    /// Draws it as the vertical axis, with grid lines from `left` to `right` and its title above.
    pub fn draw_upright(&self, canvas: &Canvas, left: f64, right: f64) {
        for (y, label) in self.ticks(40.0) {
            canvas.line([(left - 3.0, y), (right, y)], Ink::Grid, 1);
            canvas.text(&label, (left - 7.0, y), Align::End, Font::Label, Ink::Muted);
        }
        canvas.text(&self.axis.full_title(), (0.0, self.pixels.1 - 17.0), Align::Start, Font::Label, Ink::Muted);
    }
}

/// The two axes of a chart, drawn.
pub(crate) struct Frame<'a> {
    pub x: Scale<'a>,
    pub y: Scale<'a>,
}

impl<'a> Frame<'a> {
    /// Room above the marks for the vertical axis's title.
    pub const HEAD: f64 = 26.0;

    /// Gives `x` the pixels that the labels of `y` leave.
    pub fn draw(canvas: &Canvas, mut x: Scale<'a>, y: Scale<'a>, width: f64) -> Self {
        x.pixels = (y.label_width(), width - 24.0);
        y.draw_upright(canvas, x.pixels.0, x.pixels.1);
        x.draw_across(canvas, y.pixels.1, y.pixels.0);
        canvas.line([(x.pixels.0, y.pixels.0), (x.pixels.1, y.pixels.0)], Ink::Neutral, 1);
        Self { x, y }
    }
}
