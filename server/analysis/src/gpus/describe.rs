//! What a GPU is taken to be, and on whose word.

use profboard_api::{GpuFact, RunGpu, format};
use profboard_model::{Device, fact};

use super::{Gpu, Recording};
use crate::devices::Rating;

/// The facts that formulas use.
const FACTS: [(&str, &str); 9] = [
    (fact::COMPUTE_UNITS, "Compute units"),
    (fact::DIES, "Dies"),
    (fact::CLOCK_MHZ, "Clock (MHz)"),
    (fact::MEMORY_GB_PER_S, "Memory peak (GB/s)"),
    (fact::L2_CHANNELS, "L2 channels"),
    (fact::SHADER_ENGINES, "Shader engines"),
    (fact::MAX_WAVES_PER_CU, "Wavefronts per CU"),
    (fact::SCALAR_CACHES, "Scalar caches"),
    (fact::LDS_BANKS, "LDS banks"),
];

impl Gpu {
    /// `recorded` are the run's devices before the catalogue completed them.
    pub fn describe(&self, source: &Recording, recorded: &[Device]) -> RunGpu {
        let recorded = recorded.get(self.only.first().map_or(0, |id| id.index()));
        let fact = |(name, title): (&str, &str)| {
            let value = self.device.facts.get(name).copied();
            let origin = match () {
                () if self.device.corrected.contains(name) => "corrected",
                () if recorded.is_some_and(|device| device.facts.get(name).copied() == value) => "files",
                () => "catalogue",
            };
            GpuFact { name: name.to_owned(), title: title.to_owned(), value, origin: value.map(|_| origin.to_owned()) }
        };
        let rating = source.devices.rate(&self.device, source.run);
        RunGpu {
            label: self.label.clone(),
            summary: self.in_words(&rating),
            product: self.device.product.clone(),
            arch: self.device.arch.as_ref().map(ToString::to_string),
            model: if let Rating::Model(model) = rating { Some(model.product.clone()) } else { None },
            facts: FACTS.into_iter().map(fact).collect(),
            ..RunGpu::default()
        }
    }

    fn in_words(&self, rating: &Rating) -> String {
        let fact = |name: &str| self.device.facts.get(name).copied();
        let parts = [
            fact(fact::COMPUTE_UNITS).map(|units| format::counted(units as u64, "compute unit")),
            fact(fact::DIES).filter(|dies| *dies > 1.0).map(|dies| format::counted(dies as u64, "die")),
            fact(fact::CLOCK_MHZ).map(|mhz| format::measure(mhz, "MHz")),
            fact(fact::MEMORY_GB_PER_S).map(|rate| format!("memory at {}", format::bandwidth(rate * 1e9))),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        if parts.is_empty() && self.device.product.is_none() {
            return "The files do not name the GPU's model, so its peaks are unknown.".to_owned();
        } else if parts.is_empty() {
            return format!("The catalogue has no figures for {}, so its peaks are unknown.", self.label);
        }
        let remark = match rating {
            Rating::Model(_) => "",
            Rating::Partition => " It is a partition, so the peaks of the whole GPU do not apply.",
            Rating::Unknown => " No model of the catalogue fits it.",
        };
        format!("Metrics and peaks assume {}: {}.{remark}", self.label, parts.join(", "))
    }
}
