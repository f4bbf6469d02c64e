//! Where a run executed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Arch;

/// One GPU that did work in a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub host: Option<String>,
    /// The number that the profiler gave this GPU. With `host` it tells GPUs apart.
    pub number: Option<i64>,
    /// The rank that it belongs to, where several ranks each have a GPU of their own under this number.
    #[serde(default)]
    pub rank: Option<u32>,
    pub arch: Option<Arch>,
    /// The model, such as `AMD Instinct MI300X`. Placeholders like `AMD Radeon Graphics` are left out.
    pub product: Option<String>,
    /// Hardware constants, keyed by the names in [`fact`]. An unknown one is absent.
    pub facts: BTreeMap<String, f64>,
    /// Which of the facts a user has corrected.
    #[serde(skip)]
    pub corrected: BTreeSet<String>,
}

impl Device {
    /// A name as a [`Self::product`], unless it is empty or a placeholder.
    pub fn product_named(name: &str) -> Option<String> {
        (!["", "AMD Radeon Graphics"].contains(&name)).then(|| name.to_owned())
    }

    /// Records a fact, unless it is zero: profilers write zero for what they could not find out.
    pub fn set_fact(&mut self, name: &str, value: Option<f64>) {
        if let Some(value) = value.filter(|value| value.is_finite() && *value > 0.0) {
            self.facts.insert(name.to_owned(), value);
        }
    }
}

/// Keys of [`Device::facts`].
pub mod fact {
    pub const COMPUTE_UNITS: &str = "compute_units";
    pub const SIMDS_PER_CU: &str = "simds_per_cu";
    pub const SHADER_ENGINES: &str = "shader_engines";
    pub const DIES: &str = "dies";
    pub const WAVE_SIZE: &str = "wave_size";
    pub const MAX_WAVES_PER_CU: &str = "max_waves_per_cu";
    pub const CLOCK_MHZ: &str = "clock_mhz";
    pub const MEMORY_CLOCK_MHZ: &str = "memory_clock_mhz";
    pub const MEMORY_CHANNELS: &str = "memory_channels";
    pub const MEMORY_GB_PER_S: &str = "memory_gb_per_s";
    pub const LDS_KIB: &str = "lds_kib";
    pub const LDS_BANKS: &str = "lds_banks";
    pub const L1_KIB: &str = "l1_kib";
    pub const L2_KIB: &str = "l2_kib";
    pub const L2_CHANNELS: &str = "l2_channels";
    pub const SCALAR_CACHES: &str = "scalar_caches";
    pub const PIPES: &str = "pipes";

    /// Those that count whole things.
    #[rustfmt::skip]
    pub const COUNTS: [&str; 11] = [
        COMPUTE_UNITS, SIMDS_PER_CU, SHADER_ENGINES, DIES, WAVE_SIZE, MAX_WAVES_PER_CU, MEMORY_CHANNELS, LDS_BANKS,
        L2_CHANNELS, SCALAR_CACHES, PIPES,
    ];
}

/// One profiled process.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Process {
    /// Clocks agree within a host, and never between hosts.
    pub host: Option<String>,
    pub pid: Option<i64>,
    pub rank: Option<u32>,
}
