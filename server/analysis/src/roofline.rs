//! Kernels' arithmetic rates against the limits of their GPU. `docs/metrics.md` gives the method.

use indexmap::IndexSet;
use itertools::Itertools;
use profboard_api::{self as api, CompareQuery, RooflineGpu, RooflinePoint, RooflineQuery, format};
use profboard_model::KernelId;
use rustc_hash::FxHashMap;

use crate::compare::{self, MAX_SIDES};
use crate::gpus::{self, Gpu, LEVELS, Limit, MEMORY, PRECISIONS, Studied, Work};
use crate::metrics::{self, Family};
use crate::{Profile, diagnostics, views};

/// A precision gets its ceiling drawn once kernels with this much of the plotted time mostly use it.
const MIN_CEILING_SHARE: f64 = 0.02;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("a roofline shows 1 to {MAX_SIDES} GPUs")]
    Count,
    #[error("'{0}' is none of {1}")]
    Choice(String, String),
}

#[derive(Clone, Copy)]
struct View {
    level: Limit,
    precision: Option<Limit>,
}

fn choose(all: &[Limit], key: Option<&str>) -> Result<Option<Limit>, Error> {
    let Some(key) = key else { return Ok(None) };
    let keys = || all.iter().map(|limit| limit.key).collect::<Vec<_>>().join(", ");
    let found = all.iter().copied().find(|limit| limit.key.eq_ignore_ascii_case(key));
    found.map(Some).ok_or_else(|| Error::Choice(key.to_owned(), keys()))
}

pub fn roofline(runs: &[Studied], query: &RooflineQuery) -> Result<api::Roofline, Error> {
    let columns = gpus::columns(runs);
    if !(1..=MAX_SIDES).contains(&columns.len()) {
        return Err(Error::Count);
    }
    let level = choose(&LEVELS, query.level.as_deref())?.unwrap_or(MEMORY);
    let view = View { level, precision: choose(&PRECISIONS, query.precision.as_deref())? };
    let profiles: Vec<_> = columns.iter().map(|(run, gpu, _)| gpu.profile(&run.profile)).collect();
    let matches = matches(&profiles.iter().map(|profile| vec![&**profile]).collect::<Vec<_>>());

    let (mut answer, mut shown_work) = (api::Roofline::default(), Vec::new());
    for (side, ((run, gpu, label), profile)) in columns.iter().zip(&profiles).enumerate() {
        let in_baseline = |key: &'_ str| match side {
            0 => Some(key.to_owned()),
            _ => matches.iter().find(|keys| keys[side].as_deref() == Some(key))?[0].clone(),
        };
        let mut kernels = views::kernels(&profile.run, &profile.summary);
        kernels.retain(|kernel| query.kernel.is_none() || in_baseline(&kernel.key) == query.kernel);
        let partial = partly_counted(gpu).filter(|_| view.precision.is_none());
        let work = |kernel: &api::Kernel| {
            partial.as_ref().unwrap_or(&gpu.work).get(&views::find_kernel(&profile.run, &kernel.key)?)
        };
        shown_work.extend(kernels.iter().filter_map(work).cloned());
        let mut points: Vec<RooflinePoint> = kernels.iter().filter_map(|k| view.point(gpu, k, work(k)?)).collect();
        if let Some(first) = answer.gpus.first() {
            for point in &mut points {
                let key = in_baseline(&point.key);
                point.baseline = first.points.iter().position(|p| Some(&p.key) == key.as_ref()).map(|at| at as u32);
            }
        }
        let (bandwidth, compute) = (gpu.peaks.best(level).cloned(), view.ceilings(gpu, &points));
        let unknown: Vec<_> =
            kernels.iter().filter(|k| work(k).and_then(|w| w.rate(level).and(view.gflops(w))).is_none()).collect();
        if !unknown.is_empty() && (columns.len() > 1 || !points.is_empty()) {
            let first = format::quoted(&unknown[0].short_name);
            answer.diagnostics.push(diagnostics::unplaced_kernels(label, first, unknown.len()));
        }
        let halved = PRECISIONS.into_iter().find(|limit| gpu.undercounts(*limit));
        if halved.is_some_and(|limit| compute.iter().any(|ceiling| ceiling.name == limit.title)) {
            answer.diagnostics.push(diagnostics::packed_instructions(label));
        }
        if !points.is_empty() {
            answer
                .diagnostics
                .extend((gpu.family == Family::Rdna).then(|| diagnostics::instructions_as_operations(label)));
            let counted = partial.iter().flat_map(|all| all.values()).flat_map(Work::counted).map(|limit| limit.title);
            let counted = counted.sorted().dedup().join(", ");
            answer.diagnostics.extend(partial.is_some().then(|| diagnostics::partly_counted(label, counted)));
        }
        let shown = kernels.iter().filter_map(|kernel| views::find_kernel(&profile.run, &kernel.key));
        let doubts = metrics::doubts(&profile.run, shown, gpu.has_doubtful_reads && level == MEMORY).into_iter();
        answer.diagnostics.extend(doubts.map(|doubt| if columns.len() > 1 { doubt.said_of(label) } else { doubt }));
        if !points.is_empty() && (bandwidth.is_none() || compute.is_empty()) {
            let lack =
                if gpu.peaks.is_partition { diagnostics::no_ceiling_of_partition } else { diagnostics::no_ceiling };
            answer.diagnostics.push(lack(label));
        }
        let run = run.profile.listed.id.clone();
        answer.gpus.push(RooflineGpu { run, label: label.clone(), bandwidth, compute, points });
    }
    let used = |all: &[Limit], chosen: Option<Limit>| {
        let is_used =
            |limit: &&Limit| Some(**limit) == chosen || shown_work.iter().any(|work| work.rate(**limit) > Some(0.0));
        all.iter().filter(is_used).map(|limit| (limit.key.to_owned(), limit.title.to_owned())).collect()
    };
    (answer.levels, answer.precisions) = (used(&LEVELS, Some(level)), used(&PRECISIONS, view.precision));
    answer.level = level.title.to_owned();
    answer.headline = headline(&answer.gpus, shown_work.iter().any(|work| view.gflops(work) == Some(0.0)));
    Ok(answer)
}

