use profboard_api::{WorkModel, WorkTarget};
use profboard_model::step_name::SequenceLengths;
use profboard_model::{Argument, Arguments, Dispatch, Element, Lane, Launch, Operator, Origin, RunBuilder};

use super::*;
use crate::Summarizer;
use crate::devices::Devices;
use crate::gpus::testing::{Call, mi210, named, studied};
use crate::gpus::{Recording, study};

const MI300X: [&str; 2] = ["AMD Instinct MI300X", "gfx942"];
const H100: [&str; 2] = ["NVIDIA H100 80GB HBM3", "sm_90"];

/// A name, and then each argument: `8x4` is BF16, `f8x4` FP32, `8x4/1x8` has strides, `=1,2` is numbers and `_` absent.
fn operator(text: &str) -> Operator {
    let argument = |text: &str| {
        let sizes = |text: &str| text.split_terminator('x').map(|size| size.parse().unwrap()).collect();
        let (own, strides) = text.trim_start_matches('f').split_once('/').unwrap_or((text.trim_start_matches('f'), ""));
        match text.strip_prefix('=') {
            Some(numbers) => Argument::Numbers(numbers.split(',').map(|number| number.parse().unwrap()).collect()),
            None if text == "_" => Argument::Absent,
            None => Argument::Tensor(
                Some(if text.starts_with('f') { Element::Fp32 } else { Element::Bf16 }),
                sizes(own),
                sizes(strides),
            ),
        }
    };
    let (name, arguments) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    let list = Vec::from_iter(arguments.split_whitespace().map(argument));
    Operator {
        name: name.into(),
        inputs: Some(arguments.into()),
        arguments: Some(Arguments::new(&list)),
        ..Operator::default()
    }
}

fn work_of(operator: &Operator) -> Option<[u64; 2]> {
    let work = Models::new(&[])
        .unwrap()
        .named(WorkTarget::Operator, &operator.name)
        .find_map(|model| model.of_operator(operator))?;
    Some([work.flops as u64, work.bytes as u64])
}

/// Each launch is a chain of operators, a kernel and its time. A chain that starts with `+` goes on with the call before.
fn assessed([product, arch]: [&str; 2], launches: &[(&str, &str, i64)], team: &[WorkModel]) -> Assessment {
    let mut summarizer = Summarizer::default();
    let mut builder = RunBuilder::new(&mut summarizer);
    let device = Some(builder.device(named(product, arch)));
    let lane = builder.lane(Lane { device, ..Lane::default() });
    for &(chain, kernel, ns) in launches {
        let links = chain.trim_start_matches('+').split('>');
        let innermost = links.fold(None, |parent, text| Some(builder.operator(Operator { parent, ..operator(text) })));
        let (is_first, outer_firsts) =
            (true, Some(if chain.starts_with('+') { 0 } else { chain.matches('>').count() as u8 }));
        let origin = innermost.map(|operator| Origin { operator, is_first, outer_firsts });
        let (kernel, launch) = (builder.kernel(kernel), builder.launch_from(Launch::default(), origin));
        builder.dispatch(Dispatch { kernel, launch, lane, duration_ns: Some(ns), ..Dispatch::default() }).unwrap();
    }
    let (mut run, devices) = (builder.finish().unwrap(), Devices::new(Vec::new()));
    devices.complete(&mut run);
    let source = Recording { run: &run, format: "pytorch", dispatches: &[], devices: &devices };
    let (Ok(gpus), summary) = (study(&source, &profboard_model::Collector::default()), summarizer.finish(&run));
    assess(&WorkEvidence {
        run: &run,
        id: "",
        summary: &summary,
        whole: &summary,
        gpus: &gpus,
        models: &Models::new(team).unwrap(),
    })
}

fn rows(assessment: &Assessment) -> Vec<(&str, u64, i64)> {
    assessment.rows.iter().map(|row| (row.operator.as_str(), row.calls, row.total_ns)).sorted().collect()
}

const MM: &str = "aten::mm 8944x1024/1024x1 1024x2816/1x1024";
const ATTENTION: &str = "aten::_scaled_dot_product_flash_attention 16x16x559x64 16x16x559x64 16x16x559x64 =0 =1";

