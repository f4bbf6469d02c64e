//! Two call trees laid over each other: a differential flame graph and its table.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{
    CompareQuery, DifferenceNode, Selection, Subject, TimePair, TreeDifference, Verdict, format, link,
};
use profboard_charts::{Axis, Flame, FlameFrame, Ink, Series, Tip, Unit};

use super::Compared;
use crate::address::Address;
use crate::client::Remote;
use crate::components::table::{Cell, Columns, Nested, TREE_NODES, TreeCard, paths};
use crate::components::{
    ChartCard, Choice, Headline, Notes, Segments, branch, branch_scope, loaded, redrawn, zoom_link,
};

/// A branch with less of the whole starts folded, and does not set the scale of the colours.
const MAJOR_SHARE: f64 = 0.02;

/// Nothing, unless the comparison is by region.
pub fn view(compared: &Compared) -> Option<AnyView> {
    if compared.comparison.subject != Subject::Regions {
        return None;
    }
    let (address, query) = (Address::current(), compared.query.clone());
    let letters: Vec<String> = ('B'..).take(query.candidate.len()).map(String::from).collect();
    let options: Vec<_> = letters.iter().map(|letter| (letter.clone(), format!("{letter} against A"))).collect();
    let [side, width, focus] = ["tree.side", "tree.width", "focus"].map(|name| address.watch(name));
    let side = Memo::new(move |_| letters.iter().position(|letter| *letter == side.get()).unwrap_or(0));
    let remote = Remote::<TreeDifference>::new(move || {
        let candidate = query.candidate.get(side.get()).cloned().into_iter().collect();
        let selection = query.selection.only(Selection::OF_REGIONS);
        format!(
            "compare/tree?{}&limit={TREE_NODES}",
            link::query(&CompareQuery { candidate, selection, ..query.clone() })
        )
    });
    let body = loaded(remote, move |difference| {
        let (letter, text, notes) =
            (('B'..).nth(side.get()).unwrap_or('B'), difference.headline.clone(), difference.notes.clone());
        let trees = move || {
            let (is_by_base, focus) = (width.get() == "base", focus.get());
            untrack(|| Shown { difference: &difference, letter, is_by_base, focus: &focus }.view())
        };
        view! { <Headline text /><Notes notes />{redrawn(trees)} }.into_any()
    });
    let choice = (options.len() > 1)
        .then(|| view! { <div class="actions"><Choice param="tree.side" label="Trees to compare" options /></div> });
    Some(view! { {choice}{body} }.into_any())
}

struct Shown<'a> {
    difference: &'a TreeDifference,
    /// The candidate's.
    letter: char,
    /// Whose times give the frames their widths.
    is_by_base: bool,
    focus: &'a str,
}

fn longer(times: &TimePair) -> f64 {
    times.base_ns.unwrap_or(0.0).max(times.candidate_ns.unwrap_or(0.0))
}

