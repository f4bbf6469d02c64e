//! Times a comparison of 5,000 kernels, and prints the verdicts' error rates on synthetic noise.

#[path = "../tests/simulation/workload.rs"]
mod workload;

use std::hint::black_box;
use std::time::Instant;

use profboard_analysis::compare::compare;
use profboard_api::{CompareQuery, format};
use workload::Workload;

const TRIALS: usize = 400;

/// As long as PyTorch's names, and in families of a hundred instances of one template.
fn templated(index: usize) -> String {
    let functor = format!("at::native::BinaryFunctor<float, float, at::native::Op{index}<float> >");
    format!("void at::native::elementwise_kernel{}<4, {functor}, std::array<char*, 3ul> >(int, {functor})", index % 50)
}

fn main() {
    let mut large = Workload::new(5000, templated);
    let (base, mut candidate) = (large.run(1.0), large.run(1.1));
    candidate.run.kernels.iter_mut().step_by(50).for_each(|kernel| kernel.name = kernel.name.replace("<4", "<8"));
    let time = |_| {
        let start = Instant::now();
        black_box(compare(&[vec![&base], vec![&candidate]], &CompareQuery::default()).unwrap());
        start.elapsed()
    };
    let mut times: Vec<_> = (0..21).map(time).collect();
    times.sort();
    println!(
        "Two runs of 5,000 kernels, 100 of them renamed: {:.0?} (fastest {:.0?})",
        times[times.len() / 2],
        times[0]
    );

    println!("Runs | any false verdict | 10% slowdowns found | 5% slowdowns found");
    for runs in [[1, 1], [3, 3], [10, 1]] {
        let mut workload = Workload::new(2000, |index| format!("k{index}"));
        let rates = [
            workload.false_verdicts(runs, TRIALS),
            workload.found(runs, 1.1, TRIALS / 4),
            workload.found(runs, 1.05, TRIALS / 4),
        ];
        println!("{} against {} | {}", runs[0], runs[1], rates.map(format::percent).join(" | "));
    }
}
