//! The table that every page uses. It sorts, searches and pages, with that state in the address.

mod cell;
mod columns;
mod served;
mod tree;

pub use cell::Cell;
pub use columns::Columns;
use leptos::prelude::*;
use leptos::task::spawn_local;
use profboard_api::TableQuery;
use profboard_api::sheet::Sheet;
pub use served::{FIRST_ROWS, Served, ServedPage};
pub use tree::{Nested, TreeCard, paths};

use super::{Card, Icon, Pager, Scope, SearchBox};
use crate::address::Address;
use crate::browser;

/// Of a call tree, the largest so many nodes are asked for.
pub const TREE_NODES: u64 = 2000;
const SEARCH_FROM_ROWS: usize = 9;
const SEARCH_LINE: &str = "Search in the table";

#[derive(Clone, Default)]
pub struct Row {
    pub cells: Vec<Cell>,
    /// A control before the cells, such as a tick box.
    pub lead: Option<ViewFn>,
    /// The value of the parameter `open` that opens this row, and what shows below it then.
    pub detail: Option<(String, ViewFn)>,
}

impl From<Vec<Cell>> for Row {
    fn from(cells: Vec<Cell>) -> Self {
        Self { cells, ..Self::default() }
    }
}

pub fn headings(titles: &[&str]) -> Vec<String> {
    titles.iter().map(|title| (*title).to_owned()).collect()
}

struct Contents {
    headings: Vec<String>,
    rows: Vec<Row>,
}

impl Contents {
    fn column(&self, sort: &str) -> Option<usize> {
        self.headings
            .iter()
            .position(|heading| !sort.is_empty() && browser::slug(heading) == sort.trim_start_matches('-'))
    }

    fn opens(&self, row: usize, key: &str) -> bool {
        self.rows[row].detail.as_ref().is_some_and(|detail| detail.0 == key)
    }

    /// The rows that have every word of `search`, in the order of the column `sort`; a leading `-` reverses it.
    fn arrange(&self, search: &str, sort: &str) -> Vec<usize> {
        let search = search.to_lowercase();
        let matches =
            |row: &Row| search.split_whitespace().all(|word| row.cells.iter().any(|cell| cell.mentions(word)));
        let mut order: Vec<usize> = (0..self.rows.len()).filter(|&index| matches(&self.rows[index])).collect();
        if let Some(column) = self.column(sort) {
            let cell = |row: usize| &self.rows[row].cells[column];
            order.sort_by(|&a, &b| cell(a).order(cell(b), sort.starts_with('-')));
        }
        order
    }

    fn csv(&self, order: &[usize]) -> String {
        let mut sheet = Sheet::with_header(self.headings.iter().map(String::as_str));
        order.iter().for_each(|&index| sheet.row(self.rows[index].cells.iter().map(Cell::exported)));
        sheet.into_csv()
    }
}

