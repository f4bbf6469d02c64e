use std::io::{self, Write};
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use futures_util::stream;
use profboard_api::Selection;
use profboard_api::timeline::{
    EventQuery, MatchQuery, RangeKernels, SampledTrack, TimeSplit, Timeline, TimelineEvent, TimelineMatch,
    TimelineWindow, WindowQuery,
};
use profboard_api::{Page, Paging};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use utoipa_axum::routes;

use super::{Answer, App, Routes};
use crate::http::extract::Query;
use crate::http::selection::{ByPlace, ByPlaceAndTime, SelectedRun};
use crate::operations::timeline::{self as operation, Trace};
use crate::operations::view::RunView;

/// A download holds one of the server's turns, so one that has stalled is cut off.
const MAX_STALL: Duration = Duration::from_secs(30);

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(timeline))
        .routes(routes!(timeline_window))
        .routes(routes!(timeline_samples))
        .routes(routes!(timeline_search))
        .routes(routes!(timeline_event))
        .routes(routes!(time_split))
        .routes(routes!(range_kernels))
        .routes(routes!(chrome_trace))
}

/// The tracks of a run's timeline. A run without real start times has none, and answers 404.
#[utoipa::path(get, path = "/runs/{id}/timeline", params(("id" = String, Path), ByPlace), responses((status = 200, body = Timeline)))]
async fn timeline(State(app): State<App>, run: SelectedRun) -> Answer {
    app.answer_about(run, operation::outline).await
}

/// What a window of so many pixels shows: single events where they can be told apart, and joined ones elsewhere.
#[utoipa::path(
    get, path = "/runs/{id}/timeline/window", params(("id" = String, Path), WindowQuery),
    responses((status = 200, body = TimelineWindow))
)]
async fn timeline_window(State(app): State<App>, run: SelectedRun, Query(query): Query<WindowQuery>) -> Answer {
    app.answer_about(run, move |view| operation::window(view, &query)).await
}

/// What was sampled during a window, such as each GPU's power.
#[utoipa::path(
    get, path = "/runs/{id}/timeline/samples", params(("id" = String, Path), WindowQuery),
    responses((status = 200, body = Page<SampledTrack>))
)]
async fn timeline_samples(State(app): State<App>, run: SelectedRun, Query(query): Query<WindowQuery>) -> Answer {
    app.answer_about(run, move |view| Ok(Paging::default().page(operation::samples(view, &query)?))).await
}

/// The next or the previous event whose name holds a text.
#[utoipa::path(
    get, path = "/runs/{id}/timeline/search", params(("id" = String, Path), MatchQuery),
    responses((status = 200, body = TimelineMatch))
)]
async fn timeline_search(State(app): State<App>, run: SelectedRun, Query(query): Query<MatchQuery>) -> Answer {
    app.answer_about(run, move |view| operation::search(view, &query)).await
}

/// One event, and the other end of its launch.
#[utoipa::path(
    get, path = "/runs/{id}/timeline/event", params(("id" = String, Path), EventQuery),
    responses((status = 200, body = TimelineEvent))
)]
async fn timeline_event(State(app): State<App>, run: SelectedRun, Query(query): Query<EventQuery>) -> Answer {
    app.answer_about(run, move |view| operation::event(view, &query)).await
}

/// Each GPU's time as compute, communication, copies and idle, and the longest gaps.
#[utoipa::path(
    get, path = "/runs/{id}/timeline/split", params(("id" = String, Path), ByPlaceAndTime),
    responses((status = 200, body = TimeSplit))
)]
async fn time_split(State(app): State<App>, run: SelectedRun) -> Answer {
    app.answer_about(run, operation::split).await
}

/// The kernel table of the dispatches that start in a range.
#[utoipa::path(
    get, path = "/runs/{id}/timeline/kernels", params(("id" = String, Path), Selection),
    responses((status = 200, body = RangeKernels))
)]
async fn range_kernels(State(app): State<App>, run: SelectedRun) -> Answer {
    app.answer_about(run, operation::kernels).await
}

/// The timeline as a Chrome trace, which Perfetto opens.
#[utoipa::path(
    get, path = "/runs/{id}/timeline/trace", params(("id" = String, Path), ByPlace),
    responses((status = 200, body = String, content_type = "application/json"))
)]
async fn chrome_trace(State(app): State<App>, run: SelectedRun) -> Answer {
    let trace = app.run(move |store| Trace::of(&RunView::open(store, &run.id, &run.selection)?)).await?;
    let download = format!("attachment; filename=\"{}.trace.json\"", trace.run_id());
    let (pieces, mut receiver) = mpsc::channel(4);
    let mut pipe = Pipe { pieces, runtime: Handle::current() };
    let writing = tokio::spawn(async move { app.run(move |_| trace.write(&mut pipe)).await });
    // An error at the end breaks the connection, so that half a trace is not taken for the whole.
    let outcome = stream::once(async {
        match writing.await {
            Ok(Ok(written)) => written.map(|()| Vec::new()),
            _ => Err(io::Error::other("the run cannot be read")),
        }
    });
    let pieces = stream::poll_fn(move |context| receiver.poll_recv(context).map(|piece| piece.map(Ok)));
    let body = Body::from_stream(stream::StreamExt::chain(pieces, outcome));
    Ok(([(CONTENT_TYPE, "application/json".to_owned()), (CONTENT_DISPOSITION, download)], body).into_response())
}

/// From a blocking thread to the body of an answer.
struct Pipe {
    pieces: mpsc::Sender<Vec<u8>>,
    runtime: Handle,
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = self.runtime.block_on(self.pieces.send_timeout(bytes.to_vec(), MAX_STALL));
        sent.map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
