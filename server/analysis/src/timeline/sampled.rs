//! Tracks of samples, on the timeline's axis.

use std::collections::BTreeMap;

use profboard_api::timeline::SampledTrack;
use profboard_model::timeline::Timeline;
use profboard_model::{LaneId, Run, Sample};

use crate::views;

/// Every sample that the timeline has a clock for, in time order.
pub fn sampled_tracks(run: &Run, timeline: &Timeline, samples: &[Sample]) -> Vec<SampledTrack> {
    let mut tracks: BTreeMap<_, Vec<(i64, f64)>> = BTreeMap::new();
    for sample in samples {
        if let Some(&Some(clock)) = timeline.clock_of_lane.get(sample.lane.index()) {
            let time_ns = sample.time_ns.saturating_sub(timeline.clocks[clock].origin_ns);
            let device = run.lanes[sample.lane.index()].device;
            tracks.entry((device, sample.lane, sample.quantity)).or_default().push((time_ns, sample.value));
        }
    }
    let tracks = tracks.into_iter().map(|((_, lane, id), mut points)| {
        points.sort_by_key(|(time_ns, _)| *time_ns);
        let quantity = id.quantity();
        let label = format!("{} {}", owner(run, lane), quantity.title.to_lowercase());
        SampledTrack { quantity: quantity.name.to_owned(), label, unit: quantity.unit.to_owned(), points }
    });
    tracks.collect()
}

fn owner(run: &Run, lane: LaneId) -> String {
    let lane = run.lanes[lane.index()];
    let process = lane.process.map(|process| views::process_label(&run.processes[process.index()]));
    lane.device.map(|device| views::device_label(run, device)).or(process).unwrap_or_else(|| "Host".to_owned())
}

/// Keeps the lowest and the highest point of each pixel, and one on each side of the window for the line to lead to.
pub fn thinned(points: &[(i64, f64)], (from_ns, to_ns): (i64, i64), width: u32) -> Vec<(i64, f64)> {
    let first = points.partition_point(|(time_ns, _)| *time_ns < from_ns).saturating_sub(1);
    let end = points.len().min(points.partition_point(|(time_ns, _)| *time_ns <= to_ns) + 1);
    let pixel_ns = (to_ns.saturating_sub(from_ns) / i64::from(width)).max(1);
    let pixel = |(time_ns, _): &(i64, f64)| time_ns.saturating_sub(from_ns).div_euclid(pixel_ns);
    let mut kept = Vec::new();
    for same_pixel in points[first..end].chunk_by(|a, b| pixel(a) == pixel(b)) {
        let by_value = |a: &&(i64, f64), b: &&(i64, f64)| a.1.total_cmp(&b.1);
        let mut extremes = [same_pixel.iter().min_by(by_value), same_pixel.iter().max_by(by_value)];
        extremes.sort_by_key(|point| point.map(|(time_ns, _)| *time_ns));
        kept.extend(extremes.into_iter().flatten());
    }
    kept.dedup();
    kept
}

#[cfg(test)]
mod tests {
    #[test]
    fn thinning_keeps_a_spike_and_the_neighbours_of_the_window() {
        let points = Vec::from_iter((0..1000).map(|time_ns| (time_ns, if time_ns == 170 { 9.0 } else { 1.0 })));
        let kept = super::thinned(&points, (100, 200), 1);
        assert_eq!(kept, [(99, 1.0), (100, 1.0), (170, 9.0), (200, 1.0), (201, 1.0)]);
    }
}