/// `id` starts the names of its parameters, so it is part of links and must not change. Each row has a cell for each
/// heading, and the rows come in their natural order.
#[component]
pub fn TableCard(
    id: &'static str,
    #[prop(into)] title: String,
    headings: Vec<String>,
    rows: Vec<Row>,
    #[prop(optional, into)] tools: ViewFn,
    /// Where `rows` may be only the first of the table.
    #[prop(optional)]
    served: Option<Served>,
    /// For a table that is paged from outside: where its download comes from.
    #[prop(optional)]
    download: Option<Served>,
    /// For rows that are all shown, in their own order.
    #[prop(optional)]
    fixed: bool,
    #[prop(default = 50)] page_rows: usize,
    /// Is kept at the indices of the rows that search and paging leave in view.
    #[prop(optional)]
    shown_rows: Option<RwSignal<Vec<usize>>>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let address = Address::current();
    let [search, sort, page] = ["q", "sort", "page"].map(|name| address.watch(format!("{id}.{name}")));
    let served = served.filter(|served| served.total > rows.len() as u64);
    let (is_served, has_details) = (served.is_some(), rows.iter().any(|row| row.detail.is_some()));
    let has_lead = rows.iter().any(|row| row.lead.is_some() || row.detail.is_some());
    let is_searchable = !fixed && rows.len() >= SEARCH_FROM_ROWS;
    let header = headings.iter().enumerate().map(|(column, heading)| {
        let is_number = rows.first().is_some_and(|row| row.cells[column].is_number());
        match fixed || rows.len() < 2 {
            true => view! { <th scope="col" class:number=is_number>{heading.clone()}</th> }.into_any(),
            false => view! { <SortHeading id heading=heading.clone() is_number sort /> }.into_any(),
        }
    });
    let header = header.collect_view();
    let (contents, open) = (RwSignal::new(Contents { headings, rows }), address.watch("open"));
    let order = Memo::new(move |_| match is_served {
        true => (0..contents.read().rows.len()).collect(),
        false => contents.read().arrange(&if is_searchable { search.get() } else { String::new() }, &sort.get()),
    });
    // Of a served table: how many rows match, how many come before these, and how many pages have come.
    let arrived = RwSignal::new((served.as_ref().map_or(0, |served| served.total), 0, 0));
    let total = Memo::new(move |_| if is_served { arrived.get().0 } else { order.read().len() as u64 });
    // A link that opens a row leads to that row's page.
    let home = Memo::new(move |_| {
        let (open, before) = (open.get(), arrived.get().1);
        let place = order.read().iter().position(|&row| contents.read().opens(row, &open));
        let place = if is_served { page.read().is_empty().then_some(before) } else { place.map(|at| at as u64) };
        place.map_or(1, |at| at / page_rows as u64 + 1)
    });
    let shown = Memo::new(move |_| {
        let page =
            if is_served { 0 } else { page.get().parse().unwrap_or_else(|_| home.get() as usize).saturating_sub(1) };
        let order = order.read();
        let size = if fixed { order.len().max(1) } else { page_rows };
        order.chunks(size).nth(page).or(order.chunks(size).last()).unwrap_or_default().to_vec()
    });
    let (is_loading, problem) = (RwSignal::new(false), RwSignal::new(None::<String>));
    // It changes only when the open row is not in view, so that opening one asks for nothing.
    let sought = Memo::new(move |before: Option<&String>| {
        let open = open.get();
        let is_in_view = || untrack(|| shown.read().iter().any(|&row| contents.read().opens(row, &open)));
        if has_details && !open.is_empty() && !is_in_view() { open } else { before.cloned().unwrap_or_default() }
    });
    let query = move || {
        let (limit, given) = (page_rows as u64, |text: String| Some(text).filter(|text| !text.is_empty()));
        let number = page.get().parse::<u64>().ok().map(|number| number.clamp(1, total.get().div_ceil(limit).max(1)));
        sought.with(|_| ());
        TableQuery {
            limit: Some(limit),
            offset: number.map(|number| (number - 1) * limit),
            sort: Some(sort.get()).filter(|sort| contents.read_untracked().column(sort).is_some()),
            q: given(search.get()),
            at: given(open.get_untracked()).filter(|_| has_details && number.is_none()),
        }
    };
    if let Some(served) = served.clone() {
        served.follow(query, is_loading, move |page| {
            problem.set(page.as_ref().err().map(|failure| failure.message.clone()));
            let ServedPage { rows, total, offset } =
                page.unwrap_or(ServedPage { rows: Vec::new(), total: 0, offset: 0 });
            contents.write().rows = rows;
            arrived.update(|arrived| *arrived = (total, offset, arrived.2 + 1));
        });
    }
    if let Some(shown_rows) = shown_rows {
        Effect::new(move || shown_rows.set(shown.get()));
    }
    let scope =
        if is_searchable { Scope::current().parameter(SEARCH_LINE, format!("{id}.q")) } else { Scope::current() };
    let (scope, name) = (StoredValue::new(scope), StoredValue::new(title.clone()));
    let served = StoredValue::new(served.or(download).zip(Owner::current()));
    let save = move |_| {
        let (scope, name) = (scope.get_value(), name.get_value());
        let Some((served, owner)) = served.get_value() else {
            return scope.save_csv(address, &name, contents.read_untracked().csv(&order.read_untracked()));
        };
        let (headings, all) = (contents.read_untracked().headings.clone(), served.all(untrack(query), owner));
        spawn_local(async move {
            match all.await {
                Ok(rows) => {
                    let order = Vec::from_iter(0..rows.len());
                    scope.save_csv(address, &name, Contents { headings, rows }.csv(&order));
                }
                Err(failure) => drop(problem.try_set(Some(failure.message))),
            }
        });
    };
    let label = format!("Search {}", title.to_lowercase());
    let tools = move || {
        view! {
            {tools.run()}
            {is_searchable.then(|| view! { <SearchBox param=format!("{id}.q") label=label.clone() resets=format!("{id}.page") /> })}
            <button class="quiet small" title="Download these rows; times are in nanoseconds" on:click=save><Icon name="download" />"CSV"</button>
        }
    };
    view! {
        <Card title tools>
            // Without headings that sort, nothing in it may take the keys that scroll it.
            <div class="scroller" aria-busy=move || is_loading.get().then_some("true") tabindex=fixed.then_some(0)>
                <table>
                    <thead><tr>{has_lead.then(|| view! { <td class="lead"></td> })}{header}</tr></thead>
                    <tbody>
                        <For each={move || Vec::from_iter(shown.get().into_iter().map(|index| (index, arrived.get().2)))} key=|place| *place let:place>
                            <TableRow row=contents.read_untracked().rows[place.0].clone() has_lead open />
                        </For>
                    </tbody>
                </table>
            </div>
            <Show when=move || order.read().is_empty()><p class="nothing">{move || problem.get().unwrap_or_else(|| "Nothing matches.".to_owned())}</p></Show>
            {move || problem.get().filter(|_| !order.read().is_empty()).map(|text| view! { <p class="problem" role="alert">{text}</p> })}
            {move || (!fixed).then(|| view! { <Pager param=format!("{id}.page") total=total.get() size=page_rows as u64 home /> })}
            {children.map(|children| children())}
        </Card>
    }
}

