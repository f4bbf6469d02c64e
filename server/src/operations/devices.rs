//! The device catalogue, with what users have entered.

use profboard_analysis::devices::{self, Devices};
use profboard_api::{DeviceEntry, DeviceIntent, DeviceModel};
use profboard_model::Arch;
use profboard_store::Store;

use super::edit::label;
use super::{Error, Result};

const MAX_LIST_LENGTH: usize = 20;

/// Changes whenever the catalogue or the team's models of work do.
pub fn edition(store: &Store) -> Result<String> {
    let models = serde_json::Value::Array([store.device_models()?, store.work_models()?].concat());
    Ok(blake3::hash(models.to_string().as_bytes()).to_string())
}

pub fn catalogue(store: &Store) -> Result<Devices> {
    Ok(Devices::new(store.device_models()?))
}

pub fn save(store: &Store, model: DeviceModel, only: Option<DeviceIntent>) -> Result<DeviceEntry> {
    let model = checked(model)?;
    if let Some(intent) = only {
        refuse_taken_names(&catalogue(store)?, &model, intent)?;
    }
    store.set_device_model(&devices::key(&model.product), &model)?;
    let saved = catalogue(store)?.0.into_iter().find(|entry| entry.model.product == model.product);
    saved.ok_or_else(|| Error::NotFound(format!("'{}' was removed meanwhile", model.product)))
}

/// A model that took a name of another would take that model's place in every run of that name.
fn refuse_taken_names(catalogue: &Devices, model: &DeviceModel, intent: DeviceIntent) -> Result<()> {
    let is_its_own = |owner: &DeviceModel| {
        intent == DeviceIntent::Change && devices::key(&owner.product) == devices::key(&model.product)
    };
    for name in [&model.product].into_iter().chain(&model.aliases) {
        if let Some(owner) = catalogue.named(name).filter(|owner| !is_its_own(owner)) {
            let owner = &owner.product;
            return Err(Error::Invalid(format!(
                "the catalogue already has '{name}', as the model '{owner}'; edit that model, or choose another name"
            )));
        }
    }
    Ok(())
}

/// Refuses a model for GPUs of these architectures if the catalogue knows it to be of another.
pub fn check_model<'a>(store: &Store, product: &str, archs: impl IntoIterator<Item = &'a Arch>) -> Result<()> {
    let catalogue = catalogue(store)?;
    let arch = |model: &DeviceModel| model.arch.as_deref()?.parse::<Arch>().ok();
    let listed = catalogue.meant_by(product).into_iter().map(arch).collect::<Option<Vec<_>>>().unwrap_or_default();
    let other = archs.into_iter().map(Arch::base).find(|own| listed.iter().all(|listed| listed.base() != *own));
    other.zip(listed.first()).map_or(Ok(()), |(own, listed)| {
        Err(Error::Invalid(format!(
            "{product} is {}, and this run is on {own}; correct the model, or give its architecture too",
            listed.base()
        )))
    })
}

/// Removes a model of the users', or gives a built-in one its own figures back.
pub fn reset(store: &Store, product: &str) -> Result<()> {
    match store.delete_device_model(&devices::key(product))? {
        true => Ok(()),
        false => Err(Error::NotFound(format!("nobody has entered a device '{product}'"))),
    }
}

fn checked(mut model: DeviceModel) -> Result<DeviceModel> {
    for (title, figure) in DeviceModel::FIGURES.into_iter().zip(model.figures()) {
        if figure.is_some_and(|value| !(1e-3..1e9).contains(&value)) {
            return Err(Error::Invalid(format!(
                "{title} must be between 0.001 and a billion; leave it out if unknown"
            )));
        }
    }
    if model.compute_units.is_some_and(|units| units.fract() != 0.0) {
        return Err(Error::invalid("Compute units must be a whole number"));
    }
    if model.aliases.len().max(model.sources.len()) > MAX_LIST_LENGTH {
        return Err(Error::Invalid(format!("a device has at most {MAX_LIST_LENGTH} other names, and as many sources")));
    }
    let name = |text: &String| match label("a device's name", text)? {
        name if devices::key(&name).is_empty() => {
            Err(Error::Invalid(format!("'{name}' names no model, as MI300X does")))
        }
        name => Ok(name),
    };
    let arch = model.arch.as_deref().map(str::parse::<Arch>).transpose();
    Ok(DeviceModel {
        product: name(&model.product)?,
        aliases: model.aliases.iter().map(name).collect::<Result<_>>()?,
        arch: arch.map_err(|error| Error::Invalid(error.to_string()))?.map(String::from),
        sources: model.sources.iter().map(|source| label("a source", source)).collect::<Result<_>>()?,
        note: if model.note.trim().is_empty() { String::new() } else { label("the note", &model.note)? },
        ..model
    })
}