#[test]
fn operators_do_the_work_that_their_arguments_say() {
    for (text, expected) in [
        (MM, Some([51_581_550_592, 74_457_088])),
        (ATTENTION, Some([10_239_377_408, 73_269_248])),
        ("aten::addmm 512 141x512 512x512", Some([73_996_800, 814_080])),
        ("aten::bmm f1x32x1 f1x1x559", Some([35_776, 73_916])),
        ("aten::mm 8x4 5x2", None),
        ("vllm::rocm_unquantized_gemm 2x16x2880 5120x2880 5120", Some([943_882_240, 30_013_440])),
        // One query sees all the keys, and four heads share each of theirs.
        (
            "aten::_scaled_dot_product_efficient_attention 1x8x1x64 1x2x100x64 1x2x100x32 _ =0 =0 =1",
            Some([153_600, 39_936]),
        ),
        (
            "aten::_scaled_dot_product_flash_attention_backward 1x1x8x4 1x1x8x4 1x1x8x4 1x1x8x4 _ _ _ _ _ _ =0 =0",
            Some([2560, 448]),
        ),
        ("aten::_scaled_dot_product_flash_attention 1x1x8x4 1x1x8x4 1x1x8x4", None),
        ("aten::convolution 10x3x224x224 64x3x7x7 _ =2,2 =3,3 =1,1 =0 =0,0 =1", Some([2_360_279_040, 19_085_696])),
        ("aten::convolution 1x4x10 6x2x3 6 =1 =0 =2 =0 =0 =2", Some([432, 236])),
        ("aten::convolution 1x4x5x5 4x3x2x2 _ =2 =0 =1 =1 =0 =1", Some([2400, 896])),
        ("aten::convolution 1x1x4x4x4 2x1x3x3x3 _ =1 =0 =1 =0 =0 =1", Some([864, 268])),
        ("aten::convolution_backward 1x2x3x3 1x1x4x4 2x1x2x2 _ _ _ _ =0 _ _ =1,1,0", Some([288, 132])),
        ("aten::convolution_backward 1x2x3x3 1x1x4x4 2x1x2x2 _ _ _ _ =0 _ _ =0,1,0", Some([144, 84])),
        ("flash_attn::_flash_attn_forward 1x8x1x4 1x8x1x4 1x8x1x4 _ _ =1 =-1", Some([512, 256])),
        ("flash_attn::_flash_attn_forward 1x8x1x4 1x8x1x4 1x8x1x4 _ _ =1 =2", None),
        ("aten::native_layer_norm 4x8 =8 8 8", Some([160, 144])),
        ("aten::mul 16x16x559x64 1x1x559x64", Some([9_158_656, 36_706_176])),
        ("aten::mul 8 f f8", Some([8, 36])),
        ("aten::add 4x8/8x1 f4x8/0x1", Some([32, 224])),
        ("aten::copy_ f16x559x1024 16x559x1024 =0", Some([0, 54_951_936])),
        ("triton_poi_fused_add_0 4x8 f8 =32", Some([0, 96])),
    ] {
        assert_eq!(work_of(&operator(text)), expected, "{text}");
    }
}

#[test]
fn paged_attention_takes_its_lengths_from_the_steps_name() {
    let mut attention = operator("vllm::unified_attention_with_output 32x64x64 32x8x64 32x8x64");
    assert_eq!(work_of(&attention), None);
    let name = "execute_32_context_0(sq0sk0sqsq0sqsk0)_generation_32(sq32sk55086sqsq32sqsk55086)";
    attention.lengths = SequenceLengths::of_step(name).map(Box::new);
    assert_eq!(work_of(&attention), Some([902_529_024, 113_340_416]));
    let mixed = SequenceLengths::of_step("execute_11_context_1(sq10sk10sqsq100sqsk100)_generation_1(sq1sk7sqsq1sqsk7)");
    assert_eq!(mixed, Some(SequenceLengths { queries: 11, keys: 17, pairs: 57 }));
}

#[test]
fn a_gemm_is_held_to_the_peak_of_its_type() {
    let row = assessed(MI300X, &[(MM, "Cijk", 110_589)], &[]).rows.remove(0);
    assert_eq!(row.problem(), "m=2816 n=8944 k=1024 TN, BF16");
    assert_eq!(
        (row.peak.unwrap().name.as_str(), row.floor_ns, row.headroom_ns),
        ("BF16 matrix", Some(39_454), Some(71_135))
    );
    let peak = |gpu, kernel| {
        assessed(gpu, &[("aten::mm f4096x4096 f4096x4096", kernel, 9_000_000)], &[]).rows.remove(0).peak.unwrap().name
    };
    let peaks =
        [peak(H100, "sm90_xmma_gemm_f32f32_tf32f32"), peak(H100, "ampere_sgemm_tn"), peak(MI300X, "Cijk_Ailk_Bljk_SB")];
    assert_eq!(peaks, ["TF32 matrix", "FP32 vector", "FP32 vector"]);
}

