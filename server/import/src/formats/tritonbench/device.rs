//! The GPU, from the name that PyTorch gives it.

use profboard_model::{Arch, Device};

/// Only Helion adds the architecture to the name, and only for AMD.
const ARCHITECTURES: [(&str, &[&str]); 11] = [
    ("sm_70", &["V100"]),
    ("sm_80", &["A100", "A800"]),
    ("sm_86", &["A10", "A10G", "3090"]),
    ("sm_89", &["L4", "L40", "L40S", "4090"]),
    ("sm_90", &["H100", "H200", "H800", "H20", "GH200"]),
    ("sm_100", &["B200", "GB200"]),
    ("sm_120", &["5090"]),
    ("gfx908", &["MI100"]),
    ("gfx90a", &["MI210", "MI250", "MI250X"]),
    ("gfx942", &["MI300A", "MI300X", "MI325X"]),
    ("gfx950", &["MI350X", "MI355X"]),
];

/// From a name such as `NVIDIA H100` or `AMD Instinct MI300X VF gfx942:sramecc+:xnack-`.
pub(super) fn named(name: &str) -> Device {
    let (rest, last) = name.trim().rsplit_once(' ').unwrap_or(("", name));
    let (product, given) = last.parse::<Arch>().map_or((name.trim(), None), |arch| (rest.trim(), Some(arch)));
    let is_named = |model: &&str| product.split(|c: char| !c.is_alphanumeric()).any(|word| word == *model);
    let known = || ARCHITECTURES.iter().find(|(_, models)| models.iter().any(is_named))?.0.parse().ok();
    Device { arch: given.or_else(known), product: Device::product_named(product), ..Device::default() }
}
