//! The most that a GPU can move and compute, and who says so.

use std::collections::BTreeMap;

use profboard_api::{Ceiling, CeilingOrigin, DeviceModel};
use profboard_model::{Device, fact};

use super::Source;
use crate::devices::Rating;

/// A memory level or a precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    /// As in a run's measured ceilings, and in links.
    pub key: &'static str,
    pub title: &'static str,
    /// The term for the bytes or operations of a dispatch.
    pub(super) amount: &'static str,
    /// The formula for its peak from device facts, or 0 where they do not give it.
    peak: &'static str,
}

const fn limit(key: &'static str, title: &'static str, amount: &'static str, peak: &'static str) -> Limit {
    Limit { key, title, amount, peak }
}

pub const MEMORY: Limit = limit("HBM", "Memory", "memory_bytes", "memory_gb_per_s");

pub const LEVELS: [Limit; 4] = [
    MEMORY,
    limit("L2", "L2", "l2_served_bytes", "l2_line * ghz * l2_channels"),
    limit("L1", "L1", "l1_bytes", "l1_line * cu_ghz"),
    limit("LDS", "LDS", "lds_bytes", "lds_rate * cu_ghz"),
];

pub const PRECISIONS: [Limit; 10] = [
    limit("FP64", "FP64 vector", "vector_f64", "vector_f64_rate * cu_ghz"),
    limit("FP32", "FP32 vector", "vector_f32", "vector_f32_rate * cu_ghz"),
    limit("FP16", "FP16 vector", "vector_f16", "vector_f16_rate * cu_ghz"),
    limit("MFMA_F64", "FP64 matrix", "matrix_f64", "f64_rate * cu_ghz"),
    limit("MFMA_F32", "FP32 matrix", "matrix_f32", "f32_rate * cu_ghz"),
    limit("MFMA_TF32", "TF32 matrix", "matrix_tf32", "0"),
    limit("MFMA_F16", "FP16 matrix", "matrix_f16", "f16_rate * cu_ghz"),
    limit("MFMA_BF16", "BF16 matrix", "matrix_bf16", "f16_rate * cu_ghz"),
    limit("MFMA_F8", "FP8 matrix", "matrix_f8", "f8_rate * cu_ghz"),
    limit("MFMA_F6F4", "FP6 and FP4 matrix", "matrix_f6f4", "2 * f8_rate * cu_ghz"),
];

impl Limit {
    pub fn is_matrix(self) -> bool {
        self.key.starts_with("MFMA")
    }

    fn listed(self, model: &DeviceModel) -> Option<f64> {
        // Hopper's other tensor rates are fixed multiples of its FP16 rate.
        let hopper = model.fp16_matrix_tflops.filter(|_| model.arch.as_deref() == Some("sm_90"));
        let tflops = match self.key {
            "HBM" => return model.memory_gb_per_s,
            "FP64" => model.fp64_vector_tflops,
            "FP32" => model.fp32_vector_tflops,
            "MFMA_F64" => model.fp64_matrix_tflops,
            "MFMA_F16" => model.fp16_matrix_tflops,
            "MFMA_TF32" => hopper.map(|tflops| tflops / 2.0),
            "MFMA_BF16" => hopper,
            "MFMA_F8" => hopper.map(|tflops| tflops * 2.0),
            _ => None,
        };
        tflops.map(|tflops| tflops * 1000.0)
    }
}

/// In GB/s and GFLOP/s.
#[derive(Default)]
pub struct Peaks {
    measured: BTreeMap<&'static str, Ceiling>,
    rated: BTreeMap<&'static str, Ceiling>,
    pub is_partition: bool,
}

impl Peaks {
    /// Measured ceilings name no model, so they count only for a run's sole kind of GPU.
    pub(super) fn new(
        source: &Source,
        device: &Device,
        is_sole: bool,
        from_facts: impl Fn(&str) -> Option<f64>,
    ) -> Self {
        let rating = source.devices.rate(device, source.run);
        let benchmarks = source.run.ceilings.first().filter(|_| is_sole);
        let mut peaks = Self { is_partition: rating == Rating::Partition, ..Self::default() };
        for limit in LEVELS.into_iter().chain(PRECISIONS) {
            let ceiling = |value: Option<f64>, origin| {
                Some(Ceiling { name: limit.title.to_owned(), value: value.filter(|value| *value > 0.0)?, origin })
            };
            let measured = benchmarks.and_then(|all| all.bandwidth.get(limit.key).or(all.compute.get(limit.key)));
            peaks.measured.extend(ceiling(measured.copied(), CeilingOrigin::Measured).map(|c| (limit.key, c)));

            let facts: &[&str] =
                if limit == MEMORY { &[fact::MEMORY_GB_PER_S] } else { &[fact::COMPUTE_UNITS, fact::CLOCK_MHZ] };
            let is_corrected = facts.iter().any(|name| source.corrected.contains_key(*name));
            let derived = ceiling(from_facts(limit.peak), CeilingOrigin::Facts);
            let rated = match rating {
                _ if is_corrected && derived.is_some() => derived,
                Rating::Model(model) => ceiling(limit.listed(model), CeilingOrigin::Rated).or(derived),
                Rating::Partition => None,
                Rating::Unknown => derived,
            };
            peaks.rated.extend(rated.map(|rated| (limit.key, rated)));
        }
        peaks
    }

    /// The measured ceiling, or else the rated one.
    pub fn best(&self, limit: Limit) -> Option<&Ceiling> {
        self.measured.get(limit.key).or(self.rated(limit))
    }

    /// What GPUs are compared by, since only some runs come with measurements.
    pub fn rated(&self, limit: Limit) -> Option<&Ceiling> {
        self.rated.get(limit.key)
    }
}
