"""Tinyformer, an invented two-layer transformer: its kernels, and the work that each launch does."""

from dataclasses import dataclass, replace

from .gpus import Gpu

COMMAND = "./tinyformer --tokens 4096 --layers 2"
LAYERS = 2
TOKENS = 4096
HIDDEN = 2048
EXPANDED = 5632
VOCABULARY = 32000
SEQUENCES = 64
HALF = 2  # bytes
ACTIVATION_BYTES = TOKENS * HIDDEN * HALF
LAUNCH_NS = 2500


@dataclass(frozen=True)
class Kernel:
    name: str
    symbol: str
    vgprs: int
    efficiency: float  # the share that it reaches of whichever peak limits it
    accum_vgprs: int = 0
    sgprs: int = 32
    lds_bytes: int = 0
    scratch_bytes: int = 0


@dataclass(frozen=True)
class Launch:
    kernel: Kernel
    workgroups: tuple[int, int, int]
    read_bytes: int
    written_bytes: int
    vector_flops: int = 0
    matrix_flops: int = 0
    queue: int = 1
    workgroup_size: int = 256

    @property
    def grid(self) -> tuple[int, int, int]:
        x, y, z = self.workgroups
        return x * self.workgroup_size, y, z

    @property
    def work_items(self) -> int:
        x, y, z = self.grid
        return x * y * z

    def typical_ns(self, gpu: Gpu) -> float:
        at_peak = max(
            self.matrix_flops / gpu.matrix_gflops,
            self.vector_flops / gpu.vector_gflops,
            (self.read_bytes + self.written_bytes) / gpu.memory_gb_per_s,
        )
        return LAUNCH_NS + at_peak / self.kernel.efficiency


def library_gemm(name: str, efficiency: float, lds_bytes: int) -> Kernel:
    return Kernel(name, name, 128, efficiency, accum_vgprs=128, sgprs=80, lds_bytes=lds_bytes)


PROJECT = library_gemm("Cijk_Alik_Bljk_HHS_BH_MT256x128x32_MI32x32x8x1_SN_GRVW8_WG64_4_1", 0.55, 24576)
EXPAND = library_gemm("Cijk_Ailk_Bljk_HHS_BH_Bias_MT256x256x32_MI32x32x8x1_SN_GRVW8_WG128_2_1", 0.68, 32768)
FILL = Kernel("__amd_rocclr_fillBufferAligned", "__amd_rocclr_fillBufferAligned", 12, 0.5)
EMBED = Kernel(
    "tf::embed_tokens(int const*, __half const*, __half*, int)", "_ZN2tf12embed_tokensEPKiPK6__halfPS2_i", 16, 0.45
)
NORM = Kernel(
    "void tf::rms_norm<256>(__half const*, __half*, int, float)",
    "_ZN2tf8rms_normILi256EEEvPK6__halfPS1_if",
    32,
    0.55,
    lds_bytes=1024,
)
ROTATE = Kernel(
    "void tf::rotary_embed<128>(__half*, float const*, int)", "_ZN2tf12rotary_embedILi128EEEvP6__halfPKfi", 28, 0.6
)
APPEND = Kernel("tf::append_kv_cache(__half const*, __half*, int)", "_ZN2tf15append_kv_cacheEPK6__halfPS0_i", 12, 0.4)
ATTEND = Kernel(
    "void tf::flash_attention<128, 64, true>(tf::AttentionParams)",
    "_ZN2tf15flash_attentionILi128ELi64ELb1EEEvNS_15AttentionParamsE",
    128,
    0.14,
    accum_vgprs=64,
    sgprs=64,
    lds_bytes=32768,
)
ADD = Kernel("tf::residual_add(__half*, __half const*, int)", "_ZN2tf12residual_addEP6__halfPKS0_i", 8, 0.8)
GATE = Kernel("void tf::swiglu<8>(__half const*, __half*, int)", "_ZN2tf6swigluILi8EEEvPK6__halfPS1_i", 24, 0.45)
SOFTMAX = Kernel("tf::softmax_rows(float*, int)", "_ZN2tf12softmax_rowsEPfi", 20, 0.12, lds_bytes=2048)
SAMPLE = Kernel(
    "void tf::sample_top_k<50>(float const*, int*, int)",
    "_ZN2tf12sample_top_kILi50EEEvPKfPii",
    48,
    0.02,
    lds_bytes=4096,
)
REDUCE = Kernel(
    "ncclDevKernel_Generic(ncclDevComm*, channelMasks, ncclWork*)",
    "_Z21ncclDevKernel_GenericP11ncclDevComm12channelMasksP8ncclWork",
    96,
    0.025,
    sgprs=96,
    lds_bytes=20480,
)

