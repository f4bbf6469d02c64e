use profboard_api::{Comparison, Verdict};
use profboard_model::{Dispatch, Launch, Operator, Origin, RunBuilder};

use super::*;
use crate::Summarizer;
use crate::compare::compare;

/// Each call is a chain of operators, its inputs, and the kernels that it launched with their times.
type Call<'a> = (&'a str, &'a str, &'a [(&'a str, i64)]);

fn traced(arch: &str, calls: &[Call]) -> Profile {
    let mut summarizer = Summarizer::default();
    let mut builder = RunBuilder::new(&mut summarizer);
    for &(chain, inputs, kernels) in calls {
        let operator = chain.split_terminator('>').fold(None, |parent, name| {
            Some(builder.operator(Operator {
                name: name.into(),
                inputs: Some(inputs.into()),
                parent,
                ..Operator::default()
            }))
        });
        for (place, &(name, ns)) in kernels.iter().enumerate() {
            let origin = operator.map(|operator| Origin { operator, is_first: place == 0, outer_firsts: None });
            let (kernel, launch) = (builder.kernel(name), builder.launch_from(Launch::default(), origin));
            builder.dispatch(Dispatch { kernel, launch, duration_ns: Some(ns), ..Dispatch::default() }).unwrap();
        }
    }
    let run = builder.finish().unwrap();
    let listed =
        profboard_api::Run { id: arch.into(), name: arch.into(), arch: vec![arch.into()], ..Default::default() };
    Profile { listed, summary: summarizer.finish(&run), run }
}

fn compared(base: &Profile, candidate: &Profile, by: Option<Subject>) -> Comparison {
    let sides = [vec![base], vec![candidate]];
    compare(&sides, &across_vendors(&sides, &CompareQuery { by, ..CompareQuery::default() })).unwrap()
}

fn totals(comparison: &Comparison) -> BTreeMap<&str, Vec<Option<i64>>> {
    let totals = |cells: &[Option<Cell>]| cells.iter().map(|cell| cell.as_ref()?.total_ns).collect();
    comparison.rows.iter().map(|row| (row.name.kernel.as_str(), totals(&row.cells))).collect()
}

fn vendors() -> [Profile; 2] {
    let nvidia: &[Call] = &[
        ("linear>mm", "8×4", &[("nvjet_a", 3000), ("splitKreduce", 1000)]),
        ("linear>mm", "8×64", &[("nvjet_b", 6000)]),
        ("sdpa", "8×8", &[("flash_fwd_kernel", 2000)]),
    ];
    let amd: &[Call] = &[
        ("linear>mm", "8×4", &[("Cijk_a", 2000)]),
        ("linear>mm", "8×64", &[("Cijk_a", 8000)]),
        ("sdpa", "8×8", &[("attn_fwd", 14000)]),
    ];
    [traced("sm_90", nvidia), traced("gfx942", amd)]
}

#[test]
fn vendors_compare_by_operator_and_the_sentence_names_the_kind_of_work() {
    let [nvidia, amd] = vendors();
    let comparison = compared(&nvidia, &amd, None);
    let headline = "2.00× slower in kernel time on gfx942 than on sm_90, measured once; \
         it takes 12.0 µs more in attention (`sdpa`).";
    assert_eq!((comparison.subject, comparison.outcomes[0].headline.as_str()), (Subject::Operators, headline));
    let mm = &comparison.rows[1];
    assert_eq!(Vec::from_iter(mm.cells.iter().flatten().map(|cell| cell.calls)), [Some(2.0); 2], "calls, not launches");
    assert_eq!(compared(&amd, &amd, None).subject, Subject::Kernels);
}

#[test]
fn an_operator_opens_to_its_shapes_and_the_kernels_of_each_side() {
    let [nvidia, amd] = vendors();
    let query = CompareQuery { by: Some(Subject::Operators), ..CompareQuery::default() };
    let parts = group_detail(&[vec![&nvidia], vec![&amd]], &query, &names::key("mm")).unwrap().unwrap().parts;
    assert_eq!((parts[1].inputs.as_deref(), &parts[1].ratios[..]), (Some("8×4"), &[Some(0.5)][..]));
    let kernels =
        parts[1].sides.iter().flatten().map(|side| Vec::from_iter(side.kernels.iter().map(|k| &*k.short_name)));
    assert_eq!(Vec::from_iter(kernels), [vec!["nvjet_a", "splitKreduce"], vec!["Cijk_a"]]);
}

#[test]
fn large_changes_in_both_directions_are_not_called_noise() {
    let at = |arch, mm, mul| traced(arch, &[("mm", "1", &[("gemm", mm)]), ("mul", "1", &[("k", mul)])]);
    let comparison = compared(&at("sm_90", 6000, 7000), &at("gfx942", 8000, 4000), None);
    let headline = "1.08× faster in kernel time on gfx942 than on sm_90, measured once; \
                    it takes 3.00 µs less in `mul` and 2.00 µs more in GEMM (`mm`).";
    assert_eq!(comparison.outcomes[0].headline, headline);
    assert_eq!(Vec::from_iter(comparison.outcomes[0].waterfall.iter().map(|step| step.change_ns)), [2000, -3000]);
}

#[test]
fn kinds_line_up_where_no_name_does() {
    let [nvidia, amd] = vendors();
    let expected = [("GEMM", vec![Some(10_000); 2]), ("attention", vec![Some(2000), Some(14_000)])];
    assert_eq!(totals(&compared(&nvidia, &amd, Some(Subject::Kinds))), expected.into());
}

#[test]
fn a_vendors_own_operators_meet_and_others_stay_apart() {
    let nvidia: &[Call] = &[
        ("conv>cudnn_conv", "1", &[("a", 1)]),
        ("CudnnNormBackward>cudnn_norm_backward", "1", &[("b", 2)]),
        ("block>relu", "1", &[("c", 3)]),
        ("block>gelu", "1", &[("d", 4)]),
    ];
    let amd: &[Call] = &[
        ("conv>miopen_conv", "1", &[("e", 5)]),
        ("MiopenNormBackward>miopen_norm_backward", "1", &[("f", 6)]),
        ("block>relu", "1", &[("c", 7)]),
        ("", "", &[("g", 8)]),
    ];
    let comparison = compared(&traced("sm_90", nvidia), &traced("gfx942", amd), None);
    let expected = [
        ("conv", vec![Some(1), Some(5)]),
        ("cudnn_norm_backward", vec![Some(2), Some(6)]),
        ("relu", vec![Some(3), Some(7)]),
        ("gelu", vec![Some(4), None]),
        (UNATTRIBUTED, vec![None, Some(8)]),
    ];
    assert_eq!(totals(&comparison), expected.into());
}

#[test]
fn other_input_shapes_get_no_verdict() {
    let at = |inputs, ns| traced("gfx942", &[("mm", inputs, &[("gemm", ns)])]);
    let comparison = compared(&at("8×8", 1000), &at("16×8", 9000), Some(Subject::Operators));
    assert_eq!(comparison.rows[0].change.verdict, Some(Verdict::Inconclusive));
    assert!(comparison.outcomes[0].headline.contains("Input shapes differ for `mm`"), "{:?}", comparison.outcomes);
}

#[test]
fn a_kind_gets_no_verdict_until_the_unknown_kernels_have_one() {
    let base = traced("gfx942", &[("", "", &[("gemm_a", 9_000_000), ("softmax", 1_000_000)])]);
    let mut renamed =
        traced("gfx942", &[("", "", &[("gemm_a", 1_000_000), ("tiles", 8_000_000), ("softmax", 1_000_000)])]);
    let guessed = compared(&base, &renamed, Some(Subject::Kinds));
    assert!(guessed.rows.iter().all(|row| row.change.verdict == Some(Verdict::Inconclusive)), "{:?}", guessed.rows);
    assert!(format!("{:?}", guessed.diagnostics).contains("80.0% of the kernel time"));

    renamed.run.kernels[1].corrected_kind = Some(Kind::Gemm);
    let corrected = compared(&base, &renamed, Some(Subject::Kinds));
    assert_eq!(totals(&corrected)["GEMM"], [Some(9_000_000); 2]);
    assert!(!format!("{corrected:?}").contains("unknown kind"));
}
