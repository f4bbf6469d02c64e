//! The catalogue of GPU models. It goes by product, since one architecture id covers several.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use profboard_api::{DeviceEntry, DeviceModel};
use profboard_model::{Arch, Device, Run, fact};
use serde::Deserialize;

/// Words that tools put into a model's name or leave out.
const FILLERS: [&str; 10] =
    ["amd", "instinct", "radeon", "nvidia", "geforce", "tesla", "hygon", "dcu", "oam", "accelerator"];

/// Words that make another model of a name, as in `RTX 3090 Ti`.
const VARIANTS: [&str; 12] = ["ti", "super", "d", "ada", "laptop", "mobile", "xt", "xtx", "gre", "ai", "nvl", "mig"];

/// rocprof-compute can give a series in place of the model. Each with the ways that its models' keys start.
const SERIES: [(&str, &[&str]); 3] =
    [("mi200", &["mi21", "mi25", "gcd mi25"]), ("mi300", &["mi30", "mi32"]), ("mi350", &["mi35"])];

/// The facts under which formulas find the catalogue's arithmetic rates.
pub(crate) const RATES: [&str; 10] = [
    "fp64_vector_gflops",
    "fp32_vector_gflops",
    "fp64_matrix_gflops",
    "fp16_matrix_gflops",
    "bf16_matrix_gflops",
    "tf32_matrix_gflops",
    "fp32_matrix_gflops",
    "fp8_matrix_gflops",
    "fp4_matrix_gflops",
    "int8_matrix_gops",
];
/// Makers round a memory peak by less than this share, as from 6,144 to 6,000 GB/s.
const ROUNDING: f64 = 0.03;

static BUILT_IN: LazyLock<Vec<DeviceModel>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        model: Vec<DeviceModel>,
    }
    toml::from_str::<File>(include_str!("models.toml")).expect("the file is part of the program").model
});

/// What tells a model from others, in lower case. It is the same for `MI300X` and `AMD Instinct MI300X`.
pub fn key(product: &str) -> String {
    let words = product.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase);
    Vec::from_iter(words.filter(|word| !FILLERS.contains(&word.as_str())).collect::<BTreeSet<_>>()).join(" ")
}

/// The key of the card itself: a virtual function (`VF`) and a build with other firmware (`HF`) have its units and memory.
fn card_key(product: &str) -> String {
    key(product).split(' ').filter(|word| !["vf", "hf", "graphics"].contains(word)).join(" ")
}

fn has_name(model: &DeviceModel, wanted_key: &str) -> bool {
    model.aliases.iter().chain([&model.product]).any(|name| key(name) == wanted_key)
}

/// Beyond the built-in models, one name may say more than the other, as `A100-SXM4-40GB` does than `A100`. A name can
/// also stand for several models, which only their compute units tell apart.
pub(crate) fn is_same_model(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(card_key);
    let is_listed = |wanted: &str| BUILT_IN.iter().any(|model| has_name(model, wanted));
    let is_within = || {
        let [a, b] = [&a, &b].map(|key| BTreeSet::from_iter(key.split_whitespace()));
        (a.is_subset(&b) || b.is_subset(&a)) && a.symmetric_difference(&b).all(|word| !VARIANTS.contains(word))
    };
    let is_in_series = |series: &str, model: &str| {
        SERIES.iter().any(|(name, starts)| *name == series && starts.iter().any(|start| model.starts_with(start)))
    };
    match is_listed(&a) && is_listed(&b) {
        true => BUILT_IN.iter().any(|model| has_name(model, &a) && has_name(model, &b)),
        false => is_within() || is_in_series(&a, &b) || is_in_series(&b, &a),
    }
}

/// The model's name without its maker and series.
pub fn short_name(product: &str) -> String {
    let words = product.split_whitespace().filter(|word| !FILLERS.contains(&word.to_lowercase().as_str()));
    Some(words.collect::<Vec<_>>().join(" ")).filter(|name| !name.is_empty()).unwrap_or_else(|| product.to_owned())
}

pub struct Devices(pub Vec<DeviceEntry>);

/// What the catalogue says of one GPU.
#[derive(Debug, PartialEq)]
pub enum Rating<'a> {
    Model(&'a DeviceModel),
    /// A part of a GPU, which no figure of the whole fits.
    Partition,
    Unknown,
}

impl Devices {
    /// The built-in models, with those of users in their place or after them.
    pub fn new(edited: Vec<DeviceModel>) -> Self {
        let built_in = |model: &DeviceModel| DeviceEntry { model: model.clone(), is_built_in: true, is_edited: false };
        let mut entries: Vec<DeviceEntry> = BUILT_IN.iter().map(built_in).collect();
        for model in edited {
            match entries.iter_mut().find(|entry| key(&entry.model.product) == key(&model.product)) {
                Some(entry) => (entry.model, entry.is_edited) = (model, true),
                None => entries.push(DeviceEntry { model, is_built_in: false, is_edited: true }),
            }
        }
        Self(entries)
    }

