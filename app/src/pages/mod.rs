//! A folder for each page.

mod analysis;
pub mod architectures;
pub mod benchmarks;
pub mod campaign;
pub mod compare;
pub mod ensembles;
mod gaps;
pub mod home;
pub mod import;
pub mod kernel;
pub mod run;
pub mod runs;
pub mod saved;
pub mod sql;
pub mod trends;

use leptos::prelude::*;

/// A part of the page's path, such as the run's id.
fn path_part(name: &'static str) -> Memo<String> {
    let parts = leptos_router::hooks::use_params_map();
    Memo::new(move |_| String::from(js_sys::encode_uri_component(parts.read().get_str(name).unwrap_or_default())))
}
