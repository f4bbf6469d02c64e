//! One upload and its import. It goes on while the user looks at other pages.

use std::collections::BTreeMap;

use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use leptos::task::spawn_local;
use profboard_api::{Grouping, ImportOptions, ImportReport, Job, JobState, PROJECT_TAG, link};
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{FormData, ProgressEvent, XmlHttpRequest};

use super::files::{Files, Picked};
use super::regrouping::Regrouping;
use crate::address::Address;
use crate::browser::Kept;
use crate::client::{self, Changes, Failure};
use crate::components::{Toasts, parse_measures, parse_tags};
use crate::project::Projects;

const POLL_MS: u32 = 120;
/// The import goes on while the server cannot be reached, so it is asked again each second for this long.
const PATIENCE_SECONDS: u32 = 120;
/// The setting that names the import that this tab follows.
const FOLLOWED_JOB: &str = "import";
const BROKEN_UPLOAD: &str =
    "The upload broke off. The server may be down, or the files over its size limit or unreadable.";

#[derive(Clone)]
pub enum Stage {
    Idle,
    Uploading { sent: f64, total: f64 },
    Importing(Job),
    Done(ImportReport),
    Stopped(String),
}

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub project: RwSignal<String>,
    pub name: RwSignal<String>,
    pub device: RwSignal<String>,
    pub arch: RwSignal<String>,
    pub tags: RwSignal<String>,
    pub measures: RwSignal<String>,
    pub grouping: RwSignal<Grouping>,
}

impl Settings {
    fn options(self) -> Result<ImportOptions, String> {
        let given =
            |field: RwSignal<String>| Some(field.get_untracked().trim().to_owned()).filter(|text| !text.is_empty());
        let written =
            |pairs: BTreeMap<String, String>| pairs.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let tags = parse_tags(&self.tags.get_untracked())?;
        Ok(ImportOptions {
            project: given(self.project).filter(|_| !tags.contains_key(PROJECT_TAG)),
            name: given(self.name),
            tag: written(tags),
            measure: written(parse_measures(&self.measures.get_untracked())?),
            arch: given(self.arch),
            device: given(self.device),
            grouping: self.grouping.get_untracked(),
            ..ImportOptions::default()
        })
    }

    /// Left standing, one import's device would be stamped on the next one's runs.
    fn clear(self) {
        [self.name, self.device, self.arch, self.tags, self.measures].iter().for_each(|field| field.set(String::new()));
        self.grouping.set(Grouping::Auto);
    }
}

#[derive(Clone, Copy)]
pub struct Importer {
    pub(super) stage: RwSignal<Stage>,
    pub(super) settings: Settings,
    /// Kept so that they can be imported again, grouped another way.
    last: StoredValue<(Files, ImportOptions), LocalStorage>,
    pub(super) regrouping: StoredValue<Regrouping>,
    request: StoredValue<Option<XmlHttpRequest>, LocalStorage>,
    address: Address,
    changes: Changes,
    toasts: Toasts,
}

impl Importer {
    pub fn provide() {
        let importer = Self {
            stage: RwSignal::new(Stage::Idle),
            settings: Settings::default(),
            last: StoredValue::new_local(Default::default()),
            regrouping: StoredValue::default(),
            request: StoredValue::new_local(None),
            address: Address::current(),
            changes: Changes::current(),
            toasts: Toasts::current(),
        };
        provide_context(importer);
        let project = Projects::current().current;
        Effect::new(move || importer.settings.project.set(project.get()));
        window_event_listener(leptos::ev::beforeunload, move |event| {
            if matches!(importer.stage.try_get_untracked(), Some(Stage::Uploading { .. })) {
                event.prevent_default();
            }
        });
        if let Some(id) = Kept::InTab.get(FOLLOWED_JOB) {
            spawn_local(
                async move { importer.finish(importer.follow(Job { id, ..Job::default() }).await.map(Some)).await },
            );
        }
    }

    pub(super) fn current() -> Self {
        expect_context()
    }

    pub(super) fn is_busy(self) -> bool {
        matches!(*self.stage.read(), Stage::Uploading { .. } | Stage::Importing(_))
    }

    pub(super) fn start(self, picked: Picked) {
        if untrack(|| self.is_busy()) {
            return self.toasts.complain("An import is still running. Drop these again when it has finished.");
        }
        if untrack(|| self.address.path()) != "import" {
            self.address.go("import");
        }
        let picked = picked.map_err(|path| format!("The browser cannot read {path}, so nothing was imported."));
        match picked.and_then(|files| Ok((files, self.settings.options()?))) {
            Ok((files, _)) if files.is_empty() => self.stop("That folder holds no files, so nothing was imported."),
            Ok(chosen) => {
                self.last.set_value(chosen);
                self.regrouping.set_value(Regrouping::default());
                self.run();
            }
            Err(problem) => self.stop(&problem),
        }
    }