    /// An entry's own name comes before another's alias.
    pub fn named(&self, product: &str) -> Option<&DeviceModel> {
        let (wanted, models) = (key(product), || self.0.iter().rev().map(|entry| &entry.model));
        let by_alias = || models().find(|model| model.aliases.iter().any(|alias| key(alias) == wanted));
        models().find(|model| key(&model.product) == wanted).or_else(by_alias)
    }

    /// Those that a name can mean: its own entry, or else all that have its words, as `H100 PCIe` has `H100`.
    pub fn meant_by(&self, product: &str) -> Vec<&DeviceModel> {
        let wanted = card_key(product);
        let has_words = |model: &&DeviceModel| {
            let own = key(&model.product);
            wanted.split(' ').all(|word| own.split(' ').contains(&word))
        };
        match self.named(product) {
            Some(model) => vec![model],
            None => self.0.iter().map(|entry| &entry.model).filter(has_words).collect(),
        }
    }

    pub fn rate(&self, device: &Device, run: &Run) -> Rating<'_> {
        let product = device.product.as_deref().unwrap_or_default();
        let has_its_arch = |model: &&DeviceModel| {
            let listed = model.arch.as_deref().and_then(|id| id.parse::<Arch>().ok());
            listed.zip(device.arch.as_ref()).is_none_or(|(listed, own)| listed.base() == own.base())
        };
        let (units, card) = (device.facts.get(fact::COMPUTE_UNITS).copied(), card_key(product));
        let namesakes = || self.0.iter().rev().map(|entry| &entry.model).filter(|model| has_name(model, &card));
        let has_its_units =
            |model: &&DeviceModel| units.is_none() || model.compute_units.is_none_or(|own| Some(own) == units);
        let candidates = || self.named(product).into_iter().chain(self.named(&card)).chain(namesakes());
        let model = candidates().find(has_its_units).or(candidates().next()).filter(has_its_arch);
        let part = model.and_then(|model| Some(units? / model.compute_units?));
        let mode = run.metadata.get("compute_partition").map_or("", String::as_str);
        let is_divided = ["DPX", "TPX", "QPX", "CPX"].contains(&mode) || key(product).split(' ').any(|w| w == "mig");
        match (model, part) {
            (Some(model), Some(1.0)) => Rating::Model(model),
            (_, Some(..=0.5)) => Rating::Partition,
            _ if is_divided => Rating::Partition,
            (Some(model), None) => Rating::Model(model),
            _ => Rating::Unknown,
        }
    }

    /// Settles the facts of the run's GPUs. Every rated peak is worked out from these, so each GPU has one set.
    pub fn complete(&self, run: &mut Run) {
        let mut completed: Vec<(Device, usize)> = Vec::new();
        for index in 0..run.devices.len() {
            // A thousand GPUs are of a few kinds, and rating one searches the catalogue.
            let unplaced = Device { host: None, number: None, rank: None, ..run.devices[index].clone() };
            if let Some((_, twin)) = completed.iter().find(|(known, _)| *known == unplaced) {
                run.devices[index].facts = run.devices[*twin].facts.clone();
                continue;
            }
            completed.push((unplaced, index));
            let Rating::Model(model) = self.rate(&run.devices[index], run) else { continue };
            let is_edited = self.0.iter().any(|entry| entry.is_edited && entry.model == *model);
            let device = &mut run.devices[index];
            let own = |name: &str| device.facts.get(name).copied();
            let corrected = |name: &str| own(name).filter(|_| device.corrected.contains(name));
            // Files give the model's memory peak unrounded. One that is far from it is another model's, or wrong.
            let is_the_models = |own: &f64| {
                !is_edited && model.memory_gb_per_s.is_some_and(|listed| (own / listed - 1.0).abs() < ROUNDING)
            };
            let memory = own(fact::MEMORY_GB_PER_S).filter(is_the_models).or(model.memory_gb_per_s);
            let speed = corrected(fact::CLOCK_MHZ).zip(model.clock_mhz).map_or(1.0, |(own, listed)| own / listed);
            let rates = RATES.into_iter().zip(listed_rates(model).map(|gflops| Some(gflops? * speed)));
            let facts = [
                (fact::COMPUTE_UNITS, own(fact::COMPUTE_UNITS).or(model.compute_units)),
                (fact::CLOCK_MHZ, own(fact::CLOCK_MHZ).or(model.clock_mhz)),
                (fact::MEMORY_GB_PER_S, memory),
            ];
            for (name, value) in facts.into_iter().chain(rates) {
                if !device.corrected.contains(name) {
                    device.set_fact(name, value);
                }
            }
        }
    }
}

