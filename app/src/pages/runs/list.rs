//! One page of runs. The server sorts them, since there may be thousands.

use leptos::prelude::*;
use profboard_api::{Run, RunGroup, format, link};

use super::columns::{Column, GPU};
use crate::account::Account;
use crate::address::Address;
use crate::components::{DeviceChips, Editing, Icon, RunLink, TagChips, Toasts, restore_runs};
use crate::project::Projects;

fn heading(column: &Column) -> AnyView {
    let (address, is_number, id) = (Address::current(), column.is_number(), StoredValue::new(column.0.clone()));
    let [own, other] = if column.0.contains(':') { ["sort_by", "sort"] } else { ["sort", "sort_by"] };
    let ascending = move || {
        let sorted_by = address.get("sort_by").or(address.get("sort")).unwrap_or_else(|| "imported".to_owned());
        (sorted_by == id.get_value()).then(|| address.get("ascending").as_deref() == Some("true"))
    };
    let sort = move |_| {
        let ascending = untrack(ascending).map_or(!is_number, |now| !now);
        address.set(&[
            (own, &id.get_value()),
            (other, ""),
            ("ascending", if ascending { "true" } else { "" }),
            ("page", ""),
        ]);
    };
    let direction = move || ascending().map(|ascending| if ascending { "ascending" } else { "descending" });
    let title = if column.0 == "name" { "Run" } else { column.title() }.to_owned();
    view! { <th scope="col" data-column=column.0.clone() class:number=is_number aria-sort=direction><button on:click=sort>{title}</button></th> }
        .into_any()
}

fn group_row(RunGroup { label, runs, link }: RunGroup, columns: usize) -> AnyView {
    let label = match link {
        Some(link) => view! { <a href=link>{label}</a> }.into_any(),
        None => label.into_any(),
    };
    view! { <tr class="group"><th scope="rowgroup" colspan=columns + 3>{label}" "<span class="muted">{format::counted(runs, "run")}</span></th></tr> }.into_any()
}

#[component]
pub fn RunList(
    runs: Vec<Run>,
    columns: Vec<Column>,
    editing: RwSignal<Option<Editing>>,
    are_deleted: bool,
) -> impl IntoView {
    let address = Address::current();
    let headings = Vec::from_iter([Column("name".to_owned())].iter().chain(&columns).map(heading));
    let picked = Memo::new(move |_| address.all("pick"));
    // The first one ticked is the baseline, so ticking all starts with the oldest.
    let mut oldest_first = Vec::from_iter(runs.iter());
    oldest_first.sort_by_key(|run| run.date.as_ref().unwrap_or(&run.imported_at));
    let ids = StoredValue::new(Vec::from_iter(oldest_first.into_iter().map(|run| run.id.clone())));
    let are_all_picked = move || ids.read_value().iter().all(|id| picked.read().contains(id));
    let pick_all = move |event| {
        let mut all = picked.get_untracked();
        all.retain(|id| !ids.read_value().contains(id));
        all.extend(if event_target_checked(&event) { ids.get_value() } else { Vec::new() });
        address.set_all("pick", &all);
    };
    let rows = runs.iter().enumerate().map(|(at, run)| {
        let group = run.group.clone().filter(|_| at == 0 || runs[at - 1].group != run.group);
        view! { {group.map(|group| group_row(group, columns.len()))}<RunRow run=run.clone() columns=columns.clone() picked editing is_deleted=are_deleted /> }
    });
    view! {
        <div class="scroller">
            <table class="runs">
                <thead>
                    <tr>
                        <td class="lead"><input type="checkbox" aria-label="Tick all runs on this page" prop:checked=are_all_picked on:change=pick_all /></td>
                        {headings}
                        <td class="lead"></td>
                    </tr>
                </thead>
                <tbody>{rows.collect_view()}</tbody>
            </table>
        </div>
    }
}

/// Names such as `results` say little by themselves. It leads to the runs from the same place.
fn folder(path: &str) -> Option<AnyView> {
    let last = path.rsplit('/').next().filter(|last| !last.is_empty())?.to_owned();
    let link = format!("./?{}", link::encode(&[("q".to_owned(), format!("{path}/"))]));
    Some(view! { <a class="folder" href=link title=format!("The runs from {path}")>"in "{last}</a> }.into_any())
}

#[component]
fn RunRow(
    run: Run,
    columns: Vec<Column>,
    picked: Memo<Vec<String>>,
    editing: RwSignal<Option<Editing>>,
    is_deleted: bool,
) -> impl IntoView {
    let (address, can_edit, stored) =
        (Address::current(), Account::current().can_edit(), StoredValue::new(run.clone()));
    let is_picked = move || picked.read().contains(&stored.read_value().id);
    let edit = move |is_for_device| editing.set(Some(Editing { run: stored.get_value(), is_for_device }));
    let device = || match run.arch.is_empty() && run.products.is_empty() {
        true if can_edit && !is_deleted => {
            view! { <button class="quiet small" on:click=move |_| edit(true)>"Set device"</button> }.into_any()
        }
        true => format::UNKNOWN.into_any(),
        false => view! { <DeviceChips run=run.clone() /> }.into_any(),
    };
    let cell = |column: &Column| match (column.0.as_str(), format::or_unknown(column.text(&run), |text| text)) {
        (GPU, _) => view! { <td data-column=GPU>{device()}</td> }.into_any(),
        ("format" | "date" | "imported" | "imported_by", text) => {
            view! { <td class="muted" data-column=column.0.clone() class:number=column.is_number()>{text}</td> }
                .into_any()
        }
        (_, text) if column.is_number() => view! { <td class="number">{text}</td> }.into_any(),
        (_, text) => view! { <td><span class="clipped" title=text.clone()>{text.clone()}</span></td> }.into_any(),
    };
    let (toasts, projects) = (Toasts::current(), Projects::current());
    let is_new = move || projects.is_new(&stored.read_value().imported_at);
    let restore = move |_| restore_runs(toasts, vec![stored.get_value().id], || ());
    let action = match is_deleted {
        true => view! { <button class="small" aria-label=format!("Restore {}", run.name) on:click=restore><Icon name="restore" />"Restore"</button> }.into_any(),
        false => view! { <button class="quiet" title="Rename, tag or annotate" aria-label=format!("Edit {}", run.name) on:click=move |_| edit(false)><Icon name="edit" /></button> }.into_any(),
    };
    view! {
        <tr class:picked=is_picked>
            <td class="lead">
                <input type="checkbox" aria-label=format!("Tick {}", run.name) prop:checked=is_picked on:change=move |_| address.toggle("pick", &stored.get_value().id) />
            </td>
            <td class="wide">
                <div class="actions">
                    <RunLink run=run.clone() />
                    {move || is_new().then(|| view! { <span class="chip new">"new"</span> })}
                    {(run.comments > 0).then(|| view! { <a class="chip" href=link::run_comments(&run.id) aria-label=format::counted(run.comments, "comment")><Icon name="comment" />{run.comments}</a> })}
                    <TagChips run=run.clone() />
                    {(!run.notes.is_empty()).then(|| view! { <span class="note" title=run.notes.clone()>{run.notes.clone()}</span> })}
                    {folder(&run.folder)}
                </div>
            </td>
            {columns.iter().map(cell).collect_view()}
            <td class="lead" class:restore=is_deleted>{can_edit.then_some(action)}</td>
        </tr>
    }
}
