//! GPUs as the driver describes them. Databases, JSON and CSV use the same property names.

use profboard_model::{Arch, Device, fact};

const FACTS: [(&str, &str); 8] = [
    (fact::COMPUTE_UNITS, "cu_count"),
    (fact::SIMDS_PER_CU, "simd_per_cu"),
    (fact::SHADER_ENGINES, "num_shader_banks"),
    (fact::DIES, "num_xcc"),
    (fact::WAVE_SIZE, "wave_front_size"),
    (fact::MAX_WAVES_PER_CU, "max_waves_per_cu"),
    (fact::CLOCK_MHZ, "max_engine_clk_fcompute"),
    (fact::LDS_KIB, "lds_size_in_kb"),
];
const PLACEHOLDERS: [&str; 5] = ["", "unknown", "amd radeon graphics", "ip discovery", "n/a"];

/// `node` is the driver's number, which stays the same when a scheduler hides some GPUs from a process.
pub(super) fn gpu(node: Option<i64>, name: &str, product: &str, property: impl Fn(&str) -> Option<f64>) -> Device {
    let by_version = || Arch::from_gfx_version(property("gfx_target_version")? as u64);
    let product = product.trim();
    let mut device = Device {
        number: node,
        arch: name.parse().ok().or_else(by_version),
        product: (!PLACEHOLDERS.contains(&product.to_ascii_lowercase().as_str())).then(|| product.to_owned()),
        ..Device::default()
    };
    for (fact, key) in FACTS {
        device.set_fact(fact, property(key));
    }
    device
}