/// A plain [`TableCard`], or nothing where there are no rows.
pub fn table_if_any(
    id: &'static str,
    title: &'static str,
    titles: &[&str],
    rows: impl Iterator<Item = Row>,
    page_rows: usize,
) -> Option<AnyView> {
    let (headings, rows) = (headings(titles), Vec::from_iter(rows));
    (!rows.is_empty()).then(|| view! { <TableCard id title headings rows page_rows /> }.into_any())
}

/// The same for the first rows of a table that may be long.
pub fn served_table<T: serde::de::DeserializeOwned>(
    (id, title): (&'static str, &'static str),
    titles: &[&str],
    (first, total): (&[T], u64),
    route: String,
    row: impl Fn(&T) -> Row + Send + Sync + 'static,
    page_rows: usize,
) -> Option<AnyView> {
    let (headings, rows) = (headings(titles), Vec::from_iter(first.iter().map(&row)));
    let served = Served::of_items(total, route, row);
    (!rows.is_empty()).then(|| view! { <TableCard id title headings rows served page_rows /> }.into_any())
}

/// A click sorts, a second reverses, and a third goes back to the natural order.
#[component]
fn SortHeading(id: &'static str, heading: String, is_number: bool, sort: Memo<String>) -> impl IntoView {
    let address = Address::current();
    let (up, down) = (browser::slug(&heading), format!("-{}", browser::slug(&heading)));
    let cycle =
        if is_number { [down.clone(), up.clone(), String::new()] } else { [up.clone(), down.clone(), String::new()] };
    let step = move |_| {
        let next = cycle[..2].iter().position(|order| *order == sort.get_untracked()).map_or(0, |now| now + 1);
        address.set(&[(&format!("{id}.sort"), &cycle[next]), (&format!("{id}.page"), "")]);
    };
    let direction =
        move || sort.with(|sort| (*sort == up).then_some("ascending").or((*sort == down).then_some("descending")));
    view! { <th scope="col" class:number=is_number aria-sort=direction><button on:click=step>{heading}</button></th> }
}

#[component]
fn TableRow(row: Row, has_lead: bool, open: Memo<String>) -> impl IntoView {
    let address = Address::current();
    let Row { cells, lead, detail } = row;
    let key = StoredValue::new(detail.as_ref().map(|detail| detail.0.clone()));
    let is_open = Memo::new(move |_| key.get_value() == Some(open.get()));
    let toggle =
        move |_| address.set(&[("open", &key.get_value().filter(|_| !is_open.get_untracked()).unwrap_or_default())]);
    let on_row = move |event: leptos::ev::MouseEvent| {
        let is_plain =
            matches!(event_target::<web_sys::Element>(&event).closest("a, button, input, label, select"), Ok(None));
        if is_plain && key.read_value().is_some() && !browser::has_selected_text() {
            toggle(event);
        }
    };
    let opener = detail.is_some().then(|| {
        view! { <button class="quiet opener" aria-label="Details" aria-expanded=move || is_open.get().to_string() on:click=toggle><Icon name="open" /></button> }
    });
    let (width, below) = (cells.len() + 1, NodeRef::<leptos::html::Tr>::new());
    Effect::new(move || below.get().iter().for_each(|row| browser::reveal(row)));
    view! {
        <tr class:opens=detail.is_some() on:click=on_row>
            {has_lead.then(|| view! { <td class="lead"><div class="actions">{lead.map(|lead| lead.run())}{opener}</div></td> })}
            {cells.iter().map(|cell| view! { <td class:number=cell.is_number()>{cell.view()}</td> }).collect_view()}
        </tr>
        {move || detail.as_ref().filter(|_| is_open.get()).map(|detail| view! { <tr class="detail" node_ref=below><td colspan=width><div>{untrack(|| detail.1.run())}</div></td></tr> })}
    }
}
