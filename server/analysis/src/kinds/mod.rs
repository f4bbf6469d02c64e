//! A rough kind for every kernel, guessed from its name, so that runs compare even where no name matches.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Deserializer, Serialize};

use crate::names::without_parameters;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Gemm,
    Attention,
    Convolution,
    Elementwise,
    Reduction,
    Communication,
    /// Copies, fills, transposes and gathers.
    Copy,
    Other,
}

impl Kind {
    /// The kind as written in a sentence.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gemm => "GEMM",
            Self::Attention => "attention",
            Self::Convolution => "convolution",
            Self::Elementwise => "elementwise",
            Self::Reduction => "reduction",
            Self::Communication => "communication",
            Self::Copy => "copy",
            Self::Other => "other",
        }
    }
}

#[derive(Deserialize)]
struct RuleFile {
    rule: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    kind: Kind,
    #[serde(default, deserialize_with = "any_of")]
    function: Option<Regex>,
    #[serde(default, deserialize_with = "any_of")]
    anywhere: Option<Regex>,
}

fn any_of<'de, D: Deserializer<'de>>(patterns: D) -> Result<Option<Regex>, D::Error> {
    let pattern = Vec::<String>::deserialize(patterns)?.join("|");
    RegexBuilder::new(&pattern).case_insensitive(true).build().map(Some).map_err(serde::de::Error::custom)
}

static RULES: LazyLock<RuleFile> =
    LazyLock::new(|| toml::from_str(include_str!("rules.toml")).expect("the built-in rules are valid"));

pub fn kind_of(name: &str) -> Kind {
    let name = without_parameters(name);
    let function = name.split('<').next().unwrap_or(name);
    let finds = |pattern: &Option<Regex>, text: &str| pattern.as_ref().is_some_and(|pattern| pattern.is_match(text));
    let rule = RULES.rule.iter().find(|rule| finds(&rule.function, function) || finds(&rule.anywhere, name));
    rule.map_or(Kind::Other, |rule| rule.kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libraries_of_both_vendors_are_known() {
        for (name, kind) in [
            ("Cijk_Alik_Bljk_BBS_BH_MT128x128x64", Kind::Gemm),
            ("nvjet_tst_128x256_64x4_2x1_v_bz_TNT", Kind::Gemm),
            ("void cutlass::Kernel2<cutlass_80_tensorop_s16816gemm_relu>(Params)", Kind::Gemm),
            ("attn_fwd", Kind::Attention),
            ("void pytorch_flash::flash_fwd_kernel<Traits<64>>(Params)", Kind::Attention),
            ("volta_scudnn_128x64_relu_small_nn_v1", Kind::Convolution),
            ("void at::native::vectorized_elementwise_kernel<4, AddFunctor<float>>(int)", Kind::Elementwise),
            ("void at::native::vectorized_layer_norm_kernel<float>(int)", Kind::Reduction),
            ("ncclDevKernel_AllReduce_Sum_f32_RING_LL(Args)", Kind::Communication),
            ("__amd_rocclr_fillBufferAligned", Kind::Copy),
            ("advect", Kind::Other),
        ] {
            assert_eq!(kind_of(name), kind, "{name}");
        }
    }

    #[test]
    fn misleading_words_do_not_decide() {
        for (name, kind) in [
            ("sm90_xmma_fprop_implicit_gemm_bf16", Kind::Convolution),
            ("fbgemm_gpu::offsets_range_kernel", Kind::Other),
            ("convert_units", Kind::Other),
            ("solve(GemmParams)", Kind::Other),
            ("triton_poi_fused_convolution_relu_3", Kind::Elementwise),
            ("void at::native::elementwise_kernel<128, direct_copy_kernel_cuda(Iterator&)>(int)", Kind::Copy),
        ] {
            assert_eq!(kind_of(name), kind, "{name}");
        }
    }
}
