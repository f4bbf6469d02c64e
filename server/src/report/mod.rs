//! Comparisons and checks as files that stand alone. Names come from users' files, so each format escapes them.

mod html;
pub mod junit;
pub mod markdown;

use profboard_api::sheet::{Sheet, SheetCell};
use profboard_api::{
    Change, Check, ComparedBenchmark, ComparedRow, Comparison, ElapsedChange, GapRow, GpuGap, Outcome, ScopeLine,
    TotalLine, Verdict, format,
};

#[derive(Clone, Copy, serde::Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    Html,
    Md,
    Csv,
}

impl ExportFormat {
    pub fn render(self, comparison: &Comparison) -> String {
        match self {
            Self::Html => html::comparison(comparison),
            Self::Md => markdown::comparison(comparison),
            Self::Csv => csv(comparison),
        }
    }

    pub fn extension_and_media_type(self) -> (&'static str, &'static str) {
        match self {
            Self::Html => ("html", "text/html; charset=utf-8"),
            Self::Md => ("md", "text/markdown; charset=utf-8"),
            Self::Csv => ("csv", "text/csv; charset=utf-8"),
        }
    }
}

/// For HTML and XML, in text and in quoted attributes. XML has no way to write most control characters.
pub fn escape(text: &str) -> String {
    let is_unwritable = |character| matches!(character, '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}');
    html_escape::encode_double_quoted_attribute(&text.replace(is_unwritable, " ")).into_owned()
}

pub fn title(comparison: &Comparison) -> String {
    let labels: Vec<&str> = comparison.sides.iter().map(|side| side.label.as_str()).collect();
    labels
        .split_first()
        .map_or_else(String::new, |(base, candidates)| format!("{} against {base}", candidates.join(", ")))
}

/// In one line.
pub fn scope(lines: &[ScopeLine]) -> String {
    lines.iter().map(ScopeLine::to_string).collect::<Vec<_>>().join(" · ")
}

/// Each says whose it is, where there are several candidates.
pub fn headlines(comparison: &Comparison) -> Vec<String> {
    let candidates = comparison.outcomes.iter().zip(comparison.sides.iter().skip(1));
    let is_one = comparison.outcomes.len() == 1;
    candidates
        .map(
            |(outcome, side)| {
                if is_one { outcome.headline.clone() } else { format!("{}: {}", side.label, outcome.headline) }
            },
        )
        .collect()
}

/// The change in elapsed time that leads, where it has parts to show.
pub fn split_change(outcome: &Outcome) -> Option<&ElapsedChange> {
    outcome.elapsed.as_ref().filter(|change| change.has_bars())
}

/// Whether the rows' own waterfall adds anything to that of elapsed time, which can hold it within compute.
pub fn needs_rows_waterfall(outcome: &Outcome) -> bool {
    !outcome.waterfall.is_empty() && split_change(outcome).is_none_or(|change| change.shown_bars()[1].is_empty())
}

/// What failed, beyond what the check's headline says.
pub fn failures(check: &Check) -> Vec<&String> {
    let failed = check.findings.iter().filter(|finding| !finding.passed).map(|finding| &finding.message);
    failed.filter(|message| !check.headline.contains(*message)).collect()
}

/// What a GPU could recover, as people read it. A heading that starts with `>` is over numbers.
pub struct GapRows {
    pub headings: Vec<String>,
    pub kinds: Vec<Vec<String>>,
    /// The few with the most to recover.
    pub parts: Vec<Vec<String>>,
}

pub fn gap_rows(gap: &GpuGap) -> GapRows {
    const PARTS: usize = 10;
    let cells = |row: &GapRow| {
        let name = format!("{} {}", row.name, row.problem).trim_end().to_owned();
        [name].into_iter().chain(row.figures().map(|(value, text)| text(value))).collect()
    };
    GapRows {
        headings: ["Work".to_owned()].into_iter().chain(gap.headings().map(|heading| format!(">{heading}"))).collect(),
        kinds: gap.kinds.iter().map(cells).collect(),
        parts: gap.parts.iter().filter(|row| row.recoverable_ns > 0).take(PARTS).map(cells).collect(),
    }
}

pub const TOTAL_HEADINGS: [&str; 5] = ["Total", ">Baseline", ">Candidate", ">Ratio", "Verdict"];

/// Elapsed times, kernel time and measures against one candidate, counted from 0. It may be empty.
pub fn totals(comparison: &Comparison, candidate: usize) -> Vec<Vec<String>> {
    let line = |line: TotalLine| {
        let (verdict, [base, other]) = (line.verdict_word().to_owned(), line.values);
        vec![line.title, base.1, other.1, line.change, verdict]
    };
    comparison.totals(candidate).into_iter().map(line).collect()
}

