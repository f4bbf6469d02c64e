//! What a GPU is taken to be, and on whose word.

use profboard_api::{GpuFact, RunGpu, format};
use profboard_model::{Device, fact};

use super::{Gpu, MEMORY, Source};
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
    pub fn describe(&self, source: &Source, recorded: &[Device]) -> RunGpu {
        let recorded = recorded.get(self.only.first().map_or(0, |id| id.index()));
        let fact = |(name, title): (&str, &str)| {
            let value = self.device.facts.get(name).copied();
            let origin = match () {
                () if source.corrected.contains_key(name) => "corrected",
                () if recorded.is_some_and(|device| device.facts.contains_key(name)) => "files",
                () => "catalogue",
            };
            GpuFact { name: name.to_owned(), title: title.to_owned(), value, origin: value.map(|_| origin.to_owned()) }
        };
        let rating = source.devices.rate(&self.device, source.run);
        RunGpu {
            summary: self.in_words(&rating),
            product: self.device.product.clone(),
            arch: self.device.arch.as_ref().map(ToString::to_string),
            model: if let Rating::Model(model) = rating { Some(model.product.clone()) } else { None },
            facts: FACTS.into_iter().map(fact).collect(),
            is_corrected: false,
        }
    }

    fn in_words(&self, rating: &Rating) -> String {
        let fact = |name: &str| self.device.facts.get(name).copied();
        let memory = self.peaks.best(MEMORY);
        let parts = [
            fact(fact::COMPUTE_UNITS).map(|units| format::counted(units as u64, "compute unit")),
            fact(fact::DIES).filter(|dies| *dies > 1.0).map(|dies| format::counted(dies as u64, "die")),
            Some(fact(fact::CLOCK_MHZ).map_or("an unknown clock".into(), |mhz| format::measure(mhz, "MHz"))),
            Some(memory.map_or("no known memory peak".into(), |peak| {
                format!("memory at {} ({})", format::bandwidth(peak.value * 1e9), peak.origin.words())
            })),
        ];
        let remark = match rating {
            Rating::Model(_) => "",
            Rating::Partition => " It is a partition, so the peaks of the whole GPU do not apply.",
            Rating::Unknown => " The catalogue has no such model.",
        };
        format!("{}: {}.{remark}", self.label, parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
