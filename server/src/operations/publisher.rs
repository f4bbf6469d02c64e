//! Publishes the runs of one import, several at a time, and notes what became of each.

use std::collections::{BTreeMap, HashMap};
use std::mem::take;

use profboard_api as api;
use profboard_import::{Note, Plan, PlannedRun};
use profboard_model::Device;
use profboard_store::{Finished, Publication, Published, RunEdit, Seating, Store, Upload};

use super::import::{self, Options};
use super::{comments, known, measures, runs, tokens};

const UPLOAD_ID_LENGTH: usize = 12;

/// A run that is ready to be published.
pub struct ReadRun<'scratch> {
    pub id: String,
    pub seating: Option<Seating>,
    /// As its files give them.
    pub devices: Vec<Device>,
    pub metadata: BTreeMap<String, String>,
    pub unread: Vec<String>,
    pub dataset: Finished<'scratch>,
}

pub struct Publisher<'a> {
    store: &'a Store,
    options: &'a Options,
    upload: Upload,
    run_count: usize,
    waiting: Vec<Publication<'a>>,
    published: Vec<api::Run>,
    known: Vec<api::KnownRun>,
    unread: Vec<api::Unread>,
    /// By run id, where it was first published from.
    origins: HashMap<String, String>,
    notes: Plan,
}

impl<'a> Publisher<'a> {
    pub fn new(store: &'a Store, options: &'a Options, run_count: usize, notes: Plan) -> Self {
        let (waiting, published, known, unread, origins) = Default::default();
        let by = options.by.clone().or_else(comments::own_user);
        let upload = Upload { id: Some(tokens::random_secret()[..UPLOAD_ID_LENGTH].to_owned()), by };
        Self { store, options, upload, run_count, waiting, published, known, unread, origins, notes }
    }

    pub fn add(&mut self, run: &PlannedRun, ReadRun { id, seating, devices, metadata, unread, dataset }: ReadRun<'a>) {
        self.unread.extend((!unread.is_empty()).then(|| api::Unread { path: run.origin(), kinds: unread }));
        let mut edit = self.edit_for(run, &devices);
        let own = devices.iter().filter_map(|device| device.arch.as_ref()).filter(|_| edit.arch.is_none());
        let archs = edit.arch.iter().flatten().chain(own);
        if let Some(Err(cause)) =
            edit.product.iter().flatten().next().map(|name| super::devices::check_model(self.store, name, archs))
        {
            self.fail(Note::new(run.origin(), format!("it is imported without the model given: {cause}")));
            edit.product = None;
        }
        edit.tags.extend(run.result.flaw.clone().map(|flaw| (api::INVALID_TAG.to_owned(), Some(flaw))));
        edit.measures.extend(run.result.measures.iter().map(|measure| (measure.name.clone(), Some(measure.clone()))));
        match measures::of_run(&self.options.measures, &metadata) {
            Ok(given) => edit.measures.extend(given),
            Err(cause) => {
                self.fail(Note::new(run.origin(), format!("it is imported without the measures given: {cause}")))
            }
        }
        let upload = self.upload.clone();
        self.waiting.push(Publication {
            dataset,
            id,
            seating,
            name: run.name.clone(),
            origin: run.origin(),
            upload,
            edit,
        });
        if Publication::fill_a_transaction(&self.waiting) {
            self.flush();
        }
    }

    fn edit_for(&self, run: &PlannedRun, devices: &[Device]) -> RunEdit {
        let mut edit = self.options.edit.clone();
        if self.run_count > 1 {
            edit.name = edit.name.map(|name| format!("{name}/{}", run.name));
        }
        if self.options.only_unnamed {
            edit.arch.take_if(|_| devices.iter().any(|device| device.arch.is_some()));
            edit.product.take_if(|_| devices.iter().any(|device| device.product.is_some()));
        }
        edit
    }

    pub fn fail(&mut self, failure: Note) {
        self.notes.failed.push(failure);
    }

    pub fn flush(&mut self) {
        if self.waiting.is_empty() {
            return;
        }
        let asked: Vec<_> = self.waiting.iter().map(|one| (one.origin.clone(), one.edit.clone())).collect();
        for ((origin, edit), outcome) in asked.into_iter().zip(self.store.publish(take(&mut self.waiting))) {
            match outcome {
                Ok(Published { run, .. }) if self.origins.contains_key(&run.id) => {
                    self.notes.skipped.push(Note::new(origin, format!("repeats {}", self.origins[&run.id])));
                }
                Ok(Published { run, before }) => {
                    self.published.push(runs::describe(&run));
                    self.known.extend(before.map(|before| known::describe(&before, &run, &edit)));
                    self.origins.insert(run.id, origin);
                }
                Err(error) => self.fail(Note::new(origin, error.to_string())),
            }
        }
    }

    pub fn finish(mut self) -> api::ImportReport {
        self.flush();
        // One sync for all: it can take longer than a small run's whole import.
        if !self.published.is_empty()
            && let Err(error) = self.store.sync()
        {
            self.fail(Note::new("", format!("the runs were imported, but may not survive a power cut: {error}")));
        }
        api::ImportReport { runs: self.published, known: self.known, unread: self.unread, ..import::report(self.notes) }
    }
}
