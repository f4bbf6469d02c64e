//! The selection in a page's address: its pickers, and the links and routes that carry it on.

use leptos::prelude::*;
use profboard_api::{Overview, Run, RunDetail, Selection, link};

use super::{Choice, Scope, Warnings, after_default};
use crate::address::Address;

/// What downloads call each of a selection's parameters.
const TITLES: [(&str, &str); 13] = [
    ("rank", "Rank"),
    ("device", "Device"),
    ("range", "Time range"),
    ("align", "Clocks aligned"),
    ("step", "Steps"),
    ("step_by", "Steps begin with"),
    ("kernel", "Kernels"),
    ("operator", "Operator"),
    ("dispatch", "Dispatches"),
    ("hide", "Hidden"),
    ("filter", "Filter"),
    ("hide_setup", "Set-up kernels hidden"),
    ("warmup", "Warm-up left out"),
];

fn compares_runs(address: Address) -> bool {
    ["compare", "architectures"].contains(&address.path().as_str())
}

/// Whether the page is of many runs, and applies this parameter to each. An ensemble's `filter` chooses runs.
fn selects_in_many_runs(address: Address, name: &str) -> bool {
    let path = address.path();
    Selection::OF_MANY_RUNS.contains(&name) && (path == "trends" || path == "ensembles" && name != "filter")
}

/// The parameters of the address that select a part of a run, as they are written: the server refuses a bad value.
fn selecting_pairs(address: Address) -> Vec<(String, String)> {
    let is_of_run = address.path().starts_with("runs/");
    let selects = |name: &&&str| match **name {
        // The timeline marks its range, and goes on showing what lies around it.
        "range" if is_of_run => address.get("tab").as_deref() != Some("timeline"),
        "align" if is_of_run => address.get("tab").as_deref() != Some("timeline") && address.get("range").is_some(),
        name if selects_in_many_runs(address, name) => true,
        // A comparison applies names to its rows, so they say nothing of any one run.
        name => is_of_run || compares_runs(address) && !Selection::BY_NAME.contains(&name),
    };
    let pairs = |name: &&'static str| {
        address.all(name).into_iter().map(|value| ((*name).to_owned(), value)).collect::<Vec<_>>()
    };
    Selection::ALL.iter().filter(selects).flat_map(pairs).filter(|(_, value)| !value.is_empty()).collect()
}

pub fn chosen_selection() -> Selection {
    link::parse(&link::encode(&selecting_pairs(Address::current()))).unwrap_or_default()
}

/// What the link itself says comes first.
fn with_selection(link: String, parameters: &[&str]) -> String {
    let own: Vec<(String, String)> =
        link::parse(link.split_once('?').map_or("", |(_, query)| query)).unwrap_or_default();
    let mut pairs = selecting_pairs(Address::current());
    pairs.retain(|(name, _)| parameters.contains(&name.as_str()) && own.iter().all(|(other, _)| other != name));
    link::with_query(link, &link::encode(&pairs))
}

/// A link or a route, with the page's selection.
pub fn narrowed(link: String) -> String {
    narrowed_by(Selection::ALL, link)
}

/// For a route that takes only these of a selection's parameters.
pub fn narrowed_by(parameters: &[&str], link: String) -> String {
    untrack(|| with_selection(link, parameters))
}

/// As [`narrowed`], and follows the address. It is for a page's own route, whose answer redraws all the rest.
pub fn follow_selection(link: String) -> String {
    with_selection(link, Selection::ALL)
}

/// As [`narrowed`], for a link from a side of a comparison, which may have a range of its own.
pub fn narrowed_to_side(run: &Run, link: String) -> String {
    narrowed(link::selected(link, &Selection { range: run.range, ..Selection::default() }))
}

/// Names the parts of the address's selection that the page has no control for, and those that it cannot apply.
#[component]
pub fn SelectionNotice() -> impl IntoView {
    let address = Address::current();
    let ignored = Memo::new(move |_| {
        let path = address.path();
        let is_applied = |name: &str| match name {
            "pair" => compares_runs(address),
            "filter" if path == "ensembles" => true,
            name if selects_in_many_runs(address, name) => true,
            name => Selection::ALL.contains(&name) && (path.starts_with("runs/") || compares_runs(address)),
        };
        let pairs: Vec<(String, String)> = address.parse().unwrap_or_default();
        let ignored = pairs.into_iter().filter(|(name, _)| Selection::resembles(name) && !is_applied(name));
        Vec::from_iter(ignored.map(|(name, _)| format!("`{name}` has no meaning on this page, so it is not applied.")))
    });
    let unseen = Memo::new(move |_| {
        let mut pairs = selecting_pairs(address);
        let has_control = |name: &str| match address.path().as_str() {
            "architectures" | "trends" | "ensembles" => false,
            "compare" if name == "warmup" || name == "step" => true,
            path if name == "step" => path.starts_with("runs/") && path.matches('/').count() == 1,
            // A picker shows one value.
            _ => Selection::PLACE.contains(&name) && address.all(name).len() == 1,
        };
        pairs.retain(|(name, _)| !has_control(name));
        pairs
    });
    let note = move || {
        let pairs = Some(unseen.get()).filter(|pairs| !pairs.is_empty())?;
        let text = Vec::from_iter(pairs.iter().map(|(name, value)| describe(name, value))).join("; ");
        let cleared = move || address.with(&Vec::from_iter(pairs.iter().map(|(name, _)| (name.as_str(), ""))));
        Some(
            view! { <p class="saved-banner" role="note" aria-label="Selection"><span>"Only a part is shown. "{text}"."</span><a href=cleared>"Clear"</a></p> },
        )
    };
    view! { {move || view! { <Warnings warnings=ignored.get() /> }}{note} }
}

