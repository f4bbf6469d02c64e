//! The results of vLLM's and SGLang's serving benchmarks. They make no run, and give measures to the profile beside them.

use profboard_model::RunMeasure;
use serde_json::Value;

use crate::error::Result;
use crate::input::InputFile;
use crate::plan::{BenchmarkResult, Planner};
use crate::read::json::{self, JsonReader};

const RATES: [(&str, &str); 5] = [
    ("request_throughput", "requests/s"),
    ("output_throughput", "tokens/s"),
    ("total_token_throughput", "tokens/s"),
    ("total_throughput", "tokens/s"),
    ("request_goodput", "requests/s"),
];
const LATENCIES: [&str; 5] = ["ttft", "tpot", "itl", "e2el", "e2e_latency"];
const STATISTICS: [&str; 3] = ["mean", "median", "p99"];
/// Latencies are of the requests that completed, so from this share of failures on they flatter the server.
const MOST_FAILED: f64 = 0.01;

pub(super) fn plan(planner: &mut Planner) {
    for (file, mut results) in planner.take_sound(|file| is_result(file).then(|| Ok((file.clone(), read(file)?)))) {
        match (results.pop(), results.len()) {
            (Some(result), 0) if !result.measures.is_empty() => planner.add_result(file, result),
            (_, 0) => planner.skip(file.path(), "this serving benchmark has no latency or throughput above zero"),
            (_, earlier) => planner.skip(
                file.path(),
                format!(
                    "it holds {} results of a serving benchmark; keep only the line that belongs to the profile",
                    earlier + 1
                ),
            ),
        }
    }
}

/// SGLang puts its server's settings, which can be long, before the figures.
fn is_result(file: &InputFile) -> bool {
    let head = json::head(file);
    let has = |keys: &[&str]| keys.iter().all(|key| head.contains(&format!("\"{key}\"")));
    head.starts_with('{')
        && (has(&["total_input_tokens", "output_throughput"]) || has(&["backend", "request_rate", "server_info"]))
}

/// SGLang adds a line to its file for each benchmark.
fn read(file: &InputFile) -> Result<Vec<BenchmarkResult>> {
    json::read(file, |json| {
        let mut results = Vec::new();
        while json.is_at_object()? {
            results.push(result(json)?);
        }
        Ok(results)
    })
}

fn result(json: &mut JsonReader) -> Result<BenchmarkResult> {
    let (mut measures, mut requests) = (Vec::new(), [None; 3]);
    json.object(|json, key| {
        if let Some(at) = ["num_prompts", "completed", "failed"].iter().position(|known| *known == key) {
            requests[at] = json.value::<Value>()?.as_u64();
            return Ok(());
        }
        let Some((name, unit, is_higher_better)) = describe(key) else { return json.skip() };
        // What could not be measured is written as 0.
        let value = json.value::<Value>()?.as_f64().filter(|value| *value > 0.0);
        measures.extend(value.map(|value| RunMeasure {
            name: name.into(),
            unit: unit.into(),
            value,
            is_higher_better,
        }));
        Ok(())
    })?;
    Ok(BenchmarkResult { measures, flaw: failures(requests) })
}

fn failures([sent, completed, failed]: [Option<u64>; 3]) -> Option<String> {
    let failed = failed.or_else(|| sent?.checked_sub(completed?))?;
    let all = failed.saturating_add(completed?);
    (failed > 0 && failed as f64 >= MOST_FAILED * all as f64).then(|| format!("{failed} of {all} requests failed"))
}

fn describe(key: &str) -> Option<(&str, &str, bool)> {
    // Some versions of vLLM end one key with a colon.
    let key = key.trim_end_matches(':');
    let latency = || {
        let name = key.strip_suffix("_ms")?;
        let (statistic, latency) = name.split_once('_')?;
        (STATISTICS.contains(&statistic) && LATENCIES.contains(&latency)).then_some((name, "ms", false))
    };
    RATES.iter().find(|rate| rate.0 == key).map(|&(name, unit)| (name, unit, true)).or_else(latency)
}