# What the candidate version changes: attention spills and takes 25% longer, swiglu is faster, softmax is renamed.
CANDIDATE = {
    ATTEND: replace(ATTEND, vgprs=192, scratch_bytes=272, efficiency=ATTEND.efficiency / 1.25),
    GATE: replace(GATE, efficiency=0.66),
    SOFTMAX: replace(SOFTMAX, name="tf::softmax_online(float*, int)", symbol="_ZN2tf14softmax_onlineEPfi"),
}

Phase = tuple[str, list[Launch]]


def gemm(kernel: Kernel, rows: int, columns: int, depth: int) -> Launch:
    tiles = (-(-rows // 256), -(-columns // (128 if kernel == PROJECT else 256)), 1)
    inputs = (rows + columns) * depth * HALF
    return Launch(kernel, tiles, inputs, rows * columns * HALF, matrix_flops=2 * rows * columns * depth)


def elementwise(kernel: Kernel, elements: int, inputs: int, flops_each: int, queue: int = 1) -> Launch:
    size = elements * HALF
    return Launch(kernel, (elements // 2048, 1, 1), inputs * size, size, flops_each * elements, queue=queue)


def step(candidate: bool = False, parallel: bool = False) -> list[Phase]:
    """One forward pass, as the ranges that the program marks and the launches within each."""
    elements, scores, logits = TOKENS * HIDDEN, 16 * TOKENS * TOKENS // 2, SEQUENCES * VOCABULARY
    norm, add = elementwise(NORM, elements, 1, 4), elementwise(ADD, elements, 2, 1)
    reduce = [Launch(REDUCE, (32, 1, 1), ACTIVATION_BYTES, ACTIVATION_BYTES, elements)] if parallel else []
    attention = [
        norm,
        gemm(PROJECT, TOKENS, 3 * HIDDEN, HIDDEN),
        elementwise(ROTATE, 2 * elements, 1, 3),
        elementwise(APPEND, 2 * elements, 1, 0, queue=2),
        Launch(ATTEND, (32, 16, 1), 5 * ACTIVATION_BYTES, ACTIVATION_BYTES, 12 * scores, 4 * 128 * scores),
        gemm(PROJECT, TOKENS, HIDDEN, HIDDEN),
        *reduce,
        add,
    ]
    feed_forward = [
        norm,
        gemm(EXPAND, TOKENS, 2 * EXPANDED, HIDDEN),
        elementwise(GATE, TOKENS * EXPANDED, 2, 6),
        gemm(EXPAND, TOKENS, HIDDEN, EXPANDED),
        *reduce,
        add,
    ]
    sampling = [
        elementwise(NORM, SEQUENCES * HIDDEN, 1, 4),
        gemm(PROJECT, SEQUENCES, VOCABULARY, HIDDEN),
        Launch(SOFTMAX, (SEQUENCES, 1, 1), 4 * logits, 4 * logits, 5 * logits),
        Launch(SAMPLE, (SEQUENCES, 1, 1), 4 * logits, 4096, 8 * logits),
    ]
    phases = [
        ("embed", [elementwise(FILL, elements // 8, 0, 0), elementwise(EMBED, elements, 1, 0)]),
        *[("attention", attention), ("feed_forward", feed_forward)] * LAYERS,
        ("sample", sampling),
    ]
    changes = CANDIDATE if candidate else {}
    return [
        (name, [replace(launch, kernel=changes.get(launch.kernel, launch.kernel)) for launch in launches])
        for name, launches in phases
    ]