fn describe(name: &str, value: &str) -> String {
    let title = TITLES.iter().find(|(parameter, _)| *parameter == name).map_or(name, |(_, title)| title);
    let range = value.parse::<profboard_api::timeline::TimeRange>().ok().filter(|_| name == "range");
    format!("{title}: {}", range.map_or_else(|| value.to_owned(), |range| range.describe()))
}

/// Chooses a rank or a device, where there are several.
pub fn place_choice(param: &'static str, label: &'static str, places: Vec<(String, String)>) -> Option<impl IntoView> {
    let options = after_default(&format!("All {param}s"), places.into_iter());
    (options.len() > 2).then(|| view! { <Choice param label options /> })
}

/// Chooses steps, of runs that have these classes. `all` is the title of no choice.
pub fn step_choice(classes: &[String], all: &str) -> Option<impl IntoView + use<>> {
    let named = classes.iter().filter(|name| *name != "step");
    let named = named.map(|name| (name.clone(), format!("{} steps", profboard_api::format::capitalized(name))));
    let usual = [("typical", "Per step (the median one)"), ("steady", "Steady steps")];
    let options =
        after_default(all, usual.into_iter().map(|(value, title)| (value.to_owned(), title.to_owned())).chain(named));
    let unlisted: fn(&str) -> String = |steps| format!("Step {steps}");
    let is_offered = !classes.is_empty() || untrack(chosen_selection).step.is_some();
    is_offered.then(|| view! { <Choice param="step" label="Steps" options unlisted /> })
}

/// Shows nothing for a run of one rank and one device, without steps.
pub fn part_picker(overview: &Overview) -> AnyView {
    let ranks = overview.ranks.iter().map(|rank| (rank.rank.to_string(), rank.label.clone()));
    let devices = overview.devices.iter().map(|device| (device.index.to_string(), device.label.clone()));
    view! {
        <span class="actions part">
            {place_choice("rank", "Rank", ranks.collect())}
            {place_choice("device", "Device", devices.collect())}
            {step_choice(&Vec::from_iter(overview.time.iter().flat_map(|time| &time.classes).map(|class| class.name.clone())), "Whole run")}
        </span>
    }
    .into_any()
}

/// For a page of this run, as far as the address narrows it.
pub fn part_scope(run: &RunDetail) -> Scope {
    let devices = untrack(chosen_selection).device.into_iter().map(|index| {
        let listed = run.overview.devices.iter().find(|device| device.index == index);
        let words = listed.map(|device| [Some(&device.label), device.product.as_ref(), device.arch.as_ref()]);
        words.map_or_else(|| index.to_string(), |words| Vec::from_iter(words.into_iter().flatten().cloned()).join(", "))
    });
    selection_scope(Scope::of_runs(vec![run.run.id.clone()]), "").line("Device", Vec::from_iter(devices).join("; "))
}

/// Adds a line for each part of the page's selection. `whose` follows each title.
pub fn selection_scope(scope: Scope, whose: &str) -> Scope {
    let pairs = untrack(|| selecting_pairs(Address::current()));
    TITLES.iter().fold(scope, |scope, (parameter, title)| {
        let values = pairs.iter().filter(|(name, _)| name == parameter).map(|(_, value)| value.as_str());
        scope.line(&format!("{title}{whose}"), Vec::from_iter(values).join(", "))
    })
}

/// A tab that takes only these of a selection's parameters. It names the others that the page has.
pub fn narrowed_only_by(parameters: &[&str], tab: impl FnOnce() -> AnyView) -> AnyView {
    let pairs = untrack(|| selecting_pairs(Address::current()));
    let others =
        TITLES.iter().filter(|(name, _)| !parameters.contains(name) && pairs.iter().any(|pair| pair.0 == *name));
    let (names, titles): (Vec<String>, Vec<&str>) = others.map(|(name, title)| (format!("`{name}`"), *title)).unzip();
    let warning = (!names.is_empty()).then(|| format!("This tab is not filtered by {}.", names.join(" or ")));
    view! { <Warnings warnings=Vec::from_iter(warning) />{Scope::current().without(&titles).around(tab)} }.into_any()
}
