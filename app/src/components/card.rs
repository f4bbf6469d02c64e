//! Boxes that group a page's content.

use leptos::prelude::*;

#[component]
pub fn Card(#[prop(into)] title: String, #[prop(optional, into)] tools: ViewFn, children: Children) -> impl IntoView {
    view! {
        <section class="card" aria-label=title.clone()>
            <header><h2>{title.clone()}</h2><div class="actions">{tools.run()}</div></header>
            {children()}
        </section>
    }
}

/// One figure of a summary. Put several in a `<dl class="tiles">`.
#[component]
pub fn Tile(label: &'static str, value: String, #[prop(optional, into)] remark: String) -> impl IntoView {
    view! { <div class="tile"><dt>{label}</dt><dd>{value}</dd><dd class="remark">{remark}</dd></div> }
}

/// Names and values, a pair to a line.
#[component]
pub fn Facts(facts: Vec<(String, String)>) -> impl IntoView {
    view! { <dl class="facts">{facts.into_iter().map(|(name, value)| view! { <dt>{name}</dt><dd>{value}</dd> }).collect_view()}</dl> }
}

/// A page's heading, with what its section is for and its buttons.
#[component]
pub fn PageHead(title: &'static str, children: Children) -> impl IntoView {
    let purpose = crate::shell::SECTIONS.iter().find(|section| section.title == title).map(|section| section.purpose);
    view! { <div class="page-head"><h1>{title}</h1><span class="muted purpose grow">{purpose}</span><div class="actions">{children()}</div></div> }
}
