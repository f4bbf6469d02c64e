use super::*;
use crate::compare::tests::{steady, tree};

fn against(base: &Profile, candidate: &Profile, budget: &str) -> Check {
    let (sides, query) = ([vec![base], vec![candidate]], CompareQuery::default());
    let comparison = compare::compare(&sides, &query).unwrap();
    check(comparison, (&sides, &query), Baseline::Found, &Budget::parse(budget).unwrap(), Vec::new()).unwrap()
}

fn checked(candidate: &[(&str, i64)], budget: &str) -> Check {
    against(&steady("a", &[("gemm", 100_000), ("copy", 1000)]), &steady("b", candidate), budget)
}

fn failures(check: &Check) -> Vec<&str> {
    check.findings.iter().filter(|finding| !finding.passed).map(|finding| finding.name.as_str()).collect()
}

#[test]
fn a_confirmed_regression_fails_unless_the_budget_tolerates_it() {
    let slower = [("gemm", 100_000), ("copy", 1300)];
    assert_eq!(failures(&checked(&slower, "")), ["copy"]);
    for budget in ["tolerance = '35%'", "min_share = '2%'"] {
        assert_eq!(checked(&slower, budget).status, CheckStatus::Passed);
    }
}

#[test]
fn a_renamed_kernel_cannot_hide_a_slowdown() {
    assert_eq!(failures(&checked(&[("gemm_v2", 200_000), ("copy", 1000)], "")), ["total"]);
}

#[test]
fn limits_hold_up_to_their_value() {
    let budget = "[total]\nmax_time = '1.02 ms'\nmax_increase = '0.5%'\n\
                  [[kernel]]\nname = 'gemm'\nmax_per_call = '100 us'\nmax_calls = 10\nmax_increase = '1%'\n\
                  [[kernel]]\nname = '/^gone/'\nmax_time = '1 s'";
    let check = checked(&[("gemm", 101_000), ("copy", 1000)], budget);
    assert_eq!(failures(&check), ["total max_increase", "gemm max_per_call", "/^gone/"]);
    assert_eq!(check.findings[1].message, "The time per call in `gemm` is 101 µs, over the limit of 100 µs.");
    assert!(check.headline.starts_with("Failed: 3 broken budgets."));
}

#[test]
fn a_wrong_budget_is_refused_with_its_line() {
    let error = |text| Budget::parse(text).err().unwrap().to_string();
    assert_eq!(
        error("[total]\nmax_time = '5'"),
        "line 2: '5' is not a time; write it like \"1.5 ms\", in ns, us, ms or s"
    );
    assert!(error("\n\ntolerence = '5%'").starts_with("line 3: unknown field `tolerence`"));
}

#[test]
fn limits_are_on_all_repetitions_and_increases_on_one() {
    let [base, candidate] = [10, 1000].map(|repetitions| {
        let mut profile = tree(&repetitions.to_string(), &[("triad", repetitions * 1000)]);
        profile.run.regions[0].repetitions = Some(repetitions as f64);
        profile
    });
    let budget = "[total]\nmax_time = '0.5 ms'\nmax_increase = '1%'\n\
                  [[region]]\nname = 'triad'\nmax_time = '0.5 ms'\nmax_calls = 500\nmax_increase = '1%'";
    assert_eq!(failures(&against(&base, &candidate, budget)), ["total max_time", "triad max_time", "triad max_calls"]);
}

#[test]
fn a_region_is_limited_in_its_own_time() {
    let run = tree("a", &[("main", 900), ("main/solve", 600)]);
    let check = against(&run, &run, "[[region]]\nname = '/^main$/'\nmax_time = '200 ns'");
    assert_eq!(check.findings[0].message, "The exclusive time in `main` is 300 ns, over the limit of 200 ns.");
}
