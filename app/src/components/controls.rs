//! Controls whose state is a parameter of the page's address. An empty value is the default, and is left out of it.

use leptos::prelude::*;
use leptos::task::spawn_local;
use profboard_api::{Subject, TimeKind, format};

use super::{Icon, Toasts};
use crate::address::Address;
use crate::browser;

/// Values and their titles.
pub type Options = Vec<(String, String)>;

/// `resets` names the parameters, with spaces between, that lose their meaning when this one changes.
fn with_resets<'a>(param: &'a str, value: &'a str, resets: &'a str) -> Vec<(&'a str, &'a str)> {
    [(param, value)].into_iter().chain(resets.split_whitespace().map(|name| (name, ""))).collect()
}

#[component]
pub fn SearchBox(
    #[prop(into)] param: String,
    #[prop(into)] label: String,
    #[prop(optional, into)] resets: String,
) -> impl IntoView {
    let (address, element) = (Address::current(), NodeRef::<leptos::html::Input>::new());
    let value = address.watch(param.clone());
    Effect::new(move || {
        // The address trails the keys by a moment, and must not take back what has been typed since.
        let (value, focused) = (value.get(), document().active_element());
        if let Some(input) = element.get().filter(|input| focused.as_ref() != Some(input.as_ref()) || value.is_empty())
        {
            input.set_value(&value);
        }
    });
    // A table's box is small, and stands beside the table's title.
    let placeholder = if param.ends_with(".q") { "Search".to_owned() } else { label.clone() };
    view! {
        <input type="search" node_ref=element placeholder=placeholder aria-label=label spellcheck="false"
            on:input=move |event| address.replace(&with_resets(&param, &event_target_value(&event), &resets)) />
    }
}

/// A drop-down list.
#[component]
pub fn Choice(
    #[prop(into)] param: String,
    label: &'static str,
    options: Options,
    #[prop(optional, into)] resets: String,
    /// Titles a value of the address that is not among the options. Without it, the first option shows.
    #[prop(optional)]
    unlisted: Option<fn(&str) -> String>,
) -> impl IntoView {
    let address = Address::current();
    let chosen = address.watch(param.clone());
    let listed: Vec<String> = options.iter().map(|option| option.0.clone()).collect();
    let extra = move || {
        let value = Some(chosen.get()).filter(|value| !value.is_empty() && !listed.contains(value))?;
        let title = unlisted?(&value);
        Some(view! { <option value=value prop:selected=true>{title}</option> })
    };
    let options = options.into_iter().map(|(value, title)| {
        view! { <option value=value.clone() prop:selected=move || chosen.get() == value>{title}</option> }
    });
    view! {
        <select aria-label=label title=label on:change=move |event| address.set(&with_resets(&param, &event_target_value(&event), &resets))>
            {options.collect_view()}
            {extra}
        </select>
    }
}

/// A few options, all in view.
#[component]
pub fn Segments(
    param: &'static str,
    label: &'static str,
    #[prop(into)] options: Vec<(&'static str, &'static str)>,
    #[prop(optional)] resets: &'static str,
) -> impl IntoView {
    let address = Address::current();
    let chosen = address.watch(param);
    let buttons = options.into_iter().map(move |(value, title)| {
        view! { <button aria-pressed=move || (chosen.get() == value).to_string() on:click=move |_| address.set(&[(param, value), (resets, "")])>{title}</button> }
    });
    view! { <div class="segments" role="group" aria-label=label>{buttons.collect_view()}</div> }
}

#[component]
pub fn Switch(param: &'static str, label: &'static str) -> impl IntoView {
    let address = Address::current();
    let value = address.watch(param);
    let change = move |event| address.set(&[(param, if event_target_checked(&event) { "true" } else { "" })]);
    view! { <label class="check"><input type="checkbox" prop:checked=move || value.get() == "true" on:change=change />{label}</label> }
}

/// Steps through `total` rows. The parameter counts pages from 1.
#[component]
pub fn Pager(
    #[prop(into)] param: String,
    total: u64,
    size: u64,
    /// The page that shows where the address names none, if not the first.
    #[prop(optional, into)]
    home: MaybeProp<u64>,
) -> impl IntoView {
    let address = Address::current();
    let (value, param, last) = (address.watch(param.clone()), StoredValue::new(param), total.div_ceil(size));
    let home = move || home.get().unwrap_or(1);
    let page = move || value.get().parse().unwrap_or_else(|_| home()).clamp(1, last.max(1));
    let turn = move |page: u64| {
        let is_implied = page == 1 && home() == 1;
        address.set(&[(&param.get_value(), &if is_implied { String::new() } else { page.to_string() })]);
    };
    let range = move || {
        let [first, last, total] = [(page() - 1) * size + 1, total.min(page() * size), total].map(format::count);
        format!("{first} to {last} of {total}")
    };
    (last > 1).then(|| {
        view! {
            <div class="pager">
                <span class="muted">{range}</span>
                <button disabled=move || page() == 1 on:click=move |_| turn(page() - 1)>"Previous"</button>
                <button disabled=move || page() == last on:click=move |_| turn(page() + 1)>"Next"</button>
            </div>
        }
    })
}

