//! Bringing results in.

mod files;
mod importer;
mod regrouping;
mod report;

pub use importer::Importer;
use importer::Stage;
use leptos::prelude::*;
use leptos::{ev, html};
use profboard_api::{Grouping, ImportReport, format};

use crate::account::Account;
use crate::client;
use crate::components::{Card, Command, Empty, Icon, ProjectField, Toasts};

#[component]
pub fn ImportPage() -> impl IntoView {
    crate::browser::set_title("Import");
    if !Account::current().can_edit() {
        return view! { <Empty title="Importing needs an editor's token" /> }.into_any();
    }
    let importer = Importer::current();
    let kind = Memo::new(move |_| std::mem::discriminant(&*importer.stage.read()));
    let stage = move || {
        // A memo that is only tracked is never computed, and so follows nothing.
        kind.get();
        match importer.stage.get_untracked() {
            Stage::Idle => ().into_any(),
            Stage::Uploading { .. } | Stage::Importing(_) => view! { <Progress /> }.into_any(),
            Stage::Done(report) => view! { <report::Report report /> }.into_any(),
            Stage::Stopped(reason) => view! { <p class="card problem" role="alert">{reason}</p> }.into_any(),
        }
    };
    view! {
        <h1>"Import"</h1>
        {stage}
        <Show when=move || !importer.is_busy()><DropZone /><Settings /></Show>
    }
    .into_any()
}

/// What an empty store shows.
#[component]
pub fn Welcome() -> impl IntoView {
    if !Account::current().can_edit() {
        return view! { <Empty title="No runs yet"><p>"Someone with an editor's token can import some."</p></Empty> }
            .into_any();
    }
    let (toasts, is_loading) = (Toasts::current(), RwSignal::new(false));
    let load_samples = move |_| {
        is_loading.set(true);
        toasts.change(async move {
            client::post::<ImportReport>("demo", &()).await.map(drop).inspect_err(|_| _ = is_loading.try_set(false))
        });
    };
    view! {
        <div class="welcome">
            <h1>"See what is slow, what changed, and why"</h1>
            <DropZone />
            <p class="actions">
                <span class="muted">"Nothing at hand?"</span>
                <button disabled=is_loading on:click=load_samples>"Load synthetic samples"</button>
            </p>
            <Card title="Record a profile">
                <Command label="AMD" text="rocprofv3 --kernel-trace --memory-copy-trace -d results -- ./app" />
                <Command label="AMD counters" text="rocprof-compute profile -n results -- ./app" />
                <Command label="Hygon" text="hipprof --hip-trace -o results/app ./app" />
                <Command label="Caliper" text="CALI_CONFIG=rocm-activity-profile ./app" />
            </Card>
        </div>
    }
    .into_any()
}

#[component]
fn DropZone() -> impl IntoView {
    let importer = Importer::current();
    let (folder, loose) = (NodeRef::<html::Input>::new(), NodeRef::<html::Input>::new());
    let chosen = move |event: ev::Event| importer.start(files::from_input(&event_target(&event)));
    let browse = |input: NodeRef<html::Input>| move |_| input.get_untracked().iter().for_each(|input| input.click());
    Effect::new(move || folder.get().iter().for_each(|input| input.set_webkitdirectory(true)));
    view! {
        <div class="drop-zone">
            <Icon name="upload" />
            <h2>"Drop result folders, files or archives anywhere"</h2>
            <p class="muted">"Output of rocprof, rocprof-compute, hipprof, Caliper, PyTorch, Nsight or TritonBench, as it is on disk or in a .zip or .tar.gz"</p>
            <div class="actions">
                <button class="primary" on:click=browse(folder)>"Choose a folder"</button>
                <button on:click=browse(loose)>"Choose files"</button>
            </div>
            {move || Some(importer.settings.project.get()).filter(|name| !name.is_empty()).map(|name| view! { <p class="muted">"They go into the project "<strong>{name}</strong>"."</p> })}
            <input type="file" hidden node_ref=folder data-picks="folder" on:change=chosen />
            <input type="file" hidden multiple node_ref=loose data-picks="files" on:change=chosen />
        </div>
    }
}