/// In GFLOP/s, in the order of [`RATES`].
pub(crate) fn listed_rates(model: &DeviceModel) -> [Option<f64>; RATES.len()] {
    let mut model = model.clone();
    let [_units, _clock, _memory, rates @ ..] = model.figures();
    rates.map(|tflops| Some((*tflops)? * 1000.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bandwidth(devices: &Devices, product: &str, arch: &str, units: Option<f64>) -> Result<f64, String> {
        let mut device = Device { product: Some(product.into()), arch: arch.parse().ok(), ..Device::default() };
        device.set_fact(fact::COMPUTE_UNITS, units);
        match devices.rate(&device, &Run::default()) {
            Rating::Model(model) => Ok(model.memory_gb_per_s.unwrap()),
            other => Err(format!("{other:?}")),
        }
    }

    #[test]
    fn every_model_has_a_source_an_architecture_and_names_of_its_own() {
        let mut keys = BTreeSet::new();
        for model in BUILT_IN.iter() {
            assert!(!model.sources.is_empty() && model.arch.as_ref().unwrap().parse::<Arch>().is_ok());
            let is_new = |name: &String| keys.insert((key(name), model.compute_units.map(f64::to_bits)));
            assert!(model.aliases.iter().chain([&model.product]).all(is_new), "{model:?}");
        }
    }

    #[test]
    fn only_the_very_model_is_rated() {
        let devices = Devices::new(Vec::new());
        for (product, arch, units, expected) in [
            ("AMD Instinct MI300X", "gfx942:xnack-", Some(304.0), Ok(5300.0)),
            ("AMD Instinct MI325X", "gfx942", None, Ok(6000.0)),
            ("NVIDIA H100 80GB HBM3", "sm_90a", Some(132.0), Ok(3350.0)),
            ("bw1000", "", None, Ok(1843.0)),
            ("AMD Instinct MI300X", "gfx942", Some(38.0), Err("Partition")),
            ("NVIDIA A100-SXM4-80GB MIG 1g.10gb", "sm_80", None, Err("Partition")),
            ("AMD Instinct MI250X/MI250", "gfx90a", Some(104.0), Ok(1638.0)),
            ("AMD Instinct MI250X", "gfx90a", Some(104.0), Err("Unknown")),
            ("AMD Instinct MI308X", "gfx942", Some(80.0), Ok(5300.0)),
            ("AMD Instinct MI300X HF", "gfx942", Some(304.0), Ok(5300.0)),
            ("AMD Instinct MI325X VF", "gfx942", Some(304.0), Ok(6000.0)),
            ("AMD Instinct MI355X VF", "gfx950", Some(256.0), Ok(8000.0)),
            ("AMD Instinct MI355X VF", "gfx950", Some(32.0), Err("Partition")),
            ("AMD Radeon 8060S Graphics", "gfx1151", None, Ok(256.0)),
            ("RDNA35_HALO", "gfx1151", Some(32.0), Err("Unknown")),
            ("NVIDIA A100-PCIE-40GB", "sm_80", Some(108.0), Ok(1555.0)),
            ("AMD Instinct MI300X", "gfx90a", None, Err("Unknown")),
            ("NVIDIA H200 NVL", "sm_90", Some(132.0), Ok(4800.0)),
            ("", "gfx942", Some(304.0), Err("Unknown")),
        ] {
            assert_eq!(bandwidth(&devices, product, arch, units), expected.map_err(str::to_owned), "{product}");
        }
    }

    #[test]
    fn spellings_are_one_model_and_variants_are_not() {
        for (a, b, is_same) in [
            ("AMD Instinct MI300X", "Instinct MI300X OAM", true),
            ("NVIDIA H100 80GB HBM3", "H100 SXM5", true),
            ("A100", "NVIDIA A100-SXM4-40GB", true),
            ("RTX 3090", "NVIDIA GeForce RTX 3090 Ti", false),
            ("K100", "K100_AI", false),
            ("A10", "A100", false),
            ("AMD Instinct MI355", "AMD Instinct MI355X VF", true),
            ("AMD Instinct MI355", "AMD Instinct MI350X", false),
            ("AMD Instinct MI350", "AMD Instinct MI350X", true),
            ("AMD Instinct MI350P", "AMD Instinct MI350X", false),
            ("AMD Instinct MI250", "AMD Instinct MI250X / MI250", true),
            ("AMD Instinct MI200", "AMD Instinct MI210", true),
            ("AMD Instinct MI250", "AMD Instinct MI210", false),
            ("RDNA35_HALO", "AMD Radeon 8060S Graphics", true),
            ("NVIDIA H20", "NVIDIA H20-3e", false),
        ] {
            assert_eq!([is_same_model(a, b), is_same_model(b, a)], [is_same; 2], "{a}");
        }
    }

    #[test]
    fn an_edit_replaces_the_built_in_model() {
        let edit = DeviceModel { product: "MI300X".into(), memory_gb_per_s: Some(4000.0), ..DeviceModel::default() };
        let devices = Devices::new(vec![edit]);
        assert_eq!(devices.0.len(), BUILT_IN.len());
        assert_eq!(bandwidth(&devices, "AMD Instinct MI300X", "gfx942", None), Ok(4000.0));
    }
}
