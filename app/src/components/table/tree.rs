//! A table whose rows nest. Branches fold, sorting keeps siblings together, and a search shows the way to each match.

use leptos::prelude::*;
use profboard_charts::parents;

use super::{Cell, Contents, Row, SEARCH_FROM_ROWS, SEARCH_LINE, SortHeading};
use crate::address::Address;
use crate::components::{Card, Icon, Pager, Scope, SearchBox};

/// A tree of no more rows starts unfolded.
const SMALL_TREE: usize = 60;
const MAX_INDENT: u32 = 24;

/// Where a row stands in its tree. Each comes before those below it.
#[derive(Clone)]
pub struct Nested {
    pub key: String,
    pub name: String,
    pub depth: u32,
    /// In a large tree, only these start unfolded.
    pub is_major: bool,
}

/// Each row's name, after those of the rows above it.
pub fn paths(tree: &[Nested]) -> Vec<String> {
    let mut paths: Vec<String> = Vec::new();
    for (row, parent) in tree.iter().zip(parents(tree.iter().map(|row| row.depth))) {
        paths.push(parent.map_or_else(|| row.name.clone(), |parent| format!("{} › {}", paths[parent], row.name)));
    }
    paths
}

/// The rows that are not folded away, with siblings in the order of `sorted`.
fn listed(parents: &[Option<usize>], sorted: &[usize], is_open: &dyn Fn(usize) -> bool) -> Vec<usize> {
    let (mut children, mut pending, mut listed) = (vec![Vec::new(); parents.len()], Vec::new(), Vec::new());
    for &row in sorted.iter().rev() {
        parents[row].map_or(&mut pending, |parent| &mut children[parent]).push(row);
    }
    while let Some(row) = pending.pop() {
        listed.push(row);
        if is_open(row) {
            pending.append(&mut children[row]);
        }
    }
    listed
}

/// As `TableCard`, with an entry of `tree` for each row.
#[component]
pub fn TreeCard(
    id: &'static str,
    title: &'static str,
    headings: Vec<String>,
    rows: Vec<Row>,
    tree: Vec<Nested>,
    #[prop(default = 100)] page_rows: usize,
) -> impl IntoView {
    let address = Address::current();
    let param = move |name: &str| format!("{id}.{name}");
    let [search, sort, page, unfolded] = ["q", "sort", "page", "all"].map(|name| address.watch(param(name)));
    let toggled = Memo::new(move |_| address.all(&param("fold")));
    let (count, top) = (tree.len(), tree.first().map_or(0, |row| row.depth));
    let starts_folded = count > SMALL_TREE && tree.iter().any(|row| !row.is_major);
    let header = headings.iter().enumerate().map(|(column, heading)| {
        let is_number = rows.first().is_some_and(|row| row.cells[column].is_number());
        view! { <SortHeading id heading=heading.clone() is_number sort /> }
    });
    let header = header.collect_view();
    let parents = StoredValue::new(parents(tree.iter().map(|row| row.depth)));
    let (tree, contents) = (StoredValue::new(tree), StoredValue::new(Contents { headings, rows }));

    let is_searching = move || count >= SEARCH_FROM_ROWS && !search.read().trim().is_empty();
    let open = Memo::new(move |_| {
        let (is_searching, is_all_open) = (is_searching(), count <= SMALL_TREE || !unfolded.read().is_empty());
        let toggled = toggled.read();
        let is_open = |row: &Nested| is_searching || (is_all_open || row.is_major) != toggled.contains(&row.key);
        tree.read_value().iter().map(is_open).collect::<Vec<bool>>()
    });
    let sorted = Memo::new(move |_| {
        let (contents, parents) = (contents.read_value(), parents.read_value());
        let mut is_wanted = vec![!is_searching(); count];
        for found in contents.arrange(&search.get(), "") {
            std::iter::successors(Some(found), |&row| parents[row]).for_each(|row| is_wanted[row] = true);
        }
        contents.arrange("", &sort.get()).into_iter().filter(|&row| is_wanted[row]).collect::<Vec<_>>()
    });
    let order = Memo::new(move |_| {
        let open = open.read();
        listed(&parents.read_value(), &sorted.read(), &|row| open[row])
    });
    let shown = move || {
        let (order, page) = (order.read(), page.get().parse::<usize>().unwrap_or(1).saturating_sub(1));
        order.chunks(page_rows).nth(page).or(order.chunks(page_rows).last()).unwrap_or_default().to_vec()
    };

    let row = move |index: usize| {
        let Nested { key, name, depth, .. } = tree.read_value()[index].clone();
        let opener = (parents.read_value().get(index + 1) == Some(&Some(index))).then(|| {
            view! {
                <button class="quiet opener" aria-label=format!("Below {name}") disabled=is_searching
                    aria-expanded=move || open.read()[index].to_string() on:click=move |_| address.toggle(&param("fold"), &key)>
                    <Icon name="open" />
                </button>
            }
        });
        let contents = contents.read_value();
        let mut cells = contents.rows[index].cells.iter();
        let (first, indent) = (cells.next().map(Cell::view), format!("{}px", 14 * (depth - top).min(MAX_INDENT)));
        let rest = cells.map(|cell| view! { <td class:number=cell.is_number()>{cell.view()}</td> }).collect_view();
        view! { <tr><td class="nested"><div style:margin-left=indent>{opener}{first}</div></td>{rest}</tr> }.into_any()
    };
    let scope = StoredValue::new(Scope::current());
    let save = move |_| {
        let all = listed(&parents.read_value(), &sorted.read_untracked(), &|_| true);
        let words = if untrack(is_searching) { search.get_untracked() } else { String::new() };
        scope.get_value().line(SEARCH_LINE, words).save_csv(address, title, contents.read_value().csv(&all));
    };
    let is_whole = move || !unfolded.read().is_empty();
    let unfold = move |_| address.set(&[(&param("all"), if is_whole() { "" } else { "true" }), (&param("fold"), "")]);
    let tools = move || {
        view! {
            {starts_folded.then(|| view! { <button class="small" on:click=unfold>{move || if is_whole() { "Fold small branches" } else { "Unfold all" }}</button> })}
            {(count >= SEARCH_FROM_ROWS).then(|| view! { <SearchBox param=param("q") label="Search the tree" resets=param("page") /> })}
            <button class="quiet small" title="Download these rows, folded ones too; times are in nanoseconds" on:click=save><Icon name="download" />"CSV"</button>
        }
    };
    view! {
        <Card title tools>
            <div class="scroller">
                <table class="tree">
                    <thead><tr>{header}</tr></thead>
                    <tbody><For each=shown key=|index| *index children=row /></tbody>
                </table>
            </div>
            <Show when=move || order.read().is_empty()><p class="nothing">"Nothing matches."</p></Show>
            {move || view! { <Pager param=param("page") total=order.read().len() as u64 size=page_rows as u64 /> }}
        </Card>
    }
}
