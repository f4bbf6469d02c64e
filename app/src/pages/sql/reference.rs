//! The examples, and the views with their columns.

use leptos::prelude::*;
use profboard_api::{SqlExample, SqlSchema, SqlView};

use super::link_to;
use crate::address::Address;
use crate::client::Remote;
use crate::components::{Card, loaded};

pub fn view() -> AnyView {
    let address = Address::current();
    loaded(Remote::<SqlSchema>::new(|| "sql/schema".to_owned()), move |schema| {
        let examples: Vec<AnyView> = schema.examples.iter().map(|one| example(address, one.clone())).collect();
        let views: Vec<AnyView> = schema.views.iter().map(|one| columns(address, one.clone())).collect();
        view! {
            <Card title="Examples"><ul class="sql-examples">{examples}</ul></Card>
            <Card title="Views">{views}</Card>
        }
    })
}

fn example(address: Address, SqlExample { title, sql }: SqlExample) -> AnyView {
    let (own, last_run) = (sql.clone(), address.watch("q"));
    let is_current = move || (last_run.get() == own).then_some("true");
    view! { <li><a href=move || link_to(address, &sql) aria-current=is_current>{title}</a></li> }.into_any()
}

fn columns(address: Address, SqlView { name, description, columns }: SqlView) -> AnyView {
    let sample = format!("SELECT * FROM {name} LIMIT 100");
    let columns = columns.into_iter().map(|column| {
        view! { <dt><code>{column.name}</code><span class="muted">{column.kind}</span></dt><dd>{column.description}</dd> }
    });
    view! {
        <details class="sql-view">
            <summary><code>{name}</code></summary>
            <p>{description}" "<a href=move || link_to(address, &sample)>"Show rows"</a></p>
            <dl>{columns.collect_view()}</dl>
        </details>
    }
    .into_any()
}
