//! sysinfo.csv: the machine and its GPU.

use std::collections::BTreeMap;

use profboard_model::{Arch, Cause, Device, RunBuilder, fact};

use super::date;
use crate::error::Result;
use crate::input::InputFile;
use crate::read::number::is_missing;
use crate::read::table::{Header, Row, Table};

/// Each with its columns, newest first.
const FACTS: [(&str, &[&str]); 16] = [
    (fact::COMPUTE_UNITS, &["cu_per_gpu", "numCU"]),
    (fact::SIMDS_PER_CU, &["simd_per_cu", "numSIMD"]),
    (fact::SHADER_ENGINES, &["se_per_gpu", "numSE"]),
    (fact::DIES, &["num_xcd"]),
    (fact::WAVE_SIZE, &["wave_size", "waveSize"]),
    (fact::MAX_WAVES_PER_CU, &["max_waves_per_cu", "maxWavesPerCU"]),
    (fact::CLOCK_MHZ, &["max_sclk", "sclk"]),
    (fact::MEMORY_CLOCK_MHZ, &["max_mclk", "mclk"]),
    (fact::MEMORY_CHANNELS, &["num_memory_channels", "num_hbm_channels"]),
    (fact::MEMORY_GB_PER_S, &["hbm_bw", "hbmBW"]),
    (fact::LDS_BANKS, &["lds_banks_per_cu", "LDSBanks"]),
    (fact::L1_KIB, &["gpu_l1", "L1"]),
    (fact::L2_KIB, &["gpu_l2", "L2"]),
    (fact::L2_CHANNELS, &["total_l2_chan", "L2Banks"]),
    (fact::SCALAR_CACHES, &["sqc_per_gpu", "numSQC"]),
    (fact::PIPES, &["pipes_per_gpu"]),
];

const METADATA: [(&str, &[&str]); 17] = [
    ("workload", &["workload_name", "workload_path"]),
    ("command", &["command"]),
    ("recorded", &["timestamp", "date"]),
    ("profiler_version", &["version"]),
    ("host", &["hostname", "host_name"]),
    ("cpu", &["cpu_model", "host_cpu"]),
    ("os", &["linux_distro", "host_distro"]),
    ("linux_kernel", &["linux_kernel_version", "host_kernel"]),
    ("rocm_version", &["rocm_version", "host_rocmver"]),
    ("amdgpu_version", &["amd_gpu_kernel_version"]),
    ("sbios", &["sbios"]),
    ("vbios", &["vbios"]),
    ("gpu_model", &["gpu_model", "name"]),
    ("gpu_arch", &["gpu_arch", "gpu_soc"]),
    ("gpu_chip_id", &["gpu_chip_id", "chip_id"]),
    ("compute_partition", &["compute_partition"]),
    ("memory_partition", &["memory_partition"]),
];

/// PCI device ids, for the versions that give only the series as the model.
const CHIPS: [(u32, &str); 6] = [
    (0x7408, "MI250X"),
    (0x740f, "MI210"),
    (0x74a0, "MI300A"),
    (0x74a1, "MI300X"),
    (0x74a2, "MI308X"),
    (0x74a5, "MI325X"),
];

const MAX_CUS_PER_DIE: f64 = 40.0;
const ENGINES_PER_DIE: f64 = 4.0;
const L2_CHANNELS_PER_DIE: f64 = 16.0;
const BYTES_PER_CHANNEL_AND_CYCLE: f64 = 32.0;

#[derive(Clone)]
pub(super) struct System {
    pub file: InputFile,
    metadata: BTreeMap<&'static str, String>,
    device: Device,
    doubts: Vec<Cause>,
}

pub(super) fn recognise(file: &InputFile) -> Option<Header> {
    Header::find(file, &["gpu_arch", "cu_per_gpu"]).or_else(|| Header::find(file, &["gpu_soc", "numCU"]))
}

impl System {
    pub fn read(file: &InputFile, header: &Header) -> Result<Self> {
        let mut table = Table::open(file, header)?;
        let row = table.next_row()?.ok_or_else(|| file.error("the file is cut off: it has a header but no values"))?;
        let text = |(key, names): (&'static str, &[&str])| {
            Some(row.text(header.any_column(names))).filter(|text| !is_missing(text)).map(|text| (key, text.to_owned()))
        };
        let metadata = METADATA.into_iter().filter_map(text).collect();
        let mut system = Self { file: file.clone(), metadata, device: Device::default(), doubts: Vec::new() };
        match system.text("gpu_arch").map(str::parse).transpose() {
            Ok(arch) => system.device.arch = arch,
            Err(error) => system.doubts.push(Cause::UnreadableFact { problem: format!("{error}") }),
        }
        system.device.host = system.text("host").map(str::to_owned);
        system.device.product = system.product();
        system.read_facts(row, header);
        Ok(system)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.metadata.get(key).map(String::as_str)
    }

