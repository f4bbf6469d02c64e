//! Drawing in pixels through plotters, and noting where the pointer finds something.

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use profboard_api::format;

use crate::{Ink, Series};

pub struct Figure {
    /// Stands alone, in the light theme.
    pub svg: String,
    pub height: f64,
    pub hotspots: Vec<Hotspot>,
}

impl Figure {
    /// The SVG with its colours taken from the page's CSS variables.
    pub fn themed_svg(&self) -> String {
        Ink::all().fold(self.svg.clone(), |svg, ink| {
            svg.replace(&format!("=\"#{:06X}\"", ink.hex()), &format!("=\"var(--{})\"", ink.name()))
        })
    }
}

/// A rectangle that has something to say.
#[derive(Clone, Debug, PartialEq)]
pub struct Hotspot {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
    pub tip: Tip,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tip {
    pub title: String,
    /// Names and values.
    pub lines: Vec<(String, String)>,
    /// Where a click leads, relative to the server's root. One that starts with `?` changes the page that it is on.
    pub link: Option<String>,
}

/// Names and values, as tips and lists take them. A name without a value is left out.
pub fn pairs<'a>(all: impl IntoIterator<Item = (&'a str, impl Into<Option<String>>)>) -> Vec<(String, String)> {
    all.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value.into()?))).collect()
}

#[derive(Clone, Copy)]
pub(crate) enum Align {
    Start,
    Middle,
    End,
}

#[derive(Clone, Copy)]
pub(crate) enum Font {
    Label,
    /// For kernel names.
    Code,
}

impl Font {
    const PIXELS: f64 = 11.5;

    /// There are no font files to measure with, so this errs on the wide side.
    pub fn width(self, text: &str) -> f64 {
        text.chars().map(|c| self.advance(c)).sum()
    }

    fn advance(self, c: char) -> f64 {
        match (self, c) {
            (_, '\u{2e80}'..) => Self::PIXELS,
            (Self::Code, _) => 7.0,
            (Self::Label, ' ' | '.' | ',' | ':' | 'i' | 'l' | 't' | 'f' | 'r') => 4.4,
            (Self::Label, 'A'..='Z' | 'm' | 'w' | '%' | '…') => 8.8,
            (Self::Label, _) => 7.0,
        }
    }

    /// Cuts the middle out of a text that is too wide, since names differ at either end.
    pub fn fit(self, text: &str, width: f64) -> String {
        let full = self.width(text);
        if full <= width {
            return text.to_owned();
        }
        let chars: Vec<char> = text.chars().collect();
        let cut = |kept: usize| -> String {
            chars[..kept - kept / 2].iter().chain(&['…']).chain(&chars[chars.len() - kept / 2..]).collect()
        };
        // Chinese characters are wider than the mean of a mixed name, so the first guess may not fit.
        let guess = ((chars.len() as f64 * width / full) as usize).saturating_sub(2);
        (1..=guess).rev().map(cut).find(|text| self.width(text) <= width).unwrap_or_else(|| cut(0))
    }

    /// A name for a box that may be narrow. Decoration and namespaces go first, and a scrap that says nothing is no label.
    pub fn name_within(self, name: &str, width: f64) -> String {
        const LEAST_LETTERS: usize = 5;
        /// With room for more, the end of a name is kept too.
        const START_ONLY_BELOW: usize = 24;
        let plain = name.trim_matches(['#', '*', '=', '-', '[', ']', ' ']);
        let (function, arguments) = plain.split_at(plain.find(['<', '(']).filter(|at| *at > 0).unwrap_or(plain.len()));
        let own = function.rsplit("::").next().unwrap_or(function);
        let marks =
            arguments.strip_prefix("<…").and_then(|rest| rest.strip_suffix("…>")).filter(|marks| !marks.is_empty());
        let shortest = marks.filter(|_| format::is_generic_kernel(own)).unwrap_or(own);
        let forms = [name, plain, &plain[function.len() - own.len()..], shortest];
        if let Some(whole) = forms.into_iter().find(|form| !form.is_empty() && self.width(form) <= width) {
            return whole.to_owned();
        }
        let widths = shortest.chars().scan(self.advance('…'), |used, letter| {
            *used += self.advance(letter);
            Some(*used)
        });
        match widths.take_while(|used| *used <= width).count() {
            ..LEAST_LETTERS => String::new(),
            letters @ ..START_ONLY_BELOW => shortest.chars().take(letters).chain(['…']).collect(),
            _ => self.fit(shortest, width),
        }
    }
}

pub(crate) type Position = (f64, f64);

/// Writing SVG to a string cannot fail, so the methods drop plotters' results.
pub(crate) struct Canvas<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    hotspots: Vec<Hotspot>,
}

fn pixel((x, y): Position) -> (i32, i32) {
    (x.clamp(-1e6, 1e6).round() as i32, y.clamp(-1e6, 1e6).round() as i32)
}

pub(crate) fn draw(width: f64, height: f64, paint: impl FnOnce(&mut Canvas)) -> Figure {
    let mut svg = String::new();
    let hotspots = {
        let area = SVGBackend::with_string(&mut svg, (width as u32, height as u32)).into_drawing_area();
        let _ = area.fill(&Ink::Surface.color());
        let mut canvas = Canvas { area, hotspots: Vec::new() };
        paint(&mut canvas);
        let _ = canvas.area.present();
        canvas.hotspots
    };
    Figure { svg, height, hotspots }
}

