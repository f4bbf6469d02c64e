//! Times the timeline's requests over HTTP on a run of ten million dispatches, or of the number given as an argument.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use profboard_analysis::Summarizer;
use profboard_analysis::timeline::TimelineBuilder;
use profboard_api::format;
use profboard_model::{Device, Dispatch, Lane, RunBuilder, Summary};
use profboard_store::{PackedNode, Publication, RunEdit, Store};

const RUN: &str = "0123456789abcdef";
const KERNELS: usize = 500;
const WIDTH: u32 = 2400;
const TRIES: i64 = 40;

/// Two GPUs with two queues each. Returns the run's length.
fn write_run(folder: &Path, dispatches: u64) -> Result<i64> {
    let store = Store::open(folder)?;
    let scratch = store.scratch()?;
    let mut sinks = (store.begin_dataset(&scratch), (Summarizer::default(), TimelineBuilder::default()));
    let mut builder = RunBuilder::new(&mut sinks);
    let kernels: Vec<_> = (0..KERNELS).map(|index| builder.kernel(&format!("kernel_{index}"))).collect();
    let mut queues = [0, 1, 2, 3].map(|queue| {
        let device = Some(builder.device(Device { number: Some(queue / 2), ..Device::default() }));
        (builder.lane(Lane { device, queue: Some(queue), ..Lane::default() }), 0)
    });
    let mut random = fastrand::Rng::with_seed(1);
    for id in 0..dispatches as i64 {
        let (lane, now) = &mut queues[id as usize % 4];
        let kernel = (random.f64().powi(4) * KERNELS as f64) as usize;
        let usual = 2000 + 997 * (kernel as i64 % 97);
        let (start, duration) = (*now, usual + random.i64(0..usual / 10));
        *now = start + duration + random.i64(500..4000);
        let (start_ns, duration_ns, source_id) = (Some(start), Some(duration), Some(id));
        let (kernel, lane) = (kernels[kernel], *lane);
        builder.dispatch(Dispatch { kernel, lane, start_ns, duration_ns, source_id, ..Dispatch::default() })?;
    }
    let run = builder.finish()?;
    let (mut dataset, (summarizer, events)) = sinks;
    let mut writer = dataset.timeline()?;
    let built = events
        .finish(&run, &mut |id, node| writer.node(PackedNode::new(id, node.clone())))?
        .context("the run has no timeline")?;
    writer.finish(&built.timeline, built.names.spelt_out(&run))?;
    let summary = Summary { elapsed: built.elapsed, ..summarizer.finish(&run) };
    let (dataset, [id, name, origin]) =
        (dataset.finish("rocpd", run, summary)?, [RUN, "large", "generated"].map(String::from));
    store
        .publish(vec![Publication {
            upload: Default::default(),
            dataset,
            id,
            seating: None,
            name,
            origin,
            edit: RunEdit::default(),
        }])
        .remove(0)?;
    Ok(built.timeline.end_ns)
}

fn measure(address: &str, end_ns: i64) -> Result<()> {
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    // Each try is at another place of the run.
    let report = |title: String, length: i64, route: &dyn Fn(i64) -> String| -> Result<()> {
        let time = |index| {
            let url = format!("{address}/api/v1/runs/{RUN}/timeline{}", route((end_ns - length) / TRIES * index));
            let start = Instant::now();
            agent.get(url).header("accept-encoding", "gzip").call()?.body_mut().read_to_vec()?;
            Ok(start.elapsed())
        };
        let mut times: Vec<Duration> = (0..TRIES).map(time).collect::<Result<_>>()?;
        times.sort();
        println!("{title} | {:.1?} | {:.1?}", times[times.len() / 2], times[times.len() * 95 / 100]);
        Ok(())
    };
    println!("Request | median | p95");
    report("Tracks".to_owned(), 0, &|_| String::new())?;
    report("Time split".to_owned(), 0, &|_| "/split".to_owned())?;
    for length in std::iter::successors(Some(end_ns), |length| Some(length / 4)).take_while(|length| *length > 10_000) {
        let window = |from| format!("/window?from={from}&to={}&width={WIDTH}", from + length);
        report(format!("Window of {}", format::duration(length as f64)), length, &window)?;
    }
    report("Next match".to_owned(), 0, &|at| format!("/search?q=kernel_499&at={at}"))?;
    report("One event".to_owned(), 0, &|_| "/event?row=0&at=0".to_owned())?;
    for length in [end_ns / 100, end_ns] {
        for (title, part) in [("Time split", "split"), ("Kernels", "kernels")] {
            let range = |from| format!("/{part}?range={from}-{}", from + length);
            report(format!("{title} of a range of {}", format::duration(length as f64)), length, &range)?;
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let dispatches = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(10_000_000);
    let folder = tempfile::tempdir()?;
    let end_ns = write_run(folder.path(), dispatches)?;
    let bytes = std::fs::metadata(folder.path().join("profboard.sqlite"))?.len();
    println!("{} dispatches, {:.1} bytes each on disk", format::count(dispatches), bytes as f64 / dispatches as f64);

    let mut serve = Command::new(env!("CARGO_BIN_EXE_profboard"));
    serve.args(["serve", "--listen", "127.0.0.1:0", "--data"]).arg(folder.path());
    let mut server = serve.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut stdout = BufReader::new(server.stdout.take().context("the server has no output")?);
    let mut line = String::new();
    stdout.read_line(&mut line)?;
    let address = line.split_whitespace().find(|word| word.starts_with("http://")).context("the server did not start");
    let measured = address.and_then(|address| measure(address.trim_end_matches('/'), end_ns));
    server.kill()?;
    server.wait()?;
    measured
}
