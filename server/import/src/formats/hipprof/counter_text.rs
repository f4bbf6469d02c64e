//! Counters as text: for each dispatch a line `kernel-name:"<symbol>"`, lines such as
//! ` L2 cache hit rate    59.6(%)`, and a blank line.

use profboard_model::Counter;

use super::counters::{CountedDispatch, Receiver};
use crate::error::{Result, excerpt};
use crate::input::InputFile;
use crate::read::number::{self, DecimalMark};
use crate::read::text::{Lines, tidy};

/// What the general, read and write sets end with.
const LAST_LABELS: [&str; 3] = ["L2 cache hit rate", "size of L2 cache read", "size of L2 cache write"];

fn kernel_name(line: &str) -> Option<&str> {
    const START: &str = "kernel-name:";
    let (start, rest) = line.trim().split_at_checked(START.len())?;
    start.eq_ignore_ascii_case(START).then(|| rest.trim_start())
}

pub(super) fn is_recognised(file: &InputFile) -> bool {
    file.head().lines().take(200).any(|line| kernel_name(line).is_some_and(|name| name.starts_with('"')))
}

/// The label, the value and the unit.
fn fields(line: &str) -> Option<(&str, &str, Option<&str>)> {
    let (rest, unit) = match line.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
        Some((rest, unit)) => (rest.trim_end(), Some(unit)),
        None => (line, None),
    };
    let (label, value) = rest.split_once("  ").or_else(|| rest.rsplit_once(char::is_whitespace))?;
    Some((label.trim_end(), value.trim_start(), unit))
}

#[derive(Default)]
struct TextBlock {
    sample: CountedDispatch,
    labels: Vec<String>,
    is_closed: bool,
}

impl TextBlock {
    fn add(&mut self, line: &str, counters: &mut Vec<Counter>) -> Result<(), String> {
        let (label, value, unit) =
            fields(line).ok_or_else(|| format!("{} is not a label and a value", excerpt(line)))?;
        if self.labels.iter().any(|known| known == label) {
            return Err(format!("{} is given twice for one dispatch", excerpt(label)));
        }
        self.labels.push(label.to_owned());
        self.is_closed = false;
        // Values have no thousands separators, so a comma is a decimal mark.
        let mark = if value.contains(',') { DecimalMark::Comma } else { DecimalMark::Point };
        let whole = || number::integer(value, DecimalMark::Unsettled);
        let size = || Ok::<_, String>(whole()?.and_then(|value| u64::try_from(value).ok()).map(|x| [x, 1, 1]));
        let small = || Ok::<_, String>(whole()?.and_then(|value| u32::try_from(value).ok()));
        let CountedDispatch { launch, pid, number, event, values, .. } = &mut self.sample;
        match label.to_ascii_lowercase().as_str() {
            "kernel dispatch index" => *number = whole()?,
            "gpu id" => event.device = whole()?,
            "dispatch queue id" => event.queue = whole()?,
            "process id" => *pid = whole()?,
            "grid size" => launch.shape.grid = size()?,
            "work group size" => launch.shape.workgroup = size()?,
            "shared memory size" => launch.resources.lds_bytes = small()?,
            "scratch size" => launch.resources.scratch_bytes = small()?,
            "vgpr count" => launch.resources.vgprs = small()?,
            "sgpr count" => launch.resources.sgprs = small()?,
            "dispatch queue index" | "thread id" | "signal handle" => {}
            "kernel time" if unit.is_some_and(|unit| unit.eq_ignore_ascii_case("s")) => {
                event.elapsed_ns = number::float(value, mark)?.map(|seconds| (seconds * 1e9).round() as i64);
            }
            "kernel time" => return Err("the kernel time is not in seconds".to_owned()),
            _ => {
                // A rate over a time that was rounded to zero.
                let is_undefined = value.eq_ignore_ascii_case("-nan");
                let value = if is_undefined { None } else { number::float(value, mark)? };
                let position = counters.iter().position(|counter| counter.name == label).unwrap_or_else(|| {
                    counters.push(counter(label, unit));
                    counters.len() - 1
                });
                values.extend(value.map(|value| (position, value)));
            }
        }
        Ok(())
    }
}

fn counter(label: &str, unit: Option<&str>) -> Counter {
    let unit = unit.map(|unit| if unit == "kilobytes" { "KiB" } else { unit });
    Counter {
        name: label.to_owned(),
        instance: None,
        unit: unit.map(str::to_owned),
        additive: matches!(unit, None | Some("KiB")),
    }
}

pub(super) fn read(file: &InputFile, each: Receiver) -> Result<()> {
    let mut lines = Lines::open(file)?;
    let (mut counters, mut block, mut width, mut last_line) = (Vec::new(), None::<TextBlock>, None, 0);
    loop {
        let line = lines.next_line()?;
        last_line = line.as_ref().map_or(last_line, |line| line.number);
        let refuse = |cause: &str| file.error(format!("line {last_line}: {cause}"));
        let tidied = line.as_ref().map(|line| tidy(line.text));
        let text = tidied.as_deref().map(str::trim);
        if line.as_ref().is_some_and(|line| !line.is_terminated)
            && text.is_some_and(|text| !text.is_empty() && !text.ends_with(')'))
        {
            return Err(refuse("the file is cut off within this line"));
        }
        let name = text.and_then(kernel_name);
        if (text.is_none() || name.is_some())
            && let Some(TextBlock { sample, labels, is_closed }) = block.take()
        {
            let has_end = is_closed || labels.last().is_some_and(|label| LAST_LABELS.contains(&label.as_str()));
            if labels.len() < *width.get_or_insert(labels.len())
                || (text.is_none() && !has_end)
                || sample.event.elapsed_ns.is_none()
            {
                return Err(refuse(&format!("the values of {} are cut off or incomplete", excerpt(&sample.kernel))));
            }
            each(&sample, &counters)?;
        }
        match (text, name, &mut block) {
            (None, ..) => return Ok(()),
            (_, Some(name), _) => {
                let kernel = name.trim_matches('"').to_owned();
                block = Some(TextBlock {
                    sample: CountedDispatch { kernel, ..CountedDispatch::default() },
                    ..TextBlock::default()
                });
            }
            (Some(""), _, Some(block)) => block.is_closed = line.is_some_and(|line| line.is_terminated),
            (Some(text), _, Some(block)) if !text.starts_with("HIP_PROF:") => {
                block.add(text, &mut counters).map_err(|cause| refuse(&cause))?
            }
            _ => {}
        }
    }
}
