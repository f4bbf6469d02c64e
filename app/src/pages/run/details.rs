//! Where a run came from and what it ran on.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Device, RunDetail, format};
use profboard_charts::pairs;

use crate::components::table::{Cell, Row, table_if_any};
use crate::components::{Card, Facts};

pub fn view(detail: Arc<RunDetail>) -> AnyView {
    let RunDetail { run, origins, overview } = &*detail;
    let source = [
        ("Id", run.id.clone()),
        ("Imported", format!("{} UTC", format::date(&run.imported_at))),
        ("By", run.imported_by.clone().unwrap_or_default()),
        ("From", origins.join("\n")),
        ("Hosts", overview.hosts.join(", ")),
    ];
    let source = pairs(source.into_iter().filter(|(_, value)| !value.is_empty()));
    let device_titles = ["Device", "Architecture", "Model", "Dispatches", "Kernel time", "Busy"];
    let fact = |(name, value): (&String, &f64)| (fact_title(name), format::figure(*value));
    let hardware = overview.devices.first().map(|device| device.facts.iter().map(fact).collect::<Vec<_>>());
    let hardware_title =
        overview.devices.first().map(|device| format!("Hardware of {}", device.label)).unwrap_or_default();
    let metadata = overview.metadata.iter().map(|(name, value)| {
        let text = value.clone();
        Row::from(vec![
            Cell::name(name, name, None),
            Cell::text(value).shown_as(move || view! { <div class="wrapped">{text.clone()}</div> }),
        ])
    });
    view! {
        {table_if_any("devices", "Devices", &device_titles, overview.devices.iter().map(device_row), 50)}
        <div class="columns">
            <Card title="Source"><Facts facts=source /></Card>
            {hardware.filter(|facts| !facts.is_empty()).map(|facts| view! { <Card title=hardware_title><Facts facts /></Card> })}
        </div>
        {table_if_any("metadata", "Metadata", &["Field", "Value"], metadata, 50)}
    }
    .into_any()
}

/// `LDS (KiB)` for `lds_kib`.
fn fact_title(key: &str) -> String {
    let key = key.replace("gb_per_s", "peak_(GB/s)");
    let words = key.split('_').map(|word| match word {
        "cu" => "CU",
        "lds" => "LDS",
        "simds" => "SIMDs",
        "kib" => "(KiB)",
        "mhz" => "(MHz)",
        word => word,
    });
    format::capitalized(&words.collect::<Vec<_>>().join(" "))
}

fn device_row(device: &Device) -> Row {
    let text = |text: &Option<String>| Cell::text(text.as_deref().unwrap_or(format::UNKNOWN));
    Row::from(vec![
        Cell::text(&device.label),
        text(&device.arch),
        text(&device.product),
        Cell::count(device.dispatches),
        Cell::duration(device.kernel_time_ns),
        Cell::share(device.busy_share),
    ])
}
