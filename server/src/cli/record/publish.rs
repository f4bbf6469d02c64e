//! Imports what was recorded, and says where it went.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use profboard_api as api;
use serde::Serialize;

use super::Args;
use super::invocation::Invocation;
use crate::cli::import::{describe_runs, import, note_files};
use crate::cli::serve::DEFAULT_ADDRESS;
use crate::cli::target::DataFolder;
use crate::cli::{Outcome, output};
use crate::operations::tokens::random_secret;

const GROUP_TAG: &str = "group";

/// One execution of the program.
pub struct Recorded {
    pub folder: PathBuf,
    pub exit_code: u8,
    pub was_interrupted: bool,
}

impl Recorded {
    /// Why its times are not those of a whole execution.
    pub fn fault(&self) -> Option<String> {
        match self.exit_code {
            0 => self.was_interrupted.then(|| "was interrupted".to_owned()),
            code => Some(format!("ended with exit code {code}")),
        }
    }
}

#[derive(Default, Serialize)]
struct Report {
    #[serde(flatten)]
    import: api::ImportReport,
    links: Vec<String>,
    /// The tag that names the repeats as one side of a comparison.
    group: Option<String>,
    output: PathBuf,
    exit_code: u8,
}

impl Args {
    pub(super) fn publish(&self, data: &DataFolder, root: &Path, recorded: &[Recorded]) -> Outcome {
        let exit_code = recorded.last().map_or(0, |last| last.exit_code);
        let mut options = self.labels.options(api::Grouping::OneRun);
        let title = options.name.take().or_else(|| Some(root.file_name()?.to_str()?.to_owned())).unwrap_or_default();
        let mut report = Report { output: root.to_owned(), exit_code, ..Report::default() };
        if self.repeat > 1 && !self.no_import {
            let given = options.tag.iter().find(|tag| tag.split('=').next() == Some(GROUP_TAG)).cloned();
            report.group = Some(given.unwrap_or_else(|| format!("{GROUP_TAG}={}", &random_secret()[..8])));
        }
        for (number, execution) in (1..).zip(recorded).filter(|_| !self.no_import) {
            let mut options = options.clone();
            options.name = Some(if self.repeat > 1 { format!("{title} #{number}") } else { title.clone() });
            options.tag.extend(report.group.clone().filter(|group| !options.tag.contains(group)));
            options.tag.extend(execution.fault().map(|fault| format!("{}={fault}", api::EXCLUDED_TAG)));
            self.import_into(&mut report, data, &execution.folder, &options);
        }
        self.print(&report)?;
        Ok(ExitCode::from(if exit_code == 0 && !report.import.failed.is_empty() { 1 } else { exit_code }))
    }

    fn import_into(&self, report: &mut Report, data: &DataFolder, folder: &Path, options: &api::ImportOptions) {
        let (imported, link_base) = import(data, &self.target, &[folder.to_owned()], options, self.limits.limits());
        if !imported.failed.is_empty() {
            // A profiler's copies of its results in other formats are worth listing only when something is amiss.
            note_files(&imported);
            let again = self.import_command(data, folder, options);
            output::note(&format!("profboard: the import failed, and the results stay on disk. To try again: {again}"));
        }
        let link_base = link_base.unwrap_or_else(|| format!("http://{DEFAULT_ADDRESS}/"));
        for run in imported.runs {
            match report.import.runs.iter_mut().find(|known| known.id == run.id) {
                Some(known) => {
                    output::note("warning: two repeats wrote the very same files, so they are one run");
                    *known = run;
                }
                None => {
                    report.links.push(format!("{link_base}{}", api::link::run(&run.id)));
                    report.import.runs.push(run);
                }
            }
        }
        report.import.skipped.extend(imported.skipped);
        report.import.failed.extend(imported.failed);
        report.import.unread.extend(imported.unread);
        report.import.assumptions.extend(imported.assumptions);
    }

    fn print(&self, report: &Report) -> anyhow::Result<()> {
        let mut notes = vec![format!("The results are in {}.", report.output.display())];
        if !report.links.is_empty() {
            notes.extend(
                report
                    .group
                    .iter()
                    .map(|group| format!("Compare these repeats by their tag: profboard compare BASE {group}")),
            );
            notes.extend(
                self.target
                    .server()
                    .is_none()
                    .then(|| "Links open while `profboard serve` runs on this store.".to_owned()),
            );
        }
        output::note(&notes.join("\n"));
        if self.format.json || !report.links.is_empty() {
            self.format.print(report, |_| format!("{}\n{}", describe_runs(&report.import), report.links.join("\n")))?;
        }
        Ok(())
    }

    /// The command that imports a folder as this one would. It holds no token.
    pub(super) fn import_command(&self, data: &DataFolder, folder: &Path, options: &api::ImportOptions) -> Invocation {
        let mut command = Invocation::of(["profboard", "import"]);
        command.add([folder]).add((options.grouping == api::Grouping::OneRun).then_some("--one-run"));
        let tags = options.tag.iter().map(|tag| ("--tag", Some(tag.clone())));
        let measures = options.measure.iter().map(|measure| ("--measure", Some(measure.clone())));
        let place = match self.target.server() {
            Some(server) => ("--server", Some(server.to_string())),
            None => ("--data", data.given().map(|folder| folder.to_string_lossy().into_owned())),
        };
        let flags = [
            ("--name", options.name.clone()),
            ("--arch", options.arch.clone()),
            ("--device", options.device.clone()),
            place,
        ];
        command.add(
            flags
                .into_iter()
                .chain(tags)
                .chain(measures)
                .filter_map(|(flag, value)| Some(format!("{flag}={}", value?))),
        );
        command
    }
}
