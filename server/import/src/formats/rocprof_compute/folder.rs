//! Which folders are workloads, and what each file in them is for.

use std::collections::{BTreeMap, BTreeSet};

use super::columns::{Columns, Csv};
use super::sysinfo::{self, System};
use super::wide::WideFiles;
use super::workload::{Counters, Workload};
use crate::error::Result;
use crate::input::InputFile;
use crate::plan::Planner;
use crate::read::table::Header;

const JOINED: &str = "pmc_perf.csv";
const REPEATS: &str = "repeats the counters that were read from this workload's CSV files";
const BY_PRODUCT: &str = "a log, setting or report of rocprof-compute, which holds no measurements of its own";

enum FileRole {
    System(Header),
    Roofline(Csv),
    /// All passes in one table.
    Joined(Csv),
    Pass(Csv),
    /// The pass without counters.
    Timestamps(Csv),
    Database,
    ByProduct,
    /// Has the name of a file that matters, but not its header.
    Damaged,
}

impl FileRole {
    fn of(file: &InputFile) -> Option<Self> {
        let name = file.name().to_ascii_lowercase();
        let is_pass = is_pass_name(&name);
        if file.tables().iter().any(|table| table.starts_with("rocpd_")) {
            return is_pass.then_some(Self::Database);
        }
        if ["pmc_dispatch_info.csv", "pmc_kernel_top.csv", "log.txt", "profiling_config.yaml"].contains(&&*name) {
            return Some(Self::ByProduct);
        }
        if let Some(header) = sysinfo::recognise(file) {
            return Some(Self::System(header));
        }
        if let Some(table) = super::roofline::recognise(file) {
            return Some(Self::Roofline(table));
        }
        let Some(table) = Csv::of_dispatches(file) else {
            let matters =
                [JOINED, "sysinfo.csv", "roofline.csv"].contains(&&*name) || is_pass && name.ends_with(".csv");
            return (matters && !file.head().starts_with("version https://git-lfs")).then_some(Self::Damaged);
        };
        Some(if name == JOINED || !is_pass && table.is_written_by_rocprof_compute() {
            Self::Joined(table)
        } else if !is_pass && !table.is_long() && table.counters().is_empty() {
            Self::Timestamps(table)
        } else {
            Self::Pass(table)
        })
    }

    /// Whether it proves its folder a workload. Single wide passes do not: they are plain rocprof output.
    fn marks_workload(&self) -> bool {
        match self {
            Self::System(_) | Self::Joined(_) => true,
            Self::Pass(table) => table.is_long() && table.is_written_by_rocprof_compute(),
            _ => false,
        }
    }
}

/// Takes the files of every workload folder, and returns the workloads that hold dispatches.
pub(super) fn claim(planner: &mut Planner) -> Vec<Workload> {
    let mut folders: BTreeMap<String, Vec<(InputFile, FileRole)>> = BTreeMap::new();
    for file in planner.unclaimed() {
        if let Some(role) = FileRole::of(file) {
            folders.entry(file.folder().to_owned()).or_default().push((file.clone(), role));
        }
    }
    folders.retain(|_, files| files.iter().any(|(file, role)| role.marks_workload() || file.name() == JOINED));

    let (mut workloads, mut claimed, mut finished) = (Vec::new(), BTreeSet::new(), BTreeMap::new());
    for (folder, mut files) in folders {
        let has_rows =
            |role: &FileRole| matches!(role, FileRole::Joined(table) | FileRole::Pass(table) if table.has_rows());
        let has_dispatches = files.iter().any(|(_, role)| has_rows(role));
        let only_databases = !has_dispatches && files.iter().any(|(_, role)| matches!(role, FileRole::Database));
        files.retain(|(_, role)| !(only_databases && matches!(role, FileRole::Database)));
        claimed.extend(files.iter().map(|(file, _)| file.path().to_owned()));
        if !report_damage(&mut files, planner) {
            finished.insert(folder, has_dispatches);
            continue;
        }
        if has_dispatches {
            match assemble(&folder, &files) {
                Ok(found) => {
                    skip_unused(&files, &found, planner);
                    workloads.extend(found);
                }
                Err(error) => planner.fail(error),
            }
        } else {
            let place = if folder.is_empty() { files[0].0.path() } else { &folder };
            planner.skip(place, why_empty(&files, only_databases));
        }
        finished.insert(folder, has_dispatches);
    }
    planner.take_if(|file| claimed.contains(file.path()));
    claim_subfolders(&finished, planner);
    workloads
}

/// Fails and removes the files without a header, and says whether the rest still makes a whole run.
fn report_damage(files: &mut Vec<(InputFile, FileRole)>, planner: &mut Planner) -> bool {
    let is_joined = files.iter().any(|(_, role)| matches!(role, FileRole::Joined(_)));
    let mut is_whole = true;
    for (file, _) in files.extract_if(.., |(_, role)| matches!(role, FileRole::Damaged)) {
        planner.fail(file.error("line 1: the header is missing or cut off, so its columns are unknown"));
        let name = file.name().to_ascii_lowercase();
        is_whole &= name == "roofline.csv" || is_joined && is_pass_name(&name);
    }
    is_whole
}

fn is_pass_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["pmc_perf_", "results_pmc_perf", "results_sq", "sq_", "sqc_"].iter().any(|start| name.starts_with(start))
}