#[test]
fn short_calls_rates_above_the_peak_and_unknown_gpus_have_no_headroom() {
    let found = assessed(MI300X, &[("aten::neg 8", "neg", 9000), (MM, "Cijk", 20_000)], &[]);
    assert!(found.rows.iter().all(|row| row.headroom_ns.is_none() && row.note.is_some()));
    assert!(found.rows[0].share_of_peak > Some(1.9));
    let unknown = assessed(["Prototype", "sm_90"], &[(MM, "gemm", 100_000)], &[]);
    assert_eq!((unknown.rows[0].share_of_peak, unknown.rows[0].flops_per_call), (None, Some(51_581_550_592.0)));
    assert_eq!(unknown.head.diagnostics[0].code, "unknown_peak");
}

#[test]
fn a_kernel_counts_for_one_operator_and_a_call_once() {
    let [fill, flash] = [format!("{ATTENTION} > aten::fill_ f1"), format!("+{ATTENTION} > vendor_attention")];
    let [cast, product] = ["aten::mm f8x4 f4x2 > aten::copy_ 8x4 f8x4", "+aten::mm f8x4 f4x2 > aten::mm 8x4 4x2"];
    let found = assessed(
        MI300X,
        &[
            (&fill, "fill", 1),
            (&flash, "attn", 20),
            (cast, "cast", 300),
            (product, "Cijk", 4000),
            ("custom 8", "k", 679),
        ],
        &[],
    );
    assert_eq!(
        rows(&found),
        [("aten::_scaled_dot_product_flash_attention", 1, 21), ("aten::copy_", 1, 300), ("aten::mm", 1, 4000)]
    );
    assert_eq!((found.head.modelled_share, found.head.unmodelled[0].name.as_str()), (Some(0.8642), "custom"));
}

#[test]
fn a_teams_model_takes_in_what_lies_within_it() {
    let team =
        read_models("[[model]]\npattern = 'moe'\narguments = 'x[T,H]'\nflops = '8 * T * H'\nbytes = 64").unwrap();
    let found =
        assessed(MI300X, &[("my::moe 4x2 > aten::mm 4x2 2x2", "Cijk", 50), ("+my::moe 4x2 > sort", "sort", 7)], &team);
    assert_eq!((rows(&found), found.rows[0].flops_per_call), (vec![("my::moe", 1, 57)], Some(64.0)));
}

