//! The files that pages make. Each says which runs it is of, and what narrowed it.

use leptos::prelude::*;
use leptos::tachys::reactive_graph::OwnedView;
use leptos::task::spawn_local;
use profboard_api::{Run, format, gpus_of, sheet};

use crate::address::Address;
use crate::{browser, client};

/// Of more runs than this, a file names the first and counts the rest.
const NAMED_RUNS: usize = 20;

/// What the charts and tables in a part of a page cover. A page, and each part that narrows it, adds what it knows.
#[derive(Clone, Default)]
pub struct Scope {
    /// Their names and GPUs are looked up when a file is made.
    run_ids: Vec<String>,
    lines: Vec<(String, Value)>,
}

#[derive(Clone)]
enum Value {
    Text(String),
    /// Of the address, as it is when a file is made.
    Parameter(String),
}

impl Scope {
    /// That of the part of the page around the caller.
    pub fn current() -> Self {
        use_context().unwrap_or_default()
    }

    pub fn of_runs(run_ids: Vec<String>) -> Self {
        Self { run_ids, lines: Vec::new() }
    }

    /// For runs that are too many to look up.
    pub fn of_named_runs(names: &[&str], gpus: &[String]) -> Self {
        Self::default().line("Runs", listed(names)).line("GPUs", gpus.join(", "))
    }

    /// It takes the place of a line with the same name. Empty text is left out of the file.
    pub fn line(self, name: &str, text: impl Into<String>) -> Self {
        self.with(name, Value::Text(text.into()))
    }

    /// A line with the values of a parameter of the address.
    pub fn parameter(self, name: &str, parameter: impl Into<String>) -> Self {
        self.with(name, Value::Parameter(parameter.into()))
    }

    /// For a part of the page that these lines do not narrow.
    pub fn without(mut self, names: &[&str]) -> Self {
        self.lines.retain(|(name, _)| !names.contains(&name.as_str()));
        self
    }

    fn with(self, name: &str, value: Value) -> Self {
        let mut scope = self.without(&[name]);
        scope.lines.push((name.to_owned(), value));
        scope
    }

    /// Makes it the scope of all that `content` builds.
    pub fn around<V: IntoAny>(self, content: impl FnOnce() -> V) -> AnyView {
        let owner = Owner::new();
        let view = owner.with(|| {
            provide_context(self);
            content().into_any()
        });
        OwnedView::new_with_owner(view, owner).into_any()
    }

    /// Each line becomes a last column, so that the file stays a plain table and a row that is copied out keeps them.
    pub(super) fn save_csv(self, address: Address, title: &str, csv: String) {
        self.save(address, format!("{}.csv", browser::slug(title)), "text/csv", move |lines| {
            let columns = Vec::from_iter(lines.into_iter().map(|(name, text)| (format!("Scope: {name}"), text)));
            // Without the mark, Excel reads Chinese names, and even µs, in the system's old encoding.
            format!("\u{feff}{}", sheet::with_constant_columns(&csv, &columns))
        });
    }

    pub(super) fn save(
        self,
        address: Address,
        file_name: String,
        media_type: &'static str,
        contents: impl FnOnce(Vec<(String, String)>) -> String + 'static,
    ) {
        let text = |(name, value)| match value {
            Value::Text(text) => (name, text),
            Value::Parameter(parameter) => (name, untrack(|| address.all(&parameter)).join(", ")),
        };
        let own = Vec::from_iter(self.lines.into_iter().map(text));
        spawn_local(async move {
            let mut lines = [run_lines(self.run_ids).await, own].concat();
            lines.retain(|(_, text)| !text.trim().is_empty());
            browser::download(&file_name, media_type, &contents(lines));
        });
    }

    /// A run's name, with its id and whether it was measured.
    pub fn run_name(run: &Run) -> String {
        format!("{} ({}{})", run.name, run.id, if run.is_synthetic() { ", synthetic" } else { "" })
    }
}

fn listed(names: &[&str]) -> String {
    match names.len() > NAMED_RUNS {
        true => format!("{} in all: {}, …", format::count(names.len() as u64), names[..NAMED_RUNS].join(", ")),
        false => names.join(", "),
    }
}

async fn run_lines(ids: Vec<String>) -> Vec<(String, String)> {
    let (mut names, mut gpus) = (Vec::new(), Vec::new());
    for id in ids {
        // What is on the page can still be saved after its run or the server has gone.
        let run = client::get::<Run>(&format!("runs/{id}")).await.ok();
        names.push(run.as_ref().map_or(id, Scope::run_name));
        gpus.push(run.map_or_else(|| "unknown".to_owned(), |run| gpus_of([&run]).concat()));
    }
    vec![("Runs".to_owned(), names.join(", ")), ("GPUs".to_owned(), gpus.join(", "))]
}