/// The rows against one candidate, counted from 0, as people read them.
pub struct RowTable<'a> {
    /// One that starts with `>` is over numbers.
    pub headings: [&'static str; 8],
    pub rows: Vec<(&'a ComparedRow, [String; 8])>,
}

impl<'a> RowTable<'a> {
    pub fn new(comparison: &'a Comparison, candidate: usize) -> Self {
        let name = comparison.subject.title();
        let rows = comparison.rows.iter().filter_map(|row| {
            let (change, cells) = (row.changes.get(candidate)?, [row.cells.first()?, row.cells.get(candidate + 1)?]);
            let [base, other] = match &row.benchmark {
                Some(benchmark) => [0, candidate + 1].map(|side| benchmark.results[side].text(&benchmark.metric)),
                None => cells.map(|cell| {
                    cell.as_ref().map_or_else(|| "absent".to_owned(), |cell| format::nanoseconds(cell.total_ns))
                }),
            };
            let texts = [
                row.name.short_name.clone(),
                base,
                other,
                format::or_unknown(change.change_ns, |ns| format::change(ns as f64)),
                format::or_unknown(change.ratio, format::time_ratio),
                format::or_unknown(change.interval, format::time_interval),
                change.verdict.map_or(format::UNKNOWN, Verdict::word).to_owned(),
                notes(change),
            ];
            cells.iter().any(|cell| cell.is_some()).then_some((row, change.change_ns, texts))
        });
        let mut rows: Vec<_> = rows.collect();
        // Benchmarks come ranked by ratio, and a lone candidate's rows in the order that suits it.
        if comparison.subject.adds_up() && comparison.outcomes.len() > 1 {
            rows.sort_by_key(|(_, change_ns, _)| std::cmp::Reverse(change_ns.map(i64::unsigned_abs)));
        }
        let ratio = if comparison.subject.has_calls() { ">Per call" } else { ">Ratio" };
        Self {
            headings: [name, ">Baseline", ">Candidate", ">Change", ratio, ">95% interval", "Verdict", "Notes"],
            rows: rows.into_iter().map(|(row, _, texts)| (row, texts)).collect(),
        }
    }
}

fn notes(change: &Change) -> String {
    use profboard_api::MatchedBy;
    let matched = change.matched_by.and_then(|matched| match matched {
        MatchedBy::Name => None,
        MatchedBy::NameWithoutParameters => Some("matched without parameters"),
        MatchedBy::BaseName => Some("matched by base name"),
        MatchedBy::Rule => Some("tuned differently"),
        MatchedBy::Hand => Some("paired by hand"),
    });
    matched.into_iter().chain(change.notes.iter().map(String::as_str)).collect::<Vec<_>>().join("; ")
}

/// A line for each row and candidate, with exact numbers.
fn csv(comparison: &Comparison) -> String {
    let columns = "base candidate verdict base_calls candidate_calls base_total_ns candidate_total_ns change_ns \
                   ratio ratio_low ratio_high total_ratio notes scope base_value candidate_value unit";
    let scope = scope(&comparison.scope);
    let mut sheet = Sheet::with_header([comparison.subject.noun()].into_iter().chain(columns.split(' ')));
    for row in &comparison.rows {
        let candidates = row.changes.iter().zip(comparison.sides.iter().zip(&row.cells).enumerate().skip(1));
        for (change, (index, (side, cell))) in candidates {
            let cells = [row.cells[0].as_ref(), cell.as_ref()];
            let texts = [
                row.name.kernel.as_str(),
                &comparison.sides[0].label,
                &side.label,
                change.verdict.map_or("", Verdict::word),
            ];
            let [low, high] = [0, 1].map(|end| change.interval.map(|ends| ends[end]));
            let numbers = (cells.iter().map(|cell| (*cell)?.calls))
                .chain(cells.map(|cell| Some(cell?.total_ns? as f64)))
                .chain([change.change_ns.map(|ns| ns as f64), change.ratio, low, high, change.total_ratio]);
            let notes = notes(change);
            let (values, unit) = match &row.benchmark {
                Some(ComparedBenchmark { metric, results, .. }) => (
                    [0, index].map(|side| Some(metric.in_base_unit(results[side].correct_value()?))),
                    metric.base_unit().unwrap_or_default(),
                ),
                None => (cells.map(|cell| Some(cell?.total_ns? as f64)), "ns"),
            };
            sheet.row(
                texts
                    .map(SheetCell::Text)
                    .into_iter()
                    .chain(numbers.map(SheetCell::Number))
                    .chain([SheetCell::Text(&notes), SheetCell::Text(&scope)])
                    .chain(values.map(SheetCell::Number))
                    .chain([SheetCell::Text(unit)]),
            );
        }
    }
    sheet.into_csv()
}
