//! The metrics of several sides, with their differences.

use indexmap::IndexMap;
use profboard_api::{ComparedMetric, Metric, MetricCell};

use super::evaluate::known;

/// A column holds the metrics of all its repeats. One that a column lacks is unknown there, and differs by nothing known.
pub fn side_by_side(columns: &[Vec<Metric>]) -> Vec<ComparedMetric> {
    let mut tables: IndexMap<&str, IndexMap<&str, Vec<Vec<&Metric>>>> = IndexMap::new();
    for (column, metrics) in columns.iter().enumerate() {
        for metric in metrics {
            let row = tables.entry(metric.table_id()).or_default().entry(&metric.id);
            row.or_insert_with(|| vec![Vec::new(); columns.len()])[column].push(metric);
        }
    }
    let row = |repeats: Vec<Vec<&Metric>>| {
        let first = repeats.iter().flatten().next()?;
        let mut cells: Vec<MetricCell> = repeats.iter().map(|metrics| cell(metrics)).collect();
        let sound = |cell: &MetricCell| cell.value.filter(|_| cell.doubt.is_none());
        let base = sound(&cells[0]);
        for cell in &mut cells[1..] {
            let both = sound(cell).zip(base);
            cell.difference = both.and_then(|(value, base)| known(value - base).map(|by| without_noise(by, base)));
            cell.ratio = both.and_then(|(value, base)| known(value / base));
        }
        let Metric { id, table, name, unit, meaning, .. } = (*first).clone();
        Some(ComparedMetric { id, table, name, unit, meaning, cells })
    };
    tables.into_values().flat_map(IndexMap::into_values).filter_map(row).collect()
}

/// Equal values come out a few last digits apart when their weights differ.
fn without_noise(difference: f64, base: f64) -> f64 {
    if difference.abs() < base.abs() * 1e-9 { 0.0 } else { difference }
}

fn cell(repeats: &[&Metric]) -> MetricCell {
    let values: Vec<f64> = repeats.iter().filter_map(|metric| metric.value()).collect();
    MetricCell {
        value: known(values.iter().sum::<f64>() / values.len() as f64),
        doubt: repeats.iter().find_map(|metric| metric.doubt.clone()),
        ..MetricCell::default()
    }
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
        let rows = side_by_side(&[base, candidate]);
        let shown = rows.iter().map(|row| (&*row.id, row.cells[0].value, row.cells[1].difference, row.cells[1].ratio));
        let expected = [
            ("2.1.a", Some(2.0), Some(1.0), Some(1.5)),
            ("2.1.b", Some(0.0), Some(4.0), None),
            ("2.1.new", None, None, None),
            ("3.1.c", Some(5.0), None, None),
        ];
        assert_eq!(shown.collect::<Vec<_>>(), expected);
        let rounded = side_by_side(&[vec![metric("2.1.a", 0.3)], vec![metric("2.1.a", 0.1 + 0.2)]]);
        assert_eq!(rounded[0].cells[1].difference, Some(0.0));
    }
}
