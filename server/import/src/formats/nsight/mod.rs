//! NVIDIA's profilers: exports and tables of Nsight Systems, and tables of Nsight Compute.

mod compute;
mod compute_record;
mod export;
mod export_devices;
mod export_tables;
mod metric;
mod stats;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::Read;

pub(super) use metric::counter;
use profboard_model::Arch;

use crate::error::Result;
use crate::input::InputFile;
use crate::plan::{ImportPart, Planner, grouped};

const SYSTEMS: &str = "nsys";
const COMPUTE: &str = "ncu";

fn arch(major: u32, minor: u32) -> Option<Arch> {
    format!("sm_{major}{minor}").parse().ok()
}

/// The CSV reader takes a quote that is never closed for a whole value.
fn check_end(file: &InputFile) -> Result<()> {
    let tail = file.tail(1 << 16);
    match tail.rsplit_once(['\n', '\r']) {
        Some((_, last)) if last.contains(',') && last.matches('"').count() % 2 == 1 => {
            Err(file.error("the file is cut off within its last row"))
        }
        _ => Ok(()),
    }
}

/// What Nsight Systems wrote, the richest first.
enum SystemsFile {
    Export,
    Stats(stats::Report),
}

/// Kernel launches and their time, by which files of one run are known.
#[derive(Clone, Copy)]
struct KernelSum {
    calls: u64,
    total_ns: i64,
    is_rounded: bool,
}

impl SystemsFile {
    fn richness(&self) -> u8 {
        match self {
            Self::Export => 2,
            Self::Stats(report) => u8::from(report.is_trace),
        }
    }

    /// A damaged file has none, and is reported when it is read.
    fn sum(&self, file: &InputFile) -> Option<KernelSum> {
        match self {
            Self::Export => export::sum(file).ok(),
            Self::Stats(report) => report.sum(file).ok(),
        }
    }
}

impl KernelSum {
    fn matches(self, other: Self) -> bool {
        let slack = if self.is_rounded || other.is_rounded { self.total_ns.unsigned_abs() / 1000 } else { 0 };
        self.calls == other.calls && self.total_ns.abs_diff(other.total_ns) <= slack
    }
}

fn by_folder<T>(files: Vec<(InputFile, T)>) -> impl Iterator<Item = Vec<(InputFile, T)>> {
    grouped(files, |(file, _)| file.folder().to_owned()).into_values()
}

pub(super) fn plan(planner: &mut Planner) {
    let systems = planner.take(|file| match export::is_export(file) {
        true => Some(SystemsFile::Export),
        false => stats::Report::recognise(file).map(SystemsFile::Stats),
    });
    let compute = planner.take(compute::Page::recognise);
    let readable =
        systems.iter().map(|(file, _)| (file, SYSTEMS)).chain(compute.iter().map(|(file, _)| (file, COMPUTE)));
    explain_unreadable(planner, &readable.collect::<Vec<_>>());

    by_folder(systems).for_each(|files| plan_systems(planner, files));
    for files in by_folder(compute) {
        let is_alone = files.len() == 1;
        for (file, page) in files {
            let (name, source) = (planner.run_name(&file, is_alone), file.clone());
            let part = ImportPart::new(name, vec![file], move |builder| page.read(&source, builder));
            planner.add_alone(COMPUTE, part);
        }
    }
}

/// Goes by the numbers and not by the names, which `nsys stats -o` makes up freely.
fn plan_systems(planner: &mut Planner, mut files: Vec<(InputFile, SystemsFile)>) {
    files.sort_by_key(|(_, source)| std::cmp::Reverse(source.richness()));
    let may_repeat = files.windows(2).any(|pair| pair[0].1.richness() != pair[1].1.richness());
    let mut kept: Vec<(InputFile, SystemsFile, Option<KernelSum>)> = Vec::new();
    for (file, source) in files {
        let sum = may_repeat.then(|| source.sum(&file)).flatten();
        let holds = |(_, other, other_sum): &&(InputFile, SystemsFile, Option<KernelSum>)| {
            other.richness() > source.richness() && sum.zip(*other_sum).is_some_and(|(a, b)| a.matches(b))
        };
        match kept.iter().find(holds) {
            Some((original, ..)) => planner.skip(file.path(), format!("repeats {}", original.path())),
            None => kept.push((file, source, sum)),
        }
    }
    let is_alone = kept.len() == 1;
    for (file, source, _) in kept {
        let name = planner.run_name(&file, is_alone);
        let part = ImportPart::new(name, vec![file.clone()], move |builder| {
            match &source {
                SystemsFile::Export => export::read(&file, builder)?,
                SystemsFile::Stats(report) => report.read(&file, builder)?,
            }
            builder.expect_kernels("Profile with `nsys profile --trace=cuda,nvtx`.");
            Ok(())
        });
        planner.add_alone(SYSTEMS, part);
    }
}

/// The tool that wrote a report in its own closed format.
fn report_tool(file: &InputFile) -> Option<&'static str> {
    let mut head = Vec::new();
    File::open(file.location()).and_then(|file| file.take(32).read_to_end(&mut head)).ok()?;
    let marks: [(&[u8], _); 2] = [(b"NVIDIA Tegra Profiler Report", SYSTEMS), (b"NVR\0", COMPUTE)];
    marks.into_iter().find(|(mark, _)| head.starts_with(mark)).map(|(_, tool)| tool)
}

fn explain_unreadable(planner: &mut Planner, readable: &[(&InputFile, &str)]) {
    for (report, tool) in planner.take(report_tool) {
        // The name goes into a command that people paste into a shell.
        let is_plain = report.name().chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        let (name, stem) = match is_plain && !report.name().starts_with('-') {
            true => (report.name().to_owned(), report.stem()),
            false => (format!("report.{tool}-rep"), "report"),
        };
        let is_export = |(file, its_tool): &&(&InputFile, &str)| {
            let ending = file.name().strip_prefix(report.stem());
            *its_tool == tool
                && file.folder() == report.folder()
                && ending.is_some_and(|end| end.starts_with(['.', '_']))
        };
        let command = match tool {
            SYSTEMS => format!("nsys export --type sqlite -o {stem}.sqlite {name}"),
            _ => format!("ncu --import {name} --csv --page raw --print-units base > {stem}.csv"),
        };
        match readable.iter().find(is_export) {
            Some((export, _)) => {
                planner.skip(report.path(), format!("its export {} was read in its place", export.name()))
            }
            None => {
                planner.fail(report.error(format!("only NVIDIA's tools read this format; export it with `{command}`")))
            }
        }
    }
    let is_ncu_log = |file: &InputFile| file.head().lines().any(|line| line.starts_with("==PROF=="));
    for log in planner.take_if(is_ncu_log) {
        let failure = log.head().lines().find_map(|line| line.strip_prefix("==ERROR==")).map(str::trim);
        let cause =
            failure.map_or("run ncu with --csv".to_owned(), |text| format!("it says {}", crate::error::excerpt(text)));
        planner.skip(log.path(), format!("Nsight Compute's output has no CSV table; {cause}"));
    }
    for table in planner.take_if(stats::is_other_report) {
        planner.skip(
            table.path(),
            "a report of Nsight Systems without kernels; bring cuda_gpu_trace or cuda_gpu_kern_sum",
        );
    }
}
