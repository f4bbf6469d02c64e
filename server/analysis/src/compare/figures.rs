//! Figures that get no verdict, such as counters and metrics, set against the baseline's.

use std::hash::Hash;

use indexmap::{IndexMap, IndexSet};
use profboard_api::{ComparedMetric, Metric, MetricCell};

/// A figure on one side: the weighted mean of its readings.
#[derive(Clone, Default)]
pub(super) struct Pooled {
    sum: f64,
    weight: f64,
    doubt: Option<String>,
}

impl Pooled {
    pub fn add(&mut self, value: f64, weight: f64) {
        self.sum += value * weight;
        self.weight += weight;
    }

    fn mean(&self) -> Option<f64> {
        Some(self.sum / self.weight).filter(|mean| mean.is_finite())
    }
}

/// Figures by their keys, each with what describes it.
pub(super) struct Figures<K, D> {
    sides: usize,
    rows: IndexMap<K, (D, Vec<Pooled>)>,
}

impl<K: Hash + Eq, D> Figures<K, D> {
    pub fn new(sides: usize) -> Self {
        Self { sides, rows: IndexMap::new() }
    }

    pub fn on(&mut self, side: usize, key: K, description: D) -> &mut Pooled {
        &mut self.rows.entry(key).or_insert_with(|| (description, vec![Pooled::default(); self.sides])).1[side]
    }

    pub fn compared(self) -> impl Iterator<Item = (K, D, Vec<MetricCell>)> {
        self.rows.into_iter().map(|(key, (description, sides))| (key, description, cells(&sides)))
    }
}

/// What a side lacks, or is in doubt of, differs by nothing known.
fn cells(sides: &[Pooled]) -> Vec<MetricCell> {
    let sound = |side: &Pooled| side.mean().filter(|_| side.doubt.is_none());
    let cell = |(index, side): (usize, &Pooled)| {
        let both = sound(side).zip(sound(&sides[0])).filter(|_| index > 0);
        MetricCell {
            value: side.mean(),
            // Equal values come out a few last digits apart when their weights differ.
            difference: both.map(|(own, base)| if (own - base).abs() < base.abs() * 1e-9 { 0.0 } else { own - base }),
            ratio: both.map(|(own, base)| own / base).filter(|ratio| ratio.is_finite()),
            doubt: side.doubt.clone(),
        }
    };
    sides.iter().enumerate().map(cell).collect()
}

/// A column holds the metrics of all its repeats.
pub fn metrics_side_by_side(columns: &[Vec<Metric>]) -> Vec<ComparedMetric> {
    let mut figures = Figures::new(columns.len());
    for (side, metrics) in columns.iter().enumerate() {
        for metric in metrics {
            let pooled = figures.on(side, &metric.id, metric);
            metric.value().into_iter().for_each(|value| pooled.add(value, 1.0));
            pooled.doubt = pooled.doubt.take().or(metric.doubt.clone());
        }
    }
    let tables: IndexSet<&str> = columns.iter().flatten().map(Metric::table_id).collect();
    let mut rows = Vec::from_iter(figures.compared());
    rows.sort_by_key(|(_, metric, _)| tables.get_index_of(metric.table_id()));
    let row = |(_, metric, cells): (_, &Metric, _)| {
        let Metric { id, table, name, unit, meaning, .. } = metric.clone();
        ComparedMetric { id, table, name, unit, meaning, cells }
    };
    rows.into_iter().map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn metric(id: &str, mean: f64) -> Metric {
        Metric { id: id.into(), mean: Some(mean), ..Metric::default() }
    }

    #[test]
    fn what_is_absent_zero_or_doubtful_gives_no_false_change() {
        let doubtful = Metric { doubt: Some("why".into()), ..metric("3.1.c", 5.0) };
        let base = vec![metric("2.1.a", 1.0), metric("2.1.a", 3.0), metric("2.1.b", 0.0), doubtful];
        let candidate = vec![metric("2.1.a", 3.0), metric("2.1.b", 4.0), metric("2.1.new", 7.0), metric("3.1.c", 9.0)];
        let rows = metrics_side_by_side(&[base, candidate]);
        let shown = rows.iter().map(|row| (&*row.id, row.cells[0].value, row.cells[1].difference, row.cells[1].ratio));
        let expected = [
            ("2.1.a", Some(2.0), Some(1.0), Some(1.5)),
            ("2.1.b", Some(0.0), Some(4.0), None),
            ("2.1.new", None, None, None),
            ("3.1.c", Some(5.0), None, None),
        ];
        assert_eq!(shown.collect::<Vec<_>>(), expected);
        let rounded = metrics_side_by_side(&[vec![metric("2.1.a", 0.3)], vec![metric("2.1.a", 0.1 + 0.2)]]);
        assert_eq!(rounded[0].cells[1].difference, Some(0.0));
    }
}