impl Canvas<'_> {
    pub fn width(&self) -> f64 {
        self.area.dim_in_pixel().0.into()
    }

    pub fn rectangle(&self, corner: Position, opposite: Position, ink: Ink, opacity: f64) {
        let corners = [
            (corner.0.min(opposite.0), corner.1.min(opposite.1)),
            (corner.0.max(opposite.0), corner.1.max(opposite.1)),
        ];
        let _ = self.area.draw(&Rectangle::new(corners.map(pixel), ink.color().mix(opacity).filled()));
    }

    pub fn line(&self, points: impl IntoIterator<Item = Position>, ink: Ink, thickness: u32) {
        let points: Vec<_> = points.into_iter().map(pixel).collect();
        let _ = self.area.draw(&PathElement::new(points, ink.color().stroke_width(thickness)));
    }

    pub fn dashes(&self, points: impl IntoIterator<Item = Position>, ink: Ink) {
        let points: Vec<_> = points.into_iter().map(pixel).collect();
        let _ = self.area.draw(&DashedPathElement::new(points, 4, 4, ink.color().stroke_width(1)));
    }

    pub fn polygon(&self, points: impl IntoIterator<Item = Position>, ink: Ink, opacity: f64) {
        let points: Vec<_> = points.into_iter().map(pixel).collect();
        let _ = self.area.draw(&Polygon::new(points, ink.color().mix(opacity).filled()));
    }

    pub fn arrow(&self, from: Position, to: Position, ink: Ink) {
        let angle = (to.1 - from.1).atan2(to.0 - from.0);
        let barb = |turn: f64| (to.0 - 8.0 * (angle + turn).cos(), to.1 - 8.0 * (angle + turn).sin());
        self.line([from, to], ink, 1);
        self.polygon([to, barb(0.45), barb(-0.45)], ink, 1.0);
    }

    pub fn dot(&self, centre: Position, radius: f64, ink: Ink, opacity: f64) {
        let _ = self.area.draw(&Circle::new(pixel(centre), radius.round() as i32, ink.color().mix(opacity).filled()));
    }

    /// Writes a line of text, centred on the height of `at`. It is moved, or else cut, to stay on the canvas.
    pub fn text(&self, text: &str, at: Position, align: Align, font: Font, ink: Ink) {
        let family = match font {
            Font::Label => FontFamily::SansSerif,
            Font::Code => FontFamily::Monospace,
        };
        let (across, part_before) = match align {
            Align::Start => (HPos::Left, 0.0),
            Align::Middle => (HPos::Center, 0.5),
            Align::End => (HPos::Right, 1.0),
        };
        let first_sentence = text.split_once(". ").filter(|_| font.width(text) > self.width());
        let text = font.fit(first_sentence.map_or(text, |(first, _)| first), self.width());
        let length = font.width(&text);
        let at = (at.0.min(self.width() - (1.0 - part_before) * length).max(part_before * length), at.1);
        // XML has no way to write control characters, and plotters' sizes are 1.24 times the SVG's.
        let text = text.replace(char::is_control, " ");
        let style = (family, Font::PIXELS * 1.24).into_font().color(&ink.color()).pos(Pos::new(across, VPos::Center));
        let _ = self.area.draw(&Text::new(text, pixel(at), style));
    }

    pub fn hotspot(&mut self, (left, top): Position, (right, bottom): Position, tip: Tip) {
        self.hotspots.push(Hotspot { left, top, width: right - left, height: bottom - top, tip });
    }
}

/// Names the series above a chart that has more than one.
pub(crate) struct Legend {
    entries: Vec<(Position, String, Ink)>,
    pub height: f64,
}

impl Legend {
    const LINE: f64 = 18.0;

    pub fn new<'a>(series: impl IntoIterator<Item = &'a Series>, width: f64) -> Self {
        let named: Vec<&Series> = series.into_iter().filter(|series| !series.name.is_empty()).collect();
        let (mut entries, mut x, mut y) = (Vec::new(), 0.0, Self::LINE / 2.0);
        for series in named.iter().filter(|_| named.len() > 1) {
            let label = Font::Label.fit(&series.label(), (width - 20.0).min(380.0));
            let length = Font::Label.width(&label) + 15.0;
            if x > 0.0 && x + length > width {
                (x, y) = (0.0, y + Self::LINE);
            }
            entries.push(((x, y), label, series.ink));
            x += length + 14.0;
        }
        Self { height: if entries.is_empty() { 0.0 } else { y + Self::LINE }, entries }
    }

    pub fn draw(&self, canvas: &Canvas) {
        self.draw_with(canvas, |(x, y), _, ink| canvas.rectangle((x - 5.0, y - 5.0), (x + 5.0, y + 5.0), ink, 1.0));
    }

    /// `symbol` draws the mark of an entry, given its centre and its index.
    pub fn draw_with(&self, canvas: &Canvas, symbol: impl Fn(Position, usize, Ink)) {
        for (index, &((x, y), ref label, ink)) in self.entries.iter().enumerate() {
            symbol((x + 5.0, y), index, ink);
            canvas.text(label, (x + 15.0, y), Align::Start, Font::Label, Ink::Text);
        }
    }
}

/// The names down the left of a chart of rows.
pub(crate) struct RowLabels {
    font: Font,
    /// Where the marks may start.
    pub right: f64,
}

impl RowLabels {
    const GAP: f64 = 12.0;

    pub fn new<'a>(labels: impl IntoIterator<Item = &'a str>, font: Font, width: f64) -> Self {
        let widest = labels.into_iter().map(|label| font.width(label)).fold(0.0, f64::max);
        Self { font, right: widest.min(width * 0.44).ceil() + Self::GAP }
    }

    pub fn draw(&self, canvas: &Canvas, label: &str, y: f64) {
        let room = self.right - Self::GAP;
        canvas.text(&self.font.fit(label, room), (room, y), Align::End, self.font, Ink::Text);
    }
}
