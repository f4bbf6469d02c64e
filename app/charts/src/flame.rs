//! A flame graph with its roots at the top: each frame is as wide as its size, and lies within its parent.

use crate::axis::FOOT;
use crate::canvas::{self, Align, Font, Legend};
use crate::{Axis, Chart, Figure, Ink, Series, Tip, sheet};

const ROW_HEIGHT: f64 = 22.0;
/// Text stays readable on the darkest frame, in both themes.
const OPACITY: [f64; 2] = [0.14, 0.62];

#[derive(Clone, Debug, PartialEq)]
pub struct Flame {
    /// What the sizes are.
    pub axis: Axis,
    /// What the inks mean.
    pub key: Vec<Series>,
    /// Each before those below it.
    pub frames: Vec<FlameFrame>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FlameFrame {
    pub depth: u32,
    /// A frame without one is as wide as those below it.
    pub size: Option<f64>,
    pub ink: Ink,
    /// From 0 for the palest to 1.
    pub strength: f64,
    /// Written after the tip's title, where both fit.
    pub caption: String,
    pub tip: Tip,
}

/// The parent of each node of a tree, from their depths in the order that has each before those below it.
pub fn parents(depths: impl IntoIterator<Item = u32>) -> Vec<Option<usize>> {
    let mut open: Vec<(usize, u32)> = Vec::new();
    let parent = |(index, depth): (usize, u32)| {
        open.truncate(open.partition_point(|above| above.1 < depth));
        open.push((index, depth));
        open.iter().rev().nth(1).map(|above| above.0)
    };
    depths.into_iter().enumerate().map(parent).collect()
}

#[derive(Clone, Copy, Default)]
struct Slot {
    level: usize,
    left: f64,
    width: f64,
}

impl Flame {
    /// Each frame's place, in units of size, and the width of them all. Frames that exceed their parent are narrowed.
    fn slots(&self) -> (Vec<Slot>, f64) {
        let parents = parents(self.frames.iter().map(|frame| frame.depth));
        let (mut sizes, mut below, mut total) = (vec![0.0; parents.len()], vec![0.0; parents.len()], 0.0);
        for (at, frame) in self.frames.iter().enumerate().rev() {
            sizes[at] = frame.size.filter(|size| size.is_finite()).unwrap_or(below[at]).max(0.0);
            *parents[at].map_or(&mut total, |parent| &mut below[parent]) += sizes[at];
        }
        let (mut slots, mut used, mut used_by_roots) = (Vec::<Slot>::new(), vec![0.0; parents.len()], 0.0);
        for (at, parent) in parents.into_iter().enumerate() {
            let (level, left, scale) = parent.map_or((0, 0.0, 1.0), |parent| {
                let Slot { level, left, width } = slots[parent];
                (level + 1, left, width / sizes[parent].max(below[parent]).max(f64::MIN_POSITIVE))
            });
            let used = parent.map_or(&mut used_by_roots, |parent| &mut used[parent]);
            slots.push(Slot { level, left: left + *used, width: sizes[at] * scale });
            *used += sizes[at] * scale;
        }
        (slots, total)
    }
}

impl Chart for Flame {
    fn draw(&self, width: f64) -> Figure {
        let (legend, (slots, total)) = (Legend::new(&self.key, width), self.slots());
        let scale = self.axis.scale([0.0, total], 0.0, (0.0, width));
        let is_visible = |slot: &Slot| scale.place(slot.width) >= 1.0;
        let levels = slots.iter().filter(|slot| is_visible(slot)).map(|slot| slot.level + 1).max().unwrap_or(0);
        let top_of = |level: usize| legend.height + 4.0 + ROW_HEIGHT * level as f64;
        canvas::draw(width, top_of(levels) + FOOT, |canvas| {
            legend.draw(canvas);
            scale.draw_across(canvas, top_of(0), top_of(levels));
            for (frame, slot) in self.frames.iter().zip(&slots).filter(|(_, slot)| is_visible(slot)) {
                let (left, right) = (scale.place(slot.left), scale.place(slot.left + slot.width).min(width));
                let (top, gap) = (top_of(slot.level), if right - left > 3.0 { 1.0 } else { 0.0 });
                let (corner, opposite) = ((left, top), (right - gap, top + ROW_HEIGHT - 1.0));
                let opacity = OPACITY[0] + (OPACITY[1] - OPACITY[0]) * frame.strength.clamp(0.0, 1.0);
                canvas.rectangle(corner, opposite, Ink::Surface, 1.0);
                canvas.rectangle(corner, opposite, frame.ink, opacity);

                let (room, middle) = (right - left - 10.0, top + ROW_HEIGHT / 2.0);
                if room >= 28.0 {
                    let name = Font::Code.name_within(&frame.tip.title, room);
                    canvas.text(&name, (left + 5.0, middle), Align::Start, Font::Code, Ink::Text);
                    if Font::Code.width(&name) + Font::Label.width(&frame.caption) + 8.0 <= room {
                        canvas.text(&frame.caption, (right - 6.0, middle), Align::End, Font::Label, Ink::Text);
                    }
                }
                canvas.hotspot(corner, (right, top + ROW_HEIGHT), frame.tip.clone());
            }
        })
    }

    fn csv(&self) -> String {
        let rows = self.frames.iter().map(|frame| (vec![&frame.tip.title], vec![Some(frame.depth.into()), frame.size]));
        sheet::csv(["Name", "Depth", &self.axis.column(&self.axis.title)], rows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Unit;

    /// The left edge and the width of each frame that is drawn, at 1000 pixels.
    fn drawn(frames: &[(u32, Option<f64>)]) -> Vec<[f64; 2]> {
        let frame = |&(depth, size)| FlameFrame {
            depth,
            size,
            ink: Ink::Series(0),
            strength: 0.0,
            caption: String::new(),
            tip: Tip::default(),
        };
        let axis = Axis::linear("Time", Unit::Nanoseconds);
        let figure = Flame { axis, key: Vec::new(), frames: frames.iter().map(frame).collect() }.draw(1000.0);
        assert!(!figure.svg.contains("NaN"));
        figure.hotspots.iter().map(|spot| [spot.left.round(), spot.width.round()]).collect()
    }

    #[test]
    fn frames_are_in_proportion_and_lie_within_their_parents() {
        let frames = [(3, 80.0), (4, 40.0), (5, 10.0), (4, 20.0), (3, 20.0), (4, 5.0)];
        let expected = [[0.0, 800.0], [0.0, 400.0], [0.0, 100.0], [400.0, 200.0], [800.0, 200.0], [800.0, 50.0]];
        assert_eq!(drawn(&frames.map(|(depth, size)| (depth, Some(size)))), expected);
    }

    #[test]
    fn frames_that_exceed_their_parent_are_narrowed() {
        let frames = [(0, Some(10.0)), (1, Some(30.0)), (2, Some(15.0)), (1, Some(10.0))];
        assert_eq!(drawn(&frames), [[0.0, 1000.0], [0.0, 750.0], [0.0, 375.0], [750.0, 250.0]]);
    }

    #[test]
    fn a_frame_without_a_size_holds_those_below_it_and_an_empty_one_is_not_drawn() {
        assert_eq!(drawn(&[(0, None), (1, Some(4.0)), (1, None), (0, Some(0.0))]), [[0.0, 1000.0]; 2]);
        assert_eq!(drawn(&[(0, Some(0.0)), (1, Some(0.0))]), [] as [[f64; 2]; 0]);
    }
}
