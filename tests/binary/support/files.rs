//! Profiler output for the tests.

use std::fmt::Write;

/// A seeded source of numbers (SplitMix64).
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed ^ (mixed >> 31)) % limit
    }
}

/// A rocprofv3 kernel trace of these kernels, GPUs and durations. Dispatch ids count from 1.
pub fn trace<'a>(dispatches: impl IntoIterator<Item = (&'a str, u32, u64)>) -> String {
    let mut text =
        "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\n".to_owned();
    let mut start = 1_000_000;
    for (id, (kernel, gpu, duration)) in (1..).zip(dispatches) {
        let kernel = kernel.replace('"', "\"\"");
        writeln!(text, "KERNEL_DISPATCH,{gpu},1,{id},\"{kernel}\",{id},{start},{}", start + duration).unwrap();
        start += duration + 100;
    }
    text
}

/// `gemm` takes 1, 2 and 6 times `unit` on GPU 1, and `copy` 500 ns on GPU 2.
pub fn small_trace(unit: u64) -> String {
    trace([("gemm", 1, unit), ("copy", 2, 500), ("gemm", 1, 2 * unit), ("gemm", 1, 6 * unit)])
}

/// Its durations are random, so that it takes about 13 bytes a dispatch in the store.
pub fn large_trace(dispatches: usize, seed: u64) -> String {
    let mut random = Random(seed);
    trace((0..dispatches).map(|row| (["gemm", "copy"][row % 2], 1, 1 + random.below(1 << 32))))
}

/// Member names are written as they are, even those that the `tar` crate would refuse.
pub fn tar(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, contents) in members {
        let mut header = tar::Header::new_ustar();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(contents.len() as u64);
        header.set_cksum();
        archive.append(&header, contents.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

/// The path of one of the generated samples.
pub fn sample(name: &str) -> String {
    format!("{}/../workloads/samples/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Ten equal calls of each kernel. A run's id follows from its contents, so repeats need times of their own.
pub fn steady_trace(kernels: &[(&str, u64)]) -> String {
    trace(kernels.iter().flat_map(|&(kernel, duration)| [(kernel, 1, duration); 10]))
}
