//! Data in, SVG and hover regions out. No Leptos and no I/O, so pages and reports draw the same charts.

mod axis;
mod bars;
pub mod benchmarks;
mod canvas;
mod caption;
pub mod comparison;
mod flame;
mod gauges;
mod heatmap;
mod histogram;
mod ink;
mod memory;
mod panels;
mod plot;
mod ratios;
mod roofline;
mod sheet;
mod stacked;
mod steps;
mod strips;
pub mod trend;
mod waterfall;

pub use axis::{Axis, Unit};
pub use bars::{BarRow, Bars};
pub use canvas::{Figure, Hotspot, Tip, pairs};
pub use flame::{Flame, FlameFrame, parents};
pub use gauges::{Gauge, Gauges};
pub use heatmap::{HeatCell, HeatMap, HeatRow, Shading};
pub use histogram::Histogram;
pub use ink::{Ink, Series};
pub use memory::MemoryChart;
pub use panels::{Mark, Panel, Panels};
pub use plot::{Line, Plot, Point, Trace};
pub use ratios::{RatioRow, Ratios, Speedup};
pub use roofline::RooflineChart;
pub use stacked::Stacked;
pub use steps::{PART_INKS, StepColumns};
pub use strips::{Block, Strip, Strips};
pub use waterfall::Waterfall;

pub trait Chart {
    /// Draws at this width in pixels. The height follows from the data.
    fn draw(&self, width: f64) -> Figure;

    /// Below this width it cannot be read, and a page lets it scroll.
    fn least_width(&self) -> f64 {
        0.0
    }

    /// The numbers behind the chart.
    fn csv(&self) -> String;
}

#[cfg(test)]
mod tests;