/// `perfmon` lists the counters of each pass. `out` is rocprof's raw output, which is all there is of a broken run.
fn claim_subfolders(has_dispatches: &BTreeMap<String, bool>, planner: &mut Planner) {
    let taken = planner.take(|file| {
        let parts: Vec<&str> = file.folder().split('/').collect();
        parts.iter().enumerate().find_map(|(depth, &part)| {
            let reason = [("perfmon", BY_PRODUCT), ("out", REPEATS)].iter().find(|(name, _)| *name == part)?.1;
            let is_read = *has_dispatches.get(&parts[..depth].join("/"))?;
            let is_raw_pass = parts.get(depth + 1).is_some_and(|pass| pass.starts_with("pmc_"));
            (part == "perfmon" || is_read && is_raw_pass).then(|| is_read.then(|| (parts[..=depth].join("/"), reason)))
        })
    });
    for (folder, reason) in taken.into_iter().filter_map(|(_, note)| note).collect::<BTreeSet<_>>() {
        planner.skip(&folder, reason);
    }
}

fn why_empty(files: &[(InputFile, FileRole)], only_databases: bool) -> &'static str {
    if only_databases {
        "this rocprof-compute workload has no CSV of counters, so its databases are read without its sysinfo.csv"
    } else if files
        .iter()
        .any(|(_, role)| matches!(role, FileRole::Joined(_) | FileRole::Pass(_) | FileRole::Timestamps(_)))
    {
        "this rocprof-compute workload is empty: its passes recorded no dispatches. The kernel or dispatch filter \
         (-k, -d) matched nothing, or the program launched no kernel"
    } else {
        "this rocprof-compute workload has no pmc_perf.csv and no passes: profiling stopped early, or files are missing"
    }
}

fn skip_unused(files: &[(InputFile, FileRole)], workloads: &[Workload], planner: &mut Planner) {
    let used: Vec<InputFile> = workloads.iter().flat_map(Workload::files).collect();
    for (file, role) in files.iter().filter(|(file, _)| used.iter().all(|used| used.path() != file.path())) {
        let reason = match role {
            FileRole::ByProduct => BY_PRODUCT,
            FileRole::System(_) | FileRole::Roofline(_) => "its folder has another file of this kind, which was read",
            FileRole::Timestamps(_) => "repeats the times that were read with this workload's counters",
            FileRole::Pass(_) if !is_pass_name(file.name()) => "no part of the workload beside it; import it by itself",
            _ => REPEATS,
        };
        planner.skip(file.path(), reason);
    }
}

/// One workload, or one for each joined table where a user has put several in a folder.
fn assemble(folder: &str, files: &[(InputFile, FileRole)]) -> Result<Vec<Workload>> {
    let (mut system, mut roofline, mut timestamps) = (None, None, None);
    let (mut joined, mut passes) = (Vec::new(), Vec::new());
    for (file, role) in files {
        let is_named = |name: &str| file.name().eq_ignore_ascii_case(name);
        match role {
            FileRole::System(header) if system.is_none() || is_named("sysinfo.csv") => system = Some((file, header)),
            FileRole::Roofline(table) if roofline.is_none() || is_named("roofline.csv") => {
                roofline = Some(table.clone())
            }
            FileRole::Timestamps(table) if table.has_rows() => timestamps = Some(table.clone()),
            FileRole::Joined(table) if table.has_rows() => joined.push(table.clone()),
            FileRole::Pass(table) if table.has_rows() || table.named_level().is_some() => passes.push(table.clone()),
            _ => {}
        }
    }
    let system = system.map(|(file, header)| System::read(file, header)).transpose()?;
    let workload = |stem, counters| Workload {
        folder: folder.to_owned(),
        stem,
        system: system.clone(),
        roofline: roofline.clone(),
        counters,
    };
    // In the order in which they ran: pmc_perf_2 before pmc_perf_10.
    passes.sort_by_key(|pass| (pass.named_level().is_some(), pass.file.name().len()));
    if joined.is_empty() {
        return Ok(unjoined(passes, timestamps).map(|counters| workload(None, counters)).into_iter().collect());
    }
    let is_alone = joined.len() == 1;
    let found = joined.into_iter().map(|table| {
        let name = table.file.name();
        let is_usual = name.eq_ignore_ascii_case(JOINED);
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned();
        let stem = (!is_usual && (!is_alone || system.is_none())).then_some(stem);
        if table.is_long() {
            return workload(stem, Counters::Long(vec![table]));
        }
        let owns_folder = is_alone || is_usual;
        let side_files = passes.iter().filter(|pass| owns_folder && !pass.is_long() && pass.level().is_some());
        let is_untimed = owns_folder && Columns::of(&table.header).end.is_none();
        let files = WideFiles {
            leading: table,
            passes: Vec::new(),
            side_files: side_files.cloned().collect(),
            timed: timestamps.iter().filter(|_| is_untimed).cloned().collect(),
        };
        workload(stem, Counters::Wide(Box::new(files)))
    });
    Ok(found.collect())
}

fn unjoined(mut passes: Vec<Csv>, timestamps: Option<Csv>) -> Option<Counters> {
    if passes.iter().any(Csv::is_long) {
        passes.retain(Csv::is_long);
        return Some(Counters::Long(passes));
    }
    // Early versions put other times than the kernel's in the passes of accumulated counters.
    let plain: Vec<Csv> = passes.iter().filter(|pass| pass.named_level().is_none()).cloned().collect();
    let timed = timestamps.map_or(if plain.is_empty() { passes.clone() } else { plain }, |table| vec![table]);
    let leading = passes.remove(passes.iter().position(Csv::has_rows)?);
    Some(Counters::Wide(Box::new(WideFiles { leading, passes, side_files: Vec::new(), timed })))
}
