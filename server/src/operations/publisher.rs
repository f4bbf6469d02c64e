//! Publishes the runs of one import, several at a time, and notes what became of each.

use std::collections::HashMap;
use std::mem::take;

use profboard_api as api;
use profboard_import::{Note, Plan, PlannedRun};
use profboard_store::{Finished, Publication, RunEdit, Store};

use super::runs;

pub struct Publisher<'a> {
    store: &'a Store,
    edit: &'a RunEdit,
    run_count: usize,
    waiting: Vec<Publication<'a>>,
    published: Vec<api::Run>,
    /// By run id, where it was first published from.
    origins: HashMap<String, String>,
    notes: Plan,
}

impl<'a> Publisher<'a> {
    pub fn new(store: &'a Store, edit: &'a RunEdit, run_count: usize, notes: Plan) -> Self {
        Self { store, edit, run_count, waiting: Vec::new(), published: Vec::new(), origins: HashMap::new(), notes }
    }

    pub fn add(&mut self, run: &PlannedRun, id: String, dataset: Finished<'a>) {
        // Whether it is a repeat depends on how the earlier one fares.
        if self.waiting.iter().any(|earlier| earlier.id == id) {
            self.flush();
        }
        let name =
            self.edit.name.as_ref().filter(|_| !self.origins.contains_key(&id)).map(|name| match self.run_count {
                1 => name.clone(),
                _ => format!("{name}/{}", run.name),
            });
        let edit = RunEdit { name, ..self.edit.clone() };
        self.waiting.push(Publication { dataset, id, name: run.name.clone(), origin: run.origin(), edit });
        if Publication::fill_a_transaction(&self.waiting) {
            self.flush();
        }
    }

    pub fn fail(&mut self, failure: Note) {
        self.notes.failed.push(failure);
    }

    pub fn flush(&mut self) {
        if self.waiting.is_empty() {
            return;
        }
        let origins: Vec<String> = self.waiting.iter().map(|one| one.origin.clone()).collect();
        for (origin, outcome) in origins.into_iter().zip(self.store.publish(take(&mut self.waiting))) {
            match outcome {
                Ok(run) if self.origins.contains_key(&run.id) => {
                    self.notes.skipped.push(Note::new(origin, format!("repeats {}", self.origins[&run.id])));
                }
                Ok(run) => {
                    self.published.push(runs::describe(&run));
                    self.origins.insert(run.id, origin);
                }
                Err(error) => self.fail(Note::new(origin, error.to_string())),
            }
        }
    }

    pub fn finish(mut self) -> (Vec<api::Run>, Plan) {
        self.flush();
        (self.published, self.notes)
    }
}