/// The work of each kernel, where the counters of some precisions were not collected at all. On NVIDIA that is
/// mostly tensor work, beside which the rest means nothing.
fn partly_counted(gpu: &Gpu) -> Option<FxHashMap<KernelId, Work>> {
    let is_partial = gpu.family != Family::Nvidia && gpu.work.values().all(|work| work.gflops().is_none());
    is_partial.then(|| gpu.work.iter().filter_map(|(kernel, work)| Some((*kernel, work.as_counted()?))).collect())
}

/// For each kernel, its key on each side.
fn matches(sides: &[Vec<&Profile>]) -> Vec<Vec<Option<String>>> {
    // One side, or one without kernels, has no matches.
    let rows = compare::compare(sides, &CompareQuery::default()).map(|comparison| comparison.rows).unwrap_or_default();
    rows.into_iter().map(|row| row.cells.into_iter().map(|cell| Some(cell?.key)).collect()).collect()
}

impl View {
    fn gflops(self, work: &Work) -> Option<f64> {
        self.precision.map_or(work.gflops(), |limit| work.rate(limit))
    }

    /// Logarithmic axes have no place for a kernel without operations or bytes.
    fn point(self, gpu: &Gpu, kernel: &api::Kernel, work: &Work) -> Option<RooflinePoint> {
        let (gflops, gb_per_s) = self.gflops(work).zip(work.rate(self.level)).filter(|(a, b)| *a > 0.0 && *b > 0.0)?;
        let precision = self.precision.or(work.precision());
        let of_compute = match self.precision {
            Some(limit) => gpu.peaks.best(limit).map(|peak| gflops / peak.value),
            None => work.compute_share(|limit| gpu.peaks.best(limit)),
        };
        let shares = of_compute.zip(gpu.peaks.best(self.level).map(|peak| gb_per_s / peak.value));
        let roof = shares.and_then(|(compute, memory)| if memory >= compute { Some(self.level) } else { precision });
        Some(RooflinePoint {
            key: kernel.key.clone(),
            kernel: kernel.name.clone(),
            short_name: kernel.short_name.clone(),
            total_ns: kernel.durations.total_ns,
            share: kernel.share,
            gflops,
            intensity: gflops / gb_per_s,
            gb_per_s,
            precision: precision.map(|limit| limit.title.to_owned()),
            of_roof: shares.map(|(compute, memory)| compute.max(memory)),
            roof: roof.map(|limit| limit.title.to_owned()),
            roof_origin: roof.and_then(|limit| Some(gpu.peaks.best(limit)?.origin)),
            baseline: None,
        })
    }

