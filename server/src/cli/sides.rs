//! What `compare` and `check` share: sides that may be result folders, and the choice of rows.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use profboard_api as api;
use profboard_model::Arch;

use super::import::{import_here, note_files};
use super::limits::LimitArgs;
use super::selection::SelectionArgs;
use super::target::{DataFolder, Target, TargetArgs};
use crate::operations::import::Options;
use crate::operations::{edit, measures};

#[derive(clap::Args)]
pub struct RowArgs {
    #[command(flatten)]
    pub selection: SelectionArgs,
    /// Make one row of these kernels, given as KEY.KEY or as OLD_NAME=NEW_NAME; may be repeated
    #[arg(long, value_name = "KERNELS")]
    pub pair: Vec<String>,
    /// Compare regions, even where the runs have kernels
    #[arg(long, group = "subject")]
    regions: bool,
    /// Compare kernels, even across vendors
    #[arg(long, group = "subject")]
    kernels: bool,
    /// Compare framework operators, which is the default across vendors
    #[arg(long, group = "subject")]
    operators: bool,
    /// Compare kinds of kernel: GEMM, attention, elementwise and so on
    #[arg(long, group = "subject")]
    kinds: bool,
    /// Compare the classes of the network's modules
    #[arg(long, group = "subject")]
    modules: bool,
}

impl RowArgs {
    pub fn subject(&self) -> Option<api::Subject> {
        let subjects = [
            (self.regions, api::Subject::Regions),
            (self.kernels, api::Subject::Kernels),
            (self.operators, api::Subject::Operators),
            (self.kinds, api::Subject::Kinds),
            (self.modules, api::Subject::Modules),
        ];
        subjects.into_iter().find_map(|(is_chosen, subject)| is_chosen.then_some(subject))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Where the runs are")]
pub struct SourceArgs {
    /// A tag for the runs of a candidate that is a folder; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = |text: &str| edit::tag(text).map(|_| text.to_owned()))]
    tag: Vec<String>,
    /// A measure for the runs of a candidate that is a folder, such as ttft=120ms; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = |text: &str| measures::split(text).map(|_| text.to_owned()))]
    measure: Vec<String>,
    /// The GPU's architecture, for folders whose files do not say
    #[arg(long)]
    arch: Option<Arch>,
    /// The GPU's model, for folders whose files do not say
    #[arg(long, value_parser = edit::model)]
    device: Option<String>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

impl SourceArgs {
    pub fn open(&self, data: &DataFolder) -> Result<Target> {
        self.target.open(data)
    }

    /// A side as the server takes it. Paths that exist are imported first, and their runs are the repeats.
    pub fn side(&self, target: &Target, text: &str, is_candidate: bool) -> Result<String> {
        let paths: Vec<PathBuf> =
            if Path::new(text).exists() { vec![text.into()] } else { text.split(',').map(PathBuf::from).collect() };
        if !paths.iter().all(|path| path.exists()) {
            ensure!(
                !is_candidate || self.measure.is_empty(),
                "--measure is for a folder; give a stored run one with `edit`"
            );
            return Ok(text.to_owned());
        }
        let options = api::ImportOptions {
            tag: if is_candidate { self.tag.clone() } else { Vec::new() },
            measure: if is_candidate { self.measure.clone() } else { Vec::new() },
            arch: self.arch.clone().map(String::from),
            device: self.device.clone(),
            only_unnamed: true,
            ..api::ImportOptions::default()
        };
        let report = match target {
            Target::Local(store) => import_here(store, &paths, &Options::checked(&options)?, self.limits.limits())?,
            Target::Remote(remote) => remote.import(&paths, &options, &self.limits.limits())?.0,
        };
        note_files(&report);
        ensure!(report.failed.is_empty() && !report.runs.is_empty(), "{text} could not be imported in full");
        Ok(report.runs.iter().map(|run| run.id.as_str()).collect::<Vec<_>>().join(","))
    }
}

/// The address of a page, where the work was done on a server.
pub fn address(target: &Target, link: &str) -> Result<Option<String>> {
    match target {
        Target::Local(_) => Ok(None),
        Target::Remote(remote) => Ok(Some(format!("{}{link}", remote.link_base()?))),
    }
}

pub fn write(path: Option<&PathBuf>, text: impl FnOnce() -> String) -> Result<()> {
    path.map_or(Ok(()), |path| std::fs::write(path, text()).with_context(|| format!("cannot write {}", path.display())))
}
