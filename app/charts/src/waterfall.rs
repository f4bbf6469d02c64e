//! The parts of a change in time, each starting where the one before it ended.

use profboard_api::{WaterfallStep, format};

use crate::axis::FOOT;
use crate::canvas::{self, Align, Font, RowLabels};
use crate::{Axis, Chart, Figure, Ink, Tip, Unit, sheet};

#[derive(Clone, Debug, PartialEq)]
pub struct Waterfall {
    pub steps: Vec<WaterfallStep>,
}

const PITCH: f64 = 26.0;
const NET: &str = "Net change";

impl Chart for Waterfall {
    fn draw(&self, width: f64) -> Figure {
        let mut rows = Vec::new();
        let mut reached = 0.0;
        for step in self.steps.iter().filter(|step| step.change_ns != 0) {
            rows.push((step.label.as_str(), reached, reached + step.change_ns as f64, Some(step)));
            reached += step.change_ns as f64;
        }
        rows.push((NET, 0.0, reached, None));
        let bottom = PITCH * rows.len() as f64;
        let labels = RowLabels::new(rows.iter().map(|row| row.0), Font::Label, width);
        let axis = Axis::linear("Change in total time", Unit::Nanoseconds);
        let scale = axis.scale(rows.iter().flat_map(|row| [row.1, row.2]), 0.03, (labels.right, width - 84.0));
        canvas::draw(width, bottom + FOOT, |canvas| {
            scale.draw_across(canvas, 0.0, bottom);
            canvas.line([(scale.place(0.0), 0.0), (scale.place(0.0), bottom)], Ink::Neutral, 1);
            for (position, &(label, from, to, step)) in rows.iter().enumerate() {
                let (top, start, end) = (PITCH * position as f64, scale.place(from), scale.place(to));
                let ink = match step {
                    None => Ink::Muted,
                    Some(step) if step.is_neutral => Ink::Neutral,
                    Some(_) if to > from => Ink::Worse,
                    Some(_) => Ink::Better,
                };
                labels.draw(canvas, label, top + PITCH / 2.0);
                let (left, right) = (start.min(end), start.max(end));
                canvas.rectangle((left, top + 5.0), (right.max(left + 1.0), top + PITCH - 5.0), ink, 0.9);
                canvas.text(&format::change(to - from), (width, top + PITCH / 2.0), Align::End, Font::Label, Ink::Text);
                let mut lines = vec![("Change".to_owned(), format::change(to - from))];
                if let Some(step) = step {
                    canvas.line([(end, top + PITCH - 5.0), (end, top + PITCH + 5.0)], Ink::Muted, 1);
                    lines.push(("Rows".to_owned(), format::count(step.rows)));
                }
                canvas.hotspot((0.0, top), (width, top + PITCH), Tip { title: label.to_owned(), lines, link: None });
            }
        })
    }

    fn csv(&self) -> String {
        let numbers = |step: &WaterfallStep| vec![Some(step.change_ns as f64), Some(step.rows as f64)];
        let rows = self.steps.iter().map(|step| (vec![&step.label], numbers(step)));
        sheet::csv(["Cause", "Change (ns)", "Rows"], rows)
    }
}