    fn ceilings(self, gpu: &Gpu, points: &[RooflinePoint]) -> Vec<api::Ceiling> {
        let time = |point: &RooflinePoint| point.total_ns.unwrap_or(1) as f64;
        let all: f64 = points.iter().map(time).sum();
        let is_used = |limit: &Limit| {
            let users = points.iter().filter(|point| point.precision.as_deref().is_none_or(|own| own == limit.title));
            users.map(time).sum::<f64>() > all * MIN_CEILING_SHARE
        };
        PRECISIONS.into_iter().filter(is_used).filter_map(|limit| gpu.peaks.best(limit).cloned()).collect()
    }
}

fn headline(gpus: &[RooflineGpu], has_idle_kernels: bool) -> String {
    let sentence = |gpu: &RooflineGpu| {
        let top = gpu.points.first()?;
        let place = if gpus.len() > 1 { format!("On {}, ", gpu.label) } else { String::new() };
        let roof = top.of_roof.zip(top.roof.as_ref());
        let roof = roof.map(|(share, roof)| {
            let origin = if top.roof_origin == Some(api::CeilingOrigin::Measured) { "measured" } else { "rated" };
            format!(", {} of the {origin} {} roof", format::percent(share), roof.replace("Memory", "memory"))
        });
        let (name, rate) = (format::quoted(&top.short_name), format::flops(top.gflops * 1e9));
        Some(format!("{place}{name} reaches {rate}{}.", roof.unwrap_or_default()))
    };
    match Vec::from_iter(gpus.iter().filter_map(sentence).take(2).collect::<IndexSet<_>>()).join(" ") {
        text if !text.is_empty() => text,
        _ if has_idle_kernels => "No floating-point operations were counted, so there is nothing to place.".to_owned(),
        _ => "The counters do not give both the floating-point operations and the bytes moved.".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use profboard_api::CeilingOrigin;
    use profboard_model::Ceilings;

    use super::*;
    use crate::gpus::testing::{Call, mi210, studied, studied_with};

    /// 5.12 GFLOP in FP16 matrix instructions, on 64 MB from memory.
    fn gemm(name: &'static str, ns: i64) -> Call {
        Call::new(name, ns).idle().set("SQ_INSTS_VALU_MFMA_MOPS_F16", 1e7).set("TCC_EA_RDREQ", 1e6)
    }

    #[test]
    fn a_point_is_a_ratio_of_sums_under_the_rated_roof() {
        let run = studied(&[mi210()], &[gemm("gemm", 40_000), gemm("gemm", 120_000), Call::new("fill", 9000).idle()]);
        let answer = roofline(&[run], &RooflineQuery::default()).unwrap();
        let [point] = &answer.gpus[0].points[..] else { panic!("{answer:?}") };
        assert_eq!((point.gflops.round(), point.intensity.round()), (64_000.0, 80.0));
        assert_eq!(answer.headline, "`gemm` reaches 64.0 TFLOP/s, 50.0% of the rated memory roof.");
        let ceilings: Vec<_> = answer.gpus[0].compute.iter().map(|c| (&*c.name, c.value, c.origin)).collect();
        assert_eq!(ceilings, [("FP16 matrix", 181_000.0, CeilingOrigin::Rated)]);
    }

    #[test]
    fn measured_ceilings_come_first_and_arrows_follow_a_changed_signature() {
        let measured = Ceilings { bandwidth: [("HBM".to_owned(), 1280.0)].into(), ..Ceilings::default() };
        let base = studied_with(&[mi210()], &[gemm("a", 900_000), gemm("gemm(int)", 80_000)], |run| {
            run.ceilings.push(measured)
        });
        let candidate = studied(&[mi210()], &[gemm("gemm(long)", 50_000)]);
        let answer = roofline(&[base, candidate], &RooflineQuery::default()).unwrap();
        assert_eq!(answer.gpus[0].points[1].of_roof, Some(0.625));
        assert_eq!(answer.gpus[0].bandwidth.as_ref().unwrap().origin, CeilingOrigin::Measured);
        assert_eq!(answer.gpus[0].points[1].roof_origin, Some(CeilingOrigin::Measured));
        assert_eq!(answer.gpus[1].points[0].baseline, Some(1));
    }

    #[test]
    fn a_partition_has_points_and_no_roof() {
        let divide = |run: &mut profboard_model::Run| run.devices[0].set_fact("compute_units", Some(26.0));
        let run = studied_with(&[mi210()], &[gemm("gemm", 80_000)], divide);
        let answer = roofline(&[run], &RooflineQuery::default()).unwrap();
        assert_eq!((&answer.gpus[0].bandwidth, answer.gpus[0].points[0].of_roof), (&None, None));
        assert_eq!(answer.diagnostics.texts(), ["MI210 lacks a ceiling: it is a partition of a GPU."]);
    }
}
