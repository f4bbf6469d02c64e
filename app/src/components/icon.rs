//! Line icons on a 16 by 16 grid.

use leptos::prelude::*;

const PATHS: &[(&str, &str)] = &[
    ("upload", "M8 10.5V2.5M4.75 5.5 8 2.25l3.25 3.25M2.5 10.5v3h11v-3"),
    ("download", "M8 2.5v8M4.75 7.5 8 10.75l3.25-3.25M2.5 13.5h11"),
    (
        "link",
        "m6.5 9.5 3-3M7 4.5l1.25-1.25a3.18 3.18 0 0 1 4.5 4.5L11.5 9M9 11.5l-1.25 1.25a3.18 3.18 0 0 1-4.5-4.5L4.5 7",
    ),
    ("copy", "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1"),
    ("edit", "m2.5 13.5.75-3.25 7.5-7.5 2.5 2.5-7.5 7.5z"),
    ("delete", "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.75 9h6.5l.75-9"),
    ("restore", "M2.5 3v3.5H6M2.9 6.5A5.25 5.25 0 1 1 3 10"),
    ("close", "m4 4 8 8M12 4l-8 8"),
    ("back", "m10 4-4 4 4 4"),
    ("subtract", "M3 8h10"),
    ("add", "M8 3v10M3 8h10"),
    ("compare", "M2.5 5h10M10 2.5 12.5 5 10 7.5M13.5 11h-10M6 8.5 3.5 11 6 13.5"),
    ("warning", "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.1"),
    ("info", "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 7.5V11M8 5v.1"),
    ("save", "M4 2.5h8v11l-4-3-4 3z"),
    ("search", "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.5 10.5l3 3"),
    ("theme", "M13.5 9.5A5.75 5.75 0 1 1 6.5 2.5a4.75 4.75 0 0 0 7 7z"),
    ("leave", "M6.5 2.5h-4v11h4M6.5 8h7M11 5.5 13.5 8 11 10.5"),
    ("comment", "M2.5 3h11v8H7l-3 2.5V11H2.5z"),
    ("expand", "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10"),
    ("flag", "M4 14V2.5h8L10 5.5l2 3H4"),
    ("ban", "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM4.2 4.2l7.6 7.6"),
    ("open", "m6 4 4 4-4 4"),
];

#[component]
pub fn Icon(name: &'static str) -> impl IntoView {
    let path = PATHS.iter().find(|icon| icon.0 == name).map(|icon| icon.1);
    view! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=path /></svg> }
}
