//! What the lines around a table say: which operator it is of, how it was run, and whether it ended early.

use std::collections::VecDeque;

use profboard_model::{Benchmark, BenchmarkCell};
use regex::regex;

use super::cells::shortened;
use super::{Results, names};

const NO_TABLE: &str = "the log has no table for it";

#[derive(Default)]
pub(super) struct Narration {
    /// Named by the last command, and still without a table.
    expected: VecDeque<Benchmark>,
    /// TritonBench's launcher started the command, so a table has to follow.
    is_table_due: bool,
    /// The input being run, and how many lines are left until it is printed.
    input: (Option<String>, u8),
    exception: Option<Exception>,
}

struct Exception {
    implementation: Option<String>,
    input: Option<String>,
    message: Option<String>,
}

/// The value of `--name value` or `--name=value`.
fn option<'a>(words: &[&'a str], name: &str) -> Option<&'a str> {
    words.iter().enumerate().rev().find_map(|(at, word)| match word.strip_prefix(name)? {
        "" => words.get(at + 1).copied(),
        rest => rest.strip_prefix('='),
    })
}

impl Narration {
    pub fn hear(&mut self, line: &str, results: &mut Results) {
        let notable = regex!(r"run\.py .*--(op|kernel)[ =]|Running (input ID|\S+ benchmark with)|terminating early");
        if self.input.1 > 0 {
            self.input.1 -= 1;
            self.input.0 = (self.input.1 == 0).then(|| line.trim().to_owned());
        }
        let is_raised = || regex!(r"^[\w.]*(Error|Exception|Interrupt)(: |$)").is_match(line);
        if let Some(exception) = self.exception.as_mut().filter(|_| is_raised()) {
            exception.message = Some(shortened(line));
        }
        if !notable.is_match(line) {
            return;
        }
        if line.contains("terminating early with partial results") {
            let implementation = regex!(r"on backend (\S+),").captures(line).map(|found| found[1].to_owned());
            self.exception = Some(Exception { implementation, input: self.input.0.take(), message: None });
        } else if line.contains("Running input ID") {
            // A table of one cell follows: a title, dashes and the input.
            self.input = (None, 3);
        } else if let Some(found) = regex!(r"Running (\S+) benchmark with .*Helion").captures(line) {
            let named = names::benchmark(&found[1]);
            if self.expected.front().is_none_or(|expected| expected.operator != named.operator) {
                self.expected = [named].into();
            }
        } else if line.contains("run.py ") {
            self.command(line, results);
        }
    }

    fn command(&mut self, line: &str, results: &mut Results) {
        self.finish(results);
        let words: Vec<&str> = line.split_whitespace().map(|word| word.trim_matches(['\'', '"'])).collect();
        let operators = option(&words, "--op");
        let flagged = ["bwd", "fwd_bwd", "fwd_no_grad"]
            .into_iter()
            .find(|mode| words.contains(&format!("--{}", mode.replace('_', "-")).as_str()));
        let mode = flagged.or(option(&words, "--mode")).or(operators.and(Some("fwd")));
        let listed = option(&words, "--benchmark-name").filter(|_| operators.is_some()).or(operators);
        for name in listed.or(option(&words, "--kernel")).unwrap_or_default().split(',').filter(|name| !name.is_empty())
        {
            let mut benchmark = names::benchmark(name);
            benchmark.mode = benchmark.mode.or(mode.map(str::to_owned));
            if let Some(skipped) = option(&words, "--skip") {
                results.skipped.add(&benchmark.operator, skipped.split(',').map(str::to_owned).collect());
            }
            self.expected.push_back(benchmark);
        }
        self.is_table_due = line.contains("[tritonbench] Running") && !words.contains(&"--skip-print");
        let timing = words.contains(&"--cudagraph").then_some("cudagraph").or(option(&words, "--latency-measure-mode"));
        for (key, value) in [("precision", option(&words, "--precision")), ("timing", timing)] {
            let Some(value) = value else { continue };
            let known = results.metadata.entry(key.to_owned()).or_insert_with(|| value.to_owned());
            if !known.split(", ").any(|known| known == value) {
                *known += &format!(", {value}");
            }
        }
    }

    /// The benchmark that the next table is of, still without its cells. Its operator is empty where none was named.
    pub fn next_benchmark(&mut self) -> Benchmark {
        let mut benchmark = self.expected.pop_front().unwrap_or_default();
        self.input = (None, 0);
        let Some(Exception { implementation, input, message }) = self.exception.take() else { return benchmark };
        let message = message.unwrap_or_else(|| "an exception was raised".to_owned());
        benchmark.crash = Some(message.clone());
        benchmark.cells.extend(implementation.zip(input).map(|(implementation, input)| BenchmarkCell {
            input,
            implementation,
            failure: Some(message),
            ..BenchmarkCell::default()
        }));
        benchmark
    }

    /// Records what was started and never printed a table as crashed.
    pub fn finish(&mut self, results: &mut Results) {
        while !self.expected.is_empty() && (self.is_table_due || self.exception.is_some()) {
            let mut benchmark = self.next_benchmark();
            benchmark.crash.get_or_insert_with(|| NO_TABLE.to_owned());
            results.benchmarks.push(benchmark);
        }
        *self = Self::default();
    }
}