#[component]
fn Settings() -> impl IntoView {
    let settings = Importer::current().settings;
    let groupings = [
        (Grouping::Auto, "Work it out"),
        (Grouping::OneRun, "All in one run"),
        (Grouping::Separate, "A run for each process"),
    ];
    let choices = groupings.map(|(grouping, title)| {
        view! {
            <label class="check">
                <input type="radio" name="grouping" prop:checked=move || settings.grouping.get() == grouping on:change=move |_| settings.grouping.set(grouping) />
                {title}
            </label>
        }
    });
    view! {
        <Card title="Settings for the next import">
            <div class="form">
                <div class="fields">
                    <ProjectField name=settings.project />
                    <label>"Name"<input placeholder="From the files" bind:value=settings.name /></label>
                    <label>"Model"<input placeholder="From the files; hipprof records none" bind:value=settings.device /></label>
                    <label>"Architecture"<input placeholder="gfx936" bind:value=settings.arch /></label>
                </div>
                <div class="fields">
                    <label>"Tags, one to a line"<textarea rows="2" placeholder="commit=1a2b3c4" bind:value=settings.tags></textarea></label>
                    <label>"Measures, one to a line"<textarea rows="2" placeholder="ttft=120ms" bind:value=settings.measures></textarea></label>
                </div>
                <div class="actions" role="radiogroup" aria-label="Grouping"><span class="muted">"Group files into runs:"</span>{choices}</div>
            </div>
        </Card>
    }
}

#[component]
fn Progress() -> impl IntoView {
    let importer = Importer::current();
    let state = Memo::new(move |_| match importer.stage.get() {
        Stage::Uploading { sent, total } => ("Uploading", sent, total),
        Stage::Importing(job) if job.total_bytes.is_none() => ("Unpacking and finding runs", 0.0, 0.0),
        Stage::Importing(job) => ("Importing", job.done_bytes as f64, job.total_bytes.unwrap_or(0) as f64),
        _ => ("Finishing", 0.0, 0.0),
    });
    let share = move || state.with(|&(_, done, total)| (total > 0.0).then(|| done / total));
    let amount = move || {
        let (_, done, total) = state.get();
        (total > 0.0).then(|| format!("{} of {}", format::bytes(done), format::bytes(total)))
    };
    view! {
        <div class="card progress">
            <div class="actions">
                <strong role="status">{move || state.get().0}</strong>
                <span class="muted grow">{amount}</span>
                <button on:click=move |_| importer.cancel()>"Cancel"</button>
            </div>
            <progress aria-label="Progress" value=share></progress>
        </div>
    }
}

/// Takes files dropped on any page. A viewer's are taken too, or the browser would open them.
#[component]
pub fn DropAnywhere() -> impl IntoView {
    let (importer, is_over) = (Importer::current(), RwSignal::new(false));
    let (can_edit, toasts) = (Account::current().can_edit(), Toasts::current());
    let has_files =
        |event: &ev::DragEvent| event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0));
    let accept = move |event: ev::DragEvent| {
        if has_files(&event) {
            event.prevent_default();
            is_over.set(can_edit);
        }
    };
    let listeners = [
        window_event_listener(ev::dragenter, accept),
        window_event_listener(ev::dragover, accept),
        window_event_listener(ev::drop, move |event| {
            is_over.set(false);
            if let Some(data) = event.data_transfer().filter(|_| has_files(&event)) {
                event.prevent_default();
                if !can_edit {
                    return toasts.complain("Your token can only view. Importing needs an editor's token.");
                }
                let dropped = files::from_drop(&data);
                leptos::task::spawn_local(async move { importer.start(dropped.await) });
            }
        }),
    ];
    on_cleanup(move || listeners.into_iter().for_each(WindowListenerHandle::remove));
    view! { <div class="drop-veil" hidden=move || !is_over.get() on:dragleave=move |_| is_over.set(false)><p>"Drop to import"</p></div> }
}