    /// The GPU in a word, such as `MI300X`.
    pub fn model(&self) -> Option<&str> {
        let product = self.device.product.as_deref().map(|product| product.trim_start_matches("AMD Instinct "));
        product.or(self.device.arch.as_ref().map(Arch::base))
    }

    /// Gives the run its date, metadata and doubts, and returns the GPU.
    pub fn describe(&self, builder: &mut RunBuilder) -> Device {
        builder.run.date = builder.run.date.or(self.text("recorded").and_then(date::parse));
        for (key, value) in &self.metadata {
            builder.run.metadata.entry((*key).to_owned()).or_insert_with(|| value.clone());
        }
        self.doubts.iter().for_each(|doubt| builder.report_in(self.file.name(), doubt.clone()));
        self.device.clone()
    }

    fn product(&self) -> Option<String> {
        let spelling = self.text("gpu_model")?;
        let upper = spelling.to_ascii_uppercase();
        // What follows an underscore is the stepping, as in MI300X_A1.
        let Some(model) = upper.split('_').next().filter(|model| model.starts_with("MI")) else {
            return Some(spelling.to_owned());
        };
        let chip_id = self.text("gpu_chip_id").and_then(|id| id.parse().ok());
        let chip = CHIPS.iter().find(|(id, _)| Some(*id) == chip_id && ["MI200", "MI300"].contains(&model));
        Some(format!("AMD Instinct {}", chip.map_or(model, |(_, chip)| chip)))
    }

    fn fact(&self, name: &str) -> Option<f64> {
        self.device.facts.get(name).copied()
    }

    fn read_facts(&mut self, row: &Row, header: &Header) {
        let mut number = |names: &[&str]| {
            row.float(header.any_column(names)).unwrap_or_else(|error| {
                self.doubts.push(Cause::UnreadableFact { problem: error.into_note("").text });
                None
            })
        };
        for (name, columns) in FACTS {
            self.device.set_fact(name, number(columns));
        }
        let channels_per_die = number(&["l2_banks"]);
        let arch = self.device.arch.as_ref().map_or("", Arch::base).to_owned();
        if arch.starts_with("gfx94") || arch.starts_with("gfx95") {
            self.correct_die_count();
            // The stated count can be that of the L2 channels, of which MI300A has fewer.
            let partitions = self.text("memory_partition").and_then(|mode| mode.strip_prefix("NPS"));
            let channels = [("1", 128.0), ("4", 32.0), ("8", 16.0)].into_iter().find(|(n, _)| Some(*n) == partitions);
            self.device.set_fact(fact::MEMORY_CHANNELS, channels.map(|(_, channels)| channels));
        } else {
            self.default_fact(fact::DIES, Some(1.0));
            self.default_fact(fact::MEMORY_CHANNELS, self.fact(fact::L2_CHANNELS).filter(|_| arch.starts_with("gfx9")));
        }
        self.default_fact(fact::L2_CHANNELS, channels_per_die.zip(self.fact(fact::DIES)).map(|(a, b)| a * b));
        if arch.starts_with("gfx9") {
            self.default_fact(fact::LDS_BANKS, Some(32.0));
            self.default_fact(fact::PIPES, Some(4.0));
            let memory = self.fact(fact::MEMORY_CLOCK_MHZ).zip(self.fact(fact::MEMORY_CHANNELS));
            let peak = memory.map(|(mhz, channels)| mhz * channels * BYTES_PER_CHANNEL_AND_CYCLE / 1000.0);
            self.default_fact(fact::MEMORY_GB_PER_S, peak);
        }
        if self.fact(fact::CLOCK_MHZ).is_none() {
            self.doubts.push(Cause::NoClock);
        }
    }

    fn default_fact(&mut self, name: &str, value: Option<f64>) {
        self.device.set_fact(name, self.fact(name).or(value));
    }

    /// A version that does not know a chip takes it for one die, and sizes the L2 cache and the memory to match.
    fn correct_die_count(&mut self) {
        let (Some(units), Some(stated)) = (self.fact(fact::COMPUTE_UNITS), self.fact(fact::DIES)) else { return };
        if units / stated <= MAX_CUS_PER_DIE {
            return;
        }
        for name in [fact::DIES, fact::L2_CHANNELS, fact::MEMORY_CHANNELS, fact::MEMORY_GB_PER_S] {
            self.device.facts.remove(name);
        }
        let dies = self.fact(fact::SHADER_ENGINES).map(|engines| engines / ENGINES_PER_DIE);
        let dies = dies.filter(|dies| dies.fract() == 0.0 && units / dies <= MAX_CUS_PER_DIE);
        self.device.set_fact(fact::DIES, dies);
        self.device.set_fact(fact::L2_CHANNELS, dies.map(|dies| dies * L2_CHANNELS_PER_DIE));
        self.doubts.push(Cause::WrongDieCount { stated, units, dies });
    }
}
