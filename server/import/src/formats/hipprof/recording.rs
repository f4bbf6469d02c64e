//! The files of one traced execution, and the parts that they are read as.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use profboard_model::{Process, RunBuilder};

use super::api_names::ApiNames;
use super::database::{self, TraceDatabase, Traced};
use super::event::note_isa_hint;
use super::totals::{self, Totals};
use super::trace::{self, TraceFile};
use crate::error::Result;
use crate::input::InputFile;
use crate::plan::ImportPart;

#[derive(Default)]
pub(super) struct Recording {
    pub name: String,
    pub folder: String,
    /// The host and rank, where the folder's name gives them.
    pub place: Option<Process>,
    /// Each with only those of its processes that no database before it has.
    pub databases: Vec<TraceDatabase>,
    /// Read for the processes that no database has.
    pub traces: Vec<TraceFile>,
    pub pids_in_databases: BTreeSet<Option<i64>>,
    /// Read only where there are no events.
    pub totals: Vec<Totals>,
    pub api_names: ApiNames,
}

impl Recording {
    pub fn main_file(&self) -> Option<&InputFile> {
        let databases = self.databases.iter().map(|database| &database.file);
        databases
            .chain(self.traces.iter().map(|trace| &trace.file))
            .chain(self.totals.iter().map(|table| &table.file))
            .next()
    }

    pub fn processes(&self) -> impl Iterator<Item = &Traced> {
        self.databases.iter().flat_map(|database| &database.processes)
    }

    pub fn database_pids(&self) -> BTreeSet<i64> {
        self.processes().filter_map(|traced| traced.process.pid).collect()
    }

    pub fn date(&self) -> Option<i64> {
        self.processes().filter_map(|traced| traced.date).chain(self.traces.iter().filter_map(|trace| trace.date)).min()
    }

    /// A part for each process of a database. A trace has to be read through to find a process, so it is one part.
    pub fn into_parts(self) -> Vec<ImportPart> {
        let Self { name, place, databases, traces, pids_in_databases, totals, api_names, .. } = self;
        // Matching numbers to totals takes a pass over the calls, so it waits until the run is read.
        let searched = databases.clone();
        let api_names = Arc::new(LazyLock::new(move || api_names.matched(&searched)));
        let is_shared = databases.iter().map(|database| database.processes.len()).sum::<usize>() > 1;
        let mut parts = Vec::new();
        for TraceDatabase { file, processes } in databases {
            for mut traced in processes {
                if let Some(place) = &place {
                    traced.process = Process { pid: traced.process.pid, ..place.clone() };
                }
                let name = match traced.process {
                    _ if !is_shared => name.clone(),
                    Process { rank: Some(rank), .. } if place.is_none() => format!("{name} rank {rank}"),
                    Process { pid, .. } => pid.map_or_else(|| name.clone(), |pid| format!("{name} pid {pid}")),
                };
                let (source, api_names, identity) = (file.clone(), Arc::clone(&api_names), traced.identity.clone());
                let read = move |builder: &mut RunBuilder| database::read(&source, &traced, &api_names, builder);
                parts.push(part(name, vec![file.clone()], read).selecting(identity));
            }
        }
        if !traces.is_empty() {
            let files = traces.iter().map(|trace| trace.file.clone()).collect();
            let is_wanted = move |pid| !pids_in_databases.contains(&pid);
            parts.push(part(name, files, move |builder| trace::read(&traces, &is_wanted, place.as_ref(), builder)));
        } else if !totals.is_empty() {
            let files = totals.iter().map(|table| table.file.clone()).collect();
            parts.push(part(name, files, move |builder| totals::read(&totals, place.as_ref(), builder)));
        }
        parts
    }
}

/// Any part may be the last of its run, so each leaves the notes that describe the run so far.
pub(super) fn part(
    name: String,
    files: Vec<InputFile>,
    read: impl Fn(&mut RunBuilder) -> Result<()> + Send + Sync + 'static,
) -> ImportPart {
    ImportPart::new(name, files, move |builder| {
        read(builder)?;
        note_isa_hint(builder);
        builder.expect_kernels("The trace has only host calls or copies.");
        Ok(())
    })
}
