use profboard_api::{INVALID_TAG, MatchedBy};

use super::*;
use crate::compare::tests::{shaped, steady};

fn ranking(runs: &[Profile], query: &CampaignQuery) -> Campaign {
    campaign(&Vec::from_iter(runs), query).unwrap()
}

fn attempts_of(runs: &[Profile]) -> Vec<(String, usize)> {
    ranking(runs, &CampaignQuery::default()).attempts.into_iter().map(|one| (one.label, one.runs.len())).collect()
}

/// Each a little slower than the last.
fn named(names: &[&str]) -> Vec<Profile> {
    (1000..).zip(names).map(|(ns, name)| steady(name, &[("k", ns)])).collect()
}

fn transform(name: &str, way: &str, plan: &str, ns: i64) -> Profile {
    let kernel = format!("fft_rtc_{way}_len_128_factors_{plan}_wgs_64_tpt_64_dp_op");
    steady(name, &[(&kernel, ns), ("twiddle_gen_radices", 1), ("twiddle_gen_large", 1)])
}

#[test]
fn numbered_runs_are_repeats_only_where_something_says_so() {
    let sizes = |names: &[&str]| Vec::from_iter(attempts_of(&named(names)).into_iter().map(|(_, runs)| runs));
    assert_eq!(sizes(&["baseline", "try-1", "try-2", "try-3"]), [1; 4]);
    assert_eq!(sizes(&["block64", "block128", "unroll2", "unroll4"]), [1; 4]);
    assert_eq!(sizes(&["base-1", "base-2", "tuned-1", "tuned-2", "tuned-3"]), [2, 3]);
    assert_eq!(sizes(&["1/block64", "2/block64", "1/block128", "2/block128"]), [2, 2]);
    assert_eq!(sizes(&["base", "tuned rep 4", "tuned rep 7"]), [1, 2]);

    let mut tagged = named(&["x", "y", "z"]);
    tagged[1..].iter_mut().for_each(|run| drop(run.listed.tags.insert("attempt".into(), "7".into())));
    assert_eq!(attempts_of(&tagged), [("x".to_owned(), 1), ("Attempt 7".to_owned(), 2)]);
    assert_eq!(ranking(&tagged, &CampaignQuery { separate: true, ..CampaignQuery::default() }).attempts.len(), 3);
}

#[test]
fn an_invalid_attempt_cannot_win_and_says_so_where_it_is_compared() {
    let mut runs = [("baseline", 1000), ("broken", 100), ("good", 500)].map(|(name, ns)| steady(name, &[("k", ns)]));
    runs[1].listed.tags.insert(INVALID_TAG.into(), "NaNs".into());
    let Campaign { headline, attempts, .. } = ranking(&runs, &CampaignQuery::default());
    assert_eq!(
        headline,
        "`good` is the fastest of 2 attempts (kernel time: 5.00 µs). It is 2.00× faster than the baseline, measured once."
    );
    assert_eq!(Vec::from_iter(attempts.iter().map(|one| one.rank)), [Some(1), Some(2), None]);
    assert_eq!(attempts[2].excluded.as_deref(), Some("invalid: NaNs"));
    let comparison = compare::compare(&[vec![&runs[0]], vec![&runs[1]]], &CompareQuery::default()).unwrap();
    assert!(comparison.outcomes[0].headline.starts_with("The candidate is marked invalid (NaNs). "));
}

#[test]
fn a_smaller_launch_does_not_win_without_a_word() {
    let runs = [shaped("baseline", &[("k", 4096, &[1000; 10])]), shaped("half", &[("k", 2048, &[500; 10])])];
    assert!(ranking(&runs, &CampaignQuery::default()).headline.ends_with("but the work may differ."));
}

#[test]
fn tuned_transforms_pair_and_opposite_ones_stay_apart() {
    let runs = [
        transform("a", "fwd", "16_8", 1000),
        transform("b", "back", "16_8", 400),
        transform("c", "fwd", "8_4_4", 800),
        transform("d", "fwd", "8_8_2", 900),
    ];
    let Campaign { attempts, workloads, settings, .. } = ranking(&runs, &CampaignQuery::default());
    assert_eq!(Vec::from_iter(attempts.iter().map(|one| one.label.as_str())), ["c", "d", "a"]);
    assert_eq!(Vec::from_iter(workloads.iter().map(|work| work.runs)), [3, 1, 4]);
    assert_eq!(
        (&settings[0][..], attempts[0].settings[0].as_deref()),
        ("fft_rtc_fwd_len_128_dp_op", Some("factors_8_4_4"))
    );

    let against_first = |other| compare::compare(&[vec![&runs[0]], vec![other]], &CompareQuery::default()).unwrap();
    assert_eq!(against_first(&runs[2]).rows[0].change.matched_by, Some(MatchedBy::Rule));
    let opposite = against_first(&runs[1]);
    assert_eq!((opposite.suggestions.len(), opposite.outcomes[0].verdict), (0, Some(Verdict::Inconclusive)));
}

#[test]
fn a_project_s_rule_pairs_kernels_whatever_their_launch() {
    let mut runs = [shaped("a", &[("mm_B64", 4096, &[1000; 10])]), shaped("b", &[("mm_B128", 1024, &[500; 10])])];
    let compared =
        |runs: &[Profile; 2]| compare::compare(&[vec![&runs[0]], vec![&runs[1]]], &CompareQuery::default()).unwrap();
    runs[0].listed.pairing_rules = compared(&runs).suggestions.remove(0).rule.into_iter().collect();
    let rows = compared(&runs).rows;
    assert_eq!((rows.len(), rows[0].change.verdict), (1, Some(Verdict::Faster)));
}

#[test]
fn before_and_after_of_each_size_make_a_pair() {
    let runs = named(&["n64_after", "n64_before", "n128_after", "n128_before"]);
    let steps = next_steps(&Vec::from_iter(&runs), &CampaignQuery::default()).unwrap();
    let links = ["compare?base=n64_before&candidate=n64_after", "compare?base=n128_before&candidate=n128_after"];
    assert_eq!(Vec::from_iter(steps.iter().map(|step| step.link.as_str())), links);
}

#[test]
fn undated_runs_of_one_upload_start_from_the_first_by_name() {
    let mut runs = named(&["block_1024", "block_128", "block_256"]);
    runs.iter_mut().for_each(|run| run.listed.upload = Some("one".into()));
    let attempts = ranking(&runs, &CampaignQuery::default()).attempts;
    assert_eq!(attempts.iter().find(|attempt| attempt.is_baseline).unwrap().label, "block_128");
}