#[test]
fn a_faulty_model_is_refused_with_its_cause() {
    for (fields, cause) in [
        ("arguments = 'a[M'\nflops = 1", "cannot be read from 'a[M'"),
        ("arguments = 'a[*M,*K]'\nflops = 1", "only one axis"),
        (
            "arguments = 'a[M]'\nflops = 'M * N'",
            "in the FLOPs, character 5 of the formula: 'N' is none of a, a_count, M",
        ),
        ("of = 'kernel'\nflops = 1", "give the precision"),
        ("of = 'range'\nbytes = -1", "cannot be negative"),
        ("bytes = '1 / 0'", "or infinite"),
        ("bytes = 1\nkind = 'fft'", "the kind 'fft' is none of GEMM"),
        ("", "give its FLOPs, its bytes or both"),
    ] {
        let refusal = Models::new(&read_models(&format!("[[model]]\npattern = 'k'\n{fields}")).unwrap()).err().unwrap();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}

#[test]
fn counters_and_models_of_kernels_fill_the_same_slots() {
    let counted =
        |name| Call::new(name, 80_000).idle().set("SQ_INSTS_VALU_MFMA_MOPS_F16", 1e7).set("TCC_EA_RDREQ", 1e6);
    let run = studied(&[mi210()], &[counted("gemm"), counted("axpy")]);
    let team = read_models("[[model]]\nof = 'kernel'\npattern = 'AXPY'\nbytes = '24 * work_items'").unwrap();
    let (summary, models) = (&run.profile.summary, &Models::new(&team).unwrap());
    let found =
        assess(&WorkEvidence { run: &run.profile.run, id: "", summary, whole: summary, gpus: &run.gpus, models });
    let rows = found.rows.iter().map(|row| (row.source, row.flops_per_call, row.bytes_per_call, row.headroom_ns));
    let expected = [
        (WorkSource::Kernel, Some(0.0), Some(25_165_824.0), Some(64_271)),
        (WorkSource::Counters, Some(5.12e9), Some(64e6), Some(40_000)),
    ];
    assert_eq!(Vec::from_iter(rows), expected);
}

#[test]
fn a_speed_up_is_hardware_times_software_and_the_gpu_with_more_to_gain_leads() {
    let mul = "aten::mul 16x559x2816 16x559x2816";
    let h100 = assessed(
        H100,
        &[(MM, "nvjet", 84_490), (MM, "nvjet", 84_490), (mul, "mul", 100_000), (mul, "mul", 100_000)],
        &[],
    );
    let mi300x = assessed(MI300X, &[(MM, "Cijk", 110_589), (mul, "mul", 38_000)], &[]);
    for (sides, side) in [([&h100, &mi300x], 1), ([&mi300x, &h100], 0)] {
        let found = gaps([&[(sides[0], None)], &[(sides[1], None)]]);
        assert_eq!(
            (found[0].side, found[0].gpu.as_str(), &found[1].kinds[0].name),
            (side, "MI300X", &"elementwise".to_owned())
        );
        let expected = "On MI300X, fix GEMM first: it reaches 35.7% of peak, against 61.7% on H100 80GB HBM3. With the same \
                        efficiency it would save 46.6 µs in GEMM: 31.4% of its kernel time.";
        assert_eq!(found[0].headline, expected);
        let gemm = &found[0].kinds[0];
        assert_eq!(gemm.total_ns, [110_589, 84_490]);
        assert!(
            (gemm.hardware - 1307.4 / 989.4).abs() < 1e-9
                && (gemm.hardware * gemm.software - gemm.speedup).abs() < 1e-9
        );
    }
}

#[test]
fn a_floor_that_cannot_be_right_is_doubtful_and_counts_in_no_sum() {
    // The floor is 13.8 µs a call, which the mean of these does not break.
    let windowed = [(ATTENTION, "attention_2d", 11_000), (ATTENTION, "attention_3d", 50_000), (MM, "Cijk", 78_908)];
    let found = assessed(MI300X, &windowed, &[]);
    assert_eq!((found.rows[1].is_doubtful, found.rows[1].headroom_ns), (true, None));
    assert!(found.head.headline.ends_with("It reaches 50.0% of MI300X's peaks."), "{}", found.head.headline);

    let integers = Call::new("hash", 80_000).idle().set("TCC_EA_RDREQ", 1e4).busy("SQ_ACTIVE_INST_VALU", 0.99);
    let (run, models) = (studied(&[mi210()], &[integers]), &Models::new(&[]).unwrap());
    let summary = &run.profile.summary;
    let found =
        assess(&WorkEvidence { run: &run.profile.run, id: "", summary, whole: summary, gpus: &run.gpus, models });
    assert_eq!((found.rows[0].is_doubtful, found.rows[0].headroom_ns), (true, None));
}

#[test]
fn gemms_of_equal_work_and_other_shapes_stay_apart() {
    let launches = [(MM, "gemm", 100_000), ("aten::mm 8944x2816 2816x1024", "gemm", 90_000)];
    let [a, b] = [H100, MI300X].map(|gpu| assessed(gpu, &launches, &[]));
    let parts = gaps([&[(&a, None)], &[(&b, None)]]).remove(0).parts;
    assert_eq!(Vec::from_iter(parts.iter().map(|part| part.total_ns)), [[100_000; 2], [90_000; 2]]);
}

#[test]
fn a_gap_says_why_short_calls_save_nothing() {
    let [a, b] = [H100, MI300X].map(|gpu| assessed(gpu, &[("aten::neg 1000000", "neg", 5000)], &[]));
    let gap = gaps([&[(&a, None)], &[(&b, None)]]).remove(0);
    assert_eq!(gap.recoverable_share, Some(0.0));
    assert!(gap.explanation.contains("Calls under 10.0 µs take 100% of it"), "{}", gap.explanation);
}
