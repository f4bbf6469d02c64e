//! Narrowing a run's pages to one rank or device, by the parameters `rank` and `device`.

use leptos::prelude::*;
use profboard_api::{Narrowing, Overview, RunDetail, link};

use super::{Choice, Scope, Warnings};
use crate::address::Address;

pub fn chosen_part() -> Narrowing {
    let address = Address::current();
    let number = |name| address.get(name)?.parse().ok();
    Narrowing { rank: number("rank"), device: number("device") }
}

/// A link or a route, for the part of the run that the page shows.
pub fn narrowed(link: String) -> String {
    untrack(|| follow_part(link))
}

/// As [`narrowed`], and follows the address. It is for a page's own route, whose answer redraws all the rest.
pub fn follow_part(link: String) -> String {
    match link::query(&chosen_part()) {
        query if query.is_empty() => link,
        query => format!("{link}{}{query}", if link.contains('?') { '&' } else { '?' }),
    }
}

/// Shows nothing for a run of one rank and one device.
pub fn part_picker(overview: &Overview) -> AnyView {
    let choice = |param: &'static str, label: &'static str, mut options: Vec<(String, String)>| {
        (options.len() > 1).then(|| {
            options.insert(0, (String::new(), format!("All {param}s")));
            view! { <Choice param label options /> }
        })
    };
    let ranks = overview.ranks.iter().map(|rank| (rank.rank.to_string(), rank.label.clone()));
    let devices = overview.devices.iter().map(|device| (device.index.to_string(), device.label.clone()));
    view! {
        <span class="actions part">
            {choice("rank", "Rank", ranks.collect())}
            {choice("device", "Device", devices.collect())}
        </span>
    }
    .into_any()
}

/// For a page of this run, as far as the address narrows it.
pub fn part_scope(run: &RunDetail) -> Scope {
    let part = untrack(chosen_part);
    let device = part.device.map(|index| {
        let listed = run.overview.devices.iter().find(|device| device.index == index);
        let words = listed.map(|device| [Some(&device.label), device.product.as_ref(), device.arch.as_ref()]);
        words.map_or_else(|| index.to_string(), |words| Vec::from_iter(words.into_iter().flatten().cloned()).join(", "))
    });
    Scope::of_runs(vec![run.run.id.clone()]).parameter("Rank", "rank").line("Device", device.unwrap_or_default())
}

/// A tab that is always of the whole run. It says so where the page is narrowed.
pub fn never_narrowed(tab: impl FnOnce() -> AnyView) -> AnyView {
    let text = "This tab shows the whole run, not only the chosen rank or device.";
    let warnings = Vec::from_iter((!narrowed(String::new()).is_empty()).then(|| text.to_owned()));
    view! { <Warnings warnings />{Scope::current().without(&["Rank", "Device"]).around(tab)} }.into_any()
}
