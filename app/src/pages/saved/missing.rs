//! Stands in for any page whose link needs runs that were deleted, since without them it would show something else.

use leptos::prelude::*;
use profboard_api::{LinkQuery, MissingRun, MissingRuns, PageLink, SAVED_PARAMETER, format, link};

use crate::account::Account;
use crate::address::Address;
use crate::client::Remote;
use crate::components::{Icon, Toasts, redrawn, restore_runs};

#[component]
pub fn MissingRunsNotice() -> impl IntoView {
    let address = Address::current();
    let asked = Memo::new(move |_| {
        let page = address.link();
        (!page.runs().is_empty() || page.get(SAVED_PARAMETER).is_some()).then(|| page.naming_part().to_string())
    });
    let remote = Remote::<MissingRuns>::when(move || {
        Some(format!("missing-runs?{}", link::query(&LinkQuery { link: asked.get()? })))
    });
    redrawn(move || {
        let missing =
            remote.value().filter(|missing| !missing.runs.is_empty() && asked.get().as_ref() == Some(&missing.link));
        missing.map(|missing| notice(&missing, &address.link())).into_any()
    })
}

/// `None` where no run would be left to show.
fn going_on(missing: &MissingRuns, page: &PageLink) -> Option<PageLink> {
    let gone: Vec<&str> = missing.runs.iter().map(|missing| missing.run.as_str()).collect();
    let mut rest = page.without_runs(&gone);
    if let Some(workload) = &missing.workload {
        rest.set("workload", [workload.clone()]);
    }
    let has_runs = page.runs().is_empty() || !rest.runs().is_empty();
    (has_runs && page.own_run().is_none_or(|run| !gone.contains(&run))).then_some(rest)
}

fn entry(missing: &MissingRun) -> AnyView {
    match missing.name.clone() {
        Some(name) => view! { <li><strong>{name}</strong><span class="muted">"deleted, and can still be restored"</span></li> }.into_any(),
        None => view! { <li><code>{missing.run.clone()}</code><span class="muted">"removed for good, or never on this server"</span></li> }.into_any(),
    }
}

fn notice(missing: &MissingRuns, page: &PageLink) -> impl IntoView + use<> {
    let (toasts, can_edit) = (Toasts::current(), Account::current().can_edit());
    let restorable = Vec::from_iter(missing.runs.iter().filter(|run| run.name.is_some()).map(|run| run.run.clone()));
    let (rest, is_one) = (going_on(missing, page), missing.runs.len() == 1);
    let is_own_page = page.own_run().is_some() && rest.is_none();
    let title = match (is_own_page, is_one) {
        (true, _) if restorable.is_empty() => "This run is not on this server".to_owned(),
        (true, _) => "This run was deleted".to_owned(),
        (false, true) => "A run of this view is missing".to_owned(),
        (false, false) => format!("{} of this view are missing", format::counted(missing.runs.len() as u64, "run")),
    };
    let them = if is_one { "it" } else { "them" };
    let lost_workload = page.path == "trends" && rest.is_none();
    let consequence = match &rest {
        Some(_) => Some(format!("Without {them}, the numbers may differ from those that were shared.")),
        None if lost_workload => Some("All the runs of the program that this trend followed are gone.".to_owned()),
        None => None,
    };
    let way_on = match rest {
        Some(rest) => (format!("Go on without {them}"), rest.to_string()),
        None if lost_workload => ("Choose a workload".to_owned(), page.without_runs(&page.runs()).to_string()),
        None => ("All runs".to_owned(), "./".to_owned()),
    };
    let ask_editor =
        (!can_edit && !restorable.is_empty()).then(|| view! { <p>"Restoring needs an editor's token."</p> });
    let count = format::counted(restorable.len() as u64, "run");
    let label = if is_one { "Restore".to_owned() } else { format!("Restore {count}") };
    let restore = (can_edit && !restorable.is_empty()).then(|| {
        view! { <button class="primary" on:click=move |_| restore_runs(toasts, restorable.clone(), || ())><Icon name="restore" />{label}</button> }
    });
    view! {
        <div class="empty missing-runs" role="alert">
            <h2>{title}</h2>
            <ul tabindex="0">{missing.runs.iter().map(entry).collect_view()}</ul>
            {consequence.map(|text| view! { <p>{text}</p> })}
            {ask_editor}
            <div class="actions">{restore}<a class="button" href=way_on.1>{way_on.0}</a></div>
        </div>
    }
}