    /// After a reload the files are no longer at hand.
    pub(super) fn can_regroup(self) -> bool {
        !self.last.read_value().0.is_empty()
    }

    pub(super) fn regroup(self, grouping: Grouping) {
        self.last.update_value(|(_, options)| options.grouping = grouping);
        self.run();
    }

    pub(super) fn cancel(self) {
        match self.stage.get_untracked() {
            Stage::Importing(job) => {
                self.toasts.change(async move { client::delete(&format!("imports/{}", job.id)).await })
            }
            _ => drop(self.request.get_value().map(|request| request.abort())),
        }
    }

    fn stop(self, reason: &str) {
        self.stage.set(Stage::Stopped(reason.to_owned()));
        self.tell(reason, true);
    }

    /// The import's own page says it in full.
    fn tell(self, outcome: &str, is_failure: bool) {
        match (untrack(|| self.address.path()) == "import", is_failure) {
            (true, _) => {}
            (_, true) => self.toasts.complain(format!("{outcome} The Import page has the details.")),
            _ => self.toasts.say(outcome),
        }
    }

    fn run(self) {
        self.stage.set(Stage::Uploading { sent: 0.0, total: 0.0 });
        // The last report's ticks and search are not meant for the next one.
        if untrack(|| self.address.path()) == "import" {
            self.address.forward("import");
        }
        spawn_local(async move { self.finish(self.upload_and_follow().await).await });
    }

    async fn finish(self, outcome: Result<Option<Job>, Failure>) {
        Kept::InTab.set(FOLLOWED_JOB, "");
        match outcome {
            Ok(Some(Job { state: JobState::Done, report: Some(report), .. })) => {
                self.settings.clear();
                self.regrouping.set_value(self.regrouping.get_value().after(&report).await);
                self.tell(&super::report::summary(&report, report.known.len()), !report.failed.is_empty());
                self.stage.set(Stage::Done(report));
            }
            Ok(Some(_)) => self.stop("The import was cancelled. Runs that had already finished are kept."),
            Ok(None) => self.stop("The upload was cancelled, and nothing was imported."),
            Err(failure) => self.stop(&failure.message),
        }
        self.changes.announce();
    }

    /// `None` where the upload was cancelled.
    async fn upload_and_follow(self) -> Result<Option<Job>, Failure> {
        let broken = |_| Failure::new(0, BROKEN_UPLOAD);
        let Some((status, body)) = self.upload().await.map_err(broken)? else { return Ok(None) };
        if !(200..300).contains(&status) {
            return Err(Failure::from_answer(status, &body));
        }
        self.follow(client::decode(&body)?).await.map(Some)
    }

    async fn follow(self, mut job: Job) -> Result<Job, Failure> {
        Kept::InTab.set(FOLLOWED_JOB, &job.id);
        let mut failures = 0;
        while job.state == JobState::Running {
            self.stage.set(Stage::Importing(job.clone()));
            TimeoutFuture::new(if failures == 0 { POLL_MS } else { 1000 }).await;
            match client::get(&format!("imports/{}", job.id)).await {
                Ok(now) => (job, failures) = (now, 0),
                Err(failure) if matches!(failure.status, 0 | 408 | 429 | 500..) && failures < PATIENCE_SECONDS => {
                    failures += 1
                }
                Err(failure) => return Err(failure),
            }
        }
        Ok(job)
    }

    /// Through XMLHttpRequest, since `fetch` reports no progress for an upload.
    async fn upload(self) -> Result<Option<(u16, String)>, JsValue> {
        let ((files, options), form, request) = (self.last.get_value(), FormData::new()?, XmlHttpRequest::new()?);
        for (path, file) in &files {
            form.append_with_blob_and_filename("files", file, path)?;
        }
        let on_progress = Closure::<dyn Fn(ProgressEvent)>::new(move |event: ProgressEvent| {
            self.stage.set(Stage::Uploading { sent: event.loaded(), total: event.total() });
        });
        request.upload()?.set_onprogress(Some(on_progress.as_ref().unchecked_ref()));
        let ended = js_sys::Promise::new(&mut |done, failed| {
            request.set_onload(Some(&done));
            request.set_onabort(Some(&done));
            request.set_onerror(Some(&failed));
        });
        request.open("POST", &client::url(&format!("imports?{}", link::query(&options))))?;
        request.send_with_opt_form_data(Some(&form))?;
        self.request.set_value(Some(request.clone()));
        let outcome = JsFuture::from(ended).await;
        request.upload()?.set_onprogress(None);
        outcome?;
        let status = request.status()?;
        Ok((status != 0).then_some((status, request.response_text()?.unwrap_or_default())))
    }
}