impl Shown<'_> {
    fn view(&self) -> AnyView {
        let all = &self.difference.nodes;
        let total: f64 = all.iter().filter(|node| node.depth == 0).map(|node| longer(&node.inclusive)).sum();
        let nested = |node: &DifferenceNode| Nested {
            key: node.key.clone(),
            name: node.name.clone(),
            depth: node.depth,
            is_major: self.difference.are_benchmarks || longer(&node.inclusive) >= MAJOR_SHARE * total,
        };
        let tree: Vec<Nested> = all.iter().map(nested).collect();
        let (range, trail) = branch(&tree, self.focus);
        let Columns { headings, rows, .. } = self.table(&all[range.clone()], &paths(&tree)[range.clone()]);
        let tools = || view! { <span class="muted">"Widths of the"</span><Segments param="tree.width" label="Widths" options=&[("base", "Baseline"), ("", "Candidate")] /> };
        let title = if self.difference.are_benchmarks { "Benchmarks" } else { "Call trees" };
        let ignored: &[&str] = if self.difference.are_benchmarks { &[] } else { &super::scope::ROW_LINES };
        let scope =
            branch_scope(&tree, self.focus).without(ignored).line("Sides shown", format!("{} against A", self.letter));
        scope.around(|| {
            view! {
                {trail}
                <ChartCard title="Differential flame graph" chart=Arc::new(self.flame(&all[range.clone()])) tools />
                <TreeCard id="tree" title headings rows tree=tree[range].to_vec() page_rows=30 />
            }
        })
    }

    fn flame(&self, nodes: &[DifferenceNode]) -> Flame {
        let (letter, owner) = (self.letter, if self.is_by_base { 'A' } else { self.letter });
        let size =
            |node: &DifferenceNode| if self.is_by_base { node.inclusive.base_ns } else { node.inclusive.candidate_ns };
        let distance = |node: &DifferenceNode| Some(node.inclusive.speedup?.ln().abs());
        let widest = nodes.iter().filter_map(size).fold(0.0, f64::max);
        let major = nodes.iter().filter(|node| size(node) >= Some(MAJOR_SHARE * widest));
        let reach = major.filter_map(distance).fold(1.5_f64.ln(), f64::max);
        let frame = |node: &DifferenceNode| {
            let TimePair { base_ns, candidate_ns, change_ns, speedup } = node.inclusive;
            let (ink, caption) = match speedup {
                Some(speedup @ 1.005..) => (Ink::Better, format::speedup(speedup)),
                Some(speedup @ ..0.995) => (Ink::Worse, format::speedup(speedup)),
                Some(speedup) => (Ink::Neutral, format::speedup(speedup)),
                None if base_ns.is_some() && candidate_ns.is_some() => (Ink::Neutral, String::new()),
                None => (Ink::Series(0), format!("only in {owner}")),
            };
            let lines = vec![
                ("A".to_owned(), format::or_unknown(base_ns, format::duration)),
                (letter.to_string(), format::or_unknown(candidate_ns, format::duration)),
                ("Change".to_owned(), format::or_unknown(change_ns, format::change)),
                ("Speed-up".to_owned(), format::or_unknown(speedup, format::speedup)),
            ];
            let tip = Tip { title: node.name.clone(), lines, link: Some(zoom_link(&node.key, self.focus)) };
            let strength = distance(node).map_or(0.3, |distance| distance / reach);
            FlameFrame { depth: node.depth, size: size(node), ink, strength, caption, tip }
        };
        // A group of benchmarks has no room for those that its sum leaves out.
        let is_drawn = |node: &&DifferenceNode| !self.difference.are_benchmarks || node.inclusive.speedup.is_some();
        let frames: Vec<FlameFrame> = nodes.iter().filter(is_drawn).map(frame).collect();
        let mut key = vec![
            Series::new(format!("{letter} is faster"), Ink::Better),
            Series::new(format!("{letter} is slower"), Ink::Worse),
        ];
        if frames.iter().any(|frame| frame.ink == Ink::Series(0) && frame.size.is_some()) {
            key.push(Series::new(format!("Only in {owner}"), Ink::Series(0)));
        }
        let title = format!("{} in {owner}. A stronger colour means a larger ratio.", self.difference.title);
        Flame { axis: Axis::linear(title, Unit::Nanoseconds), key, frames }
    }

    fn table<'a>(&self, nodes: &'a [DifferenceNode], paths: &[String]) -> Columns<'a, DifferenceNode> {
        let (letter, mut table) = (self.letter, Columns::new(nodes));
        table.push("Region", nodes.iter().zip(paths).map(|(node, path)| Cell::name(&node.name, path, None)).collect());
        let sides = || ['A', letter].into_iter().enumerate();
        let speedup = |node: &DifferenceNode| Cell::number(node.inclusive.speedup, format::speedup);
        if self.difference.are_benchmarks {
            table.add("Speed-up", &speedup);
            let mut add = |title: &str, values: fn(&DifferenceNode) -> [Option<f64>; 2], text: fn(f64) -> String| {
                for (side, letter) in sides() {
                    table.add(&format!("{title} {letter}"), &|node| Cell::number(values(node)[side], text));
                }
            };
            add("Repetition", |node| node.repetition_ns, format::duration);
            add("Bandwidth", |node| node.bytes_per_second, format::bandwidth);
            add("FLOP rate", |node| node.flops_per_second, format::flops);
            return table;
        }
        table.add("Time A", &|node| Cell::number(node.inclusive.base_ns, format::duration));
        table.add(&format!("Time {letter}"), &|node| Cell::number(node.inclusive.candidate_ns, format::duration));
        table.add("Speed-up", &speedup);
        table.add("Change", &|node| Cell::number(node.inclusive.change_ns, format::change));
        table.add("Excl. A", &|node| Cell::number(node.exclusive.base_ns, format::duration));
        table.add(&format!("Excl. {letter}"), &|node| Cell::number(node.exclusive.candidate_ns, format::duration));
        table.add("Excl. change", &|node| Cell::number(node.exclusive.change_ns, format::change));
        table.add("Verdict on excl.", &|node| {
            let word = node.verdict.map_or("", Verdict::word);
            Cell::text(word).shown_as(move || view! { <span class=format!("verdict {word}")>{word}</span> })
        });
        table
    }
}
