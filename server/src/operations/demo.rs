//! The generated samples that are built into the binary.

use std::collections::BTreeMap;

use profboard_api as api;
use profboard_import::Limits;
use profboard_store::Store;
use serde::Deserialize;

use super::import::{Import, Options};
use super::{Error, Result, edit, views};

#[derive(rust_embed::Embed)]
#[folder = "$CARGO_MANIFEST_DIR/../workloads/samples"]
struct Files;

#[derive(Deserialize)]
struct Manifest {
    sample: Vec<Sample>,
}

#[derive(Deserialize)]
struct Tour {
    view: Vec<api::NewView>,
}

#[derive(Deserialize)]
struct Sample {
    folder: String,
    name: Option<String>,
    arch: Option<String>,
    device: Option<String>,
    /// As text, or as a TOML date.
    date: Option<toml::Value>,
    #[serde(default)]
    tags: BTreeMap<String, String>,
    #[serde(default)]
    measures: BTreeMap<String, Option<String>>,
}

pub fn load(store: &Store) -> Result<api::ImportReport> {
    let manifest = Files::get("manifest.toml").ok_or_else(|| Error::NotFound("this build has no samples".into()))?;
    let manifest: Manifest =
        toml::from_slice(&manifest.data).map_err(|error| Error::Invalid(format!("the samples' manifest: {error}")))?;
    let mut all = api::ImportReport::default();
    // Lists show the latest first.
    for sample in manifest.sample.into_iter().rev() {
        let report = load_sample(store, sample)?;
        all.runs.extend(report.runs);
        all.failed.extend(report.failed);
        all.known.extend(report.known);
    }
    save_tour(store, &all.runs)?;
    Ok(all)
}

fn save_tour(store: &Store, runs: &[api::Run]) -> Result<()> {
    let tour: Tour = toml::from_str(include_str!("../../../workloads/tour.toml")).map_err(Error::invalid)?;
    for view in tour.view.into_iter().rev() {
        let link = runs.iter().fold(view.link, |link, run| link.replace(&format!("{{{}}}", run.name), &run.id));
        // A sample that failed is in the report already.
        if !link.contains('{') {
            views::save(store, &api::NewView { link, ..view })?;
        }
    }
    Ok(())
}

fn load_sample(store: &Store, sample: Sample) -> Result<api::ImportReport> {
    let Sample { folder, name, arch, device, date, mut tags, measures } = sample;
    tags.insert(api::SYNTHETIC_TAG.to_owned(), "true".to_owned());
    let tags = tags.into_iter().map(|(key, value)| (key, Some(value))).collect();
    let date = date.map(|date| date.as_str().map_or_else(|| date.to_string(), str::to_owned));
    let edit = edit::checked(&api::RunEdit { name, arch, device, date, tags, ..api::RunEdit::default() })?;

    let import = Import::begin(store, Limits::default())?;
    let mut files = Vec::new();
    for path in Files::iter().filter(|path| std::path::Path::new(path.as_ref()).starts_with(&folder)) {
        let Some(file) = Files::get(&path) else { continue };
        let place = import.place_for(files.len());
        std::fs::write(&place, file.data)
            .map_err(|cause| profboard_store::Error::File { path: place.clone(), cause })?;
        files.push((path.into_owned(), place));
    }
    let options = Options { edit, measures, ..Options::default() };
    Ok(import.publish(import.plan_files(files, options.grouping), &options, || true))
}
