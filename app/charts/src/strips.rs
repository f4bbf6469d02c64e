//! Short pieces of several timelines, one above the other on one scale.

use crate::axis::FOOT;
use crate::canvas::{self, Align, Font, RowLabels};
use crate::{Axis, Chart, Figure, Ink, Tip, Unit, sheet};

const PITCH: f64 = 26.0;
const LABELLED_FROM: f64 = 56.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Strips {
    pub title: String,
    pub strips: Vec<Strip>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Strip {
    pub label: String,
    pub length_ns: f64,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// From the strip's start.
    pub from_ns: f64,
    pub to_ns: f64,
    pub ink: Ink,
    pub tip: Tip,
}

impl Chart for Strips {
    fn draw(&self, width: f64) -> Figure {
        let labels = RowLabels::new(self.strips.iter().map(|strip| strip.label.as_str()), Font::Label, width);
        let (axis, bottom) = (Axis::linear(&self.title, Unit::Nanoseconds), PITCH * self.strips.len() as f64);
        let scale =
            axis.scale(self.strips.iter().map(|strip| strip.length_ns).chain([0.0]), 0.0, (labels.right, width - 24.0));
        canvas::draw(width, bottom + FOOT, |canvas| {
            scale.draw_across(canvas, 0.0, bottom);
            for (at, strip) in self.strips.iter().enumerate() {
                let (top, middle) = (PITCH * at as f64 + 3.0, PITCH * (at as f64 + 0.5));
                labels.draw(canvas, &strip.label, middle);
                let low = top + PITCH - 6.0;
                canvas.rectangle((scale.place(0.0), top), (scale.place(strip.length_ns), low), Ink::Neutral, 0.15);
                for Block { from_ns, to_ns, ink, tip } in &strip.blocks {
                    let (left, right) = (scale.place(*from_ns), scale.place(*to_ns));
                    let right = right.max(left + 1.0);
                    canvas.rectangle((left, top), (right - f64::from(right - left > 4.0), low), *ink, 0.55);
                    if right - left >= LABELLED_FROM {
                        let name = Font::Code.name_within(&tip.title, right - left - 8.0);
                        canvas.text(&name, (left + 4.0, middle), Align::Start, Font::Code, Ink::Text);
                    }
                    canvas.hotspot((left, top), (right, low), tip.clone());
                }
            }
        })
    }

    fn csv(&self) -> String {
        let rows = self.strips.iter().flat_map(|strip| {
            strip
                .blocks
                .iter()
                .map(|block| (vec![&strip.label, &block.tip.title], vec![Some(block.from_ns), Some(block.to_ns)]))
        });
        sheet::csv(["Track", "Name", "From (ns)", "To (ns)"], rows)
    }
}