/// Turns back to the last page once the list has become too short for the one in the address.
pub fn stay_on_a_page(param: &'static str, size: u64, total: impl Fn() -> Option<u64> + 'static) {
    let address = Address::current();
    Effect::new(move || {
        let Some(last) = total().map(|total| total.div_ceil(size).max(1)) else { return };
        if untrack(|| address.get(param)).and_then(|page| page.parse::<u64>().ok()).is_some_and(|page| page > last) {
            address.replace(&[(param, &if last > 1 { last.to_string() } else { String::new() })]);
        }
    });
}

pub(super) fn copy(toasts: Toasts, text: String, what: &'static str) {
    spawn_local(async move {
        match browser::copy(&text).await {
            true => toasts.say(format!("Copied the {what}.")),
            false => toasts.complain(format!("The browser refused to copy the {what}: {text}")),
        }
    });
}

#[component]
pub fn CopyButton(text: String, what: &'static str) -> impl IntoView {
    let (toasts, label) = (Toasts::current(), format!("Copy the {what}"));
    view! { <button class="quiet" title=label.clone() aria-label=label on:click=move |_| copy(toasts, text.clone(), what)><Icon name="copy" /></button> }
}

/// A small button whose label shows only on hover.
pub fn icon_button(label: &str, icon: &'static str, action: impl Fn() + Send + 'static) -> AnyView {
    view! { <button class="quiet small" title=label.to_owned() aria-label=label.to_owned() on:click=move |_| action()><Icon name=icon /></button> }.into_any()
}

/// A button that opens a list of links.
#[component]
pub fn Menu(label: &'static str, icon: &'static str, children: Children) -> impl IntoView {
    let element = NodeRef::<leptos::html::Details>::new();
    let close = move |_| drop(element.get_untracked().map(|menu| menu.remove_attribute("open")));
    view! {
        <details class="menu" node_ref=element>
            <summary class="button"><Icon name=icon />{label}</summary>
            <div on:click=close>{children()}</div>
        </details>
    }
}

/// Puts the default, whose value is empty, before the other options.
pub fn after_default(title: &str, others: impl Iterator<Item = (String, String)>) -> Options {
    [(String::new(), title.to_owned())].into_iter().chain(others).collect()
}

/// What rows can be, for the parameter `by`. The one in use comes first, so that it shows when none was asked for.
pub fn subject_options(current: Subject, all: &[Subject]) -> Options {
    let others = all.iter().filter(|subject| **subject != current);
    let option = |subject: &Subject| {
        (serde_json::to_string(subject).unwrap_or_default().replace('"', ""), subject.noun().to_owned())
    };
    [current].iter().chain(others).map(option).collect()
}

/// As [`subject_options`], with titles such as "By kernel".
pub fn by_subject(current: Subject, all: &[Subject]) -> Options {
    subject_options(current, all).into_iter().map(|(value, noun)| (value, format!("By {noun}"))).collect()
}

/// Which times a trend or an ensemble can plot, for the parameter `time`. The default comes first.
pub fn time_options(subject: Subject, times: &[TimeKind]) -> Options {
    let option = |[value, title]: [&str; 2]| (value.to_owned(), format::capitalized(title));
    times.iter().map(|time| option(time.words(subject))).collect()
}

/// Leads a table's row. It keeps `value` in the parameter `pick` while it is ticked.
pub fn tick_box(label: String, value: String) -> ViewFn {
    let (address, value) = (Address::current(), StoredValue::new(value));
    let is_ticked = move || address.all("pick").contains(&value.read_value());
    let toggle = move |_| address.toggle("pick", &value.get_value());
    ViewFn::from(
        move || view! { <input type="checkbox" aria-label=label.clone() prop:checked=is_ticked on:change=toggle /> },
    )
}

/// Adds an item to a list, or takes it out, as the tick box of `event` says.
pub fn toggle_in<T: PartialEq>(list: &mut Vec<T>, item: T, event: &leptos::ev::Event) {
    if event_target_checked(event) { list.push(item) } else { list.retain(|other| *other != item) }
}
